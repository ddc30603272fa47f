"""The twin's captures as a recording, with their truth."""

import io
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.formats.recording import RecordingWriter, Shard, capture_files, truth_files
from eyeshine.hardware.support.errors import InputError, PipelineFailed
from eyeshine.hardware.support.files import check_unused
from eyeshine.hardware.support.json_values import json_bytes
from eyeshine.pipeline.wake import shows_warm_or_moving_target
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.overlays import Shape, true_shapes
from eyeshine.scenarios.report.video import open_video
from eyeshine.scenarios.report.wording import pose_words
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.journal import Plan
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.playing import Arrival
from eyeshine.scenarios.running.provenance import digest_of
from eyeshine.scenarios.running.rendering_ahead import rendered_ahead
from eyeshine.scenarios.running.twin_take import TwinTake
from eyeshine.scenarios.running.under_test import PipelineUnderTest
from eyeshine.scenarios.running.workers import CLUSTER_TASKS_AHEAD, Workers, parse_shard, with_progress
from eyeshine.scenarios.scoring.moment import FacePair
from eyeshine.scenarios.scoring.verdicts import check_limits
from eyeshine.scenarios.tools import Say
from eyeshine.scenarios.tools.datasets.coco import MASKS_FILE, face_masks, write_coco
from eyeshine.twin.rendering.renderers import RendererName, renderer_named
from eyeshine.twin.truth.layers import layers_of
from eyeshine.twin.version import TWIN_VERSION
from eyeshine.twin.world import World

MAX_CAPTURES_ON_CLUSTER = 2000  # in flight at once, at about a megabyte each
# Powers of two, so that the low bits are zero and the files are small.
_LAYER_STEPS = {"depth_mm": 2**-4, "normals": 2**-10, "temperature_c": 2**-8}


@dataclass(frozen=True)
class Dataset:
    scenario: Scenario
    renderer: RendererName = "raycast"
    only_case: int | None = None
    coco: bool = False
    layers: bool = False
    flashed_for: PipelineUnderTest | None = None  # which then says when the lamps flash, as in `validate`

    @property
    def digest(self) -> str:
        plan = Plan.of([self.scenario], Options(), (1, 1))
        options = (self.renderer, self.only_case, self.coco, self.layers, self.flashed_for)
        return digest_of([plan.inputs, self.scenario.document.data, self.scenario.seed, *options])


@dataclass(frozen=True)
class _Rendered:
    number: int  # among all the scenario's captures
    calibration: Calibration  # the believed one
    files: dict[str, bytes]
    for_video: tuple[Capture, list[Shape], str, list[str]] | None


def write_dataset(
    dataset: Dataset, out: Path, workers: Workers, shard: str | None, video: Path | None, say: Say
) -> int:
    """Returns how many captures it holds. Those of a shard keep the numbers that they have in the whole."""
    scenario, (part, parts) = dataset.scenario, parse_shard(shard)
    every, captures = scenario.indices(dataset.only_case), scenario.most_captures
    check_limits(scenario)
    renderer_named(dataset.renderer)  # if it cannot start, no folder is left behind
    if workers.cluster and captures > MAX_CAPTURES_ON_CLUSTER:
        raise InputError(f"--scheduler: a case may have {MAX_CAPTURES_ON_CLUSTER:,} captures; use --shard")
    if dataset.flashed_for:
        dataset.flashed_for.check_loads(workers.isolation)
    first, indices = scenario.case(every[0]), every[part - 1 :: parts]
    check_unused(out)
    if captures > 1 and not workers.cluster:  # a sequence may be too long to hold
        cases: Iterable[Iterable[_Rendered]] = (
            _rendered(dataset, bool(video), workers.isolation, index, workers) for index in indices
        )
    else:
        most_ahead = min(MAX_CAPTURES_ON_CLUSTER // captures, CLUSTER_TASKS_AHEAD)
        cases = workers.in_order(
            partial(_rendered_whole, dataset, bool(video), workers.isolation), indices, most_ahead
        )
    with open_video(video, "true", False, say) if video else nullcontext() as film:
        rendered = (each for case in with_progress(cases, len(indices), scenario.name) for each in case)
        start = list(islice(rendered, 1))  # nor is a folder left if the cluster cannot be reached
        writer = RecordingWriter(
            out,
            first.believed_calibration(),
            accept_without_liveness=first.rig.accept_without_liveness,
            is_rendered=True,
            twin_version=TWIN_VERSION,
            shard=Shard(part=part, parts=parts, whole=dataset.digest) if shard else None,
        )
        for each in chain(start, rendered):
            writer.add_files(each.number - scenario.first_capture(first.index), each.files, each.calibration)
            if film and each.for_video:
                film.add(*each.for_video)
    if dataset.coco:
        write_coco(out)
    writer.finish()
    return len(writer)


def _rendered(
    dataset: Dataset, for_video: bool, isolation: Isolation, index: int, workers: Workers | None = None
) -> Iterator[_Rendered]:
    take = TwinTake.of(dataset.scenario.case(index), dataset.renderer)
    for arrival in _arrivals(
        rendered_ahead(take, workers) if workers else take, dataset.flashed_for, isolation
    ):
        capture, truth = arrival.whole(), take.truth(arrival)
        files = capture_files(capture) | truth_files(truth) | _dense_files(dataset, take.world, capture)
        people, picture = {f"person {subject}": face for subject, face in enumerate(truth.faces)}, None
        if for_video:
            shapes, cameras = [], take.world.cameras
            for label, face in people.items():
                shapes += true_shapes("true", FacePair(face, None), capture, cameras, truth.as_shown, label)
            lines = [f"{label}: {pose_words(face.rig_from_head)}" for label, face in people.items()]
            picture = capture, shapes, f"Case {index}, at {arrival.time_s:z.2f} s", lines
        yield _Rendered(
            dataset.scenario.first_capture(index) + arrival.number, take.calibration, files, picture
        )


def _dense_files(dataset: Dataset, world: World, capture: Capture) -> dict[str, bytes]:
    files, masks = {}, {}
    for frame in capture.frames if dataset.layers or dataset.coco else ():
        layers: dict[str, Any] = layers_of(world, capture, frame, faces_only=not dataset.layers)
        masks[frame] = face_masks(layers, len(world.people)) if dataset.coco else []
        if dataset.layers:
            layers |= {name: np.rint(layers[name] / step) * step for name, step in _LAYER_STEPS.items()}
            np.savez_compressed(archive := io.BytesIO(), **layers)
            files[f"truth_layers_{frame}.npz"] = archive.getvalue()
    return files | ({MASKS_FILE: json_bytes(masks)} if dataset.coco else {})


def _rendered_whole(dataset: Dataset, for_video: bool, isolation: Isolation, index: int) -> list[_Rendered]:
    return list(_rendered(dataset, for_video, isolation, index))


def _arrivals(take: TwinTake, tested: PipelineUnderTest | None, isolation: Isolation) -> Iterator[Arrival]:
    if tested is None:
        yield from take.arrivals(shows_warm_or_moving_target)
        return
    with tested.started(take.calibration, isolation) as session:
        for arrival in take.arrivals(session.should_flash):
            session.register(arrival.whole(), arrival.number)
            if session.error:
                raise PipelineFailed(f"the pipeline failed in case {take.number}: {session.error}")
            yield arrival
