"""A run split by its swept settings and by whatever else is asked for, with limits on each part."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.cases.variation import Setting
from eyeshine.scenarios.scoring.limits import Limit, Verdict
from eyeshine.scenarios.scoring.pose_metrics import Metrics
from eyeshine.scenarios.scoring.recognition_metrics import recognition_intervals
from eyeshine.scenarios.scoring.studies.factors import (
    AmbiguousName,
    Factor,
    UnknownName,
    factor_of,
    full_name,
    names_in,
)
from eyeshine.scenarios.scoring.studies.scores import Scores, Seen
from eyeshine.scenarios.scoring.studies.tables import StudyTable, table_of
from eyeshine.scenarios.scoring.verdicts import without_empty_passes

EACH_ARM = "arm"
MAX_ASKED = 8


@dataclass(frozen=True, eq=False)
class Study:
    """Nothing is worked out until it is asked for."""

    scenario: Scenario | None = None  # None for a recording
    scores: Scores = field(default_factory=Scores)
    metrics: Metrics = field(default_factory=dict)  # of the whole run
    by: Sequence[str] = ()  # beside the scenario's own; a name that this scenario lacks is passed over
    _settings: dict[int, dict[str, Setting]] = field(default_factory=dict, init=False)

    @property
    def is_paired(self) -> bool:
        return bool(self.scenario and self.scenario.arms.are_paired)

    @cached_property
    def asked(self) -> list[str]:
        names = []
        for given in [*(self.scenario.by if self.scenario else ()), *self.by]:
            with suppress(UnknownName):
                names.append(full_name(given, names_in(self.scenario)))
        return names

    @cached_property
    def tables(self) -> list[StudyTable]:
        """For each setting, and then each pair. A pair's last factor is the one to compare along."""
        names = dict.fromkeys([*(self.scenario.swept if self.scenario else ()), *self.asked])
        factors = [
            each for each in map(self._factor, names) if len(each.labels) > (each.name not in self.asked)
        ]
        pairs = [sorted(pair, key=lambda f: (f.is_swept, len(f.labels))) for pair in combinations(factors, 2)]
        sitting_of = self.scenario.arms.sitting if self.scenario else int
        measured = [name for name, value in self.metrics.items() if value is not None]
        tables = [table_of(own, self.scores, sitting_of, measured) for own in [*zip(factors), *pairs]]
        # Where one setting follows from the other, their pair has nothing to compare.
        return [
            t for t in tables if len(t.factors) == 1 or not t.groups or any(g.contrasts for g in t.groups)
        ]

    def settings_of(self, case: int) -> dict[str, Setting]:
        if case not in self._settings:
            settings = self.scenario.settings_of(case) if self.scenario else []
            self._settings[case] = {each.name: each for each in settings}
        return self._settings[case]

    def as_json(self) -> dict[str, Any] | None:
        return (
            {"paired": self.is_paired, "tables": [t.as_json() for t in self.tables]} if self.tables else None
        )

    def for_each_arm(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """The verdict on a limit with `each` gives way to one for each part that it names."""
        limits = [verdict.limit for verdict in verdicts]
        in_parts: dict[int, list[Verdict]] = {}
        for each in {limit.bounds.each for limit in limits if limit.bounds.each}:
            places = [
                i for i, v in enumerate(verdicts) if v.limit.bounds.each == each and not v.why_unmeasured
            ]
            try:
                parts = self._parts(each)
            except UnknownName:  # a recording may have borrowed a scenario's limits
                why = f"nothing here is split by {', '.join(each)}"
                in_parts |= {i: [Verdict(limits[i], None, False, why_unmeasured=why)] for i in places}
                continue
            for arm, part in parts.items():
                own = self._judged([replace(limits[place], arm=arm) for place in places], part)
                for place, verdict in zip(places, own, strict=True):
                    in_parts.setdefault(place, []).append(verdict)
        return [each for place, verdict in enumerate(verdicts) for each in in_parts.get(place, [verdict])]

    def _factor(self, name: str) -> Factor:
        return factor_of(name, self.scenario, self.scores, self.settings_of)

    def _parts(self, each: Sequence[str]) -> dict[str, Scores]:
        factors = list(map(self._factor, _full_names(each, self.scenario)))

        def label(seen: Seen) -> str:
            values = ((factor, factor.value_of(seen)) for factor in factors)
            return ", ".join(f"{f.title} {f.labels[value]}" for f, value in values if value is not None)

        parts = self.scores.split(label)
        return {label or "the rest": part for label, part in parts.items()} if any(parts) else {}

    def _judged(self, limits: list[Limit], part: Scores) -> list[Verdict]:
        metrics = part.metrics()
        if part.attempts:
            metrics["enrolled_rate"] = self.metrics["enrolled_rate"]  # all arms share one gallery
            verdicts = [
                limit.on(metrics, recognition_intervals(metrics, part.attempts, 0)) for limit in limits
            ]
        else:
            verdicts = [limit.judge(part.captures, part.yardstick) for limit in limits]
        return without_empty_passes(verdicts, part.captures, metrics)


def check_names(scenario: Scenario, method: str) -> None:
    """Those in the scenario's own `by`, and in its limits."""
    at = ["limits"] if scenario.limits_for(method) is scenario.limits else ["method_limits", method]
    if len(scenario.by) > MAX_ASKED:
        raise scenario.document.error(["by"], f"takes at most {MAX_ASKED} names")
    places: list[tuple[list[str], Sequence[str]]] = [(["by"], scenario.by)]
    places += [([*at, limit.metric], limit.bounds.each or ()) for limit in scenario.limits_for(method)]
    for key, names in places:
        for given in names:
            try:
                _full_names([given], scenario)
            except (UnknownName, AmbiguousName) as error:
                raise scenario.document.error(key, f"{given}: {error}") from error


def checked_by(options: Sequence[str], scenarios: Sequence[Scenario | None]) -> list[str]:
    """The names in some `--by` options. At least one of the scenarios must know each."""
    names = [name.strip() for option in options for name in option.split(",")]
    if len(names) > MAX_ASKED:
        raise InputError(f"--by: takes at most {MAX_ASKED} names")
    for given in names:
        unknown = []
        for scenario in scenarios:
            try:
                full_name(given, names_in(scenario))
            except AmbiguousName as error:
                raise InputError(f"--by {given}: {error}") from error
            except UnknownName as error:
                unknown.append(error)
        if len(unknown) == len(scenarios):
            raise InputError(f"--by {given}: {unknown[0]}")
    return names


def _full_names(each: Sequence[str], scenario: Scenario | None) -> list[str]:
    swept, names = scenario.swept if scenario else [], []
    for given in each:
        names += swept if given.strip().lower() == EACH_ARM else [full_name(given, names_in(scenario))]
    return list(dict.fromkeys(names))
