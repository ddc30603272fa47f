"""The cards of a pose scenario. A case depends on its seed alone, so it can be played again for pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.cards import Card, CardGroup, Selection, pose_card
from eyeshine.scenarios.report.commands import explore_from_anywhere, replay_from_anywhere
from eyeshine.scenarios.report.exhibits import Exhibit, exhibit_in_twin
from eyeshine.scenarios.report.findings import Finding
from eyeshine.scenarios.running.isolation import Isolation, WorkerLost
from eyeshine.scenarios.running.own_pipeline import described, is_pipeline_fault
from eyeshine.scenarios.running.runner import Options, Outcome
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.pose import CaptureScore

SAME_RESULT_DEG = 0.5  # machines differ in their rounding
Result = TypeVar("Result")


def pose_groups(outcome: Outcome, workers: Workers, out: Path | None) -> list[CardGroup]:
    selection, exhibits = Selection.of(outcome.captures), dict(outcome.exhibits)
    lacking: dict[int, list[Finding]] = {}
    for finding in selection.shown:
        if finding.key not in exhibits:
            lacking.setdefault(finding.score.case, []).append(finding)
    replay = Replay(outcome.scenario, outcome.options, workers.isolation)
    for played in workers.in_order(replay.exhibits, list(lacking.values())):
        exhibits |= played
    return selection.groups(partial(scenario_card, outcome, exhibits, out))


def scenario_card(outcome: Outcome, exhibits: dict[str, Exhibit], out: Path | None, finding: Finding) -> Card:
    scenario, options, score = outcome.scenario, outcome.options, finding.score
    place = f"Case {score.case}" + (f", capture {score.capture}" if scenario.sequence.captures > 1 else "")
    commands = {"Explore": explore_from_anywhere(out, scenario, options, score.case)} if out else {}
    commands["Replay"] = replay_from_anywhere(scenario, options, score.case)
    return pose_card(finding, place, exhibits.get(finding.key, Exhibit()), commands)


@dataclass(frozen=True)
class Replay:
    scenario: Scenario
    options: Options
    isolation: Isolation

    def exhibits(self, findings: list[Finding]) -> dict[str, Exhibit]:
        """Of findings in one case, by their keys."""
        played = self.guarded(partial(_played_again, self.scenario, self.options, findings))
        return {each.key: played for each in findings} if isinstance(played, Exhibit) else played

    def guarded(self, work: Callable[[], Result]) -> Result | Exhibit:
        """A pipeline that fails only when a case is played again costs the report those pictures alone."""
        try:
            return self.options.guarded(work, self.scenario.sequence.captures, self.isolation)
        except WorkerLost as lost:
            cause = str(lost)
        except Exception as error:
            if not is_pipeline_fault(error):
                raise
            cause = described(error)
        return Exhibit(note=f"There are no pictures, since the case failed when played again: {cause}.")


def _played_again(scenario: Scenario, options: Options, findings: list[Finding]) -> dict[str, Exhibit]:
    case = scenario.case(findings[0].score.case)
    world, believed = case.world(options.renderer), options.believed_calibration(case)
    changed = Exhibit(note="There are no pictures, since the pipeline gave another result when played again.")
    exhibits = dict.fromkeys((each.key for each in findings), changed)
    for moment in islice(options.play(case, world), 1 + max(each.score.capture for each in findings)):
        for finding in (each for each in findings if each.score.capture == moment.score.capture):
            if _is_repeated(finding, moment.score):
                exhibits[finding.key] = exhibit_in_twin(finding, world, moment, options.method, believed)
    return exhibits


def _is_repeated(finding: Finding, again: CaptureScore) -> bool:
    if again.error or finding.subject is None or finding.face is None:
        return not again.error and again.false_faces == finding.score.false_faces
    before, now = finding.face, again.faces[finding.subject]
    gap_deg = abs((now.geodesic_deg or 0.0) - (before.geodesic_deg or 0.0))
    return now.status == before.status and gap_deg < SAME_RESULT_DEG
