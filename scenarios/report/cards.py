"""The cards of a report: one face each, with the verdict against the truth apart from the pipeline's word."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from eyeshine.scenarios.report.exhibits import Exhibit
from eyeshine.scenarios.report.findings import Finding, FindingKind, findings_in, typical, worst_in_each_case
from eyeshine.scenarios.report.stages import ACCURATE_DEG
from eyeshine.scenarios.report.wording import ANGLES
from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.pose_metrics import WRONG_DEG

SHOWN_IN_GROUP, LISTED_IN_GROUP = 3, 20
ACCURATE_SHARE_OF_DISTANCE = 0.1  # assumed
Tone = Literal["pass", "warning", "fail", "neutral"]

_TITLES: dict[FindingKind, str] = {
    "wrong": "Wrong, yet reported ok",
    "error": "Largest errors",
    "missed": "Missed faces",
    "false": "False faces",
    "stray": "Stray pupils",
}


@dataclass(frozen=True)
class Card:
    title: str
    tone: Tone
    verdict: str  # against the truth, in a few words
    facts: str
    said: str  # by the pipeline, of its own result
    reasons: Sequence[str] = ()
    exhibit: Exhibit = field(default_factory=Exhibit)
    commands: dict[str, str] = field(default_factory=dict)  # by what each does
    has_truth: bool = True


@dataclass(frozen=True)
class CardGroup:
    name: str
    title: str
    count: int | None  # of such faces in all; None where every face is one
    cards: list[Card]
    others: list[Card] = field(default_factory=list)  # the next worst, without pictures


@dataclass(frozen=True)
class Selection:
    """Each kind of finding, the worst first."""

    ranked: dict[FindingKind, list[Finding]]
    counts: dict[FindingKind, int]

    @classmethod
    def of(cls, captures: Sequence[CaptureScore]) -> "Selection":
        findings = [finding for score in captures for finding in findings_in(score)]
        worst = worst_in_each_case(findings)
        ranked = {kind: [each for each in worst if each.kind == kind][:LISTED_IN_GROUP] for kind in _TITLES}
        counts = Counter[FindingKind](each.kind for each in findings if each.kind != "error")
        counts["false"] = sum(score.false_faces for score in captures)
        if usual := typical(captures):
            # The better half of the faces are not among the largest errors.
            others = [each for each in ranked["error"] if each.weight > usual.weight]
            is_same = [each.face is usual.face for each in ranked["error"][:1]] == [True]
            ranked["error"], ranked["typical"] = others or ranked["error"][:1], [] if is_same else [usual]
        return cls({kind: own for kind, own in ranked.items() if own}, counts)

    @property
    def shown(self) -> list[Finding]:
        return [finding for own in self.ranked.values() for finding in own[:SHOWN_IN_GROUP]]

    def groups(self, card_of: Callable[[Finding], Card]) -> list[CardGroup]:
        titles = _TITLES | {"typical": "A typical case"}
        if "wrong" in self.ranked:
            titles["error"] = "Largest other errors"
        cards = {kind: list(map(card_of, own)) for kind, own in self.ranked.items()}
        return [
            CardGroup(kind, titles[kind], self.counts.get(kind), own[:SHOWN_IN_GROUP], own[SHOWN_IN_GROUP:])
            for kind, own in cards.items()
        ]


def pose_card(
    finding: Finding, place: str, exhibit: Exhibit, commands: dict[str, str], has_truth: bool = True
) -> Card:
    """`place` names the case or the capture."""
    face, is_crowd = finding.face, len(finding.score.faces) > 1
    if face is None and finding.kind == "false":
        false_face, count = exhibit.false_face, finding.score.false_faces
        verdict = "False face" if count == 1 else f"{count} false faces"
        if false_face is None:
            return Card(place, "fail", verdict, "", "a face", (), exhibit, commands)
        facts, said = (
            f"It has {false_face.pose}, and matches nobody.",
            "degraded" if false_face.reasons else "ok",
        )
        return Card(place, "fail", verdict, facts, said, false_face.reasons, exhibit, commands)
    if face is None:
        return Card(place, "pass", "Right", "Nobody is there.", "no face", (), exhibit, commands)
    return Card(
        f"{place}, person {finding.subject}" if is_crowd else place,
        *_verdict(face),
        _facts(face) if has_truth else "",
        "no face" if face.status == "missed" else face.status,
        face.reasons,
        exhibit,
        commands,
        has_truth,
    )


def _verdict(face: FaceScore) -> tuple[Tone, str]:
    if face.status == "missed":
        return "fail", "Missed"
    if (error_deg := face.geodesic_deg) is None:
        gap_deg = max(face.camera_gaps_deg, default=None)
        return "neutral", "Found" if gap_deg is None else f"Cameras differ by {gap_deg:.1f}°"
    if error_deg > WRONG_DEG:
        return "fail", f"Wrong: {error_deg:.1f}° off"
    if error_deg > ACCURATE_DEG:
        return "warning", f"Inaccurate: {error_deg:.1f}° off"
    if face.position_error_mm and face.position_error_mm > ACCURATE_SHARE_OF_DISTANCE * abs(face.distance_mm):
        return "warning", f"Inaccurate: {face.position_error_mm:.0f} mm off"
    return "pass", f"Right: {error_deg:.1f}° off"


def _facts(face: FaceScore) -> str:
    words = f"The true pose is {ANGLES.format(face.yaw_deg, face.pitch_deg, face.roll_deg)}"
    words += f" at {face.distance_mm:.0f} mm." if face.distance_mm else "."
    if face.angle_errors_deg:
        words += f" The errors are {ANGLES.format(*face.angle_errors_deg)}"
        words += "." if face.position_error_mm is None else f" and {face.position_error_mm:.1f} mm."
    return words
