"""A scenario's ranges as a unit cube, each point of which is a case."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document, Key
from eyeshine.scenarios.cases import variation
from eyeshine.scenarios.cases.left_open import AS_IN_LIFE, left_open
from eyeshine.scenarios.cases.scenario import Scenario

_NORMAL_REACH = 0.0015  # of each tail is left out: about 3 standard deviations
_DRAWS_TO_FIND_AXES, _VALUES_KEPT = 2_000, 200

KeyPath = tuple[str | int, ...]
CaseSettings = dict[str, Any]


@dataclass
class _Axis:
    """Stands in for a setting's random stream, and answers with one quantile."""

    share: float
    options: int = 0  # once it has been asked to choose

    def uniform(self, low: float, high: float) -> float:
        return min(max(tidy(low + self.share * (high - low)), low), high)

    def normal(self, mean: float, sd: float) -> float:
        return tidy(mean + sd * float(ndtri(_NORMAL_REACH + self.share * (1 - 2 * _NORMAL_REACH))))

    def integers(self, count: int) -> int:
        self.options = count
        return min(int(self.share * count), count - 1)


class SearchSpace:
    def __init__(self, scenario: Scenario) -> None:
        self._varied = variation.parse(scenario.document, _sweeps_as_choices(scenario.settings))
        rng, met = np.random.default_rng(0), dict[KeyPath, _Axis]()
        drawn: dict[KeyPath, list[Any]] = {}

        def at_random(key: Key) -> _Axis:
            met[tuple(key)] = axis = _Axis(rng.random())
            return axis

        for _ in range(_DRAWS_TO_FIND_AXES):
            settings = self._drawn(at_random)
            for path, value in leaves(settings.get("rig", {}), ["rig"]):
                drawn.setdefault(path, []).append(value)
        self.axes = list(met)
        self.options = [axis.options for axis in met.values()]  # how many each has; 0 for a range
        # Of each of the rig's keys that varies, a sample of its values.
        self.rig_values = {
            path: values[:_VALUES_KEPT] + list(dict.fromkeys(values))[:2]
            for path, values in drawn.items()
            if len(set(values)) > 1 or len(values) < _DRAWS_TO_FIND_AXES
        }

    def settings_at(self, point: Array) -> CaseSettings:
        shares = dict(zip(self.axes, point.tolist(), strict=True))
        return self._drawn(lambda key: _Axis(shares.get(tuple(key), 0.5)))

    def _drawn(self, streams: Callable[[Key], Any]) -> CaseSettings:
        data = self._varied.draw(0, streams)
        for place, subject in enumerate(data["subjects"]):
            life = variation.parse(
                Document("defaults", AS_IN_LIFE),
                {key: AS_IN_LIFE[key] for key in left_open(subject, data)},
                ["subjects", place],
            )
            subject |= life.draw(0, streams)
        return data


def leaves(data: Any, key: Key = ()) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """Every plain value, with the path to it."""
    if isinstance(data, dict | list):
        for name, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(item, [*key, name])
    else:
        yield tuple(key), data


def _sweeps_as_choices(data: Any) -> Any:
    if isinstance(data, dict):
        return {
            "choice" if str(key).lower() == "sweep" else key: _sweeps_as_choices(item)
            for key, item in data.items()
        }
    return [_sweeps_as_choices(item) for item in data] if isinstance(data, list) else data


def tidy(value: float) -> float:
    """Few enough digits to read in a file."""
    return float(f"{value:.4g}")
