"""`eyeshine render`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeshine.scenarios.commands.common import options as shared
from eyeshine.scenarios.commands.common.printing import print_recording, say


def render(
    *,
    scenario: shared.ScenarioName,
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    renderer: shared.Renderer = "raycast",
    coco: Annotated[bool, typer.Option("--coco", help="Also write the truth as COCO keypoints.")] = False,
    layers: Annotated[
        bool, typer.Option("--layers", help="Also write each frame's depth, normals, temperature and masks.")
    ] = False,
    video: shared.VideoFileOption = None,
    case: shared.CaseOption = None,
    seed: shared.Seed = None,
    flash_for: Annotated[
        str | None, typer.Option(help="Flash when this method or module:factory asks, as in `validate`.")
    ] = None,
    work: shared.WorkerOptions,
    shard: shared.ShardOption = None,
    as_json: shared.Json = False,
) -> None:
    """Write a scenario's captures as a recording, with their truth."""
    from eyeshine.hardware.support.threads import one_thread
    from eyeshine.scenarios.cases.scenario import Scenario
    from eyeshine.scenarios.running.choosing import pipeline_named
    from eyeshine.scenarios.tools.datasets.rendering import Dataset, write_dataset

    flashed_for = pipeline_named(flash_for) if flash_for else None
    dataset = Dataset(Scenario.load(scenario, seed), renderer, case, coco, layers, flashed_for)
    with one_thread, work.started() as workers:
        print_recording(out, write_dataset(dataset, out, workers, shard, video, say), as_json)
