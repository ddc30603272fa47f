"""The light of a place over time. Its steps repeat for as long as the case lasts."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from eyeshine.twin.environment import AmbientKeys, Environment, LightStep
from eyeshine.twin.noise import smoothstep

# All are assumed. Dipped headlamps give an eye about 1 lux, and main beams from near by some tens.
_HEADLAMPS = {"light": "tungsten", "light_azimuth_deg": -12, "light_elevation_deg": 0, "light_spread_deg": 0}
_PRESETS: dict[str, list[dict[str, object]]] = {
    "none": [],
    "tunnels": [{"for_s": 3}, {"for_s": 4, "ambient_lux": 100, "light": "led"}],
    "trees": [{"for_s": 1.5}, {"for_s": 4, "shadows_m_s": 14}],
    "night": [
        {"for_s": 2, "ambient_lux": 0},
        {"for_s": 2, "fade_s": 1.5, "ambient_lux": 60, "light_fill_share": 0.02, **_HEADLAMPS},
    ],
}
_PUPIL_LAGS_S = (0.25, 0.45, 0.7, 1.1, 1.8)  # a pupil follows the light as it was at about these times


@dataclass(frozen=True)
class Ambient:
    keys: AmbientKeys
    shadows_mm: float | None = None  # how far the shadows of trees have passed


class Lighting:
    def __init__(self, environment: Environment) -> None:
        changes, usual = (
            environment.light_changes,
            {key: getattr(environment, key) for key in AmbientKeys.model_fields},
        )
        given = (
            _PRESETS[changes]
            if isinstance(changes, str)
            else [s.model_dump(exclude_unset=True) for s in changes]
        )
        self._steps = [LightStep.model_validate(usual | keys) for keys in given]
        self._starts_s = [0.0, *accumulate(step.for_s for step in self._steps)]
        self._steady = Ambient(environment)

    @property
    def changes(self) -> bool:
        return bool(self._steps)

    def at(self, time_s: float) -> list[tuple[float, Ambient]]:
        """Each with its share. There are two while one fades into the other."""
        if not self._steps:
            return [(1.0, self._steady)]
        rounds, within_s = divmod(max(time_s, 0.0), self._starts_s[-1])
        index = min(bisect_right(self._starts_s, within_s), len(self._steps)) - 1
        before, step, share = self._steps[index - 1], self._steps[index], 1.0
        if (rounds or index) and step.fade_s:
            share = float(
                smoothstep(np.array(within_s - self._starts_s[index]), 0, min(step.fade_s, step.for_s))
            )
        return [
            (own, Ambient(each, 1000 * each.shadows_m_s * time_s if each.shadows_m_s else None))
            for own, each in ((1 - share, before), (share, step))
            if own > 0
        ]

    def recent_lux(self, time_s: float) -> list[float]:
        return [
            sum(share * each.keys.ambient_lux for share, each in self.at(time_s - lag_s))
            for lag_s in _PUPIL_LAGS_S
        ]
