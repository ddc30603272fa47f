"""How far a fit can be trusted."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import Fit
from eyeshine.pipeline.fused.parameters import SHIFT, TURN, Cameras
from eyeshine.pipeline.uncertainty import TurnError, is_extreme

# The fit's own 95 % intervals times this hold the truth as often as they claim to, on a development seed.
INTERVAL_WIDENING = 1.1
# However many cameras see a face, its expression leaves the head's own axes in doubt. From the same seed.
HEAD_AXES_SD_RAD = np.radians([0.7, 0.25, 0.35])
# Real turned faces are unlike the twin's, and NIR landmarks then err far more than they say. They are also
# vaguer than this, which few of the twin's are. Chosen on four real people.
FAMILIAR_SPREAD_PX = 1.0
MAX_MISFIT = 1.5
MIN_DRIFT_DEG, MIN_DRIFT_SDS = 0.07, 4.0


def turn_error(fit: Fit) -> TurnError:
    axes = fit.head.rotation * HEAD_AXES_SD_RAD
    widening = INTERVAL_WIDENING
    if [each.band for each in fit.evidence] == ["nir"]:
        widening *= float(np.clip((fit.evidence[0].least_spread_px / FAMILIAR_SPREAD_PX) ** 4, 1, 3))
    return TurnError(widening**2 * fit.covariance[TURN, TURN] + axes @ axes.T)


def position_uncertainty_mm(fit: Fit) -> Array:
    """Half the 95 % interval of x, y and z."""
    return 1.96 * INTERVAL_WIDENING * np.sqrt(np.abs(np.diag(fit.covariance)[SHIFT]))


def turn_from_deg(rig_from_head: Transform, camera: Camera) -> float:
    """How far a face is turned away from a camera."""
    sight = unit(rig_from_head.translation_mm - camera.centre_mm)
    return float(np.degrees(np.arccos(np.clip(rig_from_head.rotation[:, 2] @ sight, -1, 1))))


def reasons_for_doubt(fit: Fit, cameras: Cameras) -> list[str]:
    checks = {
        "uncertain_pose": turn_error(fit).is_too_large,
        "poor_fit": not max(fit.misfits) <= MAX_MISFIT,
        "extreme_pose": all(is_extreme(fit.head.pose(), cameras[name]) for name in fit.head.cameras),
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
