"""The fewest keys that bring the renders' measures to the recording's, found by trying them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.tools.rig_matching.gaps import GAP_SDS, Gap
from eyeshine.scenarios.tools.rig_matching.keys import FITTED_KEYS, FittedKey, value_of, with_keys
from eyeshine.scenarios.tools.rig_matching.measures import LIGHT

_LEAST_GAIN = 6.0  # in squared SDs, for a key to be worth naming (assumed)
_MOST_LIGHT_SDS = 4.0  # however wide that gap, one more key closes it (assumed)
_STEP, _MAX_TRIES = 0.1, 8


# A camera's gaps: with everybody, or if it is asked to be quick with a few people.
CameraTrial = Callable[[RigCamera, bool], dict[str, Gap]]


@dataclass(frozen=True)
class _KeyChoice:
    values: dict[FittedKey, float]
    cost: float

    def applied(self, camera: RigCamera) -> RigCamera:
        return with_keys(camera, {key.path: value for key, value in self.values.items()})


def fitted_keys(
    camera: RigCamera, trial: CameraTrial, most: Mapping[str, float]
) -> tuple[dict[FittedKey, float], dict[FittedKey, list[FittedKey]]]:
    """Their values, and for each the keys that did nearly as well. `most` holds further bounds, by path.

    Keys are added while a gap is clear, and dropped if they are no longer needed.
    """
    keys, best, rivals = FITTED_KEYS[camera.band], _KeyChoice({}, np.inf), {}
    for _ in keys:
        search = _Search(camera, trial, best, most)
        unexplained = {name for name, gap in search.gaps.items() if gap.is_clear}
        tried = {
            key: search.fit([*best.values, key])
            for key in keys
            if key not in best.values and unexplained.intersection(key.moves)
        }
        helping = sorted(
            (key for key, each in tried.items() if each.cost < search.cost - _LEAST_GAIN),
            key=lambda key: tried[key].cost,
        )
        if not helping:
            break
        wider = tried[helping[0]]
        rivals[helping[0]] = [key for key in helping[1:] if tried[key].cost < wider.cost + _LEAST_GAIN]
        fewer = [search.fit([key for key in wider.values if key != old], wider) for old in best.values]
        best = min((each for each in fewer if each.cost < wider.cost + _LEAST_GAIN), key=_cost, default=wider)
    if best.values:
        best = _Search(camera, trial, best, most).fit(list(best.values))
    return best.values, rivals


def _cost(explanation: _KeyChoice) -> float:
    return explanation.cost


def _miss(name: str, sds: float) -> float:
    return float(sds / np.hypot(1, sds / _MOST_LIGHT_SDS)) if name == LIGHT else sds


class _Search:
    """Near one explanation. A few people show how the gaps move, and everybody shows where they start."""

    def __init__(
        self, camera: RigCamera, trial: CameraTrial, start: _KeyChoice, most: Mapping[str, float]
    ) -> None:
        self._camera, self._trial, self._start, self._most = camera, trial, start, most
        movable = {name for key in FITTED_KEYS[camera.band] for name in key.moves}
        whole, self._quick = (trial(start.applied(camera), is_quick) for is_quick in (False, True))
        self.gaps = {name: gap for name, gap in whole.items() if name in movable and name in self._quick}
        self.cost = sum(_miss(name, gap.middle / gap.sd) ** 2 for name, gap in self.gaps.items())

    def fit(self, keys: Sequence[FittedKey], near: _KeyChoice | None = None) -> _KeyChoice:
        def explanation(places: Array, cost: float = 0.0) -> _KeyChoice:
            return _KeyChoice({key: key.from_search(at) for key, at in zip(keys, places, strict=True)}, cost)

        def misses(places: Array) -> Array:
            now = self._trial(explanation(places).applied(self._camera), True)
            return np.array(
                [
                    _miss(name, (gap.middle + now[name].middle - self._quick[name].middle) / gap.sd)
                    if name in now
                    else abs(gap.middle) / gap.sd + GAP_SDS  # losing a measure closes no gap
                    for name, gap in self.gaps.items()
                ]
            )

        values = (near or self._start).values
        lows = np.array([key.to_search(key.ends[0]) for key in keys])
        highs = np.maximum([key.to_search(self._most.get(key.path, np.inf)) for key in keys], lows + 1e-3)
        first = [key.to_search(values.get(key, value_of(self._camera, key.path))) for key in keys]

        def slopes(places: Array) -> Array:
            steps = np.where(places + _STEP > highs, -_STEP, _STEP)  # a key may not be set beyond its end
            return np.reshape(optimize.approx_fprime(places, misses, steps), (-1, len(keys)))

        # SciPy's first step is as long as its starting point, so that is put one unit from zero.
        shift = np.clip(first, lows, highs) - 1
        found = optimize.least_squares(
            lambda places: misses(places + shift),
            np.ones(len(keys)),
            lambda places: slopes(places + shift),
            (lows - shift, highs - shift),
            "dogbox",
            ftol=0.05,
            xtol=0.01,
            max_nfev=_MAX_TRIES,
        )
        return explanation(found.x + shift, 2 * found.cost)
