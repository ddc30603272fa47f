"""The `eyeshine` command. Each command imports what it needs, so that `--help` answers at once."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from hardware.errors import DeviceError, InputError

LIMIT_MISSED, BAD_INPUT, DEVICE_FAILED = 1, 2, 3

app = typer.Typer(
    help="A digital twin and test harness for a NIR and thermal rig that registers faces in the dark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Method = Annotated[
    Literal["fused", "paper"], typer.Option(case_sensitive=False, help="The pipeline's method.")
]
Renderer = Annotated[
    Literal["raycast", "pyrender"], typer.Option(case_sensitive=False, help="pyrender needs EGL.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=256, help="Processes.", show_default="one for each core")
]
Case = Annotated[int | None, typer.Option(min=0, help="Only this case of the scenario, counted from 0.")]
Seed = Annotated[int | None, typer.Option(min=0, help="In place of the scenario's seed.")]
Json = Annotated[bool, typer.Option("--json", help="Write JSON Lines to standard output, and nothing else.")]


@app.command()
def validate(
    out: Annotated[Path, typer.Option(help="Folder for report.html, results.json and junit.xml.")],
    scenarios: Annotated[
        list[str] | None, typer.Argument(help="Files or built-in names; none is a quick suite.")
    ] = None,
    method: Method = "fused",
    renderer: Renderer = "raycast",
    yardstick: Annotated[bool, typer.Option("--yardstick", help="Also score the paper method.")] = False,
    case: Case = None,
    seed: Seed = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Render scenarios, run the pipeline on them and score it against the truth."""
    from scenarios import validation
    from scenarios.report.results import summary
    from scenarios.runner import Options, Outcome
    from scenarios.terminal import outcome_lines

    def show(outcome: Outcome) -> None:
        typer.echo(json.dumps(summary(outcome)) if as_json else outcome_lines(outcome))

    options = Options(method, renderer, yardstick, case)
    outcomes = validation.validate(scenarios or [], out, options, _jobs(jobs), seed, show)
    typer.echo(f"Report: {out / 'report.html'}", err=True)
    raise typer.Exit(0 if all(outcome.passed for outcome in outcomes) else LIMIT_MISSED)


@app.command()
def render(
    scenario: Annotated[str, typer.Argument(help="A file or a built-in name.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    renderer: Renderer = "raycast",
    case: Case = None,
    seed: Seed = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Write a scenario's captures as a recording, with their truth."""
    from scenarios import recordings
    from scenarios.scenario import Scenario

    count = recordings.render(Scenario.load(scenario, seed), out, renderer, case, _jobs(jobs))
    typer.echo(
        json.dumps({"recording": str(out), "captures": count}) if as_json else f"{out}: {count} captures"
    )


@app.command()
def run(
    backend: Annotated[
        Literal["twin", "replay", "real"], typer.Option(case_sensitive=False, help="The captures' source.")
    ],
    scenario: Annotated[
        str | None, typer.Option(help="For twin: a file or a built-in name.", show_default="quick")
    ] = None,
    rig: Annotated[
        Path | None, typer.Option(help="For twin: a rig file, in place of the scenario's rig.")
    ] = None,
    recording: Annotated[Path | None, typer.Option(help="For replay: a recording's folder.")] = None,
    out: Annotated[Path | None, typer.Option(help="Record captures and results in this new folder.")] = None,
    method: Method = "fused",
    case: Case = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Register faces, live or from a recording."""
    if backend == "real":
        raise DeviceError("this version has no drivers for the Flea2, the Tamarisk or the Phidget")
    if (backend == "replay") != (recording is not None):
        raise InputError("--backend replay and --recording go together")
    if recording is not None and (scenario, rig, case, seed) != (None,) * 4:
        raise InputError("--scenario, --rig, --case and --seed are for --backend twin")
    from scenarios import recordings
    from scenarios.scenario import Scenario
    from scenarios.terminal import capture_lines

    if recording is not None:
        lines = recordings.run_replay(recording, method, out)
    else:
        loaded = Scenario.load(scenario or "quick", seed)
        lines = recordings.run_twin(loaded.on_rig(rig) if rig else loaded, method, case, out)
    for line in lines:
        typer.echo(json.dumps(line) if as_json else capture_lines(line))


@app.command("scenarios")
def list_scenarios(as_json: Json = False) -> None:
    """List the built-in scenarios."""
    from scenarios.scenario import Scenario, built_in_names

    for each in map(Scenario.load, built_in_names()):
        line = {"name": each.name, "cases": len(each), "description": each.description}
        typer.echo(json.dumps(line) if as_json else "{name:<15} {cases:>4}  {description}".format(**line))


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="Folder for the models; EYESHINE_MODELS puts them to use.")],
    models: Annotated[list[str] | None, typer.Argument(help="Which models; none is all of them.")] = None,
    cache: Annotated[
        Path | None, typer.Option(help="Folder for renders and checkpoints.", show_default="OUT/cache")
    ] = None,
    scale: Annotated[
        float, typer.Option(min=0.0001, max=5, help="Share of the usual renders and steps.")
    ] = 1.0,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    jobs: Jobs = None,
) -> None:
    """Train the pipeline's models on the twin. An interrupted run goes on where it stopped."""
    from scenarios.training import train_models

    train_models(models or [], out, cache or out / "cache", seed, scale, _jobs(jobs))


def _jobs(asked: int | None) -> int:
    from scenarios.workers import usable_cores

    return asked or usable_cores()


def main() -> None:
    try:
        app()
    except (InputError, DeviceError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else DEVICE_FAILED)
