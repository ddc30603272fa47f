"""Every metric for each value of one setting, or of two."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from eyeshine.scenarios.cases.variation import Value
from eyeshine.scenarios.scoring.metrics import METRICS, summarise
from eyeshine.scenarios.scoring.scores import Intervals, Metrics, Scores, Seen
from eyeshine.scenarios.scoring.studies.estimates import Difference, estimates
from eyeshine.scenarios.scoring.studies.factors import Factor

MAX_GROUPS = 400

Counted = Literal["people", "sittings"]


@dataclass(frozen=True)
class Contrast:
    """Against the group in which one setting has its first value, and any other setting is the same."""

    against: Value
    differences: dict[str, Difference]  # by metric


@dataclass(frozen=True)
class Group:
    values: tuple[Value, ...]  # one for each factor
    sample_size: int
    metrics: Metrics
    intervals: Intervals
    contrasts: dict[str, Contrast]  # by factor; none for a factor that is at its first value


@dataclass(frozen=True)
class StudyTable:
    factors: tuple[Factor, ...]
    counted: Counted
    groups: list[Group]  # none if there would be more than MAX_GROUPS

    @property
    def title(self) -> str:
        return " and ".join(factor.title for factor in self.factors)

    @property
    def measured(self) -> list[str]:
        names = self.groups[0].metrics if self.groups else ()
        figures = (name for name in names if METRICS[name].reduction != "count")
        return [name for name in figures if any(group.metrics[name] is not None for group in self.groups)]

    @property
    def constants(self) -> dict[str, float | None]:
        """The metrics that are the same in every group."""
        values = {name: {group.metrics[name] for group in self.groups} for name in self.measured}
        return {name: own.pop() for name, own in values.items() if len(own) == 1 and len(self.groups) > 1}

    @property
    def rows(self) -> dict[str, list[Group]]:
        """Groups that differ in the last factor alone, by the label of the other, if there is one."""
        rows: dict[str, list[Group]] = {}
        for group in self.groups:
            label = self.factors[0].labels[group.values[0]] if len(self.factors) > 1 else ""
            rows.setdefault(label, []).append(group)
        return rows

    def label(self, group: Group) -> str:
        return self.factors[-1].labels[group.values[-1]]

    def difference(self, group: Group, metric: str) -> Difference | None:
        """From the first group of its row."""
        contrast = group.contrasts.get(self.factors[-1].name)
        return contrast.differences.get(metric) if contrast else None

    def as_json(self) -> dict[str, Any]:
        names = [factor.name for factor in self.factors]
        groups = [
            {
                "values": dict(zip(names, group.values, strict=True)),
                "sample_size": group.sample_size,
                "metrics": group.metrics,
                "intervals": group.intervals,
                "differences": {
                    name: {
                        "against": each.against,
                        "metrics": {m: vars(d) for m, d in each.differences.items()},
                    }
                    for name, each in group.contrasts.items()
                },
            }
            for group in self.groups
        ]
        return {"by": names, "counted": self.counted, "groups": groups}


def table_of(
    factors: Sequence[Factor], scores: Scores, sitting_of: Callable[[int], int], names: Sequence[str]
) -> StudyTable:
    """`names` are the metrics that this run can have."""

    def values_of(seen: Seen) -> tuple[Value, ...] | None:
        values = tuple(value for factor in factors if (value := factor.value_of(seen)) is not None)
        return values if len(values) == len(factors) else None

    parts, ranks = scores.split(values_of), [{v: i for i, v in enumerate(each.labels)} for each in factors]
    if not 0 < len(parts) <= MAX_GROUPS:
        return StudyTable(tuple(factors), "people", [])
    order = sorted(parts, key=lambda values: [own[value] for own, value in zip(ranks, values, strict=True)])
    counted, people = _sample(list(parts.values()), sitting_of)
    found = dict(zip(order, estimates([parts[values] for values in order], people, names), strict=True))
    groups, firsts = [], dict[Hashable, tuple[Value, ...]]()
    for values in order:
        own, contrasts = found[values], {}
        for axis, factor in enumerate(factors):
            first = firsts.setdefault((axis, values[:axis], values[axis + 1 :]), values)
            if first != values:
                differences = {
                    name: each.less(found[first][name]) for name, each in own.items() if name in found[first]
                }
                contrasts[factor.name] = Contrast(first[axis], differences)
        metrics = {name: value if name in names else None for name, value in summarise(parts[values]).items()}
        intervals = {name: interval for name, each in own.items() if (interval := each.interval())}
        sample_size = len({people[seen.case] for seen in parts[values]})
        groups.append(Group(values, sample_size, metrics, intervals, contrasts))
    return StudyTable(tuple(factors), counted, groups)


def _sample(parts: Sequence[Scores], sitting_of: Callable[[int], int]) -> tuple[Counted, dict[int, int]]:
    """Each case's person, by number. A table about one chosen person counts that person's sittings."""
    identities, in_sitting = dict[int, int | None](), dict[int, int]()
    for seen in (seen for part in parts for seen in part):
        if identities.setdefault(seen.case, seen.identity) is not None and seen.identity is not None:
            in_sitting.setdefault(sitting_of(seen.case), seen.identity)
    sittings: dict[int, Hashable] = {case: ("sitting", sitting_of(case)) for case in sorted(identities)}
    people = {
        case: in_sitting.get(sitting_of(case), sitting) if identities[case] is None else identities[case]
        for case, sitting in sittings.items()
    }

    def most_in_a_part(units: dict[int, Hashable]) -> int:
        return max(len({units[seen.case] for seen in part}) for part in parts)

    is_chosen = most_in_a_part(people) == 1 < most_in_a_part(sittings)
    numbers: dict[Hashable, int] = {}
    units = sittings if is_chosen else people
    return "sittings" if is_chosen else "people", {
        c: numbers.setdefault(u, len(numbers)) for c, u in units.items()
    }
