"""A pipeline under test, built in or named as module:factory. What it does wrong ends only that case."""

import sys
import traceback
from collections.abc import Callable
from copy import deepcopy
from dataclasses import fields, replace
from functools import cache, partial
from importlib.machinery import PathFinder
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar, cast, get_args

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError, ResourceError
from eyeshine.pipeline.api import Method, create_pipeline, flash_policy
from eyeshine.pipeline.results import Face, Registration

Result = TypeVar("Result")
_SHAPES = {
    "eyes_mm": (2, 3),
    "uncertainty_deg": (3,),
    "gaze_deg": (2,),
    "gaze_rig_deg": (2,),
    "gaze_uncertainty_deg": (2,),
    "position_uncertainty_mm": (3,),
    "box_px": (4,),
    "black_body_correction_k": (),
    "frontal": FRONTAL_CAMERA.shape,
}
_LARGEST = 1e12  # in any unit; the scoring squares these numbers


def is_built_in(name: str) -> bool:
    return name in get_args(Method)


def pipeline_named(name: str, calibration: Calibration) -> "GuardedPipeline":
    if is_built_in(name):
        return GuardedPipeline(partial(create_pipeline, calibration, cast(Method, name)))
    return OwnPipeline(lambda: _imported(name)(deepcopy(calibration)))


def check_loads(name: str) -> Path | None:
    """Returns the file of its module."""
    try:
        factory = _imported(name)
    except BaseException as error:  # it is the user's code that runs
        raise InputError(f"--pipeline {name}: cannot be loaded: {described(error)}") from None
    if not callable(factory):
        raise InputError(f"--pipeline {name}: is not a class or function")
    return _file_of(name.partition(":")[0])


def package_of(name: str) -> str:
    """The top-level package of a module:factory."""
    return name.partition(":")[0].partition(".")[0]


class GuardedPipeline:
    """After an exception its state is unknown, so it gives no more faces in that case."""

    def __init__(self, create: Callable[[], Any]) -> None:
        self.error: str | None = None
        self._pipeline: Any = self._guarded(create, None)

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return self._guarded(lambda: bool(flash_policy(self._pipeline)(earlier, latest)), False)

    def register(self, capture: Capture) -> Registration:
        return self._guarded(lambda: self._pipeline.register(capture), Registration([]))

    def _guarded(self, call: Callable[[], Result], otherwise: Result) -> Result:
        if self.error:
            return otherwise
        try:
            return call()
        except BaseException as error:
            if not self._is_to_blame(error):
                raise
            self.error = described(error)
            return otherwise

    def _is_to_blame(self, error: BaseException) -> bool:
        return is_pipeline_fault(error)


class OwnPipeline(GuardedPipeline):
    """It runs only in a worker process. It shares no object with the twin or the scoring."""

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return super().should_flash(deepcopy(earlier), deepcopy(latest))

    def register(self, capture: Capture) -> Registration:
        return self._guarded(
            lambda: _checked(self._pipeline.register(deepcopy(capture)), capture), Registration([])
        )

    def _is_to_blame(self, error: BaseException) -> bool:
        return True  # a worker takes no Ctrl-C, so even a KeyboardInterrupt is the pipeline's own


def is_pipeline_fault(error: BaseException) -> bool:
    """Whether built-in pipeline code raised it, and not for want of a model, a library or memory."""
    modules = [
        frame.f_globals.get("__package__") or "" for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    return (
        isinstance(error, Exception)
        and not isinstance(error, InputError | ResourceError | ImportError | MemoryError)
        and any("pipeline" in module.split(".") for module in modules)
    )


def described(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    is_theirs = (
        frames and not isinstance(error, ImportError | SyntaxError) and "pkgutil" not in frames[-1].filename
    )
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if is_theirs else ""
    return f"{type(error).__name__}: {error!s:.300}{place}".encode(errors="backslashreplace").decode()


@cache
def _imported(name: str) -> Any:
    """As with `python -m`, a module in the working folder comes before any other."""
    sys.path.insert(0, str(Path.cwd()))
    package = package_of(name)
    spec = PathFinder.find_spec(package, [str(Path.cwd())])
    if package in sys.modules and spec and spec.origin and _file_of(package) != Path(spec.origin).resolve():
        raise ImportError(f"{spec.origin} has the name of a module that Eyeshine has loaded; rename it")
    return resolve_name(name)


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).resolve() if file else None


def _checked(result: Any, capture: Capture) -> Registration:
    """A copy in plain types, which the scoring and the reports can rely on."""
    faces = list(result.faces) if isinstance(result, Registration) else [None]
    if not all(isinstance(face, Face) for face in faces):
        raise TypeError(f"register must return an eyeshine.Registration of Faces, not {result!r:.60}")
    nir = sorted({source.camera for source in capture.sources.values() if source.band == "nir"})
    return Registration([_checked_face(face, nir) for face in faces])


def _checked_face(given: Any, nir_cameras: list[str]) -> Face:
    face = Face(**{field.name: getattr(given, field.name) for field in fields(Face)})
    rotation = _array("rig_from_head.rotation", face.rig_from_head.rotation, (3, 3))
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) or np.linalg.det(rotation) < 0:
        raise ValueError("rig_from_head.rotation is not a rotation")
    for camera, pupils in face.pupils_px.items():
        if camera not in nir_cameras or not set(pupils) <= set(EYES):
            raise ValueError(f"pupils_px must be by camera, of {nir_cameras}, and then by eye, of {EYES}")
    if not set(face.eye_openings_mm) <= set(EYES):
        raise ValueError(f"eye_openings_mm must be by eye, of {EYES}")
    openings_mm = {eye: float(_array("eye_openings_mm", mm, ())) for eye, mm in face.eye_openings_mm.items()}
    arrays: dict[str, Any] = {
        name: _array(name, getattr(face, name), shape)
        for name, shape in _SHAPES.items()
        if getattr(face, name) is not None
    }
    return replace(
        face,
        rig_from_head=Transform(rotation, _array("translation_mm", face.rig_from_head.translation_mm, (3,))),
        landmarks_px=_points(face.landmarks_px),
        pupils_px={camera: _points(pupils) for camera, pupils in face.pupils_px.items()},
        reasons=tuple(map(str, face.reasons)),
        track=None if face.track is None else int(face.track),
        temperatures_c=None if face.temperatures_c is None else _temperatures(face.temperatures_c),
        temperatures_withheld={str(name): str(why) for name, why in face.temperatures_withheld.items()},
        temperature_scale=None if face.temperature_scale is None else str(face.temperature_scale),
        eye_openings_mm=openings_mm,
        glints=int(face.glints),
        **arrays,
    )


def _temperatures(given: dict[str, Any]) -> dict[str, float | None]:
    return {
        str(name): None if value is None else float(_array(f"temperatures_c[{name!r}]", value, ()))
        for name, value in given.items()
    }


def _points(given: dict[str, Array]) -> dict[str, Array]:
    return {name: _array(name, point, (2,)) for name, point in given.items()}


def _array(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    array = np.array(given, float)
    known = array[np.isfinite(array)] if name == "frontal" else array
    if array.shape != shape or not (np.abs(known) < _LARGEST).all():
        raise ValueError(f"{name} must be a finite array of shape {shape}")
    return array
