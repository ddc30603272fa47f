"""Bounds on metrics, and whether a run keeps within them."""

from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from eyeshine.hardware.support.documents import Document, Key, Settings, unknown_key
from eyeshine.scenarios.scoring.pose import CaptureScore
from eyeshine.scenarios.scoring.pose_metrics import (
    METRICS,
    Intervals,
    Metrics,
    is_share,
    pose_intervals,
    summarise,
)
from eyeshine.scenarios.scoring.recognition_metrics import RECOGNITION_METRICS

_ROUNDING = 1e-6  # so that a pose swept to exactly the edge of a range counts as within it


class Within(Settings):
    """Restricts a limit to the faces whose true angles are at most these, either way."""

    yaw_deg: float = Field(default=180.0, ge=0)
    pitch_deg: float = Field(default=180.0, ge=0)


class Bounds(Settings):
    min: float | None = None
    max: float | None = None
    within: Within | None = None
    each: tuple[str, ...] | None = Field(default=None, min_length=1, max_length=8)  # `arm`, or settings

    @field_validator("each", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _can_be_met_and_missed(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("needs min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self


@dataclass(frozen=True)
class Limit:
    metric: str
    bounds: Bounds
    arm: str = ""  # the part of a run that it is held to, once `each` has named one

    @property
    def name(self) -> str:
        return f"{self.quantity} for {self.arm}" if self.arm else self.quantity

    @property
    def quantity(self) -> str:
        within = self.bounds.within
        return (
            f"{self.metric} within ±{within.yaw_deg:g}° by ±{within.pitch_deg:g}°" if within else self.metric
        )

    @property
    def wanted(self) -> str:
        ends = (("at least", self.bounds.min), ("at most", self.bounds.max))
        return " and ".join(f"{words} {value:g}" for words, value in ends if value is not None)

    def judge(self, captures: list[CaptureScore], yardstick: list[CaptureScore] | None) -> "Verdict":
        if self.bounds.within:
            captures, yardstick = self.restricted(captures), yardstick and self.restricted(yardstick)
        metrics = summarise(captures, yardstick)
        return self.on(metrics, pose_intervals(metrics, captures) if is_share(self.metric) else {})

    def on(self, metrics: Metrics, spans: Intervals) -> "Verdict":
        """A metric that could not be measured misses its limit."""
        value, low, high = metrics[self.metric], self.bounds.min, self.bounds.max
        passed = value is not None and (low is None or value >= low) and (high is None or value <= high)
        return Verdict(self, value, passed, spans.get(self.metric))

    def restricted(self, captures: list[CaptureScore]) -> list[CaptureScore]:
        within = self.bounds.within or Within()
        yaw, pitch = within.yaw_deg + _ROUNDING, within.pitch_deg + _ROUNDING
        return [
            replace(c, faces=[f for f in c.faces if abs(f.yaw_deg) <= yaw and abs(f.pitch_deg) <= pitch])
            for c in captures
        ]


@dataclass(frozen=True)
class Verdict:
    limit: Limit
    value: float | None
    passed: bool
    interval: tuple[float, float] | None = None
    why_unmeasured: str = ""
    cause: str = ""  # of a miss, where it is known

    @property
    def measured(self) -> str:
        if self.value is None:
            return f"not measured: {self.why_unmeasured}" if self.why_unmeasured else "not measured"
        return shown(self.value, self.interval) + (f", as {self.cause}" if self.cause else "")


def shown(value: float | None, interval: tuple[float, float] | None = None) -> str:
    text = "-" if value is None else f"{value:.4g}"
    return f"{text} ({interval[0]:.3g} to {interval[1]:.3g})" if interval else text


def read_limits(document: Document, at: Key, limits: dict[str, Any], recognises: bool) -> list[Limit]:
    read, metrics = [], RECOGNITION_METRICS if recognises else METRICS
    for metric, given in limits.items():
        if metric not in metrics:
            raise document.error([*at, metric], unknown_key(metric, list(metrics)))
        for index, item in enumerate(given if isinstance(given, list) and given else [given]):
            key: Key = [*at, metric, index] if isinstance(given, list) else [*at, metric]
            if not isinstance(item, dict):
                raise document.error(key, f"expected {{min: ...}} or {{max: ...}}, got {item!r:.60}")
            bounds = document.validate(Bounds, item, key)
            if is_share(metric) and max(bounds.min or 0, bounds.max or 0) > 1:
                raise document.error(key, "is a share from 0 to 1, not a percentage")
            if recognises and bounds.within:
                raise document.error([*key, "within"], "is for pose scenarios")
            read.append(Limit(metric, bounds))
    return read
