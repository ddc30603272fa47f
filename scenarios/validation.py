"""`eyeshine validate`, the main job, and `eyeshine merge`, which finishes a run that was split up."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from hardware.errors import InputError
from hardware.files import check_writable, write_text
from scenarios import journal
from scenarios.journal import Journal, Plan, read_journal
from scenarios.report.page import report_html
from scenarios.report.results import junit_xml, results_json
from scenarios.runner import Options, Outcome, cases_of, judged, run_cases
from scenarios.scenario import Scenario
from scenarios.workers import Workers, with_progress

QUICK_SUITE = ("quick", "empty")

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
    check_writable(out)
    record, outcomes = Journal(out, Plan.of(scenarios, options, (part, parts))), []
    if kept := sum(map(len, record.finished.values())):
        say(f"Resuming with {kept} finished cases; delete {record.path} to start afresh")
    for number, scenario in enumerate(scenarios):
        finished = record.finished.setdefault(number, {})
        left = [index for index in cases_of(scenario, options)[part - 1 :: parts] if index not in finished]
        for result in with_progress(run_cases(scenario, options, left, workers), len(left), scenario.name):
            record.add(number, result)
        if not shard:
            outcomes.append(judged(scenario, options, list(finished.values())))
            on_outcome(outcomes[-1])
    if shard:
        say(f"Shard {part} of {parts}: {record.path}; `eyeshine merge` judges them all")
    else:
        _write_reports(outcomes, out, workers)
        record.path.unlink()
    return outcomes


def merge(
    shards: Sequence[Path], out: Path, pipeline: str | None, workers: Workers, on_outcome: OnOutcome
) -> list[Outcome]:
    read = [read_journal(path / journal.NAME if path.is_dir() else path) for path in shards]
    plan, outcomes = read[0][0], []
    for path, (other, _) in zip(shards, read, strict=True):
        if not other.is_part_of(plan):
            raise InputError(f"{path}: is from other scenarios, options or another version than {shards[0]}")
    plan.options.check_allowed(pipeline, str(shards[0]))
    check_writable(out)
    for number, scenario in enumerate(map(Scenario.from_json, plan.scenarios)):
        results = {case: result for _, finished in read for case, result in finished.get(number, {}).items()}
        wanted, parts = cases_of(scenario, plan.options), plan.shard[1]
        if lacking := sorted({place % parts + 1 for place, case in enumerate(wanted) if case not in results}):
            raise InputError(
                f"{scenario.name}: shard {', '.join(map(str, lacking))} of {parts} is missing or unfinished"
            )
        outcomes.append(judged(scenario, plan.options, list(results.values())))
    for outcome in outcomes:
        on_outcome(outcome)
    _write_reports(outcomes, out, workers)
    return outcomes


def _write_reports(outcomes: list[Outcome], out: Path, workers: Workers) -> None:
    write_text(out / "results.json", results_json(outcomes))
    write_text(out / "junit.xml", junit_xml(outcomes))
    write_text(out / "report.html", report_html(outcomes, workers))


def _parsed(shard: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {shard}: expected I/N, with I from 1 to N")
    return int(found[1]), int(found[2])
