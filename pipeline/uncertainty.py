"""A pose's 95 % interval, and the rules by which every method calls a pose uncertain or extreme."""

from dataclasses import dataclass, field

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array

MAX_UNCERTAINTY_DEG = 9.0  # of the turn about any axis; well inside the 15° that counts as wrong
MAX_YAW_DEG, MAX_PITCH_DEG = 82.0, 66.0  # from a camera; the networks have seen little beyond
_BOTH_TAILS, _ONE_TAIL = 1.96, 1.645


@dataclass(frozen=True, eq=False)
class TurnError:
    """The turn about the rig's axes from a pose to the true one, as a Gaussian in radians."""

    covariance: Array
    mean: Array = field(default_factory=lambda: np.zeros(3))

    def intervals_deg(self, pose: Transform) -> Array:
        """Half the 95 % interval of yaw, pitch and roll."""
        yaw, pitch, _ = np.radians(pose.as_angles())
        sin, cos, tan = np.sin(yaw), np.cos(yaw), np.tan(pitch)
        by_turn = [[sin * tan, 1, cos * tan], [cos, 0, -sin], [sin / np.cos(pitch), 0, cos / np.cos(pitch)]]
        return np.degrees(self._half_widths(np.array(by_turn))).clip(max=180)

    @property
    def is_too_large(self) -> bool:
        if not np.isfinite(self.covariance).all():
            return True
        axes = np.linalg.eigh(self.covariance)[1].T
        return bool(np.degrees(self._half_widths(axes).max()) > MAX_UNCERTAINTY_DEG)

    def _half_widths(self, directions: Array) -> Array:
        sds = np.sqrt(np.abs(np.diag(directions @ self.covariance @ directions.T)))
        return np.maximum(_BOTH_TAILS * sds, np.abs(directions @ self.mean) + _ONE_TAIL * sds)


def is_extreme(rig_from_head: Transform, camera: Camera) -> bool:
    x, y, z = unit(rig_from_head.translation_mm - camera.centre_mm) @ rig_from_head.rotation
    yaw_deg, pitch_deg = np.degrees(np.arcsin(np.clip(np.abs([x, y]), 0, 1)))
    return bool(z < 0 or yaw_deg > MAX_YAW_DEG or pitch_deg > MAX_PITCH_DEG)
