"""A head that follows the poses in a file, with its gaze, lids and mouth if the file has them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from eyeshine.hardware.formats.trajectory import Trajectory, read_trajectory
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import stamp_of
from eyeshine.twin.environment import Environment
from eyeshine.twin.people.motion.aiming import EYE_REACH_DEG
from eyeshine.twin.scene import Motion, Subject

DISTANCES_MM, FARTHEST_ASIDE_MM = (250.0, 10_000.0), 10_000.0  # as for any subject
_FACE_COLUMNS = {
    "gaze_yaw_deg": tuple(EYE_REACH_DEG[:, 0]),
    "gaze_pitch_deg": tuple(EYE_REACH_DEG[:, 1]),
    "lids_closed": (0.0, 1.0),
    "mouth_open": (0.0, 1.0),
}


def _without_unit(key: str) -> str:
    return re.sub(r"_(deg|degrees|rad|mm|cm|m|c|lux)$", "", key)


_SETTINGS = {_without_unit(key) for kind in (Subject, Motion, Environment) for key in kind.model_fields}


@dataclass(frozen=True, eq=False)
class RecordedMotion:
    trajectory: Trajectory
    start_s: float  # the file's time at the scene's time zero

    @classmethod
    def of(cls, subject: Subject) -> "RecordedMotion | None":
        if subject.trajectory is None:
            return None
        return cls(_read(subject.trajectory, stamp_of(subject.trajectory)), subject.trajectory_start_s)

    def rotation(self, time_s: float) -> Transform:
        return Transform(self.trajectory.rotations_at(self.start_s + time_s).as_matrix())

    def position_mm(self, time_s: float) -> Array | None:
        return self.trajectory.positions_at(self.start_s + time_s)

    def shift_mm(self, time_s: float) -> Array | None:
        """Of the head's origin since time zero."""
        positions_mm = self.trajectory.positions_at(self.start_s + np.array([0.0, time_s]))
        return None if positions_mm is None else positions_mm[1] - positions_mm[0]

    def value(self, column: str, time_s: float) -> float | None:
        """Of the gaze, the lids or the mouth. None if the file lacks that column."""
        given = self.trajectory.others.get(column)
        return None if given is None else float(np.interp(self.start_s + time_s, *given))

    @property
    def farthest_mm(self) -> float:
        positions_mm = self.trajectory.positions_mm
        return 0.0 if positions_mm is None else float(positions_mm[:, 2].max())


def at_its_start(subject: Subject) -> Subject:
    """With the pose that its trajectory, if it has one, gives at time zero."""
    if (recorded := RecordedMotion.of(subject)) is None:
        return subject
    pose = dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), recorded.rotation(0.0).as_angles(), strict=True))
    if (position_mm := recorded.position_mm(0.0)) is not None:
        pose |= zip(("x_mm", "y_mm", "distance_mm"), position_mm, strict=True)
    return subject.model_copy(update={key: float(value) for key, value in pose.items()})


def check_trajectory(subject: Subject, duration_s: float) -> None:
    """A file on another clock would otherwise give a head that never moves."""
    if recorded := RecordedMotion.of(subject):
        first_s, last_s = recorded.trajectory.times_s[[0, -1]]
        if first_s > recorded.start_s + duration_s or last_s < recorded.start_s:
            raise InputError(
                f"{subject.trajectory}: has no pose within the case: it runs from {first_s:.3f} to "
                f"{last_s:.3f} s, and the case starts at {recorded.start_s:.3f} s; set trajectory_start_s"
            )


@lru_cache(8)
def _read(path: Path, stamp: tuple[int, int] | None) -> Trajectory:
    """`stamp` makes a file that has changed be read again."""
    trajectory = read_trajectory(path, _FACE_COLUMNS)
    if settings := [key for key in trajectory.unread if _without_unit(key) in _SETTINGS]:
        raise InputError(
            f"{path}: a trajectory cannot set {', '.join(settings):.200}; beside the head's pose it takes"
            f" {', '.join(_FACE_COLUMNS)}. Remove those columns, and give such settings in the scenario"
        )
    if (positions_mm := trajectory.positions_mm) is not None:
        nearest_mm, farthest_mm = DISTANCES_MM
        is_outside = (positions_mm[:, 2] < nearest_mm) | (positions_mm[:, 2] > farthest_mm)
        for index in np.flatnonzero(is_outside | (np.abs(positions_mm).max(1) > FARTHEST_ASIDE_MM))[:1]:
            raise InputError(
                f"{path}: at {trajectory.times_s[index]:.3f} s the head is at "
                f"{positions_mm[index].round(1).tolist()} mm, but z must be {nearest_mm:g} to "
                f"{farthest_mm:g} mm; positions must be in the rig's frame, or be left out"
            )
    return trajectory
