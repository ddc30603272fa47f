"""The `eyeshine` command. Each command imports what it needs, so that `--help` answers at once."""

import io
import json
import signal
import sys
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hardware.errors import DeviceError, InputError

LIMIT_MISSED, BAD_INPUT, DEVICE_FAILED = 1, 2, 3

app = typer.Typer(
    help="A digital twin and test harness for a NIR and thermal rig that registers faces in the dark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

calibrate = typer.Typer(
    help="Calibrate from a board of circles; read and convert calibration files.", no_args_is_help=True
)
app.add_typer(calibrate, name="calibrate")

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
RigFile = Annotated[Path | None, typer.Option(help="A rig file.")]
Grid = Annotated[str, typer.Option(help="COLUMNSxROWS of circles, counted as OpenCV does.")]
Asymmetric = Annotated[bool, typer.Option("--asymmetric", help="Every other row is shifted.")]
Spacing = Annotated[float, typer.Option(help="Between rows of circles.")]
Diameter = Annotated[float | None, typer.Option(help="Of the circles, as a check on the spacing.")]
NewFile = Annotated[Path, typer.Option(help="The calibration file to make.")]
Format = Annotated[
    Literal["eyeshine", "opencv", "ros", "kalibr"] | None,
    typer.Option("--format", case_sensitive=False, show_default="eyeshine for a rig in .json, else opencv"),
]


@app.command()
def validate(
    out: Annotated[Path, typer.Option(help="Folder for report.html, results.json and junit.xml.")],
    scenarios: Annotated[
        list[str] | None, typer.Argument(help="Files or built-in names; none is a quick suite.")
    ] = None,
    method: Method = "fused",
    renderer: Renderer = "raycast",
    yardstick: Annotated[bool, typer.Option("--yardstick", help="Also score the paper method.")] = False,
    calibration: Annotated[
        Path | None, typer.Option(help="A calibration for the pipeline to believe.")
    ] = None,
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

    options = Options(method, renderer, yardstick, case, calibration)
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
        Literal["twin", "real", "replay"], typer.Option(case_sensitive=False, help="The captures' source.")
    ],
    scenario: Annotated[
        str | None, typer.Option(help="For twin: a file or a built-in name.", show_default="quick")
    ] = None,
    rig: RigFile = None,
    recording: Annotated[Path | None, typer.Option(help="For replay: a recording's folder.")] = None,
    out: Annotated[Path | None, typer.Option(help="Record captures and results in this new folder.")] = None,
    captures: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    method: Method = "fused",
    case: Case = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Register faces, live or from a recording."""
    if (backend == "replay") != (recording is not None):
        raise InputError("--backend replay and --recording go together")
    if recording is not None and (scenario, rig, case, seed) != (None,) * 4:
        raise InputError("--scenario, --rig, --case and --seed do not apply to a recording")
    from scenarios import recordings
    from scenarios.scenario import Scenario, read_rig
    from scenarios.terminal import capture_lines

    if recording is not None:
        lines = recordings.run_replay(recording, method, out)
    elif backend == "real":  # the twin's options may stay, so that changing this one is enough
        lines = recordings.run_real(read_rig(rig), method, out)
    else:
        loaded = Scenario.load(scenario or "quick", seed)
        lines = recordings.run_twin(loaded.on_rig(rig) if rig else loaded, method, case, out)
    with closing(lines):
        for line in islice(lines, captures):
            typer.echo(json.dumps(line) if as_json else capture_lines(line))


@app.command()
def detect(
    images: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    band: Annotated[Literal["thermal"], typer.Option(case_sensitive=False)],
    black_hot: Annotated[bool, typer.Option("--black-hot", help="Warm is dark in these images.")] = False,
    out: Annotated[Path | None, typer.Option(help="Draw the faces, in this new folder.")] = None,
    as_json: Json = False,
) -> None:
    """Find faces and their landmarks in single images from any camera."""
    from scenarios.detecting import detect_in_files
    from scenarios.terminal import image_lines

    status = 0
    for line in detect_in_files(images, black_hot, out):
        if "error" in line:
            status = BAD_INPUT
            _say(f"error: {line['error']}")
        if as_json or "error" not in line:
            typer.echo(json.dumps(line) if as_json else image_lines(line))
    raise typer.Exit(status)


@app.command()
def doctor(
    backend: Annotated[Literal["real", "twin"], typer.Option(case_sensitive=False)] = "real",
    rig: RigFile = None,
    measure: Annotated[bool, typer.Option(help="Time the real rig, which flashes its lamps.")] = True,
    as_json: Json = False,
) -> None:
    """List what is missing, measure the rig's delays and propose its timings."""
    from scenarios.doctor import examine_real, examine_twin
    from scenarios.scenario import read_rig
    from scenarios.terminal import findings_lines

    findings = (
        examine_real(read_rig(rig), measure, _say) if backend == "real" else examine_twin(read_rig(rig), _say)
    )
    typer.echo(json.dumps(findings) if as_json else findings_lines(findings))
    raise typer.Exit(DEVICE_FAILED if findings["faults"] else 0)


@calibrate.command("board")
def calibrate_board(image: Path, grid: Grid, asymmetric: Asymmetric = False, as_json: Json = False) -> None:
    """Find a board's circles in an image."""
    from hardware.board import Board
    from hardware.images import read_grey
    from pipeline.calibration.grid import find_board

    seen = find_board(read_grey(image), Board.parse(grid, asymmetric))
    _print({"centres_px": seen and seen.centres_px.round(3).tolist()}, as_json)


@calibrate.command("camera")
def calibrate_camera(
    images: list[Path],
    grid: Grid,
    spacing_mm: Spacing,
    out: NewFile,
    diameter_mm: Diameter = None,
    asymmetric: Asymmetric = False,
    file_format: Format = None,
    as_json: Json = False,
) -> None:
    """Calibrate one camera from images of a board."""
    from hardware.board import Board
    from scenarios import calibrating

    board = Board.parse(grid, asymmetric, spacing_mm, diameter_mm)
    _print(calibrating.calibrate_camera(images, board, out, file_format, _say), as_json)


@calibrate.command("rig")
def calibrate_rig(
    grid: Grid,
    spacing_mm: Spacing,
    out: NewFile,
    backend: Annotated[
        Literal["twin", "real"] | None, typer.Option(case_sensitive=False, help="Capture views.")
    ] = None,
    recording: Annotated[
        Path | None, typer.Option(help="Read the views from here; with --backend, keep them here.")
    ] = None,
    rig: RigFile = None,
    views: Annotated[int, typer.Option(min=4, max=150, help="How many to capture.")] = 30,
    diameter_mm: Diameter = None,
    asymmetric: Asymmetric = False,
    file_format: Format = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the twin's views.")] = 0,
    as_json: Json = False,
) -> None:
    """Calibrate all three cameras together from views of the heated mould."""
    from hardware.board import Board
    from scenarios import calibrating
    from scenarios.scenario import read_rig

    board = Board.parse(grid, asymmetric, spacing_mm, diameter_mm)
    if backend:
        captures = calibrating.live_captures(backend, read_rig(rig), board, seed, recording)
    elif recording:
        captures = calibrating.recorded_captures(recording)
    else:
        raise InputError("give --backend to capture views, or --recording to read them")
    _print(
        calibrating.calibrate_rig(captures, views if backend else None, board, out, file_format, _say),
        as_json,
    )


@calibrate.command("show")
def calibrate_show(file: Path, as_json: Json = False) -> None:
    """Print any supported calibration file as it is stored."""
    from hardware.exchange.reading import read_cameras

    _print({"cameras": [camera.as_json() for camera in read_cameras(file)]}, as_json)


@calibrate.command("convert")
def calibrate_convert(
    files: list[Path],
    out: NewFile,
    file_format: Format = None,
    unit: Annotated[
        Literal["mm", "cm", "m"] | None, typer.Option(help="Of OpenCV's T, which its files omit.")
    ] = None,
    size: Annotated[str | None, typer.Option(help="WIDTHxHEIGHT, where the file omits it.")] = None,
    max_error_px: Annotated[
        float, typer.Option(min=0, help="The most that a converted lens may differ.")
    ] = 0.5,
    as_json: Json = False,
) -> None:
    """Convert between Eyeshine's, OpenCV's, ROS's and Kalibr's calibration files."""
    from scenarios.calibrating import convert

    _print(convert(files, out, file_format, unit, size, max_error_px), as_json)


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


def _say(message: str) -> None:
    typer.echo(message, err=True)


def _print(result: dict[str, Any], as_json: bool) -> None:
    from hardware.documents import as_yaml

    typer.echo(json.dumps(result) if as_json else as_yaml(result).rstrip())


def _jobs(asked: int | None) -> int:
    from scenarios.workers import usable_cores

    return asked or usable_cores()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that devices are closed
    try:
        app()
    except (InputError, DeviceError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else DEVICE_FAILED)
