"""Each capture with what the pipeline made of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from eyeshine.pipeline.recognition.gallery import UNKNOWN
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.report.overlays import found_shapes
from eyeshine.scenarios.report.reasons import reason_sentence
from eyeshine.scenarios.report.video import Film, open_video
from eyeshine.scenarios.report.wording import attention_words, face_words, place_words, raised_words
from eyeshine.scenarios.running.sources import Taken
from eyeshine.scenarios.tools import Say
from eyeshine.scenarios.tools.streaming.registering import CaptureResult, FaceResult, Watcher


@contextmanager
def video_watcher(path: Path, is_private: bool, say: Say) -> Iterator[Watcher]:
    with open_video(path, "found", is_private, say) as video:
        yield partial(_add, video)


def _add(video: Film, taken: Taken[Any], result: CaptureResult) -> None:
    faces = [(_label(each, index), each) for index, each in enumerate(result.faces)]
    overlays = []
    for label, each in faces:
        overlays += found_shapes("found", each.face, taken.capture, taken.take.calibration, label)
    lines = [f"{label}: {_words(each)}" for label, each in faces]
    title = f"Capture {result.capture}, at {result.time_s:z.2f} s"
    lines = lines or ["No face.", *map(reason_sentence, result.faults)]
    lines += [f"The pipeline {raised_words(result.states)}."] if result.states else []
    video.add(taken.capture, overlays, title, lines)


def _label(result: FaceResult, index: int) -> str:
    if result.decision:
        return result.decision.person or UNKNOWN
    track = result.face.track if isinstance(result.face, Face) else None
    return f"face {index}" if track is None else f"track {track}"


def _words(result: FaceResult) -> str:
    face, refusals = result.face, result.decision.refusals if result.decision else ()
    if not isinstance(face, Face):
        return " ".join([f"{face_words(face)}.", *map(reason_sentence, refusals)])
    sentences = map(reason_sentence, dict.fromkeys(refusals + face.reasons))
    said = "; ".join(filter(None, [face.status, attention_words(face)]))
    return " ".join([f"{place_words(face)}. The pipeline says {said}.", *sentences])
