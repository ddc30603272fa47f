"""The enrolled people as templates in memory, and the scores of a probe against them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.pipeline.recognition.matchers import MATCHERS, Templates

BAND_CORRELATION = (
    0.5  # between a stranger's scores in two bands, which both see the face's shape (an upper bound)
)


def threshold(people: int, false_accept_rate: float = FALSE_ACCEPT_RATE) -> float:
    """Scores are standard deviations above a stranger's, and each person is one more chance of a mistake."""
    return float(-ndtri(false_accept_rate / max(people, 1)))


@dataclass(frozen=True)
class Match:
    person: str
    score: float


@dataclass
class _Sums:
    """Of one person's templates by one matcher."""

    count: int = 0
    total: Array = field(default_factory=lambda: np.zeros(1, np.float32))
    squares: float = 0.0

    def add(self, template: Array) -> None:
        values = template.astype(np.float32)
        self.count, self.total = self.count + 1, self.total + values
        self.squares += float(values @ values)

    @property
    def mean(self) -> Array:
        return self.total / self.count

    @property
    def variance(self) -> float:
        return max(self.squares / self.count - float(self.mean @ self.mean), 0.0)


class Roster:
    def __init__(self, templates: Iterable[tuple[str, str, Array]]) -> None:
        """Each template with its person's name and its matcher's. A person's templates are pooled."""
        sums: dict[str, dict[str, _Sums]] = defaultdict(lambda: defaultdict(_Sums))
        places: dict[str, int] = {}
        for name, matcher, template in templates:
            places.setdefault(name, len(places))
            sums[matcher][name].add(template)
        self.names = list(places)
        self._pooled = {
            matcher: (
                np.array([places[name] for name in own]),
                MATCHERS[matcher].pooled(np.array([each.mean for each in own.values()])),
                np.array([MATCHERS[matcher].variety(each.count, each.variance) for each in own.values()]),
            )
            for matcher, own in sums.items()
        }

    def scores(self, templates: Templates) -> Array:
        """For each name, over the matchers that both have; -inf where there is none."""
        total, weights, squares = np.zeros((3, len(self.names)))
        for name in templates.keys() & self._pooled.keys():
            (people, enrolled, variety), matcher = self._pooled[name], MATCHERS[name]
            total[people] += matcher.weight * matcher.scores(templates[name], enrolled, variety)
            weights[people] += matcher.weight
            squares[people] += matcher.weight**2
        spread = np.sqrt(BAND_CORRELATION * weights**2 + (1 - BAND_CORRELATION) * squares)
        return np.divide(total, spread, out=np.full_like(total, -np.inf), where=weights > 0)

    def best_match(self, templates: Templates) -> Match | None:
        """None if nobody can be compared."""
        scores = self.scores(templates)
        return Match(self.names[scores.argmax()], float(scores.max())) if np.isfinite(scores).any() else None
