"""A finding's pictures and its failed stage: all of a report that needs the frames."""

from dataclasses import dataclass, field

from eyeshine.hardware.calibration import Calibration
from eyeshine.scenarios.report.figures import PictureRow, close_ups, frontal_views, whole_frames
from eyeshine.scenarios.report.findings import Finding, findings_in, worst_in_each_case
from eyeshine.scenarios.report.observation import Observation
from eyeshine.scenarios.report.stages import Stage, failed_stage
from eyeshine.scenarios.report.wording import pose_words
from eyeshine.scenarios.running.playing import Moment
from eyeshine.twin.world import World

MAX_CASES_KEPT = 32  # twice as many as a report can show


@dataclass(frozen=True)
class FalseFace:
    pose: str  # in words
    reasons: list[str]


@dataclass(frozen=True)
class Exhibit:
    stage: Stage | None = None
    rows: list[PictureRow] = field(default_factory=list)
    false_face: FalseFace | None = None
    note: str = ""  # why there are no pictures


def exhibit_of(finding: Finding, seen: Observation) -> Exhibit:
    overlays, near, false_face = seen.overlays(), [], None
    if finding.subject is not None:
        subject = seen.subjects[finding.subject]
        if pose := subject.pose or (subject.face and subject.face.rig_from_head):
            near = close_ups(seen, overlays, pose, is_true=bool(subject.pose)) + frontal_views(subject)
    elif seen.false_faces:
        face = seen.false_faces[0]
        near = close_ups(seen, overlays, face.rig_from_head, is_true=False)
        false_face = FalseFace(pose_words(face.rig_from_head), list(face.reasons))
    rows = [
        PictureRow("Close-ups", near, is_close=True),
        PictureRow("Whole frames", whole_frames(seen.capture, overlays)),
    ]
    return Exhibit(failed_stage(finding, seen), [row for row in rows if row.pictures], false_face)


def exhibit_in_twin(
    finding: Finding, world: World, moment: Moment, method: str, believed: Calibration
) -> Exhibit:
    if moment.capture is None:
        return Exhibit(Stage("Capture", f"The rig gave no capture: {moment.score.fault}."))
    seen = Observation.in_twin(world, moment.capture, moment.truths, moment.faces, method, believed)
    return exhibit_of(finding, seen)


def is_worth_keeping(cases: int, captures_each: int) -> bool:
    """For a few streams. Otherwise a report plays its cases again, which is then a small part of the run."""
    return captures_each > 1 and cases <= MAX_CASES_KEPT


class ExhibitKeeper:
    """Holds a case's worst moments as it is played, so that a report need not play a stream again."""

    def __init__(self, world: World, method: str, believed: Calibration) -> None:
        self._world, self._method, self._believed = world, method, believed
        self._worst: list[Finding] = []
        self._moments: dict[int, Moment] = {}

    def watch(self, moment: Moment) -> None:
        self._worst = worst_in_each_case([*self._worst, *findings_in(moment.score)])
        moments = self._moments | {moment.score.capture: moment}
        self._moments = {each.score.capture: moments[each.score.capture] for each in self._worst}

    def exhibits(self) -> dict[str, Exhibit]:
        """By the key of each finding."""
        return {
            each.key: exhibit_in_twin(
                each, self._world, self._moments[each.score.capture], self._method, self._believed
            )
            for each in self._worst
        }
