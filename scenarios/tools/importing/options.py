"""What a user says of their footage. The command shows these as its options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer


@dataclass(frozen=True)
class ImportOptions:
    """Each list holds VALUE for every camera, or NAME=VALUE for one."""

    calibration: Annotated[
        Path | None, typer.Option(help="Of the cameras.", show_default="a bag's camera_info")
    ] = None
    rig: Annotated[Path | None, typer.Option(help="A rig file, for the calibration and the pattern.")] = None
    times: Annotated[list[str] | None, typer.Option(help="[NAME=]FILE: a CSV of the frames' times.")] = None
    rates: Annotated[list[str] | None, typer.Option("--rate", help="[NAME=]HZ, in place of times.")] = None
    offsets_s: Annotated[
        list[str] | None, typer.Option("--offset-s", help="[NAME=]SECONDS to add to the times.")
    ] = None
    patterns: Annotated[
        list[str] | None,
        typer.Option("--pattern", help="[NAME=]STEP,...: bright, dark, lit or unlit.", show_default="lit"),
    ] = None
    first_steps: Annotated[
        list[str] | None, typer.Option("--first-step", help="[NAME=]N: the first frame's step, from 1.")
    ] = None
    bands: Annotated[
        list[str] | None, typer.Option("--band", help="[NAME=]nir or thermal.", show_default="nir")
    ] = None
    bits: Annotated[
        list[str] | None, typer.Option(help="[NAME=]N: of a 16-bit NIR file.", show_default="measured")
    ] = None
    black_hot: Annotated[bool, typer.Option("--black-hot", help="Warm is dark in the thermal frames.")] = (
        False
    )
    max_gap_s: Annotated[
        float | None, typer.Option(help="Between cameras in a capture.", show_default="0.6 of a frame")
    ] = None
    steps_k: Annotated[
        list[str] | None, typer.Option("--step-k", help="[NAME=]K: kelvins in a radiometric camera's count.")
    ] = None
    zeros_c: Annotated[
        list[str] | None,
        typer.Option("--zero-c", help="[NAME=]C: °C at a count of 0.", show_default="-273.15"),
    ] = None
    emissivities: Annotated[
        list[str] | None,
        typer.Option("--emissivity", help="[NAME=]E: that the temperatures allow for.", show_default="1"),
    ] = None
