"""Two runs' scores, paired case by case, and whether the later one is worse."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyeshine.scenarios.scoring.metrics import ERROR_RATE, METRICS
from eyeshine.scenarios.scoring.scores import Scores
from eyeshine.scenarios.scoring.studies.estimates import estimates

FALSE_ALARM_RATE = 0.05  # for a whole comparison
NEGLIGIBLE_SHARE = 0.02  # of an error
WORSE_CASES_SHOWN = 10
MIN_PEOPLE = 10
# A case in which one of these got worse is listed, whatever became of the metric as a whole.
_ALWAYS_LISTED = {
    *(
        "detected_rate",
        "registered_rate",
        "ok_rate",
        "wrong_rate",
        "false_face_rate",
        "glare_as_pupil_rate",
        ERROR_RATE,
    ),
    *("verified_rate", "rank1_rate", "client_accept_rate", "misidentified_rate"),
    *("stranger_accept_rate", "picture_accept_rate", "pose_mae_deg"),
    *("event_detected_rate", "false_events_per_hour"),
}


@dataclass(frozen=True)
class Change:
    metric: str
    cases: int  # that both runs measured
    before: float  # as each run's own report has it
    after: float
    interval: tuple[float, float] | None  # of the change in those cases; None for a single one
    worse_sign: int = 0  # 1 if more is worse, -1 if less is, and 0 if neither

    @property
    def verdict(self) -> str:
        if self.interval is None:
            return ""
        if (
            METRICS[self.metric].is_share
            and self.cases > 1
            and self.worse_sign * (self.after - self.before) == 1
        ):
            return "worse"  # in every case and wholly, which too few cases for an interval must not hide
        least, most = sorted((self.worse_sign or 1) * end for end in self.interval)
        margin = 0.0 if METRICS[self.metric].is_share else NEGLIGIBLE_SHARE * abs(self.before)
        if not self.worse_sign:
            return "changed" if least > margin or most < -margin else ""
        return "worse" if least > margin else "better" if most < -margin else ""


@dataclass(frozen=True, eq=False)
class PairedRuns:
    before: Scores
    after: Scores
    metrics_before: dict[str, float]
    metrics_after: dict[str, float]

    @cached_property
    def values(self) -> dict[str, tuple[float, float]]:
        """Of the metrics that both runs have."""
        before = self.metrics_before
        return {name: (before[name], value) for name, value in self.metrics_after.items() if name in before}

    @cached_property
    def by_case(self) -> dict[str, dict[int, tuple[float, float]]]:
        """Each metric in every case that has it in both runs."""
        earlier = self.before.by_case
        cases = [(case, earlier[case], own) for case, own in self.after.by_case.items() if case in earlier]
        return {
            metric.name: {
                case: (old, new)
                for case, before, after in (
                    () if metric.reduction == "whole" and metric.is_of_many else cases
                )
                if (old := metric.of(before)) is not None and (new := metric.of(after)) is not None
            }
            for metric in (METRICS[name] for name in self.values)
        }

    @property
    def differing(self) -> int:
        """How many metrics could give a false alarm."""
        return sum(
            any(old != new for old, new in [ends, *self.by_case[name].values()])
            for name, ends in self.values.items()
        )

    def changes(self, tests: int, limited_sides: Mapping[str, int]) -> list[Change]:
        """The intervals of so many tests hold together. Where no value is best, a limit's side may tell."""
        common, names_by_cases = self.before.by_case.keys() & self.after.by_case.keys(), defaultdict(list)
        for name, cases in self.by_case.items():
            names_by_cases[frozenset(common if METRICS[name].reduction == "whole" else cases)].append(name)
        changes = {}
        for kept, names in names_by_cases.items():
            runs = [run.of_cases(kept.__contains__) for run in (self.before, self.after)]
            old, new = estimates(runs, _units(runs[1]), names) if kept else ({}, {})
            for name in names:
                metric, (before, after) = METRICS[name], self.values[name]
                confidence, is_in_both = 1 - FALSE_ALARM_RATE / tests, name in old and name in new
                interval = new[name].less(old[name], confidence).interval if is_in_both else None
                sign = metric.worse_sign((before + after) / 2) if metric.best else limited_sides.get(name, 0)
                changes[name] = Change(name, len(kept), before, after, interval, sign)
        return [changes[name] for name in self.values]

    def worse_cases(self, changes: Sequence[Change]) -> dict[int, dict[str, tuple[float, float]]]:
        """Those in which a rate fell first, then those whose errors grew most."""
        worse = defaultdict[int, dict[str, tuple[float, float]]](dict)
        for change in (each for each in changes if each.metric in _ALWAYS_LISTED or each.verdict == "worse"):
            name = change.metric
            least = (
                0 if METRICS[name].is_share else 0.1 if name == "pose_mae_deg" else 0.1 * abs(change.before)
            )
            for case, (old, new) in self.by_case[name].items():
                if change.worse_sign * (new - old) > least:
                    worse[case][name] = (old, new)

        def badness(case: int) -> tuple[int, float, float]:
            rates = sum(METRICS[name].is_share for name in worse[case].keys() & _ALWAYS_LISTED)
            shifts = sum(abs(new - old) / (abs(new) + abs(old)) for old, new in worse[case].values())
            return rates, float(np.ptp(worse[case].get("pose_mae_deg", (0, 0)))), shifts

        return {case: worse[case] for case in sorted(worse, key=badness, reverse=True)[:WORSE_CASES_SHOWN]}


def _units(scores: Scores) -> dict[int, int]:
    """Each case's people, by number. With a few chosen people, the cases are the sample."""
    people = {case: frozenset(own.people) for case, own in sorted(scores.by_case.items())}
    are_many, numbers = len(set(filter(None, people.values()))) >= MIN_PEOPLE, dict[Hashable, int]()
    return {
        case: numbers.setdefault((are_many and own) or case, len(numbers)) for case, own in people.items()
    }
