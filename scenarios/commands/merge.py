"""`eyeshine merge`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.commands.common.exit_status import finish_without_a_reader
from eyeshine.scenarios.commands.common.options import (
    By,
    Json,
    OwnPipelineOption,
    PipelineOptions,
    ProgramOption,
)
from eyeshine.scenarios.commands.common.printing import conclude, print_outcome, print_recording


def merge(
    shards: Annotated[
        list[Path], typer.Argument(help="The folders of `validate --shard`, or of `render --shard`.")
    ],
    out: Annotated[Path, typer.Option(help="Folder for the reports, or a new one for the recording.")],
    pipeline: OwnPipelineOption = None,
    program: ProgramOption = None,
    by: By = None,
    as_json: Json = False,
) -> None:
    """Judge the shards of a run together, or join the shards of a recording."""
    from eyeshine.scenarios.report.outputs import reporting_in
    from eyeshine.scenarios.running.workers import Workers
    from eyeshine.scenarios.tools.datasets.merging import merge_datasets
    from eyeshine.scenarios.tools.validating.shards import merge

    if (shards[0] / "recording.json").is_file():
        if pipeline or program or by:
            raise InputError("--pipeline, --program and --by do not apply to the shards of a recording")
        return print_recording(out, merge_datasets(shards, out), as_json)
    finish_without_a_reader()
    with reporting_in(out), Workers() as workers:
        outcomes = merge(
            shards,
            out,
            PipelineOptions(None, pipeline, program).options(),
            workers,
            partial(print_outcome, as_json),
            by or [],
        )
    conclude(outcomes, out, as_json)
