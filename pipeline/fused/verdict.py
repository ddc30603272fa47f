"""How far a fit can be trusted."""

import numpy as np

from hardware.geometry import Array, Transform, wrap_deg
from pipeline.fused.fit import DRIFT, TURN, Fit

# The fit's own 95 % intervals times this hold the truth as often as they claim to, on a development seed.
INTERVAL_WIDENING = 1.1
MAX_UNCERTAINTY_DEG = 9.0  # of the turn about any axis; well inside the 15° that counts as wrong
MAX_MISFIT = 1.5
MIN_DRIFT_DEG, MIN_DRIFT_SDS = 0.07, 4.0
MAX_YAW_DEG, MAX_PITCH_DEG = 82.0, 66.0  # the networks have seen little beyond


def uncertainty_deg(fit: Fit) -> Array:
    """Half the 95 % interval of yaw, pitch and roll."""
    pose, step_rad = fit.pose(), 1e-4
    nudged = [(Transform.from_rotvec(step_rad * axis) @ pose).as_angles() for axis in np.eye(3)]
    angles_from_turn = wrap_deg(nudged - pose.as_angles()).T / step_rad
    return np.sqrt(np.diag(angles_from_turn @ _turn_interval(fit) @ angles_from_turn.T))


def reasons_for_doubt(fit: Fit) -> list[str]:
    yaw, pitch, _ = np.abs(fit.pose().as_angles())
    drift, drift_sd = np.abs(fit.values[DRIFT]), np.sqrt(np.diag(fit.covariance)[DRIFT])
    checks = {
        "uncertain_pose": np.degrees(np.sqrt(np.linalg.eigvalsh(_turn_interval(fit))[-1]))
        > MAX_UNCERTAINTY_DEG,
        "poor_fit": max(fit.misfits) > MAX_MISFIT,
        "calibration_drift": ((drift > np.radians(MIN_DRIFT_DEG)) & (drift > MIN_DRIFT_SDS * drift_sd)).any(),
        "extreme_pose": yaw > MAX_YAW_DEG or pitch > MAX_PITCH_DEG,
    }
    return [reason for reason, applies in checks.items() if applies]


def _turn_interval(fit: Fit) -> Array:
    return (1.96 * INTERVAL_WIDENING) ** 2 * fit.covariance[TURN, TURN]
