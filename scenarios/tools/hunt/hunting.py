"""Finds cases that miss a scenario's limits, and writes each as a scenario."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eyeshine.hardware.support.documents import as_yaml
from eyeshine.hardware.support.files import check_unused, claimed, write_text
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import Run
from eyeshine.scenarios.running.workers import Workers, with_progress
from eyeshine.scenarios.scoring.verdicts import limits_on_one_case
from eyeshine.scenarios.tools.hunt.hunter import Hunter, never_measured
from eyeshine.scenarios.tools.hunt.report import Failure, Tried, ranked_settings, write_hunt_reports
from eyeshine.scenarios.tools.hunt.search import FAILING, Search
from eyeshine.scenarios.tools.hunt.space import SearchSpace

MAX_FAILURES = 10  # that are shrunk, the worst first; each takes some 30 more cases


@dataclass(frozen=True)
class HuntResult:
    trials: int
    failing_trials: int
    invalid_trials: int  # points within the ranges that make no case
    first_invalid: str | None  # the cause
    never_measured: list[str]  # limits
    failures: dict[Path, Failure]  # by the file that holds each
    drivers: list[str]  # the settings that matter most

    @property
    def passed(self) -> bool:
        return not self.failing_trials and not self.never_measured

    def as_json(self) -> dict[str, Any]:
        failures = [
            {"file": str(path), "misses": failure.metric, "settings": failure.settings}
            for path, failure in self.failures.items()
        ]
        return {"passed": self.passed, **vars(self), "failures": failures}


def hunt(scenario: Scenario, options: Options, budget: int, out: Path, workers: Workers) -> HuntResult:
    Run(scenario, options).check()
    if scenario.recognition or not (limits := limits_on_one_case(options.limits(scenario))):
        raise scenario.document.error(
            ["limits"], "a hunt needs a pose scenario with a limit that one case can miss"
        )
    check_unused(out)
    with claimed(out):
        return _hunted(scenario, options, limits, budget, out, workers)


def _hunted(
    scenario: Scenario, options: Options, limits: dict[str, Any], budget: int, out: Path, workers: Workers
) -> HuntResult:
    options.pipeline.check_loads(workers.isolation)
    hunter = Hunter(scenario, options, SearchSpace(scenario), limits, workers.isolation)
    search = Search(hunter.severity, len(hunter.space.axes), budget, scenario.seed)
    tried, refusals = list[Tried](), list[str]()
    for trial in with_progress(search.run(workers), budget, f"hunting in {scenario.name}"):
        settings = hunter.space.settings_at(trial.point)
        if not trial.severity and (refusal := hunter.refusal(settings)):
            refusals.append(refusal)
        else:
            tried.append(Tried(settings, trial.severity))
    faults = sorted(search.faults, key=lambda fault: -fault.trial.severity)[:MAX_FAILURES]
    failures: dict[Path, Failure] = {}
    for failure in filter(
        None, with_progress(workers.in_order(hunter.failure, faults), len(faults), "shrinking")
    ):
        if any(
            (failure.metric, failure.settings) == (kept.metric, kept.settings) for kept in failures.values()
        ):
            continue
        path = out / f"{len(failures) + 1:02d}-{failure.metric}.yaml"
        write_text(path, as_yaml(failure.scenario.document.data))
        failures[path] = failure
    ranking = ranked_settings(tried, list(failures.values()))
    failing = sum(each.severity >= FAILING for each in tried)
    unmeasured = [] if failing else never_measured(hunter, search.trials)
    write_hunt_reports(scenario, options, tried, refusals, ranking, list(failures), unmeasured, out, workers)
    drivers, first_invalid = [name for name, *_ in ranking[:5]], next(iter(refusals), None)
    return HuntResult(
        len(search.trials), failing, len(refusals), first_invalid, unmeasured, failures, drivers
    )
