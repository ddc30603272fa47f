"""Markdown in which whatever a user wrote stays text."""

import re
from pathlib import Path
from typing import Any

import jinja2


def rendered_markdown(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _as_text, "code": _as_code}
    return environment.get_template(template).render(values)


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#@&~!])", r"\\\1", " ".join(text.split()))


def _as_code(text: str) -> str:
    fence = "`" * (1 + text.count("`"))
    return f"{fence} {' '.join(text.splitlines())} {fence}"
