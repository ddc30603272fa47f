"""How far a fit can be trusted."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import Fit
from eyeshine.pipeline.fused.parameters import SHIFT, TURN, CamerasByName
from eyeshine.pipeline.uncertainty import TurnError, is_extreme

# The fit's own 95 % intervals of position times this hold the truth as often as they claim to, on a
# development seed.
POSITION_WIDENING = 1.1
# However many cameras see a face, its expression leaves the head's own axes in doubt. From the same seed.
HEAD_AXES_SD_RAD = np.radians([0.7, 0.25, 0.35])
# The NIR network understates the turn of real faces by up to these shares of it, as standard deviations. The
# second was chosen on four real people, and the first is assumed, since lamps leave less to chance.
LAMP_LIT_TURN_SD, ROOM_LIT_TURN_SD = 0.05, 0.12
UNFAMILIAR_SPREADS_PX = (0.68, 0.86)  # from the landmarks of most renders to those of such faces
MAX_SPREAD_PX = 1.9  # of the clearest view's landmarks; vaguer ones may be on the back of a head
MAX_MISFIT = 1.5
MIN_DRIFT_DEG, MIN_DRIFT_SDS = 0.07, 4.5


def turn_error(fit: Fit) -> TurnError:
    axes = fit.head.rotation * HEAD_AXES_SD_RAD
    covariance = fit.covariance[TURN, TURN] + axes @ axes.T
    if [each.band for each in fit.evidence] == ["nir"]:
        (nir,) = fit.evidence
        most = LAMP_LIT_TURN_SD if nir.is_lamp_lit else ROOM_LIT_TURN_SD
        doubt_rad = nir.turn_rad * np.interp(nir.least_spread_px, UNFAMILIAR_SPREADS_PX, (0, most))
        covariance += np.outer(doubt_rad, doubt_rad)
    return TurnError(covariance)


def position_uncertainty_mm(fit: Fit) -> Array:
    """Half the 95 % interval of x, y and z."""
    return 1.96 * POSITION_WIDENING * np.sqrt(np.abs(np.diag(fit.covariance)[SHIFT]))


def turn_from_deg(rig_from_head: Transform, camera: Camera) -> float:
    """How far a face is turned away from a camera."""
    sight = unit(rig_from_head.translation_mm - camera.centre_mm)
    return float(np.degrees(np.arccos(np.clip(rig_from_head.rotation[:, 2] @ sight, -1, 1))))


def reasons_for_doubt(fit: Fit, cameras: CamerasByName) -> list[str]:
    is_vague = min(each.least_spread_px for each in fit.evidence) > MAX_SPREAD_PX
    checks = {
        "uncertain_pose": is_vague or turn_error(fit).is_too_large,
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
