"""A user's pipeline, named as module:factory. Whatever it does wrong fails the case and not the run."""

import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from signal import SIGTERM
from typing import Any, TypeVar, cast, get_args

import numpy as np

from hardware.calibration import Calibration
from hardware.capture import Capture, Frame
from hardware.errors import InputError
from hardware.face import FRONTAL_CAMERA
from pipeline.api import Method, Pipeline, create_pipeline, flash_policy
from pipeline.results import Face, Registration

Result = TypeVar("Result")
_SHAPES = {"eyes_mm": (2, 3), "uncertainty_deg": (3,), "gaze_deg": (2,), "frontal": FRONTAL_CAMERA.shape}


def pipeline_named(name: str, calibration: Calibration) -> Pipeline:
    if name in get_args(Method):
        return create_pipeline(calibration, cast(Method, name))
    return OwnPipeline(load_factory(name), calibration)


@cache
def load_factory(name: str) -> Callable[[Calibration], Any]:
    """As with `python -m`, the module may lie in the working folder."""
    if ":" not in name:
        raise InputError(f"--pipeline {name}: expected module:factory")
    sys.path.append(str(Path.cwd()))
    try:
        with redirect_stdout(sys.stderr):
            factory = resolve_name(name)
    except Exception as error:  # it is the user's code that runs
        raise InputError(f"--pipeline {name}: cannot be loaded: {_described(error)}") from error
    if not callable(factory):
        raise InputError(f"--pipeline {name}: is not a class or function")
    return factory


class OwnPipeline:
    """After an exception its state is unknown, so it gives no more faces in that case."""

    def __init__(self, factory: Callable[[Calibration], Any], calibration: Calibration) -> None:
        self.error: str | None = None
        self._pipeline: Any = self._guarded(lambda: factory(calibration), None)

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return self._guarded(lambda: bool(flash_policy(self._pipeline)(earlier, latest)), False)

    def register(self, capture: Capture) -> Registration:
        return self._guarded(lambda: _checked(self._pipeline.register(capture)), Registration([]))

    def _guarded(self, call: Callable[[], Result], otherwise: Result) -> Result:
        if self.error:
            return otherwise
        try:
            with redirect_stdout(sys.stderr):  # standard output is for --json
                return call()
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and error.code == 128 + SIGTERM:
                raise
            self.error = _described(error)
            return otherwise


def _checked(result: Any) -> Registration:
    if not isinstance(result, Registration) or not all(isinstance(face, Face) for face in result.faces):
        raise TypeError(f"register must return a pipeline.results.Registration of Faces, not {result!r:.60}")
    for face in result.faces:
        pose = face.rig_from_head
        if (
            not np.allclose(pose.rotation @ pose.rotation.T, np.eye(3), atol=1e-3)
            or np.linalg.det(pose.rotation) < 0
        ):
            raise ValueError("rig_from_head.rotation is not a rotation")
        arrays: list[Any] = [
            ("translation_mm", pose.translation_mm, (3,)),
            *((n, p, (2,)) for n, p in face.landmarks_px.items()),
        ]
        arrays += [(name, getattr(face, name), shape) for name, shape in _SHAPES.items()]
        for name, array, shape in arrays:
            if array is not None and (
                array.shape != shape or not (name == "frontal" or np.isfinite(array).all())
            ):
                raise ValueError(f"{name} must be a finite array of shape {shape}")
    return result


def _described(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    is_theirs = (
        frames and not isinstance(error, ImportError | SyntaxError) and "pkgutil" not in frames[-1].filename
    )
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if is_theirs else ""
    return f"{type(error).__name__}: {error!s:.300}{place}"
