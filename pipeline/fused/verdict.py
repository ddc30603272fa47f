"""How far a fit can be trusted."""

import numpy as np

from eyeshine.pipeline.fused.fit import Fit
from eyeshine.pipeline.fused.parameters import TURN
from eyeshine.pipeline.uncertainty import TurnError

# The fit's own 95 % intervals times this hold the truth as often as they claim to, on a development seed.
INTERVAL_WIDENING = 1.1
MAX_MISFIT = 1.5
MIN_DRIFT_DEG, MIN_DRIFT_SDS = 0.07, 4.0
MAX_YAW_DEG, MAX_PITCH_DEG = 82.0, 66.0  # the networks have seen little beyond


def turn_error(fit: Fit) -> TurnError:
    return TurnError(INTERVAL_WIDENING**2 * fit.covariance[TURN, TURN])


def reasons_for_doubt(fit: Fit) -> list[str]:
    yaw, pitch, _ = np.abs(fit.head.pose().as_angles())
    checks = {
        "uncertain_pose": turn_error(fit).is_too_large,
        "poor_fit": not max(fit.misfits) <= MAX_MISFIT,
        "extreme_pose": yaw > MAX_YAW_DEG or pitch > MAX_PITCH_DEG,
    }
    return [reason for reason, applies in checks.items() if applies]


def has_drifted(fit: Fit) -> bool:
    """Whether some camera has turned by an angle that matters, and that chance does not explain."""
    for part in map(fit.head.drift_of, fit.head.cameras):
        drift = fit.head.values[part]
        sds = np.sqrt(abs(drift @ np.linalg.solve(fit.covariance[part, part], drift)))
        if np.linalg.norm(drift) > np.radians(MIN_DRIFT_DEG) and sds > MIN_DRIFT_SDS:
            return True
    return False
