"""A line of JSON as a pipeline's answer for one capture (docs/own-pipeline.md)."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from eyeshine.hardware.capture import FrameSource
from eyeshine.hardware.face.gaze import gaze_angles_deg
from eyeshine.hardware.geometry import unit
from eyeshine.pipeline.results import Face, Registration
from eyeshine.scenarios.running.checking import (
    BadAnswer,
    checked_array,
    checked_registration,
    unknown,
    within,
)

MAX_LINE_BYTES, MAX_FACES = 16_000_000, 300
_ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")
_FIELDS = {field.name for field in fields(Face)} - {"rig_from_head", "frontal"}
_FACE_KEYS = sorted({*_FIELDS, *_ANGLES, "status", "gaze_direction"})
_LINE_KEYS = ["capture", "faces", "faults", "states", "time_s", "elapsed_ms", "flashed", "format_version"]


@dataclass(frozen=True)
class Answer:
    capture: int | None
    result: Registration


def read_answer(line: str, sources: Mapping[str, FrameSource]) -> Answer:
    """Raises BadAnswer. A key that is null counts as left out."""
    if len(line) > MAX_LINE_BYTES:
        raise BadAnswer(f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
    try:
        data = json.loads(line)
    except json.JSONDecodeError as error:
        hint = "; each answer must be on one line" if not line[error.pos :].strip() else ""
        raise BadAnswer(f"not JSON: {error.msg}, at column {error.pos + 1}{hint}") from None
    except (ValueError, RecursionError):
        raise BadAnswer("a number is too long, or lists are nested too deeply") from None
    is_answer = isinstance(data, dict) and data.keys() & {"faces", "states"}
    if not is_answer or not isinstance(data.get("faces"), list | None):
        raise BadAnswer('expected {"faces": [...]}')
    if len(given := data.get("faces") or []) > MAX_FACES:
        raise BadAnswer(f"has {len(given):,} faces, past the limit of {MAX_FACES}")
    faces, unread = [], unknown("key", data, _LINE_KEYS)
    for index, keys in enumerate(given):
        with within(f"faces[{index}]"):
            faces.append(_face_of(keys))
        unread += unknown("key", keys, _FACE_KEYS)
    said = Registration(faces, data.get("faults") or (), states=data.get("states"))
    result = checked_registration(said, sources)
    return Answer(
        _number_of(data.get("capture")),
        replace(result, unread=tuple(dict.fromkeys([*unread, *result.unread]))),
    )


def _face_of(given: Any) -> Face:
    if not isinstance(given, dict):
        raise BadAnswer('must be an object, such as {"box_px": [...]}')
    keys = {key: value for key, value in given.items() if value is not None}
    own = {key: value for key, value in keys.items() if key in _FIELDS}
    if keys.keys() & _ANGLES:
        if lacking := [name for name in _ANGLES if name not in keys]:
            raise BadAnswer(f"{lacking[0]} is missing; the three angles go together")
        own["angles_deg"] = [checked_array(name, keys[name], ()) for name in _ANGLES]
    if "gaze_direction" in keys and not keys.keys() & {"gaze_rig_deg", "gaze_deg"}:
        if not np.any(direction := checked_array("gaze_direction", keys["gaze_direction"], (3,))):
            raise BadAnswer("gaze_direction is zero")
        own["gaze_rig_deg"] = gaze_angles_deg(unit(direction))
    if (status := keys.get("status")) not in (None, "ok", "degraded"):
        raise BadAnswer(f"status must be ok or degraded, not {status!r:.40}")
    if status == "ok" and own.get("reasons"):
        raise BadAnswer("status is ok, and yet there are reasons not to trust it")
    if status == "degraded" and not own.get("reasons"):
        own["reasons"] = ("unspecified",)
    return Face(**own)


def _number_of(given: Any) -> int | None:
    """Also as a recording's folder spells it, or as a float."""
    if given is None:
        return None
    if not (digits := str(given).removesuffix(".0")).isdecimal() or len(digits) > 18:
        raise BadAnswer(f"capture must be a whole number, not {given!r:.40}")
    return int(digits)
