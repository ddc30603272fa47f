"""`eyeshine run`: registers, and with a gallery recognises, the faces in a stream of captures."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.formats.recorder import Recorder
from eyeshine.hardware.support.errors import InputError, PipelineFailed
from eyeshine.pipeline.api import Method, Pipeline, create_pipeline
from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.pipeline.recognition.door import Decision, Door, open_door
from eyeshine.pipeline.recognition.matchers import views_for
from eyeshine.pipeline.recognition.samples import SampleReader
from eyeshine.pipeline.results import Detection, Face
from eyeshine.scenarios.report.encoding import counts_png, json_bytes
from eyeshine.scenarios.report.temperature_words import temperature_words
from eyeshine.scenarios.report.wording import decision_words, face_words
from eyeshine.scenarios.running.isolated_pipeline import IsolatedPipeline, check_own_pipeline, check_timeout
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.sources import Source, Taken

RESULT_VERSION = 1


@dataclass(frozen=True)
class FaceResult:
    face: Face | Detection
    decision: Decision | None = None  # with a gallery

    def as_json(self) -> dict[str, Any]:
        return self.face.as_json() | (self.decision.as_json() if self.decision else {})

    def as_text(self) -> str:
        words = face_words(self.face) + temperature_words(self.face)
        return f"{words}: {decision_words(self.decision)}" if self.decision else words


@dataclass(frozen=True)
class CaptureResult:
    capture: int
    elapsed_ms: float
    time_s: float
    flashed: bool
    faces: list[FaceResult]
    faults: tuple[str, ...]  # of the rig

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"faces": [face.as_json() for face in self.faces]}

    def as_text(self) -> str:
        head = f"capture {self.capture} ({'flash' if self.flashed else 'no flash'}, {self.elapsed_ms:.0f} ms)"
        return "\n".join(f"{head}: {face.as_text()}" for face in self.faces) or " ".join(
            [f"{head}: no face", *self.faults]
        )


Watcher = Callable[[Taken[Any], CaptureResult], None]  # called between captures, while the lamps are off


def run(
    source: Source,
    method: Method,
    out: Path | None = None,
    gallery: Path | None = None,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    own_pipeline: str | None = None,
    timeout_s: float | None = None,
    watchers: Sequence[Watcher] = (),
    most_captures: int | None = None,
) -> Generator[CaptureResult, None, None]:
    """`own_pipeline` is a module:factory, which has `timeout_s` for each capture."""
    check_timeout(timeout_s)
    if own_pipeline and gallery:
        raise InputError("--gallery needs a built-in method, and does not go with --pipeline")
    if timeout_s and not own_pipeline:
        raise InputError("--case-timeout is for --pipeline here")
    with ExitStack() as stack:
        door = None
        if gallery:
            door = stack.enter_context(open_door(gallery, method, false_accept_rate, logs=source.is_present))
        new_reader = partial(_reader, method, bool(door))
        if own_pipeline:
            isolation = stack.enter_context(closing(Isolation()))
            check_own_pipeline(own_pipeline, isolation, timeout_s)
            new_reader = partial(_own_reader, own_pipeline, isolation, timeout_s)
        recorder = (
            stack.enter_context(Recorder(out, ends_by_interrupt=source.backend == "real")) if out else None
        )
        for taken in islice(stack.enter_context(closing(source.captures(new_reader))), most_captures):
            started = time.perf_counter()
            faces, faults = _faces(taken, door)
            elapsed_ms = round(1000 * (time.perf_counter() - started), 1)
            result = CaptureResult(
                taken.number, elapsed_ms, round(taken.capture.time_s, 6), taken.capture.flashed, faces, faults
            )
            if recorder:
                files = {
                    f"frontal{index}.png": counts_png(face.frontal)
                    for index, face in enumerate(each.face for each in faces)
                    if isinstance(face, Face) and face.frontal is not None
                }
                files["result.json"] = json_bytes({"format_version": RESULT_VERSION, **result.as_json()})
                recorder.add(
                    taken.capture,
                    taken.calibration,
                    files,
                    accept_without_liveness=taken.accept_without_liveness,
                    is_rendered=taken.is_rendered,
                    private=door is not None or source.backend != "twin",  # names, or real faces
                )
            for watcher in watchers:
                watcher(taken, result)
            yield result


def _reader(method: Method, recognises: bool, calibration: Calibration | None) -> Pipeline | SampleReader:
    # With one NIR camera, the papers' method is Li et al.'s, which finds faces and gives no pose.
    if calibration is None or recognises or (method == "paper" and calibration.is_one_nir_camera):
        return SampleReader(calibration, views_for(method))
    return create_pipeline(calibration, method)


def _own_reader(
    name: str, isolation: Isolation, timeout_s: float | None, calibration: Calibration | None
) -> Pipeline | SampleReader:
    if calibration is None:
        raise InputError(f"--pipeline {name}: is given a calibration, and these captures have none")
    return IsolatedPipeline(name, calibration, isolation, timeout_s)


def _faces(
    taken: Taken[Pipeline | SampleReader], door: Door | None
) -> tuple[list[FaceResult], tuple[str, ...]]:
    """And the faults of the rig."""
    if isinstance(taken.reader, SampleReader):
        needs_liveness = not taken.accept_without_liveness
        return [
            FaceResult(sample.face, door.decide(sample, needs_liveness) if door else None)
            for sample in taken.reader.samples(taken.capture, taken.is_rendered)
        ], ()
    registration = taken.reader.register(taken.capture)
    if isinstance(taken.reader, IsolatedPipeline) and taken.reader.error:
        raise PipelineFailed(f"the pipeline failed at capture {taken.number}: {taken.reader.error}")
    return [FaceResult(face) for face in registration.faces], registration.faults
