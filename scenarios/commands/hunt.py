"""`eyeshine hunt`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeshine.scenarios.commands.common import options as shared
from eyeshine.scenarios.commands.common.exit_status import LIMIT_MISSED, finish_without_a_reader
from eyeshine.scenarios.commands.common.printing import print_mapping, say


def hunt(
    *,
    scenario: shared.ScenarioName,
    out: Annotated[Path, typer.Option(help="A new folder for the failures and report.html.")],
    budget: Annotated[
        int, typer.Option(min=1, max=100_000, help="Cases to try; shrinking takes more.")
    ] = 300,
    rig: shared.RigFile = None,
    tested: shared.PipelineOptions,
    seed: shared.Seed = None,
    work: shared.WorkerOptions,
    case_timeout: shared.CaseTimeout = None,
    as_json: shared.Json = False,
) -> None:
    """Search a scenario's ranges for cases that miss its limits. Exits 1 if there are any."""
    from eyeshine.scenarios.cases.scenario import Scenario
    from eyeshine.scenarios.tools.hunt.hunting import hunt

    finish_without_a_reader()
    loaded = Scenario.load(scenario, seed)
    options = tested.options(loaded.method, case_timeout_s=case_timeout)
    with work.started() as workers:
        found = hunt(loaded.on_rig(rig) if rig else loaded, options, budget, out, workers)
    print_mapping(found.as_json(), as_json)
    say(f"Report: {out / 'report.html'}")
    raise typer.Exit(0 if found.passed else LIMIT_MISSED)
