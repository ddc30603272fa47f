"""`eyeshine validate`, the main job, and `eyeshine merge`, which finishes a run that was split up."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import write_text
from eyeshine.scenarios.execution import journal
from eyeshine.scenarios.execution.journal import Finished, Journal, Plan, read_journal
from eyeshine.scenarios.execution.provenance import Sources, first_changed
from eyeshine.scenarios.execution.reuse import why_not_merge, why_not_resume
from eyeshine.scenarios.execution.workers import Workers, with_progress
from eyeshine.scenarios.report.outputs import clear_reports
from eyeshine.scenarios.report.page import report_html
from eyeshine.scenarios.report.results import junit_xml, results_json
from eyeshine.scenarios.runner import Options, Outcome, cases_of, judged, run_cases
from eyeshine.scenarios.scenario import Scenario

QUICK_SUITE = ("quick", "empty")
MAX_ERRORS_ANNOUNCED = 3  # for each scenario, as they happen

OnOutcome = Callable[[Outcome], None]


def validate(
    references: Sequence[str],
    out: Path,
    options: Options,
    workers: Workers,
    seed: int | None = None,
    shard: str | None = None,
    on_outcome: OnOutcome = lambda outcome: None,
    say: Callable[[str], None] = lambda message: None,
) -> list[Outcome]:
    """Runs scenarios, by file or name, and writes the three reports. A shard only leaves its cases."""
    part, parts = _parsed(shard) if shard else (1, 1)
    scenarios = [Scenario.load(reference, seed) for reference in references or QUICK_SUITE]
    for scenario in scenarios:
        options.check(scenario)
    clear_reports(out, out / journal.NAME)
    options.check_loads(workers.isolation)
    plan, outcomes = Plan.of(scenarios, options, (part, parts)), []
    record = Journal(out / journal.NAME, plan, _resumable(out / journal.NAME, plan, scenarios, workers, say))
    if record.finished:
        say(f"Resuming with {len(record.finished)} finished cases; delete {record.path} to start afresh")
    for number, scenario in enumerate(scenarios):
        finished, errors = record.finished.cases.setdefault(number, {}), 0
        left = [index for index in cases_of(scenario, options)[part - 1 :: parts] if index not in finished]
        for result in with_progress(run_cases(scenario, options, left, workers), len(left), scenario.name):
            record.add(number, result)
            if result.first_error and (errors := errors + 1) <= MAX_ERRORS_ANNOUNCED:
                say(f"{scenario.name}, case {result.case}: {result.first_error}")
        _check_unchanged(record.finished.sources, "during the run; run it again")
        if not shard:
            outcomes.append(judged(scenario, options, list(finished.values())))
            on_outcome(outcomes[-1])
    if shard:
        say(f"Shard {part} of {parts}: {record.path}; `eyeshine merge` judges them all")
    else:
        _write_reports(outcomes, out, workers)
        record.path.unlink(missing_ok=True)
    return outcomes


def merge(
    shards: Sequence[Path], out: Path, pipeline: str | None, workers: Workers, on_outcome: OnOutcome
) -> list[Outcome]:
    clear_reports(out)
    read = [read_journal(path / journal.NAME if path.is_dir() else path) for path in shards]
    plan, whole, outcomes = read[0][0], Finished(), []
    for path, (other, finished) in zip(shards, read, strict=True):
        if not other.is_part_of(plan):
            raise InputError(f"{path}: is from other scenarios, options, code or files than {shards[0]}")
        whole.sources |= finished.sources
        for number, result in finished:
            whole.add(number, result)
    options, scenarios = plan.options, [Scenario.from_json(stored) for stored in plan.scenarios]
    options.check_allowed(pipeline, str(shards[0]))
    if Plan.of(scenarios, options, plan.shard).inputs != plan.inputs:
        raise InputError(
            f"{shards[0]}: was run with other Eyeshine code, models or scenario files than are here; "
            "run the shards again"
        )
    for number, scenario in enumerate(scenarios):
        results, wanted, parts = whole.cases.get(number, {}), cases_of(scenario, options), plan.shard[1]
        if lacking := sorted({place % parts + 1 for place, case in enumerate(wanted) if case not in results}):
            raise InputError(
                f"{scenario.name}: shard {', '.join(map(str, lacking))} of {parts} is missing or unfinished"
            )
        outcomes.append(judged(scenario, options, [results[case] for case in wanted]))
    _check_unchanged(whole.sources, "since a shard was run; run the shards again")
    options.check_loads(workers.isolation)
    for path, (_, finished) in zip(shards, read, strict=True):
        if why := why_not_merge(finished, scenarios, options, workers.isolation):
            raise InputError(f"{path}: is from another state of {options.method}: {why}; run it again")
    for outcome in outcomes:
        on_outcome(outcome)
    _write_reports(outcomes, out, workers)
    return outcomes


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


def _check_unchanged(sources: Sources, when: str) -> None:
    if name := first_changed(sources, may_be_absent=True):
        raise InputError(f"{name}: the pipeline reads this file, and it has changed {when}")


def _write_reports(outcomes: list[Outcome], out: Path, workers: Workers) -> None:
    write_text(out / "results.json", results_json(outcomes))
    write_text(out / "junit.xml", junit_xml(outcomes))
    write_text(out / "report.html", report_html(outcomes, workers))


def _parsed(shard: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {shard}: expected I/N, with I from 1 to N")
    return int(found[1]), int(found[2])
