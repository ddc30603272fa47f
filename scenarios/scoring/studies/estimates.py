"""Intervals for any metric, and for its difference between two parts of a run. The sample is people.

An estimate carries deviations whose squares sum to its variance. They lie in the same order for every part,
so subtracting two parts' deviations takes out whatever the same people bring to both.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.special import stdtrit

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.scenarios.scoring.metric import LESS, Metric, wilson
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.scores import Scores

MAX_CLUSTERS = 500  # more people than this are taken in groups, which costs the interval under 1 %
JACKKNIFE_GROUPS = 20
RESAMPLES = 400
_MAX_WEIGHTS_AT_ONCE = 4_000_000

Interval = tuple[float, float]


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
            return wilson(self.value, self.sample_size)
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


def estimates(
    parts: Sequence[Scores], people: Mapping[int, int], names: Iterable[str]
) -> list[dict[str, Estimate]]:
    """Of those of some metrics that each part has. `people` numbers the person in each case, from zero."""
    clusters, found = min(max(people.values()) + 1, MAX_CLUSTERS), [dict[str, Estimate]() for _ in parts]
    weights = random_stream("resampled people").exponential(size=(RESAMPLES, clusters))
    by_cluster = cache(lambda part: part.split(lambda seen: people[seen.case] % MAX_CLUSTERS))
    left_out = cache(lambda part: _with_groups_left_out(part, people))
    for metric in (METRICS[name] for name in names if METRICS[name].reduction != "count"):
        values = {part: value for part in parts if (value := metric.of(part)) is not None}
        is_average = metric.reduction in ("mean", "median")
        pooled = {
            part: _pooled(metric, values[part], by_cluster(part), weights) for part in values if is_average
        }
        for part, own in zip(parts, found, strict=True):
            if part in values:
                estimate = pooled.get(part) if all(pooled.values()) else None
                own[metric.name] = estimate or _jackknifed(metric, values[part], left_out(part))
    return found


def _pooled(metric: Metric, value: float, by_cluster: dict[int, Scores], weights: Array) -> Estimate | None:
    """None if its samples are not those of the clusters, as in a stream that runs on from case to case."""
    samples = [metric.samples(own) for own in by_cluster.values()]
    values, owners = np.concatenate(samples), np.repeat(list(by_cluster), list(map(len, samples)))
    if not len(values) or not np.isclose(
        metric.reduced(values.tolist()) or 0.0, value, rtol=1e-9, atol=1e-12
    ):
        return None
    count, deviations = len(np.unique(owners)), None
    if count > 1:
        is_median = metric.reduction == "median"
        spread = partial(_of_median, weights) if is_median else partial(_of_mean, weights.shape[1])
        deviations = spread(values, owners) * np.sqrt(count / (count - 1))
    return Estimate(value, count, deviations, metric.is_share, 0.0 if values.min() >= 0 else -np.inf)


def _with_groups_left_out(part: Scores, people: Mapping[int, int]) -> dict[int, Scores]:
    def without(group: int) -> Scores:
        return part.of_cases(lambda case: people[case] % JACKKNIFE_GROUPS != group)

    return {group: without(group) for group in {people[seen.case] % JACKKNIFE_GROUPS for seen in part}}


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


def _jackknifed(metric: Metric, value: float, left_out: dict[int, Scores]) -> Estimate:
    values, count = np.array([metric.of(each) for each in left_out.values()], float), len(left_out)
    if count < 2 or np.isnan(values).any():
        return Estimate(value, count, None, metric.is_share)
    deviations = np.zeros(JACKKNIFE_GROUPS)
    deviations[list(left_out)] = (values.mean() - values) * np.sqrt((count - 1) / count)
    return Estimate(value, count, deviations, metric.is_share, 0.0 if metric.best == LESS else -np.inf)
