"""What the fit solves for: the head's pose, motion, gaze and shape, and how far the calibration is off."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol, Self

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM, PUPIL_REACH_MM
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.landmarks import Landmarks
from eyeshine.pipeline.reference import reference_head

# The parts of the vector. The shape's modes come next, and then three of drift for each camera.
TURN = slice(0, 3)  # radians about the rig's axes, at the head's origin
SHIFT = slice(3, 6)  # the head's origin, in mm
SPIN = slice(6, 9)  # rad/s
VELOCITY = slice(9, 12)  # mm/s
GAZE = slice(12, 14)  # yaw and pitch in radians
SLACK = slice(14, 17)  # moves the cameras as a Suspicion allows
SHAPE_AT = SLACK.stop

MIN_RANGE_MM = 100.0
LEAST_SPREAD_RAD = 1e-4  # of the landmarks of any face that a lens resolves
SQPNP_LEAST_VARIANCE = 2e-5  # OpenCV raises an error for points that are much closer together


class CamerasByName(Protocol):
    def __getitem__(self, name: str, /) -> Camera: ...


@dataclass(frozen=True)
class Suspicion:
    """A way in which the calibration may be grossly wrong, and which the fit is then free to correct.

    `turned`: the cameras have been knocked. `moved`: a camera's pose is unrelated to the others', as it is
    when it shows another moment. `scale`: all the translations are off by one factor.
    """

    kind: Literal["turned", "moved", "scale"]
    cameras: tuple[str, ...] = ()

    def slack_axes(self, name: str, camera: Camera) -> Array:
        """How the SLACK parameters move a camera's translation, in mm."""
        if self.kind == "scale":
            return np.outer(camera.translation_mm, (1, 0, 0))
        return np.eye(3) * (1000 if self.kind == "moved" and name in self.cameras else 0)


@dataclass(frozen=True, eq=False)
class HeadState:
    rotation: Array  # TURN is always folded into this, and is zero in `values`
    values: Array
    cameras: tuple[str, ...] = ()  # those that have a drift among the values
    suspicion: Suspicion | None = None

    @classmethod
    def from_landmarks(cls, camera: Camera, landmarks: Landmarks) -> Self | None:
        """The mean head's pose by PnP, as a start."""
        head = reference_head()
        plane = camera.undistort(landmarks.points_px)
        if not np.isfinite(plane).all() or plane.std(0).min() < LEAST_SPREAD_RAD:
            return None
        solver = cv2.SOLVEPNP_SQPNP if plane.var(0).sum() > SQPNP_LEAST_VARIANCE else cv2.SOLVEPNP_EPNP
        found, rotvec, translation = cv2.solvePnP(head.facing_mm, plane, np.eye(3), None, flags=solver)
        if not found or translation[2, 0] < MIN_RANGE_MM:
            return None
        pose = camera.rig_from_camera @ Transform(cv2.Rodrigues(rotvec)[0], translation.ravel())
        values = np.zeros(SHAPE_AT + head.modes_mm.shape[2])
        values[SHIFT] = pose.translation_mm
        return cls(pose.rotation, values)

    def for_cameras(self, names: Sequence[str], suspicion: Suspicion | None) -> "HeadState":
        """The same head, with these cameras as they were calibrated."""
        values = np.concatenate([self.values[: self.drift.start], np.zeros(3 * len(names))])
        values[SLACK] = 0
        return HeadState(self.rotation, values, tuple(names), suspicion)

    def stepped(self, step: Array) -> Self:
        values = self.values + step
        values[TURN], values[GAZE] = 0, values[GAZE].clip(-0.9, 0.9)
        return replace(self, rotation=cv2.Rodrigues(step[TURN])[0] @ self.rotation, values=values)

    @property
    def shape(self) -> slice:
        """In standard deviations along the reference head's modes."""
        return slice(SHAPE_AT, self.drift.start)

    @property
    def drift(self) -> slice:
        """Each camera's turn about its own axes since calibration, in radians."""
        return slice(len(self.values) - 3 * len(self.cameras), len(self.values))

    def drift_of(self, name: str) -> slice:
        start = self.drift.start + 3 * self.cameras.index(name)
        return slice(start, start + 3)

    @cached_property
    def shape_mm(self) -> Array:
        """(landmarks, 3) in the head frame, with the eyes as pupils."""
        head, (yaw, pitch) = reference_head(), self.values[GAZE]
        shape = head.mean_mm + head.modes_mm @ self.values[self.shape]
        shape[: len(EYES)] += PUPIL_REACH_MM * np.array(
            [-np.sin(yaw) * np.cos(pitch), np.sin(pitch), -np.cos(yaw) * np.cos(pitch)]
        )
        return shape

    @cached_property
    def centre_mm(self) -> Array:
        return self.pose().apply(FACE_CENTRE_MM)

    def pose(self, age_s: float = 0.0) -> Transform:
        """`rig_from_head`, at the capture's time or a moment from it."""
        return Transform(self.rotation_at(age_s), self.values[SHIFT] + self.values[VELOCITY] * age_s)

    def rotation_at(self, age_s: float) -> Array:
        return cv2.Rodrigues(self.values[SPIN] * age_s)[0] @ self.rotation if age_s else self.rotation

    def slack_axes(self, camera: Camera, name: str) -> Array:
        return self.suspicion.slack_axes(name, camera) if self.suspicion else np.zeros((3, 3))

    def drift_rotation(self, name: str) -> Array:
        return cv2.Rodrigues(self.values[self.drift_of(name)])[0] if name in self.cameras else np.eye(3)

    def camera_from_rig(self, camera: Camera, name: str) -> Transform:
        """As the fit has corrected it."""
        mount, drift = camera.camera_from_rig, self.drift_rotation(name)
        slack_mm = self.slack_axes(camera, name) @ self.values[SLACK] if self.suspicion else 0.0
        return Transform(drift @ mount.rotation, drift @ (mount.translation_mm + slack_mm))

    def as_seen_by(self, camera: Camera, name: str, age_s: float = 0.0) -> Transform:
        """The pose at which the calibrated camera would see what the corrected one does."""
        return camera.rig_from_camera @ self.camera_from_rig(camera, name) @ self.pose(age_s)
