"""The faces and cases worth looking at: the worst for a missed limit, and of each kind of failure."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from eyeshine.scenarios.cases.limits import Limit, Within
from eyeshine.scenarios.scoring.grades import graded, inaccuracy, is_wrong
from eyeshine.scenarios.scoring.metric import Metric
from eyeshine.scenarios.scoring.metrics import ERROR_RATE, METRICS
from eyeshine.scenarios.scoring.records import CaptureScore, EventScore, FaceScore
from eyeshine.scenarios.scoring.scores import Need, Scores
from eyeshine.scenarios.scoring.studies.study import Study
from eyeshine.scenarios.scoring.verdicts import Verdict

FindingKind = Literal[
    "limit", "missed_event", "false_event", "wrong", "error", "missed", "false", "stray", "typical"
]


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    score: CaptureScore
    subject: int | None  # None for a false face, and for an empty room
    weight: tuple[float, ...] = ()  # the worse, the greater

    @property
    def face(self) -> FaceScore | None:
        return None if self.subject is None else self.score.faces[self.subject]

    @property
    def events(self) -> list[EventScore]:
        """Those for which this moment stands, and which it is shown for."""
        own = [*(self.face.events if self.face else ()), *self.score.shared_events]
        return [each for each in own if self.kind in ("limit", _kind_of(each))]

    @property
    def key(self) -> str:
        """Tells it from the run's other findings."""
        return f"{self.kind}-{self.score.case}-{self.score.capture}-{self.subject}"


@dataclass(frozen=True)
class CaseAtFault:
    """One of those that made a run miss a limit."""

    case: int
    limit: Limit
    metric: Metric  # the limit's own; or if no single case has that, its basis
    sign: int  # 1 if more of it is worse
    value: float
    scores: Scores  # as much of the case as the limit is held to


def cases_at_fault(verdicts: Sequence[Verdict], study: Study) -> list[list[CaseAtFault]]:
    """For each limit that was missed, over all its arms, with the worst case first."""
    found = defaultdict(list)
    for verdict in verdicts:
        limit, own = verdict.limit, METRICS[verdict.limit.metric]
        if verdict.passed or verdict.value is None or own.reduction == "count" or own.name == ERROR_RATE:
            continue
        side = limit.bounds.side_missed(verdict.value)
        for case, scores in study.parts_for(limit)[limit.arm].within(limit.bounds.within).by_case.items():
            for metric in [METRICS[name] for name in own.basis] or [own]:
                if (value := metric.of(scores)) is None:
                    continue
                sign = side if metric is own else metric.worse_sign(value)
                is_flawless = metric.is_share and value == (sign < 0)
                if limit.bounds.side_missed(value) == side if metric is own else not is_flawless:
                    found[limit.quantity, limit.wanted].append(
                        CaseAtFault(case, limit, metric, sign, value, scores)
                    )
    return [sorted(own, key=lambda each: -each.sign * each.value) for own in found.values()]


def findings_for(
    metric: Metric, sign: int, score: CaptureScore, within: Within | None = None
) -> Iterator[Finding]:
    """What in a capture could stand for a metric, weighed by its own value of that, and then by its pose."""

    def weighed(faces: list[FaceScore]) -> float:
        value = metric.of(Scores([replace(score, faces=faces)], has=~Need.NOTHING))
        return -np.inf if value is None else sign * value

    if score.error:
        return
    if not score.faces or (score.false_faces and np.isfinite(weighed([]))):
        yield Finding("limit", score, None, (weighed([]), np.inf))
    for subject, face in enumerate(score.faces):
        if within is None or within.holds(face.yaw_deg, face.pitch_deg):
            yield Finding("limit", score, subject, (weighed([face]), *badness(face)))


def findings_in(score: CaptureScore) -> Iterator[Finding]:
    """A capture in which the pipeline failed has none, since a report lists those failures apart."""
    if score.error:
        return
    shared: list[tuple[int | None, Sequence[EventScore]]] = [(None, score.shared_events)]
    for whose, events in [*enumerate(face.events for face in score.faces), *shared]:
        for event in events:
            if kind := _kind_of(event):
                yield Finding(
                    kind, score, whose, (event.end_s - event.start_s if event.is_false else _delay_s(event),)
                )
    for subject, face in enumerate(score.faces):
        if face.status == "missed":
            yield Finding("missed", score, subject, (-abs(face.yaw_deg) - abs(face.pitch_deg),))
        elif graded(face)[0] != "unknown" or face.camera_gaps_deg:
            yield Finding("wrong" if is_wrong(face) else "error", score, subject, (inaccuracy(face),))
        if face.stray_pupil:
            yield Finding("stray", score, subject, (inaccuracy(face),))
    if score.false_faces:
        yield Finding("false", score, None, (score.false_faces,))


def _kind_of(event: EventScore) -> FindingKind | None:
    return "false_event" if event.is_false else None if event.verdict == "in_time" else "missed_event"


def _delay_s(event: EventScore) -> float:
    return np.inf if event.latency_s is None else event.latency_s - (event.within_s or 0.0)


def badness(face: FaceScore) -> tuple[bool, bool, float]:
    return is_wrong(face), face.status == "missed", inaccuracy(face)


def worst_of_each(findings: Iterable[Finding], by_face: bool = False) -> list[Finding]:
    """One of each kind in each case, since a stream's worst captures are neighbours. The worst come first."""
    worst: dict[Hashable, Finding] = {}
    for finding in findings:
        key = (finding.kind, finding.score.case, by_face and finding.subject)
        if key not in worst or finding.weight > worst[key].weight:
            worst[key] = finding
    return sorted(worst.values(), key=lambda finding: finding.weight, reverse=True)


def first_findings(captures: Sequence[CaptureScore]) -> list[Finding]:
    """The faces or empty rooms that begin a case, which are the quickest to play again; the best first."""
    firsts = {score.case: score for score in reversed(captures)}.values()
    sound = [score for score in firsts if not score.error and not score.fault]
    faces = [
        Finding("typical", score, subject, (inaccuracy(face),))
        for score in sound
        for subject, face in enumerate(score.faces)
        if face.status != "missed"
    ]
    rooms = [Finding("typical", score, None) for score in sound if not score.faces and not score.false_faces]
    return sorted(faces or rooms, key=lambda finding: (finding.weight, finding.score.case))
