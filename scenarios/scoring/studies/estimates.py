"""Intervals for any metric, and for its difference between two parts of a run. The sample is people.

An estimate carries deviations whose squares sum to its variance. They lie in the same order for every part,
so subtracting two parts' deviations takes out whatever the same people bring to both.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
from scipy.special import stdtrit

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.scenarios.scoring.pose_metrics import Metrics, Samples, is_share, reduced, wilson
from eyeshine.scenarios.scoring.studies.scores import COUNTS, Scores

MAX_CLUSTERS = 500  # more people than this are taken in groups, which costs the interval under 1 %
JACKKNIFE_GROUPS = 20
RESAMPLES = 400
_MAX_WEIGHTS_AT_ONCE = 4_000_000

Interval = tuple[float, float]
_wilson = lru_cache(4096)(wilson)


@dataclass(frozen=True)
class Difference:
    value: float
    interval: Interval | None  # None where either side has only one person

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    sample_size: int  # the people, or the groups of them, that have this metric
    deviations: Array | None
    is_share: bool
    least: float = -np.inf

    def interval(self) -> Interval | None:
        if self.is_share and self.sample_size:
            return _wilson(self.value, self.sample_size)
        if self.deviations is None:
            return None
        half = stdtrit(self.sample_size - 1, 0.975) * np.linalg.norm(self.deviations)
        return float(max(self.value - half, self.least)), float(self.value + half)

    def less(self, other: "Estimate", confidence: float = 0.95) -> Difference:
        """For a mean with one value a person, this is the paired t interval."""
        value, count = self.value - other.value, min(self.sample_size, other.sample_size)
        if self.deviations is None or other.deviations is None:
            return Difference(value, None)
        middle, variance = value, float(np.sum((self.deviations - other.deviations) ** 2))
        if self.is_share:  # it gains a person each way, so that a few who all agree prove nothing
            squares = count * (count - 1) * variance + count * value**2 + 2
            middle, count = count * value / (count + 2), count + 2
            variance = (squares - count * middle**2) / (count - 1) / count
        half, most = stdtrit(count - 1, (1 + confidence) / 2) * variance**0.5, 1 if self.is_share else np.inf
        return Difference(value, (float(max(middle - half, -most)), float(min(middle + half, most))))


def estimates(parts: Sequence[Scores], people: Mapping[int, int]) -> list[dict[str, Estimate]]:
    """Of every metric that each part has. `people` numbers the person in each case, from zero."""
    metrics = [part.metrics() for part in parts]
    by_cluster = [part.split(lambda seen: people[seen.case] % MAX_CLUSTERS) for part in parts]
    samples = [{cluster: each.samples() for cluster, each in own.items()} for own in by_cluster]
    clusters = min(max(people.values()) + 1, MAX_CLUSTERS)
    weights = random_stream("resampled people").exponential(size=(RESAMPLES, clusters))
    left_out = cache(lambda part: _with_groups_left_out(parts[part], people))
    found: list[dict[str, Estimate]] = [{} for _ in parts]
    for name in (name for name in metrics[0] if name not in COUNTS):
        pooled = [_pooled(name, own) for own in samples]
        is_pooled = all(
            is_mean_or_median(name, values, own[name])
            for (values, _), own in zip(pooled, metrics, strict=True)
        )
        for part, (values, owners) in enumerate(pooled):
            if (value := metrics[part][name]) is None:
                continue
            if not is_pooled:
                found[part][name] = _jackknifed(name, value, left_out(part))
                continue
            count, deviations = len(np.unique(owners)), None
            if count > 1:
                spread = partial(_of_median, weights) if _is_median(name) else partial(_of_mean, clusters)
                deviations = spread(values, owners) * np.sqrt(count / (count - 1))
            least = 0.0 if values.min() >= 0 else -np.inf
            found[part][name] = Estimate(value, count, deviations, is_share(name), least)
    return found


def is_mean_or_median(name: str, samples: Array, value: float | None) -> bool:
    """Whether a metric's value is just that of these samples. Any other kind is treated as a black box."""
    if value is None or not len(samples):
        return value is None
    average: Callable[[Array], float] = np.median if _is_median(name) else np.mean
    return bool(np.isclose(average(samples), value, rtol=1e-9, atol=1e-12))


def _is_median(name: str) -> bool:
    return reduced({name: [1.0, 2.0, 9.0]}).get(name) == 2


def _pooled(name: str, by_cluster: dict[int, Samples]) -> tuple[Array, Array]:
    """The samples, and the cluster that each is from."""
    own = [samples.get(name, []) for samples in by_cluster.values()]
    return np.concatenate(own), np.repeat(list(by_cluster), list(map(len, own)))


def _of_mean(clusters: int, values: Array, owners: Array) -> Array:
    return np.bincount(owners, values - values.mean(), clusters) / len(values)


def _of_median(weights: Array, values: Array, owners: Array) -> Array:
    """A Bayesian bootstrap, in which no part is ever left empty."""
    order, medians = np.argsort(values, kind="stable"), []
    for some in np.array_split(weights, 1 + len(weights) * len(values) // _MAX_WEIGHTS_AT_ONCE):
        below = some[:, owners[order]].cumsum(1)
        medians.append(values[order][(below < below[:, -1:] / 2).sum(1)])
    resampled = np.concatenate(medians)
    return (resampled - resampled.mean()) / np.sqrt(len(resampled) - 1)


def _with_groups_left_out(part: Scores, people: Mapping[int, int]) -> dict[int, Metrics]:
    def without(group: int) -> Metrics:
        return part.of_cases(lambda case: people[case] % JACKKNIFE_GROUPS != group).metrics()

    return {group: without(group) for group in {people[seen.case] % JACKKNIFE_GROUPS for seen in part}}


def _jackknifed(name: str, value: float, left_out: dict[int, Metrics]) -> Estimate:
    values, count = np.array([each.get(name) for each in left_out.values()], float), len(left_out)
    if count < 2 or np.isnan(values).any():
        return Estimate(value, count, None, is_share(name))
    deviations = np.zeros(JACKKNIFE_GROUPS)
    deviations[list(left_out)] = (values.mean() - values) * np.sqrt((count - 1) / count)
    return Estimate(value, count, deviations, is_share(name))
