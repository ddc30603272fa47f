"""`eyeshine render`: the twin's captures as a recording, with their truth."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.recording import RecordingWriter
from eyeshine.hardware.support.errors import DeviceError
from eyeshine.pipeline.results import rounded
from eyeshine.pipeline.wake import shows_warm_or_moving_target
from eyeshine.scenarios.execution.playing import captures_of
from eyeshine.scenarios.execution.workers import run_in_order
from eyeshine.scenarios.report.coco import write_coco
from eyeshine.scenarios.report.encoding import counts_png, json_bytes
from eyeshine.scenarios.report.layer_files import layer_files
from eyeshine.scenarios.scenario import Scenario
from eyeshine.twin.rendering.renderers import RendererName, renderer_named
from eyeshine.twin.truth import FaceTruth, in_frames, truth_at

TRUTH_VERSION = 2

_Rendered = tuple[Capture, Calibration, dict[str, bytes]]


def render(
    scenario: Scenario,
    out: Path,
    renderer: RendererName,
    only_case: int | None,
    jobs: int,
    coco: bool = False,
    layers: bool = False,
) -> int:
    """Writes a recording with truth, and returns how many captures it holds."""
    indices, work = scenario.indices(only_case), partial(_rendered, scenario, renderer, layers)
    renderer_named(renderer)  # if it cannot start, no folder is left behind
    first = scenario.case(indices[0])
    writer = RecordingWriter(
        out, first.believed_calibration(), accept_without_liveness=first.rig.accept_without_liveness
    )
    if scenario.sequence.captures > 1:  # a sequence may be too long to hold
        cases: Iterable[Iterable[_Rendered]] = map(work, indices)
    else:
        cases = run_in_order(
            partial(_rendered_whole, scenario, renderer, layers), indices, jobs, scenario.name
        )
    for case in cases:
        for rendered in case:
            writer.add(*rendered)
    if coco:
        write_coco(out)
    return len(writer)


def _rendered(scenario: Scenario, renderer: RendererName, layers: bool, index: int) -> Iterator[_Rendered]:
    case = scenario.case(index)
    world, calibration = case.world(renderer), case.believed_calibration()
    for time_s, taken in captures_of(case, world, shows_warm_or_moving_target):
        if isinstance(taken, DeviceError):
            raise taken
        capture, truths = taken, truth_at(world, time_s)
        described = {
            "format_version": TRUTH_VERSION,
            "scenario": scenario.name,
            "seed": scenario.seed,
            "case": index,
            "calibration": case.rig.calibration.model_dump(mode="json"),
            "faces": [
                _truth_json(truth) | {"frames_px": rounded(in_frames(world, capture, index))}
                for index, truth in enumerate(truths)
            ],
        }
        files = {
            f"truth_frontal{index}.png": counts_png(truth.frontal)
            for index, truth in enumerate(truths)
            if truth.frontal is not None
        }
        files |= layer_files(world, capture) if layers else {}
        yield capture, calibration, files | {"truth.json": json_bytes(described)}


def _rendered_whole(scenario: Scenario, renderer: RendererName, layers: bool, index: int) -> list[_Rendered]:
    return list(_rendered(scenario, renderer, layers, index))


def _truth_json(truth: FaceTruth) -> dict[str, Any]:
    angles = dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), truth.rig_from_head.as_angles(), strict=True))
    measures = ("gaze_deg", "pupil_mm", "lids_closed", "face_width_px", "landmarks_mm", "landmarks_px")
    numbers = (
        angles
        | {"position_mm": truth.rig_from_head.translation_mm}
        | {key: getattr(truth, key) for key in measures}
    )
    return {"identity": truth.identity, **rounded(numbers), "visible": truth.visible}
