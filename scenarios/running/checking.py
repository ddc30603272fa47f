"""What a user's pipeline returns is checked before anything relies on it."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.results import Face, Registration

_SHAPES = {
    "eyes_mm": (2, 3),
    "uncertainty_deg": (3,),
    "gaze_deg": (2,),
    "gaze_rig_deg": (2,),
    "gaze_uncertainty_deg": (2,),
    "position_uncertainty_mm": (3,),
    "box_px": (4,),
    "frontal": FRONTAL_CAMERA.shape,
}
_LARGEST = 1e12  # in any unit; the scoring squares these numbers


def checked_registration(result: Any, nir_cameras: list[str]) -> Registration:
    """A copy in plain types, which the scoring and the reports can rely on."""
    faces = list(result.faces) if isinstance(result, Registration) else [None]
    if not all(isinstance(face, Face) for face in faces):
        raise TypeError(f"register must return an eyeshine.Registration of Faces, not {result!r:.60}")
    return Registration([_checked_face(face, nir_cameras) for face in faces], _words("faults", result.faults))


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
    for name in ("confidence", "reflex", "black_body_correction_k"):
        arrays[name] = None if (value := getattr(face, name)) is None else float(_array(name, value, ()))
    return replace(
        face,
        rig_from_head=Transform(rotation, _array("translation_mm", face.rig_from_head.translation_mm, (3,))),
        landmarks_px=_points(face.landmarks_px),
        pupils_px={camera: _points(pupils) for camera, pupils in face.pupils_px.items()},
        reasons=_words("reasons", face.reasons),
        cameras=_words("cameras", face.cameras),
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
    return {str(name): _array(name, point, (2,)) for name, point in given.items()}


def _array(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    array = np.array(given, float)
    known = array[np.isfinite(array)] if name == "frontal" else array
    if array.shape != shape or not (np.abs(known) < _LARGEST).all():
        raise ValueError(f"{name} must be a finite {f'array of shape {shape}' if shape else 'number'}")
    return array


def _words(name: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, str):
        raise TypeError(f"{name} must be a tuple of words, as in ({given!r:.40},)")
    return tuple(map(str, given))
