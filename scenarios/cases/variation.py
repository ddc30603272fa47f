"""Settings that vary: any value in a scenario may be replaced by a distribution or a sweep."""

import bisect
import itertools
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from eyeshine.hardware.support.documents import Document, Key, unknown_key

KINDS = ("uniform", "log_uniform", "normal", "choice", "sweep")

# Each setting draws from a stream of its own, so that editing one leaves the others as they were.
Streams = Callable[[Key], np.random.Generator]
Value = str | float | bool  # a list or a mapping is its text


@dataclass(frozen=True)
class Setting:
    """What a value that varies came to in one case."""

    name: str  # the keys that lead to it, joined by dots
    value: Value
    is_swept: bool


class Varied(Protocol):
    combinations: int  # of the sweeps within

    def draw(self, combination: int, streams: Streams) -> Any: ...

    def probes(self) -> Iterator[Any]:
        """Plain values that between them hold every alternative and the ends of every range."""

    def settings(self, combination: int, streams: Streams) -> Iterator[Setting]:
        """The choices that `draw` makes."""

    def names(self) -> Iterator[tuple[str, bool]]:
        """Of the settings that any case may have, and whether each is swept."""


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
        return (_Sweep if kind == "sweep" else _Choice)(options, list(map(_as_value, values)), key)
    if len(values) != 2 or not all(type(v) in (int, float) and abs(v) < 1e100 for v in values):
        raise document.error(at, f"expected two numbers, got {values!r:.60}")
    if kind == "normal" and values[1] < 0:
        raise document.error(at, "the standard deviation is negative")
    if kind != "normal" and values[0] > values[1]:
        raise document.error(at, "the low end is above the high end")
    if kind == "log_uniform" and values[0] <= 0:
        raise document.error(at, "the low end must be above zero")
    return _Distribution(kind, values, key)


def outside_sweeps(key: Key) -> Key:
    """The key that a value would have if each sweep on the way to it were fixed at that option."""
    return _without(key, ("sweep",))


def _name(key: Key) -> str:
    return ".".join(map(str, _without(key, ("sweep", "choice"))))


def _without(key: Key, kinds: tuple[str, ...]) -> Key:
    at = {place + step for place, part in enumerate(key) if str(part).lower() in kinds for step in (0, 1)}
    return [part for place, part in enumerate(key) if place not in at]


def _as_value(data: Any) -> Value:
    if isinstance(data, str | int | float):
        return data
    return "none" if data is None else _as_text(data)


def _as_text(data: Any) -> str:
    """YAML on one line, without the anchors that a writer would make of what is repeated."""
    if isinstance(data, dict):
        return "{" + ", ".join(f"{_as_text(key)}: {_as_text(item)}" for key, item in data.items()) + "}"
    if isinstance(data, list):
        return f"[{', '.join(map(_as_text, data))}]"
    is_word = isinstance(data, str) and re.fullmatch(r"[\w./-]+", data)
    return data if is_word else json.dumps(data, default=str, ensure_ascii=False)


def _looks_like_a_distribution(key: Key, data: dict[Any, Any]) -> bool:
    ((name, value),) = data.items()
    if name == "steps":  # a script's group, and no misspelt sweep
        return False
    return bool(key) and isinstance(value, list) and "did you mean" in unknown_key(str(name), KINDS)


class _Fixed:
    combinations = 1

    def __init__(self, value: Any) -> None:
        self._value = value

    def draw(self, combination: int, streams: Streams) -> Any:
        return self._value

    def probes(self) -> Iterator[Any]:
        yield self._value

    def settings(self, combination: int, streams: Streams) -> Iterator[Setting]:
        yield from ()

    def names(self) -> Iterator[tuple[str, bool]]:
        yield from ()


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

    def settings(self, combination: int, streams: Streams) -> Iterator[Setting]:
        yield Setting(_name(self._key), self.draw(combination, streams), False)

    def names(self) -> Iterator[tuple[str, bool]]:
        yield _name(self._key), False


class _Sweep:
    _is_swept = True

    def __init__(self, options: list[Varied], values: list[Value], key: Key) -> None:
        """`values` are the options as they are written."""
        self._options, self._values, self._key, self._name = options, values, key, _name(key)
        self._starts = [0, *itertools.accumulate(option.combinations for option in options)]
        self.combinations = self._starts[-1] if self._is_swept else 1

    def draw(self, combination: int, streams: Streams) -> Any:
        chosen, within = self._chosen(combination, streams)
        return self._options[chosen].draw(within, streams)

    def probes(self) -> Iterator[Any]:
        for option in self._options:
            yield from option.probes()

    def settings(self, combination: int, streams: Streams) -> Iterator[Setting]:
        chosen, within = self._chosen(combination, streams)
        inner = [
            replace(each, name=self._inner_name(each.name, each.is_swept))
            for each in self._options[chosen].settings(within, streams)
        ]
        if all(each.name != self._name for each in inner):
            yield Setting(self._name, self._values[chosen], self._is_swept)
        yield from inner

    def names(self) -> Iterator[tuple[str, bool]]:
        yield self._name, self._is_swept
        for option in self._options:
            yield from ((self._inner_name(name, is_swept), is_swept) for name, is_swept in option.names())

    def _chosen(self, combination: int, streams: Streams) -> tuple[int, int]:
        """An option, and the combination of the sweeps within it."""
        chosen = bisect.bisect_right(self._starts, combination) - 1
        return chosen, combination - self._starts[chosen]

    def _inner_name(self, name: str, is_swept: bool) -> str:
        """In a sweep of distributions, the arm and the value drawn in it are two settings."""
        return f"{name}.drawn" if name == self._name and self._is_swept and not is_swept else name


class _Choice(_Sweep):
    _is_swept = False

    def _chosen(self, combination: int, streams: Streams) -> tuple[int, int]:
        return int(streams(self._key).integers(len(self._options))), 0


class _Group:
    """A list, or with `names` a mapping. Its first sweep varies slowest."""

    def __init__(self, members: list[Varied], names: list[Any] | None) -> None:
        self._members, self._names = members, names
        self.combinations = math.prod(member.combinations for member in members)

    def draw(self, combination: int, streams: Streams) -> Any:
        return self._built([member.draw(own, streams) for member, own in self._shared_out(combination)])

    def probes(self) -> Iterator[Any]:
        probes = [member.probes() for member in self._members]
        first = [next(own) for own in probes]
        yield self._built(first)
        for index, rest in enumerate(probes):
            for value in rest:
                yield self._built([*first[:index], value, *first[index + 1 :]])

    def settings(self, combination: int, streams: Streams) -> Iterator[Setting]:
        for member, own in self._shared_out(combination):
            yield from member.settings(own, streams)

    def names(self) -> Iterator[tuple[str, bool]]:
        for member in self._members:
            yield from member.names()

    def _shared_out(self, combination: int) -> list[tuple[Varied, int]]:
        """Each member, with the combination of its own sweeps."""
        shares = []
        for member in reversed(self._members):
            combination, own = divmod(combination, member.combinations)
            shares.append((member, own))
        return shares[::-1]

    def _built(self, values: list[Any]) -> Any:
        return values if self._names is None else dict(zip(self._names, values, strict=True))
