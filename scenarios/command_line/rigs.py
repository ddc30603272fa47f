"""The commands that examine a rig."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from eyeshine.scenarios.commands.common.exit_status import CANNOT_RUN
from eyeshine.scenarios.commands.common.options import Json, RigFile
from eyeshine.scenarios.commands.common.printing import print_result, say

RigName = Annotated[Path, typer.Argument(help="A rig file, or a preset: paper, li, cab, door or bedside.")]


def doctor(
    backend: Annotated[Literal["real", "twin"], typer.Option(case_sensitive=False)] = "real",
    rig: RigFile = None,
    measure: Annotated[bool, typer.Option(help="Time the real rig, which flashes its lamps.")] = True,
    as_json: Json = False,
) -> None:
    """List what is missing, measure the rig's delays and propose its timings."""
    from eyeshine.hardware.rig.reading import read_rig
    from eyeshine.scenarios.tools.doctor import examine_real, examine_twin

    examination = (
        examine_real(read_rig(rig, simulated=False), measure, say)
        if backend == "real"
        else examine_twin(read_rig(rig), say)
    )
    print_result(examination, as_json)
    raise typer.Exit(CANNOT_RUN if examination.faults else 0)


def rig_show(
    file: RigName,
    out: Annotated[
        Path | None, typer.Option(help="The picture, as .png or .svg.", show_default="a new NAME.png here")
    ] = None,
    distance_mm: Annotated[
        float | None, typer.Option(help="The face's z.", show_default="the rig's working distance")
    ] = None,
    as_json: Json = False,
) -> None:
    """Draw a rig, and give a face's pixels, signal-to-noise ratio, saturation and irradiance."""
    from eyeshine.scenarios.tools.rig_design.showing import show

    print_result(show(file, distance_mm, out), as_json)


def rig_convert(
    file: RigName,
    out: Annotated[Path | None, typer.Option(help="A new file.", show_default="standard output")] = None,
) -> None:
    """Write a preset, or a rig file of any version, as a whole version 2 file."""
    from eyeshine.scenarios.tools.rig_design.converting import convert

    text = convert(file, out)
    if not out:
        typer.echo(text, nl=False)
