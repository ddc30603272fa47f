"""Registers, and with a gallery recognises, the faces in a stream of captures."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.formats.recorder import Recorder
from eyeshine.hardware.formats.recording import counts_png
from eyeshine.hardware.support.errors import InputError, PipelineFailed
from eyeshine.hardware.support.json_values import json_bytes
from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.pipeline.recognition.door import Decision, Door, open_door
from eyeshine.pipeline.recognition.matchers import views_for
from eyeshine.pipeline.recognition.samples import SampleReader
from eyeshine.pipeline.results import Detection, Face
from eyeshine.scenarios.report.wording import (
    attention_words,
    decision_words,
    face_words,
    raised_words,
    temperature_words,
)
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.sources import Source, Taken
from eyeshine.scenarios.running.under_test import PipelineUnderTest, Session

RESULT_VERSION = 1


@dataclass(frozen=True)
class FaceResult:
    face: Face | Detection
    decision: Decision | None = None  # with a gallery

    def as_json(self) -> dict[str, Any]:
        return self.face.as_json() | (self.decision.as_json() if self.decision else {})

    def as_text(self) -> str:
        words = face_words(self.face) + temperature_words(self.face)
        if isinstance(self.face, Face) and (more := attention_words(self.face)):
            words += f"; {more}"
        return f"{words}: {decision_words(self.decision)}" if self.decision else words


@dataclass(frozen=True)
class CaptureResult:
    capture: int
    elapsed_ms: float
    time_s: float
    flashed: bool
    faces: list[FaceResult]
    faults: tuple[str, ...]  # of the rig
    states: tuple[str, ...] = ()  # the warnings that are raised for no face in particular

    def as_json(self) -> dict[str, Any]:
        keys = vars(self) | {"faces": [face.as_json() for face in self.faces]}
        return {key: value for key, value in keys.items() if value or key != "states"}

    def as_text(self) -> str:
        head = f"capture {self.capture} ({'flash' if self.flashed else 'no flash'}, {self.elapsed_ms:.0f} ms)"
        lines = [face.as_text() for face in self.faces] or [" ".join(["no face", *self.faults])]
        return "\n".join(f"{head}: {line}" for line in filter(None, [*lines, raised_words(self.states)]))


Watcher = Callable[[Taken[Any], CaptureResult], None]  # called between captures, while the lamps are off


def run(
    source: Source,
    tested: PipelineUnderTest,
    out: Path | None = None,
    gallery: Path | None = None,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    watchers: Sequence[Watcher] = (),
    most_captures: int | None = None,
) -> Generator[CaptureResult, None, None]:
    if gallery and not tested.method:
        raise InputError("--gallery needs a built-in method, and does not go with --pipeline or --program")
    if tested.timeout_s and tested.method:
        raise InputError("--case-timeout is for --pipeline or --program here")
    with ExitStack() as stack:
        door, isolation = None, stack.enter_context(closing(Isolation()))
        tested.check_loads(isolation)
        if gallery and tested.method:
            door = stack.enter_context(
                open_door(gallery, tested.method, false_accept_rate, logs=source.is_present)
            )
        new_reader = partial(_started, tested, isolation, bool(door))
        recorder = (
            stack.enter_context(Recorder(out, ends_by_interrupt=source.backend == "real")) if out else None
        )
        for taken in islice(stack.enter_context(closing(source.captures(new_reader))), most_captures):
            started = time.perf_counter()
            faces, faults, states = _faces(taken, door)
            elapsed_ms = round(1000 * (time.perf_counter() - started), 1)
            time_s, flashed = round(taken.capture.time_s, 6), taken.capture.flashed
            result = CaptureResult(taken.number, elapsed_ms, time_s, flashed, faces, faults, states)
            if recorder:
                files = {
                    f"frontal{index}.png": counts_png(face.frontal)
                    for index, face in enumerate(each.face for each in faces)
                    if isinstance(face, Face) and face.frontal is not None
                }
                files["result.json"] = json_bytes({"format_version": RESULT_VERSION, **result.as_json()})
                recorder.add(
                    taken.capture,
                    taken.take.calibration,
                    files,
                    accept_without_liveness=taken.take.accept_without_liveness,
                    is_rendered=taken.take.is_rendered,
                    twin_version=taken.take.twin_version,
                    private=door is not None or source.backend != "twin",  # names, or real faces
                )
            for watcher in watchers:
                watcher(taken, result)
            yield result


def _started(
    tested: PipelineUnderTest, isolation: Isolation, recognises: bool, calibration: Calibration | None
) -> AbstractContextManager[Session | SampleReader]:
    # With one NIR camera, the papers' method is Li et al.'s, which finds faces and gives no pose.
    if calibration and not recognises and not (tested.method == "paper" and calibration.is_one_nir_camera):
        return tested.started(calibration, isolation)
    if not tested.method:
        raise InputError(
            f"{tested.arguments[0]} {tested.name}: is given a calibration, and these captures have none"
        )
    return nullcontext(SampleReader(calibration, views_for(tested.method)))


def _faces(
    taken: Taken[Session | SampleReader], door: Door | None
) -> tuple[list[FaceResult], tuple[str, ...], tuple[str, ...]]:
    """And the faults of the rig, and the states that belong to no face."""
    if isinstance(taken.reader, SampleReader):
        needs_liveness = not taken.take.accept_without_liveness
        faces = [
            FaceResult(sample.face, door.decide(sample, needs_liveness) if door else None)
            for sample in taken.reader.samples(taken.capture, taken.take.is_rendered)
        ]
        return faces, (), ()
    registration = taken.reader.register(taken.capture, taken.number)
    if taken.reader.error:
        raise PipelineFailed(f"the pipeline failed at capture {taken.number}: {taken.reader.error}")
    return [FaceResult(face) for face in registration.faces], registration.faults, registration.states
