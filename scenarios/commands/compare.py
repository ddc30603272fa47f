"""`eyeshine compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.commands.common.exit_status import LIMIT_MISSED, finish_without_a_reader
from eyeshine.scenarios.commands.common.options import Json


def compare(
    before: Annotated[Path, typer.Argument(help="A results.json, or its folder.")],
    after: Path,
    out: Annotated[Path | None, typer.Option(help="Also write the Markdown to this file.")] = None,
    as_json: Json = False,
) -> None:
    """Pair two results case by case, as Markdown. Exits 1 if the later one fails or is truly worse."""
    from eyeshine.hardware.support.files import write_text
    from eyeshine.scenarios.report.comparison import compare_results, comparison_markdown
    from eyeshine.scenarios.report.outputs import clear_comparison

    finish_without_a_reader()
    if out:
        clear_comparison(out)
    markdown = comparison_markdown(compared := compare_results(before, after))
    if out:
        write_text(out, markdown)
    typer.echo("\n".join(json.dumps(each.as_json()) for each in compared) if as_json else markdown)
    if any(each.regressed for each in compared):
        raise typer.Exit(LIMIT_MISSED)
    for each in compared:
        if each.twins:  # a gate that could not judge must not pass
            raise InputError(f"{before}: cannot be paired with {after}: {each.note}")
