"""Runs scenarios, judges them and writes the reports. A cut-off run resumes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.outputs import reporting_in
from eyeshine.scenarios.running import journal
from eyeshine.scenarios.running.journal import Finished, Journal, Plan, read_journal
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.running.reuse import check_unchanged, why_not_resume
from eyeshine.scenarios.running.runner import Run
from eyeshine.scenarios.running.workers import Workers, parse_shard, with_progress
from eyeshine.scenarios.scoring.studies.study import checked_by
from eyeshine.scenarios.tools import Say
from eyeshine.scenarios.tools.validating.illustrating import run_and_keep, write_illustrated

QUICK_SUITE = ("quick", "empty")
MAX_ERRORS_ANNOUNCED = 3  # for each scenario, as they happen


def load_scenarios(references: Sequence[str], seed: int | None = None) -> list[Scenario]:
    """By file or name."""
    return [Scenario.load(reference, seed) for reference in references or QUICK_SUITE]


def validate(
    scenarios: Sequence[Scenario],
    out: Path,
    options: Options,
    workers: Workers,
    shard: str | None = None,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
    say: Say = lambda message: None,
    scenarios_choose_method: bool = False,
    by: Sequence[str] = (),
) -> list[Outcome]:
    """A shard writes no reports, and only leaves its cases."""
    part, parts = parse_shard(shard)
    if scenarios_choose_method:
        options = replace(options, method=_method_of(scenarios))
    runs = [Run(scenario, options, workers.isolation) for scenario in scenarios]
    for run in runs:
        run.check()
    by, path, outcomes = checked_by(by, scenarios), out / journal.NAME, []
    with reporting_in(out, path):
        loaded = options.pipeline.check_loads(workers.isolation)
        plan = replace(Plan.of(scenarios, options, (part, parts)), by=by)
        record = Journal(path, plan, _resumable(path, plan, runs, say))
        if record.finished:
            say(f"Resuming with {len(record.finished)} finished cases; delete {path} to start afresh")
        for number, run in enumerate(runs):
            cases, finished, errors = run.cases, record.finished.cases.setdefault(number, {}), 0
            left = [index for index in cases[part - 1 :: parts] if index not in finished]
            results = workers.as_finished(partial(run_and_keep, run, len(cases)), left)
            for _, result in with_progress(results, len(left), run.scenario.name):
                record.add(number, result)
                if result.error and (errors := errors + 1) <= MAX_ERRORS_ANNOUNCED:
                    say(f"{run.scenario.name}, case {result.case}: {result.error}")
            check_unchanged(record.finished.sources | loaded.sources, "during the run; run it again")
            if not shard:
                outcomes.append(replace(run.judged(finished.values(), by), pipeline_file=loaded.path))
                on_outcome(outcomes[-1])
        if shard:
            say(f"Shard {part} of {parts}: {path}; `eyeshine merge` judges them all")
        else:
            write_illustrated(outcomes, record.finished, out, workers)
            path.unlink(missing_ok=True)
    return outcomes


def _method_of(scenarios: Sequence[Scenario]) -> str:
    methods = {scenario.method or "fused": scenario.reference for scenario in scenarios}
    if len(methods) > 1:
        named = " and ".join(f"{reference} is for {method}" for method, reference in methods.items())
        raise InputError(f"{named}; give --method, or run them apart")
    return next(iter(methods))


def _resumable(path: Path, plan: Plan, runs: Sequence[Run], say: Say) -> Finished:
    with suppress(InputError):
        earlier, finished = read_journal(path)
        if earlier == plan:
            if not (why := why_not_resume(finished, runs)):
                return finished
            say(f"Starting afresh: {why}")
    return Finished()
