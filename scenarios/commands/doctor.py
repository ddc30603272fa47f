"""`eyeshine doctor`: what is missing, and what the rig's timings should be."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eyeshine.hardware.calibration import PAPER_CALIBRATION, Calibration
from eyeshine.hardware.devices import Devices
from eyeshine.hardware.flashing import FlashBudget
from eyeshine.hardware.lamp_timing import measure_lamps
from eyeshine.hardware.real.rig import real_camera, real_devices
from eyeshine.hardware.real.system import system_faults
from eyeshine.hardware.rig_file import Timing
from eyeshine.hardware.sequencer import FlashSequencer, OneCameraSequencer
from eyeshine.hardware.support.errors import DeviceError
from eyeshine.pipeline.fused.thermal_delay import extra_thermal_delay_s
from eyeshine.pipeline.wake import shows_warm_or_moving_target
from eyeshine.twin.devices import twin_devices
from eyeshine.twin.rig import Rig
from eyeshine.twin.scene import Motion, Scene, Subject
from eyeshine.twin.world import World

SWAY_CAPTURES = 8
SETTLE_MARGIN_S = 0.003  # for the relays' jitter
_SWAYING = Subject(distance_mm=1200, x_mm=-50, y_mm=-40, motion=Motion(x_mm_s=200, period_s=1.37))

Findings = dict[str, Any]
Say = Callable[[str], None]


def examine_real(rig: Rig, measure: bool, say: Say) -> Findings:
    faults = [] if rig.has_one_camera else list(system_faults(rig.devices))
    try:
        if rig.has_one_camera:  # it has no relays and no second camera to time
            with real_camera(rig) as camera:
                OneCameraSequencer(camera, rig.timing).capture()
            return {"faults": faults}
        with real_devices(rig) as devices:
            # A wrong calibration shifts every frame alike, which the measurement of delay ignores.
            found = (
                _timings(devices, devices, rig.timing, rig.calibration or PAPER_CALIBRATION, say)
                if measure
                else {}
            )
    except DeviceError as error:
        return {"faults": faults + str(error).splitlines()}
    return {"faults": faults} | found


def examine_twin(rig: Rig, say: Say) -> Findings:
    if rig.has_one_camera:
        return {"faults": []}
    still, swaying = (
        twin_devices(World(Scene(subjects=subjects), rig, seed=0)) for subjects in ([], [_SWAYING])
    )
    true = {
        "lamp_on_s": rig.relays.delay_s + rig.relays.bounce_s,
        "lamp_off_s": rig.relays.release_s,
        "skew_s": rig.nir.skew_s,
        "thermal_delay_s": rig.thermal.time_constant_s + rig.thermal.latency_s,
    }
    return {"faults": [], "true": true} | _timings(still, swaying, rig.timing, rig.cameras, say)


def _timings(
    still: Devices, swaying: Devices, timing: Timing, calibration: Calibration, say: Say
) -> Findings:
    say("Timing the lamps, with about 30 flashes. Keep the scene still.")
    budget = FlashBudget(still, timing)
    lamps = measure_lamps(still, timing, budget)
    on_s, off_s, worst_skew_s = (
        max(lamps.on_s.values()),
        max(lamps.off_s.values()),
        float(np.abs(lamps.skews_s).max()),
    )
    settle_s = max(on_s, off_s) + SETTLE_MARGIN_S
    proposed = {
        "lamp_settle_s": settle_s,
        "max_skew_s": 2 * worst_skew_s + 0.002,
        "max_pair_s": max(timing.max_pair_s, settle_s + 2 * timing.exposure_s + 0.015),
    }

    say(
        f"Timing the thermal video, with {SWAY_CAPTURES} flashes. "
        "Face the rig from 1.2 m and sway from side to side."
    )
    sequencer = FlashSequencer(swaying, timing.model_copy(update=proposed), shows_warm_or_moving_target)
    captures = []
    for _ in range(SWAY_CAPTURES):
        swaying.clock.sleep(max(sequencer.budget.wait_s, budget.wait_s * (still is swaying), 0.3))
        captures.append(sequencer.capture())
    extra_s = extra_thermal_delay_s(calibration, [capture for capture in captures if capture.flashed])
    delay_s = None if extra_s is None else max(timing.thermal_delay_s + extra_s, 0.0)
    measured = {
        "lamp_on_s": on_s,
        "lamp_off_s": off_s,
        "skew_s": float(np.median(lamps.skews_s)),
        "thermal_delay_s": delay_s,
    }
    proposed |= {} if delay_s is None else {"thermal_delay_s": delay_s}
    return {"measured": measured, "timing": {key: round(value, 4) for key, value in proposed.items()}}
