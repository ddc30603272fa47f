"""The enrolled people as templates in memory, and the scores of a probe against them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.pipeline.recognition.cohort import MAX_PEOPLE, MIN_PEOPLE, Cohort
from eyeshine.pipeline.recognition.matchers import MATCHERS, Templates
from eyeshine.pipeline.recognition.views import CamerasOfViews

# For a matcher and a camera: everybody's templates from that camera, each with its person's name.
SeenBy = Callable[[str, str], Iterable[tuple[str, Array]]]

UNKNOWN_CAMERAS: CamerasOfViews = {}
BAND_CORRELATION = (
    0.5  # between a stranger's scores in two bands, which both see the face's shape (an upper bound)
)


def threshold(people: int, false_accept_rate: float = FALSE_ACCEPT_RATE) -> float:
    """Scores are standard deviations above a stranger's, and each person is one more chance of a mistake."""
    return float(-ndtri(false_accept_rate / max(people, 1)))


def rule_for(cohort: int) -> str:
    return "cohort" if cohort else "fixed"


def rule_words(cohort: int) -> str:
    return f"against a cohort of {cohort}" if cohort else "by the fixed margin"


@dataclass(frozen=True)
class Match:
    person: str
    score: float
    cohort: int  # the people on whom strangers' scores were measured; with 0, the fixed margin holds


@dataclass
class _Sums:
    """Of one person's templates by one matcher."""

    count: int = 0
    total: Array = field(default_factory=lambda: np.zeros(1, np.float32))
    squares: float = 0.0
    first: Array = field(default_factory=lambda: np.zeros(1, np.float32))

    def add(self, template: Array) -> None:
        values = template.astype(np.float32)
        self.first = self.first if self.count else template
        self.count, self.total = self.count + 1, self.total + values
        self.squares += float(values @ values)

    @property
    def mean(self) -> Array:
        return self.total / self.count

    @property
    def variance(self) -> float:
        return max(self.squares / self.count - float(self.mean @ self.mean), 0.0)


@dataclass(frozen=True, eq=False)
class _Pooled:
    """Some people's templates by one matcher."""

    matcher: str
    names: list[str]
    templates: Array
    variety: Array

    @classmethod
    def of(cls, name: str, people: Mapping[str, _Sums]) -> "_Pooled":
        matcher, sums = MATCHERS[name], people.values()
        variety = np.array([matcher.variety(each.count, each.variance) for each in sums])
        return cls(name, list(people), matcher.pooled(np.array([each.mean for each in sums])), variety)

    def scores(self, template: Array) -> Array:
        return MATCHERS[self.matcher].scores(template, self.templates, self.variety)


class Roster:
    def __init__(self, templates: Iterable[tuple[str, str, Array]], seen_by: SeenBy | None = None) -> None:
        """Each template with its person's name and its matcher's. A person's templates are pooled."""
        sums: dict[str, dict[str, _Sums]] = defaultdict(lambda: defaultdict(_Sums))
        places: dict[str, int] = {}
        for name, matcher, template in templates:
            places.setdefault(name, len(places))
            sums[matcher][name].add(template)
        self.names, self._seen_by = list(places), seen_by
        self._pooled = {matcher: _Pooled.of(matcher, own) for matcher, own in sums.items()}
        self._places = {matcher: np.array([places[name] for name in own]) for matcher, own in sums.items()}
        self._cohorts: dict[tuple[str, str], tuple[Cohort, _Pooled] | None] = {}

    def scores(self, templates: Templates, cameras: CamerasOfViews = UNKNOWN_CAMERAS) -> Array:
        """For each name, over the matchers that both have; -inf where there is none.

        `cameras` are those of the probe's views, whose cohorts count.
        """
        total, weights, squares = np.zeros((3, len(self.names)))
        for name in sorted(templates.keys() & self._pooled.keys()):
            people, weight = self._places[name], MATCHERS[name].weight
            scores = self._pooled[name].scores(templates[name])
            if measured := self._cohort(name, cameras):
                scores = measured[0].normalised(scores, measured[1].scores(templates[name]))
            total[people] += weight * scores
            weights[people] += weight
            squares[people] += weight**2
        spread = np.sqrt(BAND_CORRELATION * weights**2 + (1 - BAND_CORRELATION) * squares)
        return np.divide(total, spread, out=np.full_like(total, -np.inf), where=weights > 0)

    def best_match(self, templates: Templates, cameras: CamerasOfViews = UNKNOWN_CAMERAS) -> Match | None:
        """None if nobody can be compared."""
        scores = self.scores(templates, cameras)
        if not np.isfinite(scores).any():
            return None
        return Match(self.names[scores.argmax()], float(scores.max()), self.cohort_size(templates, cameras))

    def cohort_size(self, templates: Templates, cameras: CamerasOfViews) -> int:
        """The largest of those that a probe's scores rest on."""
        cohorts = (self._cohort(name, cameras) for name in templates.keys() & self._pooled.keys())
        return max((each[0].people for each in cohorts if each), default=0)

    def _cohort(self, matcher: str, cameras: CamerasOfViews) -> tuple[Cohort, _Pooled] | None:
        if self._seen_by is None or (camera := cameras.get(MATCHERS[matcher].view)) is None:
            return None
        if (matcher, camera) not in self._cohorts:
            self._cohorts[matcher, camera] = _measured(self._pooled[matcher], self._seen_by(matcher, camera))
        return self._cohorts[matcher, camera]


def _measured(enrolled: _Pooled, seen: Iterable[tuple[str, Array]]) -> tuple[Cohort, _Pooled] | None:
    """Each of the cohort's people makes one attempt, with their first view."""
    sums: dict[str, _Sums] = defaultdict(_Sums)
    for name, template in seen:
        if name in sums or len(sums) < MAX_PEOPLE:
            sums[name].add(template)
    if len(sums) < MIN_PEOPLE:
        return None
    cohort, places = _Pooled.of(enrolled.matcher, sums), {name: place for place, name in enumerate(sums)}
    among, against = (
        np.array([own.scores(each.first) for each in sums.values()]) for own in (cohort, enrolled)
    )
    in_cohort = [places.get(name, -1) for name in enrolled.names]
    return Cohort.of(among, against, in_cohort, MATCHERS[enrolled.matcher].skew), cohort
