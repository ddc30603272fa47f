"""`eyeshine validate`: runs scenarios, judges them and writes the reports. A cut-off run resumes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.exhibits import is_worth_keeping
from eyeshine.scenarios.report.outputs import reporting_in
from eyeshine.scenarios.report.writing import write_reports
from eyeshine.scenarios.running import journal
from eyeshine.scenarios.running.journal import Finished, Journal, Plan, read_journal
from eyeshine.scenarios.running.reuse import check_unchanged, why_not_resume
from eyeshine.scenarios.running.runner import CaseResult, Options, Outcome, cases_of, judged, run_cases
from eyeshine.scenarios.running.workers import Workers, with_progress
from eyeshine.scenarios.scoring.studies.study import check_names, checked_by

QUICK_SUITE = ("quick", "empty")
MAX_ERRORS_ANNOUNCED = 3  # for each scenario, as they happen


def validate(
    references: Sequence[str],
    out: Path,
    options: Options,
    workers: Workers,
    seed: int | None = None,
    shard: str | None = None,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
    say: Callable[[str], None] = lambda message: None,
    scenarios_choose_method: bool = False,
    by: Sequence[str] = (),
) -> list[Outcome]:
    """Runs scenarios, by file or name, and writes the reports. A shard only leaves its cases."""
    part, parts = _parsed(shard) if shard else (1, 1)
    scenarios = [Scenario.load(reference, seed) for reference in references or QUICK_SUITE]
    if scenarios_choose_method:
        options = replace(options, method=_method_of(scenarios))
    for scenario in scenarios:
        options.check(scenario)
        check_names(scenario, options.method)
    by = checked_by(by, scenarios)
    with reporting_in(out, out / journal.NAME):
        loaded = options.check_loads(workers.isolation)
        plan, outcomes = replace(Plan.of(scenarios, options, (part, parts)), by=by), []
        record = Journal(
            out / journal.NAME, plan, _resumable(out / journal.NAME, plan, scenarios, workers, say)
        )
        if record.finished:
            say(f"Resuming with {len(record.finished)} finished cases; delete {record.path} to start afresh")
        for number, scenario in enumerate(scenarios):
            results = _played(scenario, number, plan, record, workers, say)
            check_unchanged(record.finished.sources | loaded.sources, "during the run; run it again")
            if not shard:
                outcomes.append(replace(judged(scenario, options, results, by), pipeline_file=loaded.path))
                on_outcome(outcomes[-1])
        if shard:
            say(f"Shard {part} of {parts}: {record.path}; `eyeshine merge` judges them all")
        else:
            write_reports(outcomes, out, workers)
            record.path.unlink(missing_ok=True)
    return outcomes


def _played(
    scenario: Scenario, number: int, plan: Plan, record: Journal, workers: Workers, say: Callable[[str], None]
) -> list[CaseResult]:
    """This shard's cases of one scenario, of which those that the journal lacks are run."""
    (part, parts), cases = plan.shard, cases_of(scenario, plan.options)
    finished, errors = record.finished.cases.setdefault(number, {}), 0
    left = [index for index in cases[part - 1 :: parts] if index not in finished]
    keeps = is_worth_keeping(len(cases), scenario.sequence.captures)
    for result in with_progress(
        run_cases(scenario, plan.options, left, workers, keeps), len(left), scenario.name
    ):
        record.add(number, result)
        if result.first_error and (errors := errors + 1) <= MAX_ERRORS_ANNOUNCED:
            say(f"{scenario.name}, case {result.case}: {result.first_error}")
    return list(finished.values())


def _method_of(scenarios: Sequence[Scenario]) -> str:
    methods = {scenario.method or "fused": scenario.reference for scenario in scenarios}
    if len(methods) > 1:
        named = " and ".join(f"{reference} is for {method}" for method, reference in methods.items())
        raise InputError(f"{named}; give --method, or run them apart")
    return next(iter(methods))


def _resumable(
    path: Path, plan: Plan, scenarios: Sequence[Scenario], workers: Workers, say: Callable[[str], None]
) -> Finished:
    try:
        earlier, finished = read_journal(path)
    except InputError:
        return Finished()
    if earlier != plan:
        return Finished()
    if why := why_not_resume(finished, scenarios, plan.options, workers.isolation):
        say(f"Starting afresh: {why}")
        return Finished()
    return finished


def _parsed(shard: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {shard}: expected I/N, with I from 1 to N")
    return int(found[1]), int(found[2])
