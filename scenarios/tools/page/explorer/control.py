"""One control of the explorer. It is made from a field of the settings' own model, so every key has one."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from eyeshine.hardware.support.errors import InputError
from eyeshine.twin.scene import HATS, Occluder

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
_WANTED = {
    "number": "a number",
    "integer": "a whole number",
    "numbers": "numbers, with commas",
    "target": "a zone's name, or a point as x, y, z",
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
    "for_s": (0.1, 10),
    "within_s": (0.1, 10),
    "closing_s": (0.02, 2),
    "fade_s": (0, 3),
    "steer_deg": (-180, 180),
    "wheel_deg": (-180, 180),
}


@dataclass(frozen=True)
class Control:
    key: str  # as in a scenario, such as subjects.0.yaw_deg
    label: str
    kind: Literal["number", "integer", "numbers", "choice", "switch", "target", "words"]
    text: str  # its value in the case as it was opened
    options: tuple[str, ...] = ()  # a target or words may also be others
    span: tuple[float, float] | None = None
    blank: str = ""  # if it may be left blank, the word for that
    reshapes: bool = False  # its value decides which other controls there are

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    def parsed(self, text: str) -> Any:
        if self.blank and not text.strip():
            return None
        try:
            if self.kind == "switch":
                return text == "true"
            if self.kind == "choice":
                return text.split(", ") if ", " in text else text
            if self.kind == "words":
                return [word for part in text.split(",") if (word := part.strip())] or None
            if self.kind == "target" and re.fullmatch(r"[\w-]+", text.strip()):
                return text.strip()
            if self.kind in ("numbers", "target"):
                values = [_finite(part) for part in re.split(r"[,\s]+", text.strip("[] "))]
                if self.kind == "target" and len(values) != 3:
                    raise ValueError(text)
                return values if len(values) > 1 else values[0]
            return int(text) if self.kind == "integer" else _finite(text)
        except ValueError:
            raise InputError(f"{self.label} needs {_WANTED[self.kind]}") from None


def controls_of(at: str, model: BaseModel, left_out: Collection[str] = ()) -> Iterator[Control]:
    """A key that names a file or code has no control, so the page can make this process open neither."""
    for name, field in type(model).model_fields.items():
        value, key = getattr(model, name), f"{at}.{name}"
        if name in left_out:
            continue
        if isinstance(value, BaseModel):
            yield from controls_of(key, value, left_out)
        elif control := _control(key, name, field, value):
            yield control


def _control(key: str, name: str, field: FieldInfo, value: Any) -> Control | None:
    kinds = _alternatives(field.annotation)
    plain = Control(key, _label(name), "number", _text(value), blank="auto" if NoneType in kinds else "")
    if words := [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]:
        return replace(plain, kind="choice", options=tuple(map(str, words)))
    if kinds[0] is bool:
        return replace(plain, kind="switch")
    if name == "occluder":
        return replace(plain, kind="choice", text=plain.text or "none", options=_outfits())
    tuples = [get_args(kind) for kind in kinds if get_origin(kind) is tuple]
    if tuples and all(_alternatives(each) == [float] for each in tuples[0]):
        return replace(plain, kind="target" if str in kinds else "numbers")
    if tuples and _alternatives(tuples[0][0]) == [str]:
        return replace(plain, kind="words")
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
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return int(number) if number.is_integer() and abs(number) < 1e9 else number
