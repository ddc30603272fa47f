"""A pose's 95 % interval, and the one rule by which every method calls a pose uncertain."""

from dataclasses import dataclass, field

import numpy as np

from eyeshine.hardware.geometry import Transform, wrap_deg
from eyeshine.hardware.support.arrays import Array

MAX_UNCERTAINTY_DEG = 9.0  # of the turn about any axis; well inside the 15° that counts as wrong
_BOTH_TAILS, _ONE_TAIL = 1.96, 1.645


@dataclass(frozen=True, eq=False)
class TurnError:
    """The turn about the rig's axes from a pose to the true one, as a Gaussian in radians."""

    covariance: Array
    mean: Array = field(default_factory=lambda: np.zeros(3))

    def intervals_deg(self, pose: Transform) -> Array:
        """Half the 95 % interval of yaw, pitch and roll."""
        step_rad = 1e-4
        nudged = [(Transform.from_rotvec(step_rad * axis) @ pose).as_angles() for axis in np.eye(3)]
        return self._half_widths(wrap_deg(nudged - pose.as_angles()).T / step_rad)

    @property
    def is_too_large(self) -> bool:
        if not np.isfinite(self.covariance).all():
            return True
        axes = np.linalg.eigh(self.covariance)[1].T
        return bool(np.degrees(self._half_widths(axes).max()) > MAX_UNCERTAINTY_DEG)

    def _half_widths(self, directions: Array) -> Array:
        sds = np.sqrt(np.abs(np.diag(directions @ self.covariance @ directions.T)))
        return np.maximum(_BOTH_TAILS * sds, np.abs(directions @ self.mean) + _ONE_TAIL * sds)
