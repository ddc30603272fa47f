"""Chooses what a report shows: the worst cases for each missed limit, then of each kind of failure."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.findings import (
    CaseAtFault,
    Finding,
    FindingKind,
    cases_at_fault,
    findings_for,
    findings_in,
    first_findings,
    worst_of_each,
)
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.records import AttemptScore, EnrolmentScore
from eyeshine.scenarios.scoring.scores import Scores

SHOWN_IN_GROUP, LISTED_IN_GROUP = 3, 20
MAX_LIMITS_PICTURED = 6
_TITLES: dict[FindingKind, str] = {
    "missed_event": "Events not warned of in time",
    "false_event": "False events",
    "wrong": "Wrong, yet reported ok",
    "error": "Largest errors",
    "missed": "Missed faces",
    "false": "False faces",
    "stray": "Stray pupils",
}
Sitting = AttemptScore | EnrolmentScore


@dataclass(frozen=True)
class Pick:
    about: Finding | Sitting
    at_fault: CaseAtFault | None = None  # if a limit is why it was chosen

    @property
    def case(self) -> int:
        return self.about.score.case if isinstance(self.about, Finding) else self.about.case

    @property
    def key(self) -> str:
        """Picks with the same key have the same pictures."""
        return self.about.key if isinstance(self.about, Finding) else str(self.case)


@dataclass(frozen=True)
class PickGroup:
    name: str
    title: str
    count: int | None  # of such in all; None where every one is
    picks: list[Pick]  # the worst first
    pictured: int = SHOWN_IN_GROUP  # of those; the rest are listed


def groups_in(outcome: Outcome) -> list[PickGroup]:
    groups = []
    for number, cases in enumerate(cases_at_fault(outcome.verdicts, outcome.study), 1):
        if outcome.systems:
            cases.sort(key=lambda each: (-each.sign * each.value, _doubt(_sitting_of(each))))
        picks = (Pick(about, each) for each in cases if (about := _worst_in(each, outcome.study.scores)))
        title = f"Worst for {cases[0].limit.quantity}"
        count = None if METRICS[cases[0].limit.metric].basis else len(cases)
        pictured = SHOWN_IN_GROUP if number <= MAX_LIMITS_PICTURED else 0
        groups.append(
            PickGroup(f"limit-{number}", title, count, list(islice(picks, LISTED_IN_GROUP)), pictured)
        )
    groups += _of_attempts(outcome.attempts) if outcome.systems else _of_faces(outcome)
    return [group for group in groups if group.picks]


def pictured_in(groups: Iterable[PickGroup]) -> list[Pick]:
    return list({pick.key: pick for group in groups for pick in group.picks[: group.pictured]}.values())


def _worst_in(at_fault: CaseAtFault, whole: Scores) -> Finding | Sitting | None:
    if not at_fault.scores.captures:
        return _sitting_of(at_fault)
    held_to = set(map(id, at_fault.scores.faces))  # an arm or a range of angles may leave some out
    findings = (
        finding
        for score in whole.by_case[at_fault.case].captures
        for finding in findings_for(at_fault.metric, at_fault.sign, score)
        if finding.face is None or id(finding.face) in held_to
    )
    return max(findings, key=lambda each: each.weight, default=None)


def _of_faces(outcome: Outcome) -> list[PickGroup]:
    """The report on one case shows all its faces, so that it holds any card that led to it."""
    captures, is_one_case = outcome.captures, outcome.options.only_case is not None
    findings = [finding for score in captures for finding in findings_in(score)]
    firsts = first_findings(captures)
    worst = worst_of_each(findings, by_face=is_one_case)
    ranked = {kind: [each for each in worst if each.kind == kind] for kind in _TITLES}
    counts = Counter[FindingKind](each.kind for each in findings if each.kind != "error")
    counts["false"] = sum(score.false_faces for score in captures)
    if firsts and not is_one_case:  # the better half of the faces are not among the largest errors
        firsts = [firsts[(len(firsts) - 1) // 2]]
        errors = ranked["error"]
        ranked["error"] = [each for each in errors if each.weight > firsts[0].weight] or errors[:1]
    ranked["typical"] = [
        each for each in firsts if not any(each.face is other.face for other in ranked["error"])
    ]
    titles = _TITLES | {"typical": "A typical case"}
    if ranked["wrong"]:
        titles["error"] = "Largest other errors"
    return [
        PickGroup(kind, titles[kind], counts.get(kind), list(map(Pick, own[:LISTED_IN_GROUP])))
        for kind, own in ranked.items()
    ]


def _of_attempts(attempts: list[AttemptScore]) -> list[PickGroup]:
    by_own = sorted((each for each in attempts if each.is_client), key=_doubt)
    by_best = sorted(attempts, key=lambda each: (-_best_score(each), "no_face" in each.refusals))
    let_in = [each for each in by_best if each.accepted_as is not None and not each.is_right]
    turned_away = [each for each in by_own if each.accepted_as is None]
    accepted = [each for each in by_own if each.is_right]
    impostors = [each for each in by_best if not each.is_client and each.is_right]
    chosen = (
        ("accepted", "Wrongly accepted", len(let_in), let_in[:LISTED_IN_GROUP]),
        ("refused", "Clients turned away", len(turned_away), turned_away[:LISTED_IN_GROUP]),
        ("impostors", "Nearest impostors", None, impostors[:2]),
        ("typical", "A typical case", None, accepted[len(accepted) // 2 :][:1]),
    )
    return [PickGroup(name, title, count, list(map(Pick, own))) for name, title, count, own in chosen]


def _sitting_of(at_fault: CaseAtFault) -> Sitting:
    return (at_fault.scores.attempts or at_fault.scores.enrolments)[0]


def _doubt(sitting: Sitting) -> float:
    """It is least for the client who scores lowest, and for the impostor who scores highest."""
    if isinstance(sitting, EnrolmentScore):
        return 0.0
    if not sitting.is_client:
        return -_best_score(sitting)
    return -np.inf if sitting.own_score is None else sitting.own_score


def _best_score(attempt: AttemptScore) -> float:
    return max(
        (score for score in (attempt.own_score, attempt.other_score) if score is not None), default=-np.inf
    )
