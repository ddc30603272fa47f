"""What strangers score on one camera, measured on a cohort of people whom that camera has seen.

Each camera moves all its templates the same way, and some faces resemble everybody. So a pair's score is set
against the mean scores of its two templates with the cohort (symmetric normalisation).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.support.arrays import Array

MIN_PEOPLE, MAX_PEOPLE = 5, 100
# These were chosen with `benchmarks.margins`, on real people and on renders.
DOUBT_PEOPLE = 5.0  # a cohort of this many counts for as much as the fixed margin does
LEAST_SPREAD = 0.7  # a few people may by chance all be equally unlike
MEAN_DOUBT = 0.6  # over the root of the people: about the standard error of a cohort's mean
OWN_MEAN_DOUBT = 3.0  # people, by which a template's mean is drawn toward the cohort's


@dataclass(frozen=True, eq=False)
class Cohort:
    """Scores are a matcher's own, which have the fixed margin for the worst real camera."""

    people: int
    mean: float
    spread: float
    skew: float
    places: Array  # of each enrolled person in the cohort, or -1
    enrolled_offsets: Array  # by how much each enrolled person's strangers score above the mean

    @classmethod
    def of(cls, among: Array, against_enrolled: Array, places: Sequence[int], skew: float) -> "Cohort":
        """Each row holds the scores of one of the cohort's people: against them all, and the enrolled."""
        people, is_other = len(among), ~np.eye(len(among), dtype=bool)
        mean = float(among[is_other].mean())
        excess = (among - mean) * is_other
        # Each pair is left out of its own templates' means, as a stranger's attempt is.
        rests = excess - _offsets(excess.sum(1, keepdims=True) + excess.sum(0) - 2 * excess, people - 2)
        is_stranger = np.arange(people)[:, None] != places
        offsets = _offsets(((against_enrolled - mean) * is_stranger).sum(0), is_stranger.sum(0))
        spread = max(float(np.sqrt(np.mean(rests[is_other] ** 2))), LEAST_SPREAD)
        return cls(people, mean, spread, skew, np.array(places), offsets)

    def normalised(self, scores: Array, with_cohort: Array) -> Array:
        """A probe's scores against the enrolled, as the normal quantiles of a stranger's doing as well."""
        is_in, excess = self.places >= 0, with_cohort - self.mean
        probe_offsets = _offsets(excess.sum() - excess[self.places] * is_in, self.people - is_in)
        offsets = probe_offsets + self.enrolled_offsets
        # A pair that is unlike the whole cohort may be from another camera, and alike for that reason alone.
        # So a negative offset counts against it, but only as far as the fixed margin would.
        wary = np.maximum(self._quantiles(scores, np.abs(offsets)), scores)
        return np.minimum(self._quantiles(scores, offsets), wary)

    def _quantiles(self, scores: Array, offsets: Array) -> Array:
        expected, trust = self.mean + offsets, self.people / (self.people + DOUBT_PEOPLE)
        # This solves score = trust (expected + spread (z + skew (z² - 1))) + (1 - trust) z for z. A mean that
        # is worse than the fixed margin allows for is believed in full, and may be worse still.
        slope, curve = trust * self.spread + 1 - trust, trust * self.spread * self.skew
        rise = scores - np.maximum(trust * expected, expected + MEAN_DOUBT / self.people**0.5) + curve
        return 2 * rise / (slope + np.sqrt(slope**2 + 4 * curve * np.maximum(rise, 0)))


def _offsets(total: Array, count: Array | int) -> Array:
    return total / (count + OWN_MEAN_DOUBT)
