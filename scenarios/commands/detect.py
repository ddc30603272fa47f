"""`eyeshine detect`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeshine.scenarios.commands.common.exit_status import BAD_INPUT
from eyeshine.scenarios.commands.common.options import BandOption, BlackHot, Images, Json, MethodOption
from eyeshine.scenarios.commands.common.printing import print_result, say


def detect(
    images: Images,
    band: BandOption,
    method: MethodOption = "fused",
    black_hot: BlackHot = False,
    out: Annotated[Path | None, typer.Option(help="Draw the faces, in this new folder.")] = None,
    camera: Annotated[
        Path | None, typer.Option(help="The camera's calibration, which adds positions.")
    ] = None,
    step_k: Annotated[float | None, typer.Option(help="Kelvins in a count, which adds temperatures.")] = None,
    zero_c: Annotated[float | None, typer.Option(help="°C at a count of 0.", show_default="-273.15")] = None,
    emissivity: Annotated[
        float | None, typer.Option(help="That the files' temperatures allow for.", show_default="1")
    ] = None,
    surroundings_c: Annotated[
        float | None, typer.Option(help="The room's temperature.", show_default="from the image")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find faces, their landmarks, poses and temperatures in single images from any camera."""
    from eyeshine.hardware.formats.temperature_files import StatedScale
    from eyeshine.scenarios.tools.detecting import detect

    status, scale = 0, StatedScale(step_k, zero_c, emissivity, surroundings_c)
    for result in detect(images, band, method, black_hot, out, camera, scale):
        if result.error:
            status = BAD_INPUT
            say(f"error: {result.error}")
        if as_json or not result.error:
            print_result(result, as_json)
    raise typer.Exit(status)
