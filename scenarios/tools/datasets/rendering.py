"""`eyeshine render`: the twin's captures as a recording, with their truth."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.formats.recording import RecordingWriter
from eyeshine.hardware.support.errors import DeviceError
from eyeshine.hardware.support.files import check_unused
from eyeshine.pipeline.results import rounded
from eyeshine.pipeline.wake import shows_warm_or_moving_target
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.encoding import counts_png, json_bytes
from eyeshine.scenarios.report.layer_files import layer_files
from eyeshine.scenarios.report.overlays import Overlays, joined, true_overlays
from eyeshine.scenarios.report.video import open_video
from eyeshine.scenarios.report.wording import pose_words
from eyeshine.scenarios.running.playing import captures_of
from eyeshine.scenarios.running.workers import run_in_order
from eyeshine.scenarios.tools.datasets.coco import write_coco
from eyeshine.twin.rendering.renderers import RendererName, renderer_named
from eyeshine.twin.truth.faces import FaceTruth, in_frames, truth_at

TRUTH_VERSION = 2


@dataclass(frozen=True)
class _Rendered:
    capture: Capture
    calibration: Calibration  # the believed one
    files: dict[str, bytes]
    # For a video:
    overlays: Overlays
    title: str
    lines: list[str]


def render(
    scenario: Scenario,
    out: Path,
    renderer: RendererName,
    only_case: int | None,
    jobs: int,
    coco: bool = False,
    layers: bool = False,
    video: Path | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> int:
    """Writes a recording with truth, and returns how many captures it holds."""
    indices = scenario.indices(only_case)
    renderer_named(renderer)  # if it cannot start, no folder is left behind
    first = scenario.case(indices[0])
    check_unused(out)
    if scenario.sequence.captures > 1:  # a sequence may be too long to hold
        cases: Iterable[Iterable[_Rendered]] = map(partial(_rendered, scenario, renderer, layers), indices)
    else:
        cases = run_in_order(
            partial(_rendered_whole, scenario, renderer, layers), indices, jobs, scenario.name
        )
    with open_video(video, "true", False, say) if video else nullcontext() as film:
        writer = RecordingWriter(
            out,
            first.believed_calibration(),
            accept_without_liveness=first.rig.accept_without_liveness,
            is_rendered=True,
        )
        for each in (rendered for case in cases for rendered in case):
            writer.add(each.capture, each.calibration, each.files)
            if film:
                film.add(each.capture, each.overlays, each.title, each.lines)
    if coco:
        write_coco(out)
    writer.finish()
    return len(writer)


def _rendered(scenario: Scenario, renderer: RendererName, layers: bool, index: int) -> Iterator[_Rendered]:
    case = scenario.case(index)
    world, calibration = case.world(renderer), case.believed_calibration()
    for time_s, taken in captures_of(case, world, shows_warm_or_moving_target):
        if isinstance(taken, DeviceError):
            raise taken
        capture, truths = taken, truth_at(world, time_s)
        frames_px = [in_frames(world, capture, subject) for subject in range(len(truths))]
        described = {
            "format_version": TRUTH_VERSION,
            "scenario": scenario.name,
            "seed": scenario.seed,
            "case": index,
            "calibration": case.rig.calibration.model_dump(mode="json"),
            "faces": [
                _truth_json(truth) | {"frames_px": rounded(own)}
                for truth, own in zip(truths, frames_px, strict=True)
            ],
        }
        files = {
            f"truth_frontal{index}.png": counts_png(truth.frontal)
            for index, truth in enumerate(truths)
            if truth.frontal is not None
        }
        files |= layer_files(world, capture) if layers else {}
        files["truth.json"] = json_bytes(described)
        poses = {f"person {subject}": truth.rig_from_head for subject, truth in enumerate(truths)}
        overlays = joined(
            true_overlays(capture, world.cameras, pose, own, label, world.rig)
            for (label, pose), own in zip(poses.items(), frames_px, strict=True)
        )
        lines = [f"{label}: {pose_words(pose)}" for label, pose in poses.items()]
        yield _Rendered(capture, calibration, files, overlays, f"Case {index}, at {time_s:z.2f} s", lines)


def _rendered_whole(scenario: Scenario, renderer: RendererName, layers: bool, index: int) -> list[_Rendered]:
    return list(_rendered(scenario, renderer, layers, index))


def _truth_json(truth: FaceTruth) -> dict[str, Any]:
    angles = dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), truth.rig_from_head.as_angles(), strict=True))
    measures = ("gaze_deg", "pupil_mm", "lids_closed", "face_width_px", "landmarks_mm", "landmarks_px")
    numbers = (
        angles
        | {"position_mm": truth.rig_from_head.translation_mm}
        | {key: getattr(truth, key) for key in (*measures, "gaze_rig_deg", "eye_openings_mm")}
    )
    if truth.skin:
        numbers["temperatures_c"] = truth.skin.temperatures_c
    hidden = {"hidden_regions": truth.skin.hidden} if truth.skin else {}
    return {"identity": truth.identity, **rounded(numbers), "visible": truth.visible, **hidden}
