"""The `eyeshine` command. Each command imports what it needs, so that `--help` answers at once."""

import json
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol

import typer

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.scenarios.command_line.exit_status import (
    BAD_INPUT,
    CANNOT_RUN,
    LIMIT_MISSED,
    finish_without_a_reader,
    status_of,
)
from eyeshine.scenarios.command_line.option_groups import with_option_groups

if TYPE_CHECKING:
    from eyeshine.pipeline.calibration.finding import BoardFinder
    from eyeshine.scenarios.commands.gallery import DecidedAttempt, Subjects
    from eyeshine.scenarios.execution.sources import Source
    from eyeshine.scenarios.execution.workers import Workers
    from eyeshine.scenarios.runner import Options, Outcome

app = typer.Typer(
    help="A digital twin and test harness for rigs that sense faces in the dark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

calibrate = typer.Typer(
    help="Calibrate from views of a board; read and convert calibration files.", no_args_is_help=True
)
gallery = typer.Typer(help="Enrol people who have agreed to it, and recognise them.", no_args_is_help=True)
rigs = typer.Typer(help="Draw a rig and estimate its signal; convert rig files.", no_args_is_help=True)
app.add_typer(rigs, name="rig")
app.add_typer(calibrate, name="calibrate")
app.add_typer(gallery, name="gallery")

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
RigFile = Annotated[
    Path | None, typer.Option(help="A rig file, or a preset: paper, li, cab, door or bedside.")
]
RigName = Annotated[Path, typer.Argument(help="A rig file, or a preset: paper, li, cab, door or bedside.")]
OwnPipeline = Annotated[str | None, typer.Option(help="module:factory, in place of --method.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address, in place of --jobs.")]
CaseTimeout = Annotated[
    float | None,
    typer.Option(
        help="Seconds after which a case fails.", show_default="for --pipeline, 300 and 10 a capture"
    ),
]
Port = Annotated[int, typer.Option(min=1, max=65535, help="Of the page, on 127.0.0.1; or the next free one.")]
VideoFile = Annotated[Path | None, typer.Option(help="Also write this new MP4 file, with overlays.")]
Reports = Annotated[Path, typer.Option(help="Folder for report.html, results.json, cases.csv and junit.xml.")]
By = Annotated[
    list[str] | None,
    typer.Option(help="Also give the metrics by this drawn setting or trait; may be repeated."),
]
ScenarioName = Annotated[str, typer.Argument(help="A file or a built-in name.")]
TwinScenario = Annotated[
    str | None, typer.Option(help="For twin: a file or a built-in name.", show_default="quick")
]
RecordingFolder = Annotated[Path | None, typer.Option(help="For replay: a recording's folder.")]
Backend = Literal["twin", "real", "replay"]
AnyBackend = Annotated[Backend | None, typer.Option(case_sensitive=False, help="In place of images.")]
Images = Annotated[list[Path], typer.Argument(help="Images, or folders of them.")]
AnyImages = Annotated[list[Path] | None, typer.Argument(help="Images, or folders of them.")]
Band = Annotated[Literal["thermal", "nir"], typer.Option(case_sensitive=False)]
AnyBand = Annotated[
    Literal["thermal", "nir"] | None, typer.Option(case_sensitive=False, help="Of the images.")
]
BlackHot = Annotated[bool, typer.Option("--black-hot", help="Warm is dark in these thermal images.")]
GalleryFile = Annotated[
    Path, typer.Option("--gallery", envvar="EYESHINE_GALLERY", help="The gallery's file.")
]
FalseAccepts = Annotated[
    float, typer.Option(min=1e-12, max=0.1, help="For one face against the whole gallery.")
]
Grid = Annotated[
    str, typer.Option(help="COLUMNSxROWS of circles, of a chessboard's inner corners or of ChArUco squares.")
]
BoardKind = Annotated[
    Literal["circles", "chess", "charuco"] | None,
    typer.Option("--board", case_sensitive=False, show_default="circles, or chess if that is what is seen"),
]
Dictionary = Annotated[
    str | None, typer.Option(help="Of ChArUco markers, such as 4X4_50.", show_default="detected")
]
MarkerSize = Annotated[
    float | None, typer.Option(help="The side of a ChArUco marker.", show_default="measured")
]
BoardFrames = Annotated[list[Path], typer.Argument(help="Images, folders of them, videos, or a recording.")]
RecordedCamera = Annotated[str | None, typer.Option(help="Which of a recording's cameras.")]
CameraBands = Annotated[
    list[str] | None,
    typer.Option("--band", help="nir or thermal; NAME=BAND for one camera.", show_default="nir"),
]
Asymmetric = Annotated[bool, typer.Option("--asymmetric", help="Every other row is shifted.")]
Spacing = Annotated[float, typer.Option(help="Between rows of circles, or a square's side.")]
Diameter = Annotated[float | None, typer.Option(help="Of the circles, as a check on the spacing.")]
NewFile = Annotated[Path, typer.Option(help="The calibration file to make.")]
Format = Annotated[
    Literal["eyeshine", "opencv", "ros", "kalibr"] | None,
    typer.Option("--format", case_sensitive=False, show_default="eyeshine for a rig in .json, else opencv"),
]


@dataclass(frozen=True)
class PipelineOptions:
    method: Annotated[
        Literal["fused", "unfiltered", "paper"] | None,
        typer.Option(
            case_sensitive=False, help="unfiltered is fused with no filter over time.", show_default="fused"
        ),
    ] = None
    pipeline: OwnPipeline = None

    @property
    def given(self) -> str | None:
        return self.pipeline or self.method

    @property
    def name(self) -> str:
        return self.given or "fused"


@dataclass(frozen=True)
class WorkerOptions:
    jobs: Jobs = None
    scheduler: Scheduler = None
    case_timeout: CaseTimeout = None

    def started(self, options: "Options") -> "Workers":
        return options.workers(_jobs(self.jobs), self.scheduler)


@dataclass(frozen=True)
class SourceOptions:
    scenario: TwinScenario = None
    rig: RigFile = None
    recording: RecordingFolder = None
    case: Case = None
    seed: Seed = None

    def on(self, backend: Backend) -> "Source":
        from eyeshine.scenarios.execution.sources import Source

        return Source(backend, self.scenario, self.rig, self.recording, self.case, self.seed)


@dataclass(frozen=True, kw_only=True)
class FaceOptions:
    images: AnyImages = None
    band: AnyBand = None
    black_hot: BlackHot = False
    backend: AnyBackend = None
    source: SourceOptions
    method: Method = "fused"

    def subjects(self) -> "Subjects":
        from eyeshine.scenarios.commands.gallery import Subjects

        backend = self.backend or ("replay" if self.source.recording else None)
        if bool(self.images) == bool(backend):
            raise InputError("give either images, or --backend or --recording")
        if self.images and not self.band:
            raise InputError("images need --band nir or --band thermal")
        return Subjects(self.images or [], self.band, self.black_hot, backend and self.source.on(backend))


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


@dataclass(frozen=True)
class BoardSize:
    spacing_mm: Spacing
    diameter_mm: Diameter = None
    marker_mm: MarkerSize = None


@dataclass(frozen=True)
class BoardPattern:
    grid: Grid
    kind: BoardKind = None
    asymmetric: Asymmetric = False
    dictionary: Dictionary = None

    def finder(self, size: BoardSize, is_legacy: bool = False) -> "BoardFinder":
        from eyeshine.hardware.board import Board
        from eyeshine.pipeline.calibration.finding import BoardFinder

        board = Board.parse(
            self.grid,
            self.kind or "circles",
            self.asymmetric,
            size.spacing_mm,
            size.diameter_mm,
            self.dictionary,
            size.marker_mm,
            is_legacy,
        )
        return BoardFinder(board, may_be_chess=not (self.kind or self.asymmetric or size.diameter_mm))


class Printable(Protocol):
    def as_json(self) -> dict[str, Any]: ...

    def as_text(self) -> str: ...


@app.command()
@with_option_groups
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
    from eyeshine.scenarios.commands.validate import validate
    from eyeshine.scenarios.runner import Options

    finish_without_a_reader()
    options = Options(tested.name, renderer, yardstick, case, calibration, work.case_timeout)
    show = partial(_show, as_json)
    if recorded.recording:
        from eyeshine.scenarios.commands.validate_recording import RecordingTest, validate_recording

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
                scenarios or [], out, options, workers, seed, shard, show, _say, not tested.given, by or []
            )
    _conclude(outcomes, out)


@app.command()
def merge(
    shards: Annotated[list[Path], typer.Argument(help="The folders of `validate --shard`.")],
    out: Reports,
    pipeline: OwnPipeline = None,
    by: By = None,
    as_json: Json = False,
) -> None:
    """Judge the shards of a run together, and write its reports."""
    from eyeshine.scenarios.commands.merge import merge

    finish_without_a_reader()
    _conclude(merge(shards, out, pipeline, partial(_show, as_json), by or []), out)


@app.command()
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


@app.command()
@with_option_groups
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
    from eyeshine.scenarios.commands.hunt import hunt
    from eyeshine.scenarios.runner import Options
    from eyeshine.scenarios.scenario import Scenario

    finish_without_a_reader()
    loaded = Scenario.load(scenario, seed)
    options = Options(tested.given or loaded.method or "fused", case_timeout_s=work.case_timeout)
    with work.started(options) as workers:
        found = hunt(loaded.on_rig(rig) if rig else loaded, options, budget, out, workers)
    _print(found.as_json(), as_json)
    _say(f"Report: {out / 'report.html'}")
    raise typer.Exit(0 if found.passed else LIMIT_MISSED)


@app.command()
@with_option_groups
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


@app.command()
def render(
    scenario: ScenarioName,
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    renderer: Renderer = "raycast",
    coco: Annotated[bool, typer.Option("--coco", help="Also write the truth as COCO keypoints.")] = False,
    layers: Annotated[
        bool, typer.Option("--layers", help="Also write each frame's depth, normals, temperature and masks.")
    ] = False,
    video: VideoFile = None,
    case: Case = None,
    seed: Seed = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Write a scenario's captures as a recording, with their truth."""
    from eyeshine.scenarios.commands.render import render
    from eyeshine.scenarios.execution.rendering_ahead import rendering_ahead
    from eyeshine.scenarios.scenario import Scenario

    with rendering_ahead(_jobs(jobs)):
        count = render(
            Scenario.load(scenario, seed), out, renderer, case, _jobs(jobs), coco, layers, video, _say
        )
    typer.echo(
        json.dumps({"recording": str(out), "captures": count}) if as_json else f"{out}: {count} captures"
    )


@app.command("import")
def import_recording(
    cameras: Annotated[
        list[str],
        typer.Argument(help="NAME=PATH: a folder, video, TIFF or bag; NAME=BAG:/TOPIC for a topic."),
    ],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    calibration: Annotated[
        Path | None, typer.Option(help="Of the cameras.", show_default="a bag's camera_info")
    ] = None,
    rig: Annotated[Path | None, typer.Option(help="A rig file, for the calibration and the pattern.")] = None,
    times: Annotated[list[str] | None, typer.Option(help="[NAME=]FILE: a CSV of the frames' times.")] = None,
    rates: Annotated[list[str] | None, typer.Option("--rate", help="[NAME=]HZ, in place of times.")] = None,
    offsets_s: Annotated[
        list[str] | None, typer.Option("--offset-s", help="[NAME=]SECONDS to add to the times.")
    ] = None,
    patterns: Annotated[
        list[str] | None,
        typer.Option("--pattern", help="[NAME=]STEP,...: bright, dark, lit or unlit.", show_default="lit"),
    ] = None,
    first_steps: Annotated[
        list[str] | None, typer.Option("--first-step", help="[NAME=]N: the first frame's step, from 1.")
    ] = None,
    bands: CameraBands = None,
    bits: Annotated[
        list[str] | None, typer.Option(help="[NAME=]N: of a 16-bit NIR file.", show_default="measured")
    ] = None,
    black_hot: BlackHot = False,
    max_gap_s: Annotated[
        float | None, typer.Option(help="Between cameras in a capture.", show_default="0.6 of a frame")
    ] = None,
    steps_k: Annotated[
        list[str] | None, typer.Option("--step-k", help="[NAME=]K: kelvins in a radiometric camera's count.")
    ] = None,
    zeros_c: Annotated[
        list[str] | None,
        typer.Option("--zero-c", help="[NAME=]C: °C at a count of 0.", show_default="-273.15"),
    ] = None,
    emissivities: Annotated[
        list[str] | None,
        typer.Option("--emissivity", help="[NAME=]E: that the temperatures allow for.", show_default="1"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a recording from your own footage, pairing the cameras' frames by time."""
    from eyeshine.scenarios.commands.import_recording import ImportOptions, import_recording

    options = ImportOptions(
        calibration,
        rig,
        times,
        rates,
        offsets_s,
        patterns,
        first_steps,
        bands,
        bits,
        black_hot,
        max_gap_s,
        steps_k,
        zeros_c,
        emissivities,
    )
    _echo(import_recording(cameras, out, options), as_json)


@app.command()
@with_option_groups
def run(
    *,
    backend: Annotated[Backend, typer.Option(case_sensitive=False, help="The captures' source.")],
    source: SourceOptions,
    out: Annotated[Path | None, typer.Option(help="Record captures and results in this new folder.")] = None,
    captures: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    tested: PipelineOptions,
    case_timeout: Annotated[
        float | None, typer.Option(help="Seconds that --pipeline has for a capture.", show_default="300")
    ] = None,
    gallery_file: Annotated[
        Path | None, typer.Option("--gallery", help="Recognise and log its people.")
    ] = None,
    false_accept_rate: FalseAccepts = FALSE_ACCEPT_RATE,
    video: VideoFile = None,
    view: Annotated[bool, typer.Option("--view", help="Show the frames and results in a web page.")] = False,
    port: Port = 8080,
    as_json: Json = False,
) -> None:
    """Register faces, live or from a recording."""
    from eyeshine.scenarios.commands.run import Watcher, run
    from eyeshine.scenarios.commands.run_video import video_watcher
    from eyeshine.scenarios.viewer.live import live_view

    given, method, watchers = source.on(backend), tested.method or "fused", list[Watcher]()
    is_private = backend != "twin" or gallery_file is not None  # real faces, or names
    with ExitStack() as stack:
        if view:  # first, so that all else is closed while its page stays open
            live = stack.enter_context(live_view(tested.name, port, is_private, _say))
            given = replace(given, device_log=live.log)
            watchers.append(live.show)
        if video:
            watchers.append(stack.enter_context(video_watcher(video, is_private, _say)))
        results = run(
            given, method, out, gallery_file, false_accept_rate, tested.pipeline, case_timeout, watchers
        )
        for result in islice(stack.enter_context(closing(results)), captures):
            _echo(result, as_json)


@app.command()
def detect(
    images: Images,
    band: Band,
    method: Method = "fused",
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
    from eyeshine.scenarios.commands.detect import detect
    from eyeshine.scenarios.inputs.temperature_files import StatedScale

    status, scale = 0, StatedScale(step_k, zero_c, emissivity, surroundings_c)
    for result in detect(images, band, method, black_hot, out, camera, scale):
        if result.error:
            status = BAD_INPUT
            _say(f"error: {result.error}")
        if as_json or not result.error:
            _echo(result, as_json)
    raise typer.Exit(status)


@app.command()
def match(
    images: Images, band: Band, method: Method = "fused", black_hot: BlackHot = False, as_json: Json = False
) -> None:
    """Score every pair of images: higher is more alike."""
    from eyeshine.scenarios.commands.match import match

    result = match(images, band, method, black_hot)
    for error in result.errors:
        _say(f"error: {error}")
    _echo(result, as_json)
    raise typer.Exit(BAD_INPUT if result.errors else 0)


@gallery.command("enroll")
@with_option_groups
def gallery_enroll(
    *,
    name: str,
    file: GalleryFile,
    faces: FaceOptions,
    same_person: Annotated[
        bool, typer.Option("--same-person", help="Do not compare these with the views that the name has.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add a person, or more views of one, from images or up to five captures."""
    from eyeshine.scenarios.commands import gallery as command

    _print(asdict(command.enroll(file, name, faces.subjects(), faces.method, same_person)), as_json)


@gallery.command("verify")
@with_option_groups
def gallery_verify(
    *,
    name: str,
    file: GalleryFile,
    faces: FaceOptions,
    false_accept_rate: FalseAccepts = FALSE_ACCEPT_RATE,
    as_json: Json = False,
) -> None:
    """Is this the person named? Exits 1 unless every attempt is accepted."""
    from eyeshine.scenarios.commands import gallery as command

    accepted = _decisions(
        command.decide(file, name, faces.subjects(), faces.method, false_accept_rate), as_json
    )
    raise typer.Exit(0 if accepted and all(accepted) else LIMIT_MISSED)


@gallery.command("identify")
@with_option_groups
def gallery_identify(
    *,
    file: GalleryFile,
    faces: FaceOptions,
    false_accept_rate: FalseAccepts = FALSE_ACCEPT_RATE,
    as_json: Json = False,
) -> None:
    """Who is this? A stranger is `unknown`."""
    from eyeshine.scenarios.commands import gallery as command

    _decisions(command.decide(file, None, faces.subjects(), faces.method, false_accept_rate), as_json)


@gallery.command("list")
def gallery_list(file: GalleryFile, as_json: Json = False) -> None:
    """List the enrolled people."""
    from eyeshine.scenarios.commands import gallery as command

    for person in command.people(file):
        _echo(person, as_json)


@gallery.command("forget")
def gallery_forget(name: str, file: GalleryFile, as_json: Json = False) -> None:
    """Erase a person's name, views, templates and log entries from the file."""
    from eyeshine.scenarios.commands import gallery as command

    command.forget(file, name)
    _print({"forgotten": name}, as_json)


@gallery.command("log")
def gallery_log(
    file: GalleryFile,
    csv: Annotated[Path | None, typer.Option(help="Export it to this new file.")] = None,
    as_json: Json = False,
) -> None:
    """Show who was recognised, and when."""
    from eyeshine.scenarios.commands import gallery as command

    entries = command.log(file, csv)
    for entry in entries if as_json or not csv else []:
        words = (
            f"{entry.time}  {entry.name}, {entry.event}, score {entry.score}, checked: {entry.checked_words}"
        )
        typer.echo(json.dumps(asdict(entry)) if as_json else words)


@app.command()
def doctor(
    backend: Annotated[Literal["real", "twin"], typer.Option(case_sensitive=False)] = "real",
    rig: RigFile = None,
    measure: Annotated[bool, typer.Option(help="Time the real rig, which flashes its lamps.")] = True,
    as_json: Json = False,
) -> None:
    """List what is missing, measure the rig's delays and propose its timings."""
    from eyeshine.hardware.rig.reading import read_rig
    from eyeshine.scenarios.commands.doctor import examine_real, examine_twin

    findings = (
        examine_real(read_rig(rig, simulated=False), measure, _say)
        if backend == "real"
        else examine_twin(read_rig(rig), _say)
    )
    typer.echo(json.dumps(findings.as_json()) if as_json else findings.as_text())
    raise typer.Exit(CANNOT_RUN if findings.faults else 0)


@rigs.command("show")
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
    from eyeshine.scenarios.commands.rig_show import show

    _echo(show(file, distance_mm, out), as_json)


@rigs.command("convert")
def rig_convert(
    file: RigName,
    out: Annotated[Path | None, typer.Option(help="A new file.", show_default="standard output")] = None,
) -> None:
    """Write a preset, or a rig file of any version, as a whole version 2 file."""
    from eyeshine.scenarios.commands.rig_convert import convert

    text = convert(file, out)
    if not out:
        typer.echo(text, nl=False)


@calibrate.command("board")
@with_option_groups
def calibrate_board(
    *,
    images: BoardFrames,
    pattern: BoardPattern,
    is_legacy: Annotated[
        bool, typer.Option("--legacy-pattern", help="A ChArUco board from OpenCV before 4.6.")
    ] = False,
    camera: RecordedCamera = None,
    as_json: Json = False,
) -> None:
    """Find a board's circles or corners in each frame, or say why not."""
    from eyeshine.scenarios.commands.calibrate import search_for_boards
    from eyeshine.scenarios.inputs.calibration_footage import one_camera_footage

    finder = pattern.finder(BoardSize(spacing_mm=1.0), is_legacy)  # any size will do to find it
    for index, search in enumerate(search_for_boards(one_camera_footage(images, camera), finder)):
        if index and not as_json:
            typer.echo("---")
        _print(search.as_json(), as_json)


@calibrate.command("camera")
@with_option_groups
def calibrate_camera(
    *,
    images: BoardFrames,
    pattern: BoardPattern,
    size: BoardSize,
    out: NewFile,
    lens: Annotated[
        Literal["pinhole", "rational", "fisheye"], typer.Option(case_sensitive=False)
    ] = "pinhole",
    band: AnyBand = None,
    camera: RecordedCamera = None,
    file_format: Format = None,
    as_json: Json = False,
) -> None:
    """Calibrate one camera from views of a board."""
    from eyeshine.scenarios.commands.calibrate import calibrate_camera
    from eyeshine.scenarios.inputs.calibration_footage import one_camera_footage

    finder, footage = pattern.finder(size), one_camera_footage(images, camera)
    _print(calibrate_camera(footage, finder, lens, band, out, file_format, _say).as_json(), as_json)


@calibrate.command("rig")
@with_option_groups
def calibrate_rig(
    *,
    pattern: BoardPattern,
    size: BoardSize,
    out: NewFile,
    cameras: Annotated[
        list[str] | None, typer.Argument(help="NAME=PATH for each camera: a folder of images, or a video.")
    ] = None,
    backend: Annotated[
        Literal["twin", "real"] | None, typer.Option(case_sensitive=False, help="Capture views.")
    ] = None,
    recording: Annotated[
        Path | None, typer.Option(help="Read the views from here; with --backend, keep them here.")
    ] = None,
    rig: RigFile = None,
    views: Annotated[int, typer.Option(min=4, max=150, help="How many to capture.")] = 30,
    lenses: Annotated[
        list[str] | None,
        typer.Option(
            "--lens",
            help="pinhole, rational or fisheye; NAME=LENS for one camera.",
            show_default="the rig's, or pinhole",
        ),
    ] = None,
    bands: CameraBands = None,
    file_format: Format = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the twin's views.")] = 0,
    as_json: Json = False,
) -> None:
    """Calibrate one to six cameras together. The first is the rig frame."""
    from eyeshine.scenarios.commands.calibrate import calibrate_rig
    from eyeshine.scenarios.inputs.calibration_footage import rig_footage

    finder = pattern.finder(size)
    footage = rig_footage(cameras, backend, recording, rig, finder.board, seed, views)
    _print(calibrate_rig(footage, finder, lenses, bands, out, file_format, _say).as_json(), as_json)


@calibrate.command("show")
def calibrate_show(files: list[Path], as_json: Json = False) -> None:
    """Print the cameras of any supported calibration files as they are stored."""
    from eyeshine.hardware.exchange.reading import read_cameras

    _print({"cameras": [camera.as_json() for camera in read_cameras(*files)]}, as_json)


@calibrate.command("convert")
def calibrate_convert(
    files: list[Path],
    out: NewFile,
    file_format: Format = None,
    unit: Annotated[
        Literal["mm", "cm", "m"] | None, typer.Option(help="Of OpenCV's T, which its files omit.")
    ] = None,
    size: Annotated[str | None, typer.Option(help="WIDTHxHEIGHT, where the file omits it.")] = None,
    lens: Annotated[
        Literal["pinhole", "fisheye"] | None,
        typer.Option(case_sensitive=False, help="Where the file has four terms and names no model."),
    ] = None,
    bands: CameraBands = None,
    max_error_px: Annotated[
        float, typer.Option(min=0, help="The most that a refitted lens may differ.")
    ] = 0.5,
    as_json: Json = False,
) -> None:
    """Convert between Eyeshine's, OpenCV's, ROS's and Kalibr's calibration files."""
    from eyeshine.hardware.exchange.conversion import Hints
    from eyeshine.scenarios.commands.calibrate_convert import convert, parse_size

    hints = Hints(unit, parse_size(size), lens, max_error_px)
    _print(convert(files, out, file_format, hints, bands).as_json(), as_json)


@app.command("scenarios")
def list_scenarios(as_json: Json = False) -> None:
    """List the built-in scenarios."""
    from eyeshine.scenarios.commands.scenarios import list_scenarios

    for listing in list_scenarios():
        _echo(listing, as_json)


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
    imagenet_weights: Annotated[
        Path | None,
        typer.Option(help="The file that landmarks_nir starts from.", show_default="from Hugging Face"),
    ] = None,
) -> None:
    """Train the pipeline's models on the twin. An interrupted run goes on where it stopped."""
    from eyeshine.scenarios.commands.train import train

    train(models or [], out, cache, seed, scale, _jobs(jobs), imagenet_weights)


def _say(message: str) -> None:
    typer.echo(message, err=True)


def _print(result: dict[str, Any], as_json: bool) -> None:
    from eyeshine.hardware.documents import as_yaml

    typer.echo(json.dumps(result) if as_json else as_yaml(result).rstrip())


def _echo(result: Printable, as_json: bool) -> None:
    typer.echo(json.dumps(result.as_json()) if as_json else result.as_text())


def _show(as_json: bool, outcome: "Outcome") -> None:
    from eyeshine.scenarios.report.results import Summary
    from eyeshine.scenarios.report.terminal import outcome_lines

    typer.echo(json.dumps(Summary.of(outcome).as_json()) if as_json else outcome_lines(outcome))


def _conclude(outcomes: list["Outcome"], out: Path) -> None:
    if outcomes:
        _say(f"Report: {out / 'report.html'}")
    raise typer.Exit(0 if all(outcome.passed for outcome in outcomes) else LIMIT_MISSED)


def _decisions(attempts: Iterable["DecidedAttempt"], as_json: bool) -> list[bool]:
    accepted = []
    for attempt in attempts:
        _echo(attempt, as_json)
        accepted.append(attempt.decision.accepted)
    return accepted


def _jobs(asked: int | None) -> int:
    from eyeshine.scenarios.execution.workers import usable_cores

    return asked or usable_cores()


def main() -> None:
    sys.exit(status_of(app))
