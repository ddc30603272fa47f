"""The commands that make recordings and run on captures."""

import json
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.scenarios.command_line.import_options import ImportOptions
from eyeshine.scenarios.commands.common.options import (
    Backend,
    Case,
    FalseAccepts,
    Jobs,
    Json,
    PipelineOptions,
    Port,
    Renderer,
    ScenarioName,
    Seed,
    SourceOptions,
    VideoFile,
    job_count,
)
from eyeshine.scenarios.commands.common.printing import print_result, say

if TYPE_CHECKING:
    from eyeshine.scenarios.running.sources import Taken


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
    from eyeshine.scenarios.cases.scenario import Scenario
    from eyeshine.scenarios.running.rendering_ahead import rendering_ahead
    from eyeshine.scenarios.tools.datasets.rendering import render

    with rendering_ahead(job_count(jobs)):
        count = render(
            Scenario.load(scenario, seed), out, renderer, case, job_count(jobs), coco, layers, video, say
        )
    typer.echo(
        json.dumps({"recording": str(out), "captures": count}) if as_json else f"{out}: {count} captures"
    )


def import_recording(
    cameras: Annotated[
        list[str],
        typer.Argument(help="NAME=PATH: a folder, video, TIFF or bag; NAME=BAG:/TOPIC for a topic."),
    ],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    options: ImportOptions,
    as_json: Json = False,
) -> None:
    """Make a recording from your own footage, pairing the cameras' frames by time."""
    from eyeshine.scenarios.tools.importing.importer import import_recording

    print_result(import_recording(cameras, out, options), as_json)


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
    from eyeshine.scenarios.tools.page.live.view import live_view
    from eyeshine.scenarios.tools.streaming.registering import Watcher, run
    from eyeshine.scenarios.tools.streaming.video import video_watcher

    given, method, watchers = source.on(backend), tested.method or "fused", list[Watcher]()
    is_private = backend != "twin" or gallery_file is not None  # real faces, or names
    with ExitStack() as stack:
        if view:  # first, so that all else is closed while its page stays open
            live = stack.enter_context(live_view(tested.name, port, is_private, say))
            given = replace(given, device_log=live.log)
            watchers.append(live.show)
        if backend != "twin":
            watchers.append(_say_if_uncalibrated)
        if video:
            watchers.append(stack.enter_context(video_watcher(video, is_private, say)))
        results = run(
            given,
            method,
            out,
            gallery_file,
            false_accept_rate,
            tested.pipeline,
            case_timeout,
            watchers,
            captures,
        )
        for result in stack.enter_context(closing(results)):
            print_result(result, as_json)


def _say_if_uncalibrated(taken: "Taken[Any]", _: object) -> None:
    if taken.number == 0 and taken.calibration is None:
        say(
            "note: the camera has no measured calibration, so faces get no pose; see `eyeshine calibrate rig`"
        )
