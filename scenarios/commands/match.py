"""`eyeshine match`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeshine.scenarios.commands.common.exit_status import BAD_INPUT
from eyeshine.scenarios.commands.common.options import BandOption, BlackHot, Images, Json, MethodOption
from eyeshine.scenarios.commands.common.printing import print_result, say


def match(
    images: Images,
    band: BandOption,
    method: MethodOption = "fused",
    black_hot: BlackHot = False,
    cohort: Annotated[
        Path | None, typer.Option(help="A folder of other people from the same camera.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score every pair of images: higher is more alike."""
    from eyeshine.scenarios.tools.recognising.match import match

    result = match(images, band, method, black_hot, cohort)
    for error in result.errors:
        say(f"error: {error}")
    print_result(result, as_json)
    raise typer.Exit(BAD_INPUT if result.errors else 0)
