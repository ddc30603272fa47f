"""The report for people: one HTML page that needs nothing beside it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eyeshine.scenarios.report.attempt_cards import attempt_groups
from eyeshine.scenarios.report.cards import CardGroup
from eyeshine.scenarios.report.commands import replay_from_anywhere
from eyeshine.scenarios.report.html import rendered
from eyeshine.scenarios.report.plots import Plots, curve_plots, error_plots
from eyeshine.scenarios.report.pose_cards import pose_groups
from eyeshine.scenarios.report.study_section import study_html
from eyeshine.scenarios.report.timeline import timeline_html
from eyeshine.scenarios.running.runner import Outcome
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.pose_metrics import METRICS
from eyeshine.scenarios.scoring.recognition_metrics import RECOGNITION_METRICS

MAX_ERRORS_LISTED = 20

# Each gives a further part of a scenario's section as HTML from `rendered`, or "" if it has nothing to show.
# A part begins with an <h3>, and draws its plots with the macro `plots` of parts.html.
FURTHER_PARTS: list[Callable[[Outcome], str]] = [study_html, timeline_html]


@dataclass(frozen=True)
class PipelineError:
    message: str
    cases: list[int]
    command: str  # for the first of them


@dataclass(frozen=True)
class Section:
    anchor: str
    outcome: Outcome
    groups: list[CardGroup]
    plots: Plots
    errors: list[PipelineError]
    further_parts: list[str]

    @property
    def meanings(self) -> dict[str, str]:
        return METRICS | RECOGNITION_METRICS if self.outcome.systems else METRICS


def report_html(outcomes: list[Outcome], workers: Workers, out: Path | None = None) -> str:
    """`out` is the folder in which the page will stand with its results."""
    sections = [_section(f"scenario-{n}", outcome, workers, out) for n, outcome in enumerate(outcomes, 1)]
    return rendered("page.html", sections=sections)


def pipeline_errors(outcome: Outcome, command_for: Callable[[int], str]) -> list[PipelineError]:
    cases: dict[str, list[int]] = {}
    for case, message in outcome.errors.items():
        cases.setdefault(message, []).append(case)
    listed = list(cases.items())[:MAX_ERRORS_LISTED]
    return [PipelineError(message, own, command_for(own[0])) for message, own in listed]


def _section(anchor: str, outcome: Outcome, workers: Workers, out: Path | None) -> Section:
    if outcome.systems:
        groups, plots = attempt_groups(outcome, workers), curve_plots(outcome.systems)
    else:
        groups = pose_groups(outcome, workers, out)
        plots = error_plots([face for capture in outcome.captures for face in capture.faces])
    errors = pipeline_errors(
        outcome, lambda case: replay_from_anywhere(outcome.scenario, outcome.options, case)
    )
    return Section(anchor, outcome, groups, plots, errors, [part(outcome) for part in FURTHER_PARTS])
