"""Finds separate failing regions in the unit cube: an even sample, then local searches from its worst."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.stats import qmc

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.running.workers import Workers

FAILING = 1.0
EVEN_SHARE = 0.24  # of the budget, before the first local search
FIRST_STEP, LAST_STEP = 0.13, 0.04
SAME_FAULT = 0.2  # a distance, along the settings that a fault depends on
SEARCHES_AT_ONCE = 2  # not the number of jobs, which must not change the result

# How bad a point is for one draw of everything else. From FAILING on, it fails.
Severity = Callable[[Array, int], float]


@dataclass(frozen=True, eq=False)
class Trial:
    point: Array
    draw: int
    severity: float


@dataclass(frozen=True, eq=False)
class Fault:
    trial: Trial
    depends_on: Array  # for each axis, whether moving far along it ends the failure

    def distance(self, point: Array) -> float:
        offset = (point - self.trial.point)[self.depends_on]
        return float(np.linalg.norm(offset)) if self.depends_on.any() else np.inf


class Search:
    def __init__(self, severity: Severity, axes: int, budget: int, seed: int) -> None:
        self.trials: list[Trial] = []
        self.faults: list[Fault] = []
        self._severity, self._axes, self._budget = severity, axes, budget
        self._even = qmc.Halton(max(axes, 1), seed=seed)
        self._starts: list[Trial] = []

    def run(self, workers: Workers) -> Iterator[Trial]:
        """Yields exactly `budget` trials."""
        batch = max(round(EVEN_SHARE * self._budget), min(self._budget, 12))
        yield from self._sample(batch, workers)
        while left := self._budget - len(self.trials):
            starts = self._next_starts()
            if not starts or left <= self._axes + 2:
                yield from self._sample(min(batch // 3 + 1, left), workers)
                continue
            most = min(left // len(starts), 5 * self._axes + 10)
            climb = partial(_climb, self._severity, list(self.faults), most)
            for trials, fault in workers.in_order(climb, starts):
                self.trials += trials
                if fault and not _is_known(fault.trial.point, self.faults):
                    self.faults.append(fault)
                yield from trials
        for trial in self._starts:  # failures for which no trials were left
            if trial.severity >= FAILING and not _is_known(trial.point, self.faults):
                self.faults.append(Fault(trial, np.ones(self._axes, bool)))

    def _sample(self, count: int, workers: Workers) -> Iterator[Trial]:
        tasks = [
            (point[: self._axes], len(self.trials) + index)
            for index, point in enumerate(self._even.random(count))
        ]
        for trial in workers.in_order(partial(_tried, self._severity), tasks):
            self.trials.append(trial)
            self._starts.append(trial)
            yield trial

    def _next_starts(self) -> list[Trial]:
        """The worst of the even sample that no known fault explains."""
        fresh = [trial for trial in self._starts if not _is_known(trial.point, self.faults, 1.3)]
        chosen = sorted(fresh, key=lambda trial: -trial.severity)[
            : min(SEARCHES_AT_ONCE, len(fresh) // 8, self._axes)
        ]
        if self._budget - len(self.trials) > self._axes + 2:
            self._starts = [trial for trial in self._starts if trial not in chosen]
        return chosen


class _Stop(Exception):
    pass


def _climb(
    severity: Severity, known: list[Fault], most: int, start: Trial
) -> tuple[list[Trial], Fault | None]:
    """Uphill with the draw held still, until it fails, nears a known fault or has used its trials."""
    trials, worst = list[Trial](), start

    def objective(point: Array) -> float:
        nonlocal worst
        if worst.severity >= FAILING or len(trials) >= most or _is_known(worst.point, known):
            raise _Stop
        if not np.array_equal(point, start.point):
            trials.append(_tried(severity, (point.clip(0, 1), start.draw)))
            worst = max(worst, trials[-1], key=lambda trial: trial.severity)
        return -(trials[-1] if trials else start).severity

    with suppress(_Stop):
        options = {"rhobeg": FIRST_STEP, "tol": LAST_STEP}
        minimize(objective, start.point, method="COBYLA", bounds=[(0, 1)] * len(start.point), options=options)
    if worst.severity < FAILING:
        return trials, None
    depends_on = np.ones(len(start.point), bool)
    for axis, step in list(enumerate(np.eye(len(depends_on))))[: most - len(trials)]:
        trials.append(_tried(severity, ((worst.point + step / 2) % 1, start.draw)))
        depends_on[axis] = trials[-1].severity < FAILING
    return trials, Fault(worst, depends_on)


def _tried(severity: Severity, task: tuple[Array, int]) -> Trial:
    return Trial(*task, severity(*task))


def _is_known(point: Array, faults: list[Fault], reach: float = 1.0) -> bool:
    return any(fault.distance(point) < reach * SAME_FAULT for fault in faults)
