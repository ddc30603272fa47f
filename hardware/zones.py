"""Gaze zones: named boxes in the rig frame, and which of them a line of sight meets (docs/events.md)."""

import re
from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.placing import Point
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import SettingError, Settings

ELSEWHERE = "elsewhere"  # where a gaze is that meets no zone
MAX_ZONES = 100
_NEARING_STEPS = 4

_Side = Annotated[float, Field(ge=0, le=200_000)]


class Zone(Settings):
    at_mm: Point  # its middle
    size_mm: tuple[_Side, _Side, _Side]  # along the rig's axes; one side of a screen is 0
    on_task: bool = False  # a look at it is no distraction


def _checked(zones: dict[str, Zone]) -> dict[str, Zone]:
    for name, zone in zones.items():
        if name == ELSEWHERE or not re.fullmatch(r"[\w-]{1,40}", name):
            raise SettingError([name], f"a zone's name is 1 to 40 letters, digits, - and _, but {ELSEWHERE}")
        if sorted(zone.size_mm)[1] < 1:
            raise SettingError([name, "size_mm"], "two sides must be 1 mm or more; is it in metres?")
    return zones


Zones = Annotated[dict[str, Zone], Field(max_length=MAX_ZONES), AfterValidator(_checked)]


class ZoneMap:
    def __init__(self, zones: Mapping[str, Zone]) -> None:
        self._names = list(zones)
        self._middles_mm = np.reshape([zone.at_mm for zone in zones.values()], (-1, 3))
        self._halves_mm = np.reshape([zone.size_mm for zone in zones.values()], (-1, 3)) / 2

    def __bool__(self) -> bool:
        return bool(self._names)

    def zone_at(self, origin_mm: Array, direction: Array, margin_deg: float = 0.0) -> str:
        """The first that a unit ray meets, or else the nearest that it misses by less than a margin."""
        low, high = (self._middles_mm + sign * self._halves_mm - origin_mm for sign in (-1, 1))
        crossings = np.stack([low, high]) / np.where(np.abs(direction) < 1e-12, 1e-12, direction)
        enters_mm, leaves_mm = crossings.min(0).max(1), crossings.max(0).min(1)
        if (is_met := (enters_mm <= leaves_mm) & (leaves_mm > 0)).any():
            return self._names[int(np.where(is_met, enters_mm, np.inf).argmin())]
        if not margin_deg or not self:
            return ELSEWHERE
        nearest = (low + high) / 2
        for _ in range(_NEARING_STEPS):
            nearest = np.clip(np.linalg.norm(nearest, axis=1, keepdims=True) * direction, low, high)
        cosines = unit(nearest) @ direction
        return (
            self._names[int(cosines.argmax())]
            if cosines.max() > np.cos(np.radians(margin_deg))
            else ELSEWHERE
        )
