"""`eyeshine validate`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.commands.common import options as shared
from eyeshine.scenarios.commands.common.exit_status import finish_without_a_reader
from eyeshine.scenarios.commands.common.printing import conclude, print_outcome, say

Reports = Annotated[Path, typer.Option(help="Folder for report.html and the other results.")]


@dataclass(frozen=True)
class RecordingOptions:
    recording: Annotated[Path | None, typer.Option(help="Score this recording, in place of renders.")] = None
    results: Annotated[
        Path | None, typer.Option(help="Score this file of answers for it, in place of --method.")
    ] = None
    truth: Annotated[Path | None, typer.Option(help="The recording's true poses, as CSV or TUM.")] = None
    events: Annotated[
        Path | None, typer.Option(help="Its labelled events, gaze zones and closed eyes, as CSV.")
    ] = None
    truth_offset_s: Annotated[
        float, typer.Option(min=-1e10, max=1e10, help="Added to the times of --truth and --events.")
    ] = 0.0
    align: Annotated[
        bool, typer.Option("--align", help="Solve the tracker's frame, the marker's place and the clock.")
    ] = False
    pictures: Annotated[
        bool,
        typer.Option("--pictures", help="Show the recording's people in the report, which is then private."),
    ] = False


def validate(
    *,
    out: Reports,
    scenarios: Annotated[
        list[str] | None, typer.Argument(help="Files or built-in names; none is a quick suite.")
    ] = None,
    rig: Annotated[
        Path | None, typer.Option(help="A rig file or a preset, in place of each scenario's rig.")
    ] = None,
    limits: Annotated[
        str | None,
        typer.Option(
            help="A file of limits, or a scenario: for the recording, or in place of each scenario's."
        ),
    ] = None,
    tested: shared.PipelineOptions,
    renderer: shared.Renderer = "raycast",
    yardstick: Annotated[bool, typer.Option("--yardstick", help="Also score the papers' methods.")] = False,
    calibration: Annotated[
        Path | None, typer.Option(help="A calibration for the pipeline to believe.")
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            help="The cosine at which your embeddings are accepted.", show_default="from the enrolled people"
        ),
    ] = None,
    case: shared.CaseOption = None,
    seed: shared.Seed = None,
    by: shared.By = None,
    work: shared.WorkerOptions,
    case_timeout: shared.CaseTimeout = None,
    shard: shared.ShardOption = None,
    recorded: RecordingOptions,
    as_json: shared.Json = False,
) -> None:
    """Score the pipeline on rendered scenarios or on a recording. A cut-off run of scenarios resumes."""
    from eyeshine.scenarios.tools.validating.replacing import with_replacements
    from eyeshine.scenarios.tools.validating.scenarios import load_scenarios, validate

    finish_without_a_reader()
    options = tested.options(
        renderer=renderer,
        yardstick=yardstick,
        only_case=case,
        calibration=calibration,
        case_timeout_s=case_timeout,
        results=recorded.results,
        threshold=threshold,
    )
    show = partial(print_outcome, as_json)
    if recorded.recording:
        from eyeshine.scenarios.running.recording_runner import RecordingTest
        from eyeshine.scenarios.tools.validating.recordings import validate_recording

        if yardstick or renderer != "raycast" or (rig, case, seed, shard, work.scheduler) != (None,) * 5:
            raise InputError(
                "--rig, --yardstick, --renderer, --case, --seed, --shard and --scheduler "
                "do not apply to a recording"
            )
        named = [*filter(None, [limits]), *(scenarios or [])]
        if len(named) > 1:
            raise InputError("a recording takes its limits from one file or scenario")
        limits = next(iter(named), None)
        test = RecordingTest(
            recorded.recording,
            recorded.truth,
            recorded.truth_offset_s,
            recorded.align,
            limits,
            recorded.events,
        )
        outcomes = [validate_recording(test, out, options, by or [], recorded.pictures)]
        show(outcomes[0])
    elif recorded != RecordingOptions():
        raise InputError(
            "--results, --truth, --events, --truth-offset-s, --align and --pictures need --recording"
        )
    else:
        loaded = with_replacements(load_scenarios(scenarios or [], seed), rig, limits)
        with work.started() as workers:
            outcomes = validate(
                loaded, out, options, workers, shard, show, say, not tested.is_given, by or []
            )
    conclude(outcomes, out, as_json)
