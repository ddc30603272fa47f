"""Judges the shards of a run together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running import journal
from eyeshine.scenarios.running.journal import Finished, Plan, read_journal
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.running.reuse import check_unchanged, why_not_merge
from eyeshine.scenarios.running.runner import Run
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.studies.study import checked_by
from eyeshine.scenarios.tools.validating.illustrating import write_illustrated


def merge(
    shards: Sequence[Path],
    out: Path,
    allowed: Options,
    workers: Workers,
    on_outcome: Callable[[Outcome], None],
    by: Sequence[str] = (),
) -> list[Outcome]:
    read = [read_journal(path / journal.NAME if path.is_dir() else path) for path in shards]
    plan, whole, outcomes = read[0][0], Finished(), []
    for path, (other, finished) in zip(shards, read, strict=True):
        if not other.is_part_of(plan):
            raise InputError(f"{path}: is from other scenarios, options, code or files than {shards[0]}")
        whole.sources |= finished.sources
        for number, result in finished:
            whole.add(number, result)
    options, scenarios = plan.options, [Scenario.from_json(stored) for stored in plan.scenarios]
    options.check_allowed(allowed, str(shards[0]))
    if Plan.of(scenarios, options, plan.shard).inputs != plan.inputs:
        raise InputError(
            f"{shards[0]}: was run with other Eyeshine code, models or scenario files than are here; "
            "run the shards again"
        )
    by = checked_by(by or list(dict.fromkeys(name for each, _ in read for name in each.by)), scenarios)
    runs = [Run(scenario, options, workers.isolation) for scenario in scenarios]
    for number, run in enumerate(runs):
        results, wanted, parts = whole.cases.get(number, {}), run.cases, plan.shard[1]
        if lacking := sorted({place % parts + 1 for place, case in enumerate(wanted) if case not in results}):
            shard = f"shard {', '.join(map(str, lacking))} of {parts}"
            raise InputError(f"{run.scenario.name}: {shard} is missing or unfinished")
        outcomes.append(run.judged([results[case] for case in wanted], by))
    loaded = options.pipeline.check_loads(workers.isolation)
    check_unchanged(whole.sources | loaded.sources, "since a shard was run; run the shards again")
    outcomes = [replace(outcome, pipeline_file=loaded.path) for outcome in outcomes]
    for path, (_, finished) in zip(shards, read, strict=True):
        if why := why_not_merge(finished, runs):
            raise InputError(f"{path}: is from another state of {options.name}: {why}; run it again")
    for outcome in outcomes:
        on_outcome(outcome)
    write_illustrated(outcomes, whole, out, workers)
    return outcomes
