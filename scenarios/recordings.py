"""`eyeshine render` and `eyeshine run`: captures from the twin or a recording, written or registered."""

import itertools
import json
import time
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hardware.calibration import Calibration
from hardware.capture import Capture
from hardware.errors import DeviceError, InputError
from hardware.geometry import Array
from hardware.real.rig import real_devices
from hardware.recording import Recording, RecordingWriter, check_unused, encode_png
from hardware.sequencer import FlashSequencer
from pipeline.api import Method, Pipeline, create_pipeline
from pipeline.results import rounded
from pipeline.wake import shows_warm_or_moving_target
from scenarios.runner import captures_of
from scenarios.scenario import Scenario
from scenarios.workers import run_in_order
from twin.renderers import RendererName, renderer_named
from twin.rig import Rig
from twin.truth import FaceTruth, truth_at

TRUTH_VERSION = RESULT_VERSION = 1

Lines = Generator[dict[str, Any], None, None]
_Stream = Iterable[tuple[int, Capture, Calibration, Pipeline]]
_Rendered = tuple[Capture, Calibration, dict[str, bytes]]


def render(scenario: Scenario, out: Path, renderer: RendererName, only_case: int | None, jobs: int) -> int:
    """Writes a recording with truth, and returns how many captures it holds."""
    indices, work = scenario.indices(only_case), partial(_rendered, scenario, renderer)
    renderer_named(renderer)  # if it cannot start, no folder is left behind
    writer = RecordingWriter(out, scenario.case(indices[0]).believed_calibration())
    if scenario.sequence.captures > 1:  # a sequence may be too long to hold
        cases: Iterable[Iterable[_Rendered]] = map(work, indices)
    else:
        cases = run_in_order(partial(_rendered_whole, scenario, renderer), indices, jobs, scenario.name)
    for case in cases:
        for rendered in case:
            writer.add(*rendered)
    return len(writer)


def run_twin(scenario: Scenario, method: Method, only_case: int | None, out: Path | None) -> Lines:
    def stream() -> Iterator[tuple[Capture, Calibration, Pipeline]]:
        for case in map(scenario.case, indices):
            calibration = case.believed_calibration()
            pipeline = create_pipeline(calibration, method)
            for _, taken in captures_of(case, case.world(), pipeline.should_flash):
                yield _unless_faulty(taken), calibration, pipeline

    indices = scenario.indices(only_case)
    return _registered(((number, *rest) for number, rest in enumerate(stream())), out)


def run_real(rig: Rig, method: Method, out: Path | None) -> Lines:
    """Until it is closed."""
    with real_devices(rig) as devices:
        calibration = rig.calibration
        if calibration is None:  # the paper's numbers would give another rig's poses, and look right
            raise InputError("the rig file gives no calibration; make one with `eyeshine calibrate rig`")
        pipeline = create_pipeline(calibration, method)
        sequencer = FlashSequencer(devices, rig.timing, pipeline.should_flash)
        yield from _registered(
            ((n, _sized(sequencer.capture(), calibration), calibration, pipeline) for n in itertools.count()),
            out,
        )


def run_replay(folder: Path, method: Method, out: Path | None) -> Lines:
    def stream() -> _Stream:
        pipeline, believed = None, None
        for number, capture, calibration in Recording(folder):
            if pipeline is None or calibration.model_dump() != believed:
                pipeline, believed = create_pipeline(calibration, method), calibration.model_dump()
            yield number, capture, calibration, pipeline

    return _registered(stream(), out)


def _registered(stream: _Stream, out: Path | None) -> Lines:
    if out is not None:
        check_unused(out)  # before anything is flashed
    writer = None
    for number, capture, calibration, pipeline in stream:
        started = time.perf_counter()
        faces = pipeline.register(capture).faces
        line = {
            "capture": number,
            "elapsed_ms": round(1000 * (time.perf_counter() - started), 1),
            "flashed": capture.flashed,
            "faces": [face.as_json() for face in faces],
        }
        if out is not None:
            writer = RecordingWriter(out, calibration) if writer is None else writer
            files = {f"frontal{index}.png": _counts_png(face.frontal) for index, face in enumerate(faces)}
            writer.add(
                capture,
                calibration,
                files | {"result.json": _json({"format_version": RESULT_VERSION, **line})},
            )
        yield line


def _rendered(scenario: Scenario, renderer: RendererName, index: int) -> Iterator[_Rendered]:
    case = scenario.case(index)
    world, calibration = case.world(renderer), case.believed_calibration()
    for time_s, taken in captures_of(case, world, shows_warm_or_moving_target):
        capture, truths = _unless_faulty(taken), truth_at(world, time_s)
        described = {
            "format_version": TRUTH_VERSION,
            "scenario": scenario.name,
            "seed": scenario.seed,
            "case": index,
            "calibration": case.rig.cameras.model_dump(mode="json"),
            "faces": [_truth_json(truth) for truth in truths],
        }
        files = {
            f"truth_frontal{index}.png": _counts_png(truth.frontal) for index, truth in enumerate(truths)
        }
        yield capture, calibration, files | {"truth.json": _json(described)}


def _rendered_whole(scenario: Scenario, renderer: RendererName, index: int) -> list[_Rendered]:
    return list(_rendered(scenario, renderer, index))


def _sized(capture: Capture, calibration: Calibration) -> Capture:
    for name, frame in capture.frames.items():
        camera = name.split("_")[0]
        if frame.pixels.shape != calibration[camera].shape:
            size = "x".join(map(str, frame.pixels.shape[::-1]))
            raise InputError(f"the calibration's {camera}.width_px and height_px are not its frames' {size}")
    return capture


def _unless_faulty(taken: Capture | DeviceError) -> Capture:
    if isinstance(taken, DeviceError):
        raise taken
    return taken


def _truth_json(truth: FaceTruth) -> dict[str, Any]:
    angles = dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), truth.rig_from_head.as_angles(), strict=True))
    measures = ("gaze_deg", "pupil_mm", "lids_closed", "face_width_px", "landmarks_mm", "landmarks_px")
    numbers = (
        angles
        | {"position_mm": truth.rig_from_head.translation_mm}
        | {key: getattr(truth, key) for key in measures}
    )
    return {"identity": truth.identity, **rounded(numbers), "visible": truth.visible}


def _counts_png(counts: Array) -> bytes:
    return encode_png(np.rint(np.nan_to_num(counts).clip(0, 65535)).astype(np.uint16))


def _json(data: Any) -> bytes:
    return json.dumps(data).encode() + b"\n"
