"""Bars in rows along one axis of time, which the reports and the web page both draw."""

import math
from dataclasses import dataclass, field
from typing import Literal

BarKind = Literal[
    "commanded",
    "shone",
    "exposure",
    "readout",
    "step",
    "true",
    "sound",
    "mistaken",
    "unanswered",
    "in_time",
    "late",
    "missed",
    "pending",
    "allowed",
    "deadline",
    "raised",
    "false",
    "now",
]
_MEANINGS: dict[BarKind, str] = {
    "commanded": "switched on",
    "shone": "shining",
    "exposure": "exposing",
    "readout": "rolling shutter",
    "true": "the truth",
    "sound": "found rightly",
    "mistaken": "found wrongly",
    "unanswered": "no answer",
    "in_time": "warned of in time",
    "late": "warned of late",
    "missed": "missed",
    "pending": "not yet warned of",
    "allowed": "allowed",
    "deadline": "deadline",
    "raised": "raised",
    "false": "false",
    "now": "this capture",
}
_TICKS, _IN_SECONDS_FROM_MS = 10, 1000


@dataclass(frozen=True)
class Bar:
    kind: BarKind
    start_ms: float
    end_ms: float
    label: str = ""


@dataclass(frozen=True)
class Lane:
    name: str
    bars: list[Bar]  # a later one lies over an earlier


@dataclass(frozen=True)
class Timeline:
    start_ms: float
    end_ms: float
    rows: list[Lane]
    notes: list[str]
    ticks: list[tuple[float, str]] = field(init=False)  # each with its words
    key: dict[BarKind, str] = field(init=False)  # the meanings of the bars that it has

    def __post_init__(self) -> None:
        kinds = {bar.kind for row in self.rows for bar in row.bars}
        object.__setattr__(self, "key", {kind: words for kind, words in _MEANINGS.items() if kind in kinds})
        object.__setattr__(self, "ticks", _ticks(self.start_ms, self.end_ms))

    def percent(self, time_ms: float) -> float:
        return round(100 * (time_ms - self.start_ms) / (self.end_ms - self.start_ms), 3)


def _ticks(start_ms: float, end_ms: float) -> list[tuple[float, str]]:
    rough_ms = (end_ms - start_ms) / _TICKS
    decade = 10 ** math.floor(math.log10(rough_ms))
    step_ms = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= rough_ms * 0.999)
    times_ms = (
        count * step_ms for count in range(math.ceil(start_ms / step_ms), math.ceil(end_ms / step_ms))
    )
    is_long = end_ms - start_ms > _IN_SECONDS_FROM_MS
    return [(each, f"{each / 1000:g} s" if is_long else f"{each:g} ms") for each in times_ms]
