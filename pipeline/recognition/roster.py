"""The enrolled people as templates in memory, and the decision on a face."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from hardware.geometry import Array
from pipeline.recognition import FALSE_ACCEPT_RATE
from pipeline.recognition.matchers import MATCHERS, Templates

BAND_CORRELATION = (
    0.5  # between a stranger's scores in two bands, which both see the face's shape (an upper bound)
)


def threshold(people: int, false_accept_rate: float = FALSE_ACCEPT_RATE) -> float:
    """Scores are standard deviations above a stranger's, and each person is one more chance of a mistake."""
    return float(-ndtri(false_accept_rate / max(people, 1)))


@dataclass(frozen=True)
class Decision:
    person: str | None  # None is a stranger
    score: float | None  # of the likeliest person; None if nobody could be compared
    threshold: float


class Roster:
    def __init__(self, templates: Iterable[tuple[str, str, Array]]) -> None:
        """Each template with its person's name and its matcher's. A person's templates are pooled."""
        totals: dict[str, dict[str, tuple[Array, int]]] = {}
        places: dict[str, int] = {}
        for name, matcher, template in templates:
            places.setdefault(name, len(places))
            total, count = totals.setdefault(matcher, {}).get(name, (np.float32(0), 0))
            totals[matcher][name] = (total + template, count + 1)
        self.names = list(places)
        self._pooled = {
            matcher: (
                np.array([places[name] for name in own]),
                MATCHERS[matcher].pooled(np.array([total / count for total, count in own.values()])),
            )
            for matcher, own in totals.items()
        }

    def scores(self, templates: Templates) -> Array:
        """For each name, over the matchers that both have; -inf where there is none."""
        total, weights, squares = np.zeros((3, len(self.names)))
        for name in templates.keys() & self._pooled.keys():
            (people, enrolled), matcher = self._pooled[name], MATCHERS[name]
            total[people] += matcher.weight * matcher.scores(templates[name], enrolled)
            weights[people] += matcher.weight
            squares[people] += matcher.weight**2
        spread = np.sqrt(BAND_CORRELATION * weights**2 + (1 - BAND_CORRELATION) * squares)
        return np.divide(total, spread, out=np.full_like(total, -np.inf), where=weights > 0)

    def decide(self, templates: Templates, false_accept_rate: float = FALSE_ACCEPT_RATE) -> Decision:
        scores, needed = self.scores(templates), threshold(len(self.names), false_accept_rate)
        if not np.isfinite(scores).any():
            return Decision(None, None, needed)
        return Decision(
            self.names[scores.argmax()] if scores.max() >= needed else None, float(scores.max()), needed
        )
