"""The commands that score a pipeline and look into its failures."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.commands.common.exit_status import (
    LIMIT_MISSED,
    finish_without_a_reader,
)
from eyeshine.scenarios.commands.common.options import (
    Case,
    Jobs,
    Json,
    OwnPipeline,
    PipelineOptions,
    Port,
    Renderer,
    RigFile,
    ScenarioName,
    Seed,
    job_count,
)
from eyeshine.scenarios.commands.common.printing import print_mapping, print_result, say

if TYPE_CHECKING:
    from eyeshine.scenarios.running.runner import Options, Outcome
    from eyeshine.scenarios.running.workers import Workers

Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address, in place of --jobs.")]
CaseTimeout = Annotated[
    float | None,
    typer.Option(
        help="Seconds after which a case fails.", show_default="for --pipeline, 300 and 10 a capture"
    ),
]
Reports = Annotated[Path, typer.Option(help="Folder for report.html, results.json, cases.csv and junit.xml.")]
By = Annotated[
    list[str] | None,
    typer.Option(help="Also give the metrics by this drawn setting or trait; may be repeated."),
]


@dataclass(frozen=True)
class WorkerOptions:
    jobs: Jobs = None
    scheduler: Scheduler = None
    case_timeout: CaseTimeout = None

    def started(self, options: "Options") -> "Workers":
        return options.workers(job_count(self.jobs), self.scheduler)


@dataclass(frozen=True)
class RecordingOptions:
    recording: Annotated[Path | None, typer.Option(help="Score this recording, in place of renders.")] = None
    truth: Annotated[Path | None, typer.Option(help="The recording's true poses, as CSV or TUM.")] = None
    truth_offset_s: Annotated[float, typer.Option(min=-1e10, max=1e10, help="Added to their times.")] = 0.0
    align: Annotated[
        bool, typer.Option("--align", help="Solve the tracker's frame, the marker's place and the clock.")
    ] = False
    limits: Annotated[
        str | None, typer.Option(help="For the recording: a file of limits, or a scenario.")
    ] = None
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
    tested: PipelineOptions,
    renderer: Renderer = "raycast",
    yardstick: Annotated[bool, typer.Option("--yardstick", help="Also score the papers' methods.")] = False,
    calibration: Annotated[
        Path | None, typer.Option(help="A calibration for the pipeline to believe.")
    ] = None,
    case: Case = None,
    seed: Seed = None,
    by: By = None,
    work: WorkerOptions,
    shard: Annotated[str | None, typer.Option(help="I/N, from 1: run a part, for `merge` to judge.")] = None,
    recorded: RecordingOptions,
    as_json: Json = False,
) -> None:
    """Score the pipeline on rendered scenarios or on a recording. A cut-off run of scenarios resumes."""
    from eyeshine.scenarios.running.runner import Options
    from eyeshine.scenarios.tools.validating.scenarios import validate

    finish_without_a_reader()
    options = Options(tested.name, renderer, yardstick, case, calibration, work.case_timeout)
    show = partial(_show, as_json)
    if recorded.recording:
        from eyeshine.scenarios.tools.validating.recordings import RecordingTest, validate_recording

        if yardstick or renderer != "raycast" or (case, seed, shard, work.scheduler) != (None,) * 4:
            raise InputError(
                "--yardstick, --renderer, --case, --seed, --shard and --scheduler do not apply to a recording"
            )
        named = [*filter(None, [recorded.limits]), *(scenarios or [])]
        if len(named) > 1:
            raise InputError("a recording takes its limits from one file or scenario")
        test = RecordingTest(
            recorded.recording,
            recorded.truth,
            recorded.truth_offset_s,
            recorded.align,
            next(iter(named), None),
            recorded.pictures,
        )
        outcomes = [validate_recording(test, out, options, by or [])]
        show(outcomes[0])
    elif recorded != RecordingOptions():
        raise InputError("--truth, --truth-offset-s, --align, --limits and --pictures need --recording")
    else:
        with work.started(options) as workers:
            outcomes = validate(
                scenarios or [], out, options, workers, seed, shard, show, say, not tested.given, by or []
            )
    _conclude(outcomes, out)


def merge(
    shards: Annotated[list[Path], typer.Argument(help="The folders of `validate --shard`.")],
    out: Reports,
    pipeline: OwnPipeline = None,
    by: By = None,
    as_json: Json = False,
) -> None:
    """Judge the shards of a run together, and write its reports."""
    from eyeshine.scenarios.tools.validating.shards import merge

    finish_without_a_reader()
    _conclude(merge(shards, out, pipeline, partial(_show, as_json), by or []), out)


def compare(
    before: Annotated[Path, typer.Argument(help="A results.json, or its folder.")],
    after: Path,
    out: Annotated[Path | None, typer.Option(help="Also write the Markdown to this file.")] = None,
    as_json: Json = False,
) -> None:
    """Pair two results case by case, as Markdown. Exits 1 if the later one fails or is truly worse."""
    from eyeshine.scenarios.commands.compare import compare

    finish_without_a_reader()
    compared = compare(before, after, out)
    lines = (json.dumps(each.as_json()) for each in compared.scenarios)
    typer.echo("\n".join(lines) if as_json else compared.markdown)
    raise typer.Exit(LIMIT_MISSED if compared.regressed else 0)


def hunt(
    *,
    scenario: ScenarioName,
    out: Annotated[Path, typer.Option(help="A new folder for the failures and report.html.")],
    budget: Annotated[
        int, typer.Option(min=1, max=100_000, help="Cases to try; shrinking takes more.")
    ] = 300,
    rig: RigFile = None,
    tested: PipelineOptions,
    seed: Seed = None,
    work: WorkerOptions,
    as_json: Json = False,
) -> None:
    """Search a scenario's ranges for cases that miss its limits. Exits 1 if there are any."""
    from eyeshine.scenarios.cases.scenario import Scenario
    from eyeshine.scenarios.running.runner import Options
    from eyeshine.scenarios.tools.hunt.hunting import hunt

    finish_without_a_reader()
    loaded = Scenario.load(scenario, seed)
    options = Options(tested.given or loaded.method or "fused", case_timeout_s=work.case_timeout)
    with work.started(options) as workers:
        found = hunt(loaded.on_rig(rig) if rig else loaded, options, budget, out, workers)
    print_mapping(found.as_json(), as_json)
    say(f"Report: {out / 'report.html'}")
    raise typer.Exit(0 if found.passed else LIMIT_MISSED)


def explore(
    *,
    start: Annotated[str | None, typer.Argument(help="A scenario, or a report's or hunt's folder.")] = None,
    scenario: Annotated[str | None, typer.Option(help="Which of a report's scenarios.")] = None,
    case: Annotated[int, typer.Option(min=0)] = 0,
    rig: RigFile = None,
    tested: PipelineOptions,
    port: Port = 8080,
) -> None:
    """Change a case in a web page, and see its frames, stages and errors."""
    from eyeshine.scenarios.commands.explore import explore

    explore(start, scenario, case, rig, tested.given, port, typer.echo)


def list_scenarios(as_json: Json = False) -> None:
    """List the built-in scenarios."""
    from eyeshine.scenarios.commands.scenarios import list_scenarios

    for listing in list_scenarios():
        print_result(listing, as_json)


def _show(as_json: bool, outcome: "Outcome") -> None:
    from eyeshine.scenarios.report.results import Summary
    from eyeshine.scenarios.report.terminal import outcome_lines

    typer.echo(json.dumps(Summary.of(outcome).as_json()) if as_json else outcome_lines(outcome))


def _conclude(outcomes: list["Outcome"], out: Path) -> None:
    if outcomes:
        say(f"Report: {out / 'report.html'}")
    raise typer.Exit(0 if all(outcome.passed for outcome in outcomes) else LIMIT_MISSED)
