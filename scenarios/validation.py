"""`eyeshine validate`: the main job."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hardware.files import check_writable, write_text
from scenarios.report.page import report_html
from scenarios.report.results import junit_xml, results_json
from scenarios.runner import Options, Outcome, run_scenario
from scenarios.scenario import Scenario
from twin.renderers import renderer_named

QUICK_SUITE = ("quick", "empty")


def validate(
    references: Sequence[str],
    out: Path,
    options: Options,
    jobs: int = 1,
    seed: int | None = None,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Runs scenarios, by file or built-in name, and writes the three reports."""
    # Whatever is wrong with the input is found before any time is spent.
    scenarios = [Scenario.load(reference, seed) for reference in references or QUICK_SUITE]
    for scenario in scenarios:
        scenario.indices(options.only_case)
    renderer_named(options.renderer)
    check_writable(out)

    outcomes = []
    for scenario in scenarios:
        outcomes.append(run_scenario(scenario, options, jobs))
        on_outcome(outcomes[-1])
    write_text(out / "results.json", results_json(outcomes))
    write_text(out / "junit.xml", junit_xml(outcomes))
    write_text(out / "report.html", report_html(outcomes))
    return outcomes
