"""What the HTML pages share."""

import base64
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import jinja2

from eyeshine.scenarios.report.pictures import Pictures
from eyeshine.scenarios.scoring.limits import shown

Row = list[tuple[str, str]]  # captions and data URIs


def rendered(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return environment.get_template(template).render(values, version=version("eyeshine"), shown=shown)


def embedded(pictures: Pictures) -> Row:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 85]
    return [
        (caption, _uri("jpeg", cv2.imencode(".jpg", image, quality)[1].tobytes()))
        for caption, image in pictures
    ]


def png_uri(content: bytes) -> str:
    return _uri("png", content)


def _uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
