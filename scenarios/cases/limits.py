"""Bounds on metrics, as a scenario states them."""

from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from eyeshine.hardware.support.documents import Document, Key, Settings


class Within(Settings):
    """Restricts a limit to the faces whose true angles are at most these, either way."""

    yaw_deg: float = Field(default=180.0, ge=0)
    pitch_deg: float = Field(default=180.0, ge=0)

    def holds(self, yaw_deg: float, pitch_deg: float) -> bool:
        """With room for rounding, so that a pose swept to exactly the edge counts."""
        return abs(yaw_deg) <= self.yaw_deg + 1e-6 and abs(pitch_deg) <= self.pitch_deg + 1e-6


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

    def side_missed(self, value: float) -> int:
        """1 if the value is too great, -1 if it is too small, and 0 if it is within them."""
        return int(self.max is not None and value > self.max) - int(self.min is not None and value < self.min)


@dataclass(frozen=True)
class Limit:
    metric: str
    bounds: Bounds
    arm: str = ""  # the part of a run that it is held to, once `each` has named one
    key: Key = field(default=(), compare=False)  # where it stands in its file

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


def read_limits(document: Document, at: Key, limits: dict[str, Any]) -> list[Limit]:
    """The metrics' names are checked by the scoring, which knows them."""
    read = []
    for metric, given in limits.items():
        for index, item in enumerate(given if isinstance(given, list) and given else [given]):
            key: Key = [*at, metric, index] if isinstance(given, list) else [*at, metric]
            if not isinstance(item, dict):
                raise document.error(key, f"expected {{min: ...}} or {{max: ...}}, got {item!r:.60}")
            read.append(Limit(metric, document.validate(Bounds, item, key), key=tuple(key)))
    return read
