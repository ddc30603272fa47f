"""The arms of a sweep: which cases belong to each, and what a case shares with the other arms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.shape import parametric_head
from eyeshine.twin.people.motion.movement import Movement
from eyeshine.twin.people.motion.recorded import at_its_start
from eyeshine.twin.people.placement import FACE_OUTLINE, Stance, arrange
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.scene import Scene, Subject

MAX_ARMS_PLACED = 32  # of a larger sweep, so that a case costs no more than this many draws
_LARGE_HEAD = 1.08  # times a typical one
_MIN_SHARE_IN_VIEW = 0.8  # of a large head's outline in each camera, for a shared place to be fair to an arm
_MOVE_NOBODY = {
    *("environment", "lights", "lamps", "pattern", "timing", "relays", "calibration_error"),
    *("sensor", "faults", "exposure_s", "eyewear", "occluder", "expression", "hair", "beard"),
    *("gaze_yaw_deg", "gaze_pitch_deg", "lids_closed", "pupil_mm", "reflex_gain"),
    *("skin_darkness", "core_c", "outdoors_c", "indoors_s"),
}


@dataclass(frozen=True)
class Arms:
    """Cases run arm by arm. In a recognition scenario: the clients, the strangers, then the enrolment."""

    combinations: int
    count: int
    strangers: int
    are_paired: bool

    @property
    def attempts(self) -> int:
        return self.combinations * self.count + self.strangers * (self.combinations if self.are_paired else 1)

    @property
    def by_clients(self) -> int:
        """Of the sittings, those that come before the strangers'."""
        return self.count * (1 if self.are_paired else self.combinations)

    def sitting(self, index: int) -> int:
        """Cases with the same sitting draw the same people, poses, spectacles and noise."""
        later = index - self.combinations * self.count
        if not self.are_paired:
            return index
        if index >= self.attempts:
            return self.count + self.strangers + index - self.attempts
        return index % self.count if later < 0 else self.count + later % self.strangers

    def combination(self, index: int) -> int:
        """Past the last one, they start again."""
        later = index - self.combinations * self.count
        is_stranger = later >= 0 and index < self.attempts
        return later // self.strangers if self.are_paired and is_stranger else index // self.count


def may_move_people(swept: Iterable[str]) -> bool:
    """Whether the twin, which keeps faces in view, could place a person differently in each arm."""
    return any(_MOVE_NOBODY.isdisjoint(name.split(".")) for name in swept)


def shared_places_mm(arms: Sequence[tuple[Scene, Rig]], rng: np.random.Generator) -> list[Array]:
    """A place for each subject that every arm's cameras see in every arm's pose; none if there is no such."""
    cameras = {repr(each): each for _, rig in arms for each in rig.calibration.cameras.values()}
    subjects = [list(map(at_its_start, scene.subjects)) for scene, _ in arms]
    stances = [_stance([each for each in slot if each]) for slot in zip_longest(*subjects)]
    places_mm = arrange(stances, list(cameras.values()), rng)
    for own, (_, rig) in zip(subjects, arms, strict=True):
        for subject, place_mm in zip(own, places_mm, strict=False):
            if not _is_in_view(subject, place_mm, rig.calibration.cameras.values()):
                return []
    return places_mm


def _stance(subjects: list[Subject]) -> Stance:
    """The nearest of one subject's arms, with a face that spans those of them all."""
    nearest = min(subjects, key=lambda subject: subject.distance_mm)
    origin_mm = _own_place_mm(nearest, np.zeros(3))
    faces_mm = np.vstack([_face_mm(each) + _own_place_mm(each, origin_mm) - origin_mm for each in subjects])
    return Stance(nearest, Movement(nearest, 0).poses(0.0)[0], np.unique(faces_mm, axis=0))


def _is_in_view(subject: Subject, place_mm: Array, cameras: Iterable[Camera]) -> bool:
    face_mm = _face_mm(subject) + _own_place_mm(subject, place_mm)
    return all(camera.sees(face_mm).mean() >= _MIN_SHARE_IN_VIEW for camera in cameras)


def _own_place_mm(subject: Subject, shared_mm: Array) -> Array:
    own = (subject.x_mm, subject.eye_level_mm, subject.distance_mm)
    return np.array([shared if mm is None else mm for mm, shared in zip(own, shared_mm, strict=True)])


def _face_mm(subject: Subject) -> Array:
    return Movement(subject, 0).poses(0.0)[0].apply(_large_outline_mm())


@cache
def _large_outline_mm() -> Array:
    head = parametric_head(Traits.of("evaluation", 0, Subject()))
    return _LARGE_HEAD * np.array([head.points_mm[name] for name in FACE_OUTLINE])
