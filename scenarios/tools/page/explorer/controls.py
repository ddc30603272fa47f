"""The explorer's controls. They are made from the settings' own models, so every key has one."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from eyeshine.hardware.lenses import LENS_TERMS
from eyeshine.hardware.rig.cameras import THERMAL_SENSOR_KEYS, RigCamera, Sensor
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.lights import Light
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.twin.scene import HATS, Eyewear, Occluder, Subject

NO_EYEWEAR = "none"
_POSE = ("yaw_deg", "pitch_deg", "roll_deg", "distance_mm", "x_mm", "y_mm")
_EYES = ("gaze_yaw_deg", "gaze_pitch_deg", "lids_closed", "pupil_mm", "reflex_gain")
_LENS = ("band", "lens", "cx_px", "cy_px", *LENS_TERMS["rational"])  # left to the rig's text
_NIR_ONLY = ("exposure_s", "max_exposure_s")
_THERMAL_ONLY = ("radiometric", "offset_k", "freeze_at_s", "freeze_s")
_UNITS = {
    "deg_s": "°/s",
    "mm_s": "mm/s",
    "m_s": "m/s",
    "mw_per_sr": "mW/sr",
    "e_per_s": "e⁻/s",
    "per_min": "a minute",
    "deg": "°",
    "mm": "mm",
    "um": "µm",
    "nm": "nm",
    "px": "px",
    "hz": "Hz",
    "s": "s",
    "c": "°C",
    "k": "K",
}
# A slider spans a setting's whole range if that is narrow, or else the part of it that is given here.
_WIDEST_SLIDER = 200
_SPANS = {
    "yaw_deg": (-100, 100),
    "distance_mm": (400, 4000),
    "yaw_deg_s": (-200, 200),
    "pitch_deg_s": (-200, 200),
    "roll_deg_s": (-200, 200),
    "ambient_lux": (0, 100_000),
    "focus_mm": (200, 4000),
    "exposure_s": (0.0001, 0.02),
    "delay_s": (0, 0.05),
    "release_s": (0, 0.05),
    "lamp_settle_s": (0, 0.05),
    "scale": (0, 20),
    "stature_mm": (1300, 2150),
    "indoors_s": (0, 1800),
}


@dataclass(frozen=True)
class Control:
    key: str  # as in a scenario, such as subjects.0.yaw_deg
    label: str
    kind: Literal["number", "integer", "numbers", "choice", "switch"]
    text: str  # its value in the case as it was opened
    options: tuple[str, ...] = ()
    span: tuple[float, float] | None = None
    may_be_blank: bool = False

    def parsed(self, text: str) -> Any:
        if self.may_be_blank and not text.strip():
            return None
        try:
            if self.kind == "switch":
                return text == "true"
            if self.kind == "choice":
                return text.split(", ") if ", " in text else text
            if self.kind == "numbers":
                values = [_finite(part) for part in re.split(r"[,\s]+", text.strip())]
                return values if len(values) > 1 else values[0]
            return int(text) if self.kind == "integer" else _finite(text)
        except ValueError:
            wanted = {"number": "a number", "integer": "a whole number"}.get(
                self.kind, "numbers, with commas"
            )
            raise InputError(f"{self.label} needs {wanted}") from None


@dataclass(frozen=True)
class ControlGroup:
    title: str
    controls: list[Control]
    subject: int | None = None  # it is shown while this one is chosen


def groups_of(case: Case) -> list[ControlGroup]:
    groups = [group for each in enumerate(case.scene.subjects) for group in _subject_groups(*each)]
    groups.append(ControlGroup("Room", list(_controls("environment", case.scene.environment))))
    groups.append(ControlGroup("Stream", list(_controls("sequence", case.sequence))))
    return groups + _rig_groups(case.rig)


def texts_of(case: Case) -> dict[str, str]:
    """By key."""
    return {control.key: control.text for group in groups_of(case) for control in group.controls}


def _subject_groups(number: int, subject: Subject) -> list[ControlGroup]:
    at = f"subjects.{number}"
    own = {each.key.removeprefix(f"{at}."): each for each in _controls(at, subject, ("eyewear", "motion"))}
    kind, *lenses = _controls(f"{at}.eyewear", subject.eyewear or Eyewear())
    kind = replace(kind, label="Eyewear", options=(NO_EYEWEAR, *kind.options))
    controls = {
        "Pose": [own.pop(key) for key in _POSE],
        "Eyes": [own.pop(key) for key in _EYES],
        "Eyewear": [kind if subject.eyewear else replace(kind, text=NO_EYEWEAR), *lenses],
        "Motion": list(_controls(f"{at}.motion", subject.motion)),
        "Person": list(own.values()),
    }
    start = controls["Person"].pop(list(own).index("trajectory_start_s"))
    if subject.trajectory:  # which gives the angles
        placing = [each for each in controls.pop("Pose") if each.key.endswith("_mm")]
        controls = {f"Pose, from {subject.trajectory.name}": [start, *placing]} | controls
    return [ControlGroup(title, each, number) for title, each in controls.items()]


def _rig_groups(rig: Rig) -> list[ControlGroup]:
    groups = [
        ControlGroup(f"Camera {name}", _camera_controls(name, each)) for name, each in rig.cameras.items()
    ]
    groups += [
        ControlGroup(f"Light {name}", _light_controls(name, each)) for name, each in rig.all_lights.items()
    ]
    if rig.schedule.has_relays:
        groups.append(ControlGroup("Relays", list(_controls("rig.relays", rig.relays))))
    if rig.black_body:
        groups.append(ControlGroup("Black body", list(_controls("rig.black_body", rig.black_body))))
    groups.append(ControlGroup("Timing", list(_controls("rig.timing", rig.timing))))
    errors = list(_controls("rig.calibration_error", rig.calibration_error))
    return [*groups, ControlGroup("Calibration error", errors)]


def _camera_controls(name: str, camera: RigCamera) -> list[Control]:
    nir_sensor = [key for key in Sensor.model_fields if key not in ("blur_px", *THERMAL_SENSOR_KEYS)]
    foreign = (*THERMAL_SENSOR_KEYS, *_THERMAL_ONLY) if camera.band == "nir" else (*nir_sensor, *_NIR_ONLY)
    other_focal = "focal_px" if camera.focal_px is None else "fov_deg"
    controls = _controls(f"rig.cameras.{name}", camera, (*_LENS, *foreign, other_focal, "device"))
    return sorted(controls, key=lambda each: not each.key.endswith(("exposure_s", "netd_k")))


def _light_controls(name: str, light: Light) -> list[Control]:
    left_out = ("device", "position_mm" if light.at else "offset_mm")
    return [
        replace(each, span=(0, min(4 * light.led_mw_per_sr + 20, 1e5)))
        if each.key.endswith("per_sr")
        else each
        for each in _controls(f"rig.lights.{name}", light, left_out)
    ]


def _controls(at: str, model: BaseModel, left_out: tuple[str, ...] = ()) -> Iterator[Control]:
    """A key that names a file or code has no control, so the page can make this process open neither."""
    for name, field in type(model).model_fields.items():
        value, key = getattr(model, name), f"{at}.{name}"
        if name in left_out:
            continue
        if isinstance(value, BaseModel):
            yield from _controls(key, value, left_out)
        elif control := _control(key, name, field, value):
            yield control


def _control(key: str, name: str, field: FieldInfo, value: Any) -> Control | None:
    kinds = _alternatives(field.annotation)
    plain = Control(key, _label(name), "number", _text(value), may_be_blank=NoneType in kinds)
    if words := [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]:
        return replace(plain, kind="choice", options=tuple(map(str, words)))
    if kinds[0] is bool:
        return replace(plain, kind="switch")
    if name == "occluder":
        return replace(plain, kind="choice", text=plain.text or "none", options=_outfits())
    tuples = [get_args(kind) for kind in kinds if get_origin(kind) is tuple]
    if tuples and all(_alternatives(each) == [float] for each in tuples[0]):
        return replace(plain, kind="numbers")
    if kinds[0] in (int, float):
        return replace(plain, kind="integer" if kinds[0] is int else "number", span=_span(name, field))
    return None


def _outfits() -> tuple[str, ...]:
    """Every set of occluders that one person can have, the single ones first."""
    sets = (each for count in range(1, 5) for each in combinations(get_args(Occluder), count))
    return ("none", *(_text(each) for each in sets if len(HATS & set(each)) < 2))


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for each in get_args(annotation) for kind in _alternatives(each)]
    return [annotation]


def _span(name: str, field: FieldInfo) -> tuple[float, float] | None:
    ends = [getattr(bound, end) for end in ("ge", "le") for bound in field.metadata if hasattr(bound, end)]
    is_narrow = len(ends) == 2 and ends[1] - ends[0] <= _WIDEST_SLIDER
    return _SPANS.get(name, (ends[0], ends[1]) if is_narrow else None)


def _label(name: str) -> str:
    suffix = next((suffix for suffix in _UNITS if name.endswith(f"_{suffix}")), None)
    words = name.removesuffix(f"_{suffix}").replace("_", " ").capitalize()
    words = re.sub(r"^(Led|Netd|Fov)\b", lambda found: found[0].upper(), words)
    return f"{words} {_UNITS[suffix]}" if suffix else words


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:z.6g}"
    return "" if value is None else str(value).lower()


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return int(number) if number.is_integer() and abs(number) < 1e9 else number
