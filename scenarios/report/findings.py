"""Chooses the faces that a report shows: the worst of each kind of failure, and a typical one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.pose_metrics import is_wrong

FindingKind = Literal["wrong", "error", "missed", "false", "stray", "typical"]


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    score: CaptureScore
    subject: int | None  # None for a false face, and for an empty room
    weight: float = 0.0  # the worse, the greater

    @property
    def face(self) -> FaceScore | None:
        return None if self.subject is None else self.score.faces[self.subject]

    @property
    def key(self) -> str:
        """Tells it from the scenario's other findings."""
        return f"{self.kind}-{self.score.case}-{self.score.capture}-{self.subject or 0}"


def findings_in(score: CaptureScore) -> Iterator[Finding]:
    """A capture in which the pipeline failed has none, since a report lists those failures apart."""
    if score.error:
        return
    for subject, face in enumerate(score.faces):
        error_deg = error_deg_of(face)
        if face.status == "missed":
            yield Finding("missed", score, subject, -abs(face.yaw_deg) - abs(face.pitch_deg))
        elif error_deg is not None:
            yield Finding("wrong" if is_wrong(face) else "error", score, subject, error_deg)
        if face.stray_pupil:
            yield Finding("stray", score, subject, error_deg or 0.0)
    if score.false_faces:
        yield Finding("false", score, None, score.false_faces)


def error_deg_of(face: FaceScore) -> float | None:
    """Against the truth, or with none, between the cameras."""
    return max(face.camera_gaps_deg, default=None) if face.geodesic_deg is None else face.geodesic_deg


def worst_in_each_case(findings: Iterable[Finding]) -> list[Finding]:
    """One of each kind, since a stream's worst captures are neighbours. The worst come first."""
    worst: dict[tuple[str, int], Finding] = {}
    for finding in findings:
        key = (finding.kind, finding.score.case)
        if key not in worst or finding.weight > worst[key].weight:
            worst[key] = finding
    return sorted(worst.values(), key=lambda finding: -finding.weight)


def typical(captures: Sequence[CaptureScore]) -> Finding | None:
    """The median face among those that begin a case, which are the quickest to play again."""
    firsts = {score.case: score for score in reversed(captures)}.values()
    sound = [score for score in firsts if not score.error and not score.fault]
    faces = [
        Finding("typical", score, subject, error_deg_of(face) or 0.0)
        for score in sound
        for subject, face in enumerate(score.faces)
        if face.status != "missed"
    ]
    rooms = [Finding("typical", score, None) for score in sound if not score.faces and not score.false_faces]
    ranked = sorted(faces or rooms, key=lambda finding: (finding.weight, finding.score.case))
    return ranked[(len(ranked) - 1) // 2] if ranked else None
