"""The reasons that a pipeline should give for the faults of a simulated rig."""

from eyeshine.pipeline.health import LAMPS_LATE, LAMPS_LATE_OR_WEAK, dead_camera, stale_camera
from eyeshine.twin.rig import Rig

_FAULTS = (
    "calibration_",
    "cameras_disagree",
    "flashes_swapped",
    LAMPS_LATE,
    dead_camera(""),
    stale_camera(""),
)


def names_a_fault(reason: str) -> bool:
    return reason.startswith(_FAULTS)


def true_faults(rig: Rig) -> list[str]:
    error, relays, faults = rig.calibration_error, rig.relays, rig.faults
    is_late = relays.delay_s + relays.bounce_s + relays.jitter_s > rig.timing.lamp_settle_s
    applies = {
        "calibration_drift": error.drift_deg or error.thermal_drift_deg or error.baseline_mm,
        "calibration_scale": error.size != 1,
        "flashes_swapped": relays.swapped,
        LAMPS_LATE: is_late,
        LAMPS_LATE_OR_WEAK: is_late,
        dead_camera(str(faults.dead_camera)): faults.dead_camera,
        stale_camera(str(faults.stale_camera)): faults.stale_camera,
    }
    return [reason for reason, holds in applies.items() if holds]
