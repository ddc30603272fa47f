"""What a user's pipeline gives is checked before anything relies on it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from eyeshine.hardware.capture import FrameSource
from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.face.orders import CONTOUR_POINTS, ORDERS
from eyeshine.hardware.formats.labels import MAX_NAME_LENGTH
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import nearest_key
from eyeshine.hardware.support.words import listed
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.results import Face, Registration

_SHAPES = {
    "angles_deg": (3,),
    "position_mm": (3,),
    "eyes_mm": (2, 3),
    "uncertainty_deg": (3,),
    "gaze_deg": (2,),
    "gaze_rig_deg": (2,),
    "gaze_uncertainty_deg": (2,),
    "position_uncertainty_mm": (3,),
    "box_px": (4,),
    "frontal": FRONTAL_CAMERA.shape,
}
_FIELDS = [field.name for field in fields(Face)]
_LARGEST = 1e12  # in any unit; the scoring squares these numbers
MAX_EMBEDDING = 65_536
MAX_STATES = 32
_MAX_UNREAD = 20


class BadAnswer(ValueError):
    pass


@contextmanager
def within(place: str) -> Iterator[None]:
    try:
        yield
    except BadAnswer as error:
        raise BadAnswer(f"{place}: {error}") from None


def checked_registration(result: Any, sources: Mapping[str, FrameSource]) -> Registration:
    """A copy in plain types, which the scoring and the reports can rely on."""
    given = list(result.faces) if isinstance(result, Registration) else [None]
    if not all(isinstance(face, Face) for face in given):
        raise TypeError(f"register must return an eyeshine.Registration of Faces, not {result!r:.60}")
    faces = []
    for index, face in enumerate(given):
        with within(f"faces[{index}]"):
            faces.append(_checked_face(face, sources))
    names = {name: None for face in faces for name in face.landmarks_px}
    unread = tuple(unknown("landmark", names, _landmark_names()))
    return Registration(faces, _words("faults", result.faults), unread, _states(result.states))


def unknown(noun: str, names: Iterable[str], known: Collection[str]) -> list[str]:
    """In words."""
    return [
        _guessed(noun, name[:40], tuple(known)) for name in [n for n in names if n not in known][:_MAX_UNREAD]
    ]


@lru_cache(256)
def _guessed(noun: str, name: str, known: tuple[str, ...]) -> str:
    nearest = nearest_key(name, known)
    return f"the {noun} {name!a}" + (f" (did you mean {nearest}?)" if nearest else "")


@cache
def _landmark_names() -> dict[str, None]:
    return dict.fromkeys([*reference_head().names, *CONTOUR_POINTS])


def _checked_face(given: Any, sources: Mapping[str, FrameSource]) -> Face:
    face = Face(**{name: getattr(given, name) for name in _FIELDS})
    values: dict[str, Any] = {
        name: checked_array(name, getattr(face, name), shape)
        for name, shape in _SHAPES.items()
        if getattr(face, name) is not None
    }
    for name in ("confidence", "reflex", "black_body_correction_k"):
        values[name] = (
            None if (value := getattr(face, name)) is None else float(checked_array(name, value, ()))
        )
    temperatures_c = None if face.temperatures_c is None else _numbers("temperatures_c", face.temperatures_c)
    withheld = _mapping("temperatures_withheld", face.temperatures_withheld)
    face = replace(
        face,
        landmarks_px=_landmarks(face.landmarks_px),
        reasons=_words("reasons", face.reasons),
        cameras=_words("cameras", face.cameras),
        track=None if face.track is None else _whole_number("track", face.track),
        temperatures_c=temperatures_c,
        temperatures_withheld={name: _text(why) for name, why in withheld.items()},
        temperature_scale=None if face.temperature_scale is None else _text(face.temperature_scale),
        glints=_whole_number("glints", face.glints),
        camera=_camera_of(face, sources),
        embedding=None if face.embedding is None else _embedding(face.embedding),
        zone=None if face.zone is None else _name("zone", face.zone),
        eyes_closed=None if face.eyes_closed is None else _truth_value("eyes_closed", face.eyes_closed),
        states=_states(face.states),
        **values | _pose(face.rig_from_head, values) | _eyes(face, sources),
    )
    if face.box_px is not None and face.box_px[2:].min() < 0:
        raise BadAnswer("box_px must be left, top, width and height, and has a side below zero")
    if face.box_px is None and not face.landmarks_px and face.origin_mm is None:
        raise BadAnswer("a face needs box_px, landmarks_px or a position, by which to tell whose it is")
    return face


def _pose(given: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Angles with a position become a whole pose."""
    angles_deg, position_mm = values.get("angles_deg"), values.get("position_mm")
    if given is None:
        if angles_deg is None or position_mm is None:
            return {}
        return {
            "rig_from_head": Transform.from_angles(angles_deg, position_mm),
            "angles_deg": None,
            "position_mm": None,
        }
    if not hasattr(given, "rotation") or angles_deg is not None or position_mm is not None:
        raise BadAnswer("rig_from_head must be a Transform, or else None beside angles_deg or position_mm")
    rotation = checked_array("rig_from_head.rotation", given.rotation, (3, 3))
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3):
        raise BadAnswer("rig_from_head.rotation is not a rotation")
    if np.linalg.det(rotation) < 0:
        raise BadAnswer(
            "rig_from_head.rotation is not a rotation but a mirror image; is one axis reversed, as with y up?"
        )
    return {"rig_from_head": Transform(rotation, checked_array("translation_mm", given.translation_mm, (3,)))}


def _eyes(face: Face, sources: Mapping[str, FrameSource]) -> dict[str, Any]:
    nir = sorted({source.camera for source in sources.values() if source.band == "nir"})
    pupils_px = {
        name: _points("pupils_px", own) for name, own in _mapping("pupils_px", face.pupils_px).items()
    }
    if any(camera not in nir or not own.keys() <= set(EYES) for camera, own in pupils_px.items()):
        raise BadAnswer(f"pupils_px must be by camera, of {nir}, and then by eye, of {EYES}")
    if not (openings_mm := _numbers("eye_openings_mm", face.eye_openings_mm)).keys() <= set(EYES):
        raise BadAnswer(f"eye_openings_mm must be by eye, of {EYES}")
    return {
        "pupils_px": pupils_px,
        "eye_openings_mm": {e: mm for e, mm in openings_mm.items() if mm is not None},
    }


def _camera_of(face: Face, sources: Mapping[str, FrameSource]) -> str | None:
    if face.frame is not None and face.frame not in list(sources):
        raise BadAnswer(f"frame must be {listed(sources, 'or')}, not {face.frame!r:.40}")
    cameras = [*{source.camera: None for name, source in sources.items() if face.frame in (None, name)}]
    if face.camera is not None and face.camera not in cameras:
        raise BadAnswer(f"camera must be {listed(cameras, 'or')}, not {face.camera!r:.40}")
    return face.camera if face.frame is None else cameras[0]


def _landmarks(given: Any) -> dict[str, Array]:
    """By name. Of a list in a usual order, only the points that can be compared are kept."""
    if given is None or isinstance(given, Mapping):
        return _points("landmarks_px", given or {})
    if not isinstance(given, list | tuple | np.ndarray) or len(given) not in (0, *ORDERS):
        length = f", not {len(given)} items" if isinstance(given, list) else ""
        counts = listed(map(str, ORDERS), "or")
        raise BadAnswer(f"landmarks_px must be by name, or a list of {counts} points [x, y]{length}")
    return _points("landmarks_px", {name: given[at] for name, at in ORDERS.get(len(given), {}).items()})


def _points(key: str, given: Any) -> dict[str, Array]:
    """A third coordinate is dropped, and so is a point that is null."""
    points = {name: at for name, at in _mapping(key, given).items() if not _is_null(at)}
    rows = _as_array([*points.values()])  # all at once, for speed
    if rows is not None and rows.shape[1:] in ((2,), (3,)) and (np.abs(rows) < _LARGEST).all():
        return dict(zip(points, rows[:, :2], strict=True))
    return {name: checked_array(f"{key}: {name:.40}", at, (2,)) for name, at in points.items()}


def _is_null(point: Any) -> bool:
    return point is None or (isinstance(point, list) and point == [None, None])


def _embedding(given: Any) -> Array:
    array = _as_array(given)
    if array is None or array.squeeze().ndim != 1 or not 2 <= array.size <= MAX_EMBEDDING:
        raise BadAnswer(f"embedding must be a list of 2 to {MAX_EMBEDDING:,} numbers")
    if not np.linalg.norm(checked_array("embedding", array, array.shape)):
        raise BadAnswer("embedding is all zeros, which has no cosine")
    return array.ravel()


def _numbers(key: str, given: Any) -> dict[str, float | None]:
    return {
        name: None if value is None else float(checked_array(f"{key}[{name!r:.40}]", value, ()))
        for name, value in _mapping(key, given).items()
    }


def _mapping(key: str, given: Any) -> dict[str, Any]:
    """Some languages write an empty one as a list."""
    if not isinstance(given, Mapping) and not (isinstance(given, list) and not given):
        raise BadAnswer(f"{key} must be by name")
    return {_text(name): value for name, value in dict(given).items()}


def _whole_number(key: str, given: Any) -> int:
    with suppress(TypeError, ValueError, OverflowError):
        if abs(number := int(given)) < 2**64:
            return number
    raise BadAnswer(f"{key} must be a whole number")


def checked_array(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    if (array := _as_array(given)) is not None and array.shape == shape:
        known = array[np.isfinite(array)] if name == "frontal" else array
        if (np.abs(known) < _LARGEST).all():
            return array
    raise BadAnswer(f"{name} must be a finite {f'array of shape {shape}' if shape else 'number'}")


def _as_array(given: Any) -> Array | None:
    """Some JSON libraries write every number as text."""
    with suppress(TypeError, ValueError, OverflowError):
        if (array := np.asarray(given)).dtype.kind != "b":
            return array.astype(float)
    return None


def _words(name: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise BadAnswer(f"{name} must be a tuple or list of words, as in [{given!r:.40}]")
    return tuple(map(_text, given))


def _states(given: Any) -> tuple[str, ...]:
    """A mapping is refused, since its names would be read as raised whatever their values."""
    if given is None:
        return ()
    if not isinstance(given, list | tuple | set | frozenset):
        raise BadAnswer(f'states must list the warnings that are raised, as in ["sleep"], not {given!r:.40}')
    if len(given) > MAX_STATES:
        raise BadAnswer(f"has {len(given):,} states, past the limit of {MAX_STATES}")
    return tuple(sorted({_name("each of states", each) for each in given}))


def _name(key: str, given: Any) -> str:
    if not isinstance(given, str) or not 0 < len(given.strip()) <= MAX_NAME_LENGTH:
        raise BadAnswer(f"{key} must be a name of 1 to {MAX_NAME_LENGTH} characters, not {given!r:.40}")
    return _text(given.strip())  # which also gives the value of a member of an enumeration


def _truth_value(key: str, given: Any) -> bool:
    if not isinstance(given, int | float | np.bool_ | np.number) or given not in (0, 1):
        raise BadAnswer(f"{key} must be true or false, not {given!r:.40}")
    return bool(given)


def _text(given: Any) -> str:
    """JSON can hold half of a character, which no file can."""
    return str(given).encode(errors="backslashreplace").decode()
