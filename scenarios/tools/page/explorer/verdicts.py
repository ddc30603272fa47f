"""A capture's score in words, and which capture and person are the worst."""

from collections.abc import Sequence
from dataclasses import dataclass

from eyeshine.scenarios.report.cards import ACCURATE_SHARE_OF_DISTANCE
from eyeshine.scenarios.report.stages import ACCURATE_DEG
from eyeshine.scenarios.running.runner import Outcome
from eyeshine.scenarios.scoring.limits import shown
from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.pose_metrics import WRONG_DEG, is_wrong
from eyeshine.scenarios.tools.page.readout import Grade, Grading, in_words, numbers

_TEMPERATURES_SHOWN = ("inner_canthus", "forehead", "nose")


@dataclass(frozen=True)
class Mark:
    """A capture on the stream's bar."""

    capture: int
    grade: Grade
    flashed: bool

    @classmethod
    def of(cls, score: CaptureScore) -> "Mark":
        grade = verdict_on(score, worst_person(score)).grade
        return cls(score.capture, "wrong" if score.false_faces else grade, score.flashed)


def verdict_on(score: CaptureScore, person: int | None) -> Grading:
    """`person` is None where there is nobody, or only a picture."""
    if score.error:
        return Grading("wrong", "The pipeline failed", score.error)
    if score.fault:
        return Grading("missed", "No capture", f"The devices failed: {score.fault}.")
    false = (
        f"{score.false_faces} false face{'s' if score.false_faces > 1 else ''}" if score.false_faces else ""
    )
    if person is None:
        if false:
            return Grading("wrong", f"Wrong: {false}", "The pipeline reports a face where no person is.")
        return Grading("right", "Right: no false face")
    grade, headline, detail = _on_face(score.faces[person])
    if false:
        return Grading("inaccurate" if grade == "right" else grade, f"{headline}, and {false}", detail)
    return Grading(grade, headline, detail)


def _on_face(face: FaceScore) -> tuple[Grade, str, str]:
    if face.geodesic_deg is None or face.position_error_mm is None:
        return "missed", "Missed", "The pipeline gave no pose for this person."
    if face.geodesic_deg > WRONG_DEG:
        warning = "The pipeline gave no warning." if is_wrong(face) else "The pipeline doubted it too."
        return "wrong", f"Wrong: {face.geodesic_deg:.1f}° off", warning
    if face.geodesic_deg > ACCURATE_DEG:
        return "inaccurate", f"Inaccurate: {face.geodesic_deg:.1f}° off", ""
    if face.position_error_mm > ACCURATE_SHARE_OF_DISTANCE * face.distance_mm:
        return "inaccurate", f"Inaccurate: {face.position_error_mm:.0f} mm off", ""
    return "right", f"Right: {face.geodesic_deg:.1f}° off", ""


def errors_of(face: FaceScore) -> dict[str, str]:
    if face.angle_errors_deg is None:
        return {}
    errors = {
        "Angles off": numbers(face.angle_errors_deg, "°"),
        "Position off": f"{face.position_error_mm:.1f} mm",
    }
    if face.gaze_error_deg is not None:
        errors["Gaze off"] = f"{face.gaze_error_deg:.1f}°"
    if face.stray_pupil:
        errors["False pupil"] = "on glare" if face.glare_as_pupil else "yes"
    for region, error_k in face.temperatures.errors_k.items() if face.temperatures else ():
        if region in _TEMPERATURES_SHOWN:
            errors[f"{in_words(region).capitalize()} off"] = f"{error_k:+z.2f} K"
    return errors


def limit_words(outcome: Outcome) -> list[str]:
    """What `validate` would say of the saved case."""
    missed = [each for each in outcome.verdicts if not each.passed]
    if not missed:
        return ["The case keeps the scenario's limits."] if outcome.verdicts else []
    values = ("not measured" if each.value is None else shown(each.value) for each in missed)
    parts = (
        f"{each.limit.name} is {value} ({each.limit.wanted})"
        for each, value in zip(missed, values, strict=True)
    )
    return [f"The case misses the scenario's limits: {'; '.join(parts)}."]


def worst_person(score: CaptureScore) -> int | None:
    return max(range(len(score.faces)), key=lambda person: _badness(score.faces[person]), default=None)


def worst_capture(scores: Sequence[CaptureScore]) -> CaptureScore:
    """Of equals, the first."""

    def badness(score: CaptureScore) -> tuple[bool, bool, bool, float]:
        is_confident, is_missed, error_deg = max(map(_badness, score.faces), default=(False, False, 0.0))
        return bool(score.error), is_confident, is_missed or score.false_faces > 0, error_deg

    return max(scores, key=badness)


def _badness(face: FaceScore) -> tuple[bool, bool, float]:
    return is_wrong(face), face.status == "missed", face.geodesic_deg or 0.0
