"""Settings that vary: any value in a scenario may be replaced by a distribution or a sweep."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from eyeshine.hardware.documents import Document, Key, unknown_key

KINDS = ("uniform", "log_uniform", "normal", "choice", "sweep")

# Each setting draws from a stream of its own, so that editing one leaves the others as they were.
Streams = Callable[[Key], np.random.Generator]


class Varied(Protocol):
    combinations: int  # of the sweeps within

    def draw(self, combination: int, streams: Streams) -> Any: ...

    def probes(self) -> Iterator[Any]:
        """Plain values that between them hold every alternative and the ends of every range."""


def parse(document: Document, data: Any, key: Key = ()) -> Varied:
    if isinstance(data, list):
        return _Group([parse(document, item, [*key, i]) for i, item in enumerate(data)], None)
    if not isinstance(data, dict):
        return _Fixed(data)
    kinds = [name for name in data if str(name).lower() in KINDS]
    if not kinds:
        if len(data) == 1 and _looks_like_a_distribution(key, data):
            raise document.error([*key, *data], unknown_key(str(*data), KINDS))
        return _Group([parse(document, item, [*key, name]) for name, item in data.items()], list(data))
    kind, values = kinds[0].lower(), data[kinds[0]]
    at = [*key, kinds[0]]
    if len(data) > 1:
        raise document.error(at, "must be the only key of its value")
    if not isinstance(values, list) or not values:
        raise document.error(at, "expected a list of values")
    if kind in ("choice", "sweep"):
        options = [parse(document, item, [*at, i]) for i, item in enumerate(values)]
        if kind == "choice" and any(option.combinations > 1 for option in options):
            raise document.error(at, "cannot hold a sweep")
        return _Sweep(options) if kind == "sweep" else _Choice(options, key)
    if len(values) != 2 or not all(type(v) in (int, float) and abs(v) < 1e100 for v in values):
        raise document.error(at, f"expected two numbers, got {values!r:.60}")
    if kind == "normal" and values[1] < 0:
        raise document.error(at, "the standard deviation is negative")
    if kind != "normal" and values[0] > values[1]:
        raise document.error(at, "the low end is above the high end")
    if kind == "log_uniform" and values[0] <= 0:
        raise document.error(at, "the low end must be above zero")
    return _Distribution(kind, values, key)


def _looks_like_a_distribution(key: Key, data: dict[Any, Any]) -> bool:
    ((name, value),) = data.items()
    return bool(key) and isinstance(value, list) and "did you mean" in unknown_key(str(name), KINDS)


class _Fixed:
    combinations = 1

    def __init__(self, value: Any) -> None:
        self._value = value

    def draw(self, combination: int, streams: Streams) -> Any:
        return self._value

    def probes(self) -> Iterator[Any]:
        yield self._value


class _Distribution:
    combinations = 1

    def __init__(self, kind: str, values: list[float], key: Key) -> None:
        self._kind, self._values, self._key = kind, values, key

    def draw(self, combination: int, streams: Streams) -> float:
        rng = streams(self._key)
        if self._kind == "log_uniform":
            return math.exp(rng.uniform(*np.log(self._values)))
        return float(getattr(rng, self._kind)(*self._values))

    def probes(self) -> Iterator[Any]:
        yield from self._values[: 1 if self._kind == "normal" else 2]
        yield self._values[0] + (0.0 if self._kind == "normal" else 0.382 * np.ptp(self._values))  # not whole


class _Sweep:
    def __init__(self, options: list[Varied]) -> None:
        self._options = options
        self._starts = [0, *itertools.accumulate(option.combinations for option in options)]
        self.combinations = self._starts[-1]

    def draw(self, combination: int, streams: Streams) -> Any:
        chosen = bisect.bisect_right(self._starts, combination) - 1
        return self._options[chosen].draw(combination - self._starts[chosen], streams)

    def probes(self) -> Iterator[Any]:
        for option in self._options:
            yield from option.probes()


class _Choice(_Sweep):
    def __init__(self, options: list[Varied], key: Key) -> None:
        super().__init__(options)
        self.combinations, self._key = 1, key

    def draw(self, combination: int, streams: Streams) -> Any:
        return self._options[streams(self._key).integers(len(self._options))].draw(0, streams)


class _Group:
    """A list, or with `names` a mapping. Its first sweep varies slowest."""

    def __init__(self, members: list[Varied], names: list[Any] | None) -> None:
        self._members, self._names = members, names
        self.combinations = math.prod(member.combinations for member in members)

    def draw(self, combination: int, streams: Streams) -> Any:
        values = []
        for member in reversed(self._members):
            combination, own = divmod(combination, member.combinations)
            values.append(member.draw(own, streams))
        return self._built(values[::-1])

    def probes(self) -> Iterator[Any]:
        probes = [member.probes() for member in self._members]
        first = [next(own) for own in probes]
        yield self._built(first)
        for index, rest in enumerate(probes):
            for value in rest:
                yield self._built([*first[:index], value, *first[index + 1 :]])

    def _built(self, values: list[Any]) -> Any:
        return values if self._names is None else dict(zip(self._names, values, strict=True))
