"""Measures the relays' delays and the cameras' skew, by exposing at chosen moments after a command."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.devices import LIGHTINGS, Devices, Lighting
from eyeshine.hardware.flashing import FlashBudget
from eyeshine.hardware.rig_file import TRIGGER_MARGIN_S, Timing
from eyeshine.hardware.sequencer import FETCH_PATIENCE_S, FLASH_ATTEMPTS
from eyeshine.hardware.support.errors import DeviceError, SpoiltError

RESOLUTION_S = 0.001
TOLERANCE = 0.04  # of the lamp's light, within which it counts as steady or as out
MIN_LIGHT = 0.002  # of full scale


@dataclass(frozen=True)
class LampTiming:
    on_s: dict[Lighting, float]  # from the command to steady light
    off_s: dict[Lighting, float]  # and to darkness
    skews_s: list[float]  # camera 2 after camera 1, at each exposure


def measure_lamps(devices: Devices, timing: Timing, budget: FlashBudget) -> LampTiming:
    """About 30 flashes, at the pace that the relays allow. The scene must keep still."""
    longest_s = min(timing.max_pulse_s - timing.exposure_s - 0.02, 0.2)
    skews_s: list[float] = []

    def level(lighting: Lighting, delay_s: float, after_off: bool) -> float:
        for _ in range(FLASH_ATTEMPTS):
            try:
                with budget.flash():
                    devices.lights.switch(lighting, True)
                    if after_off:
                        devices.clock.sleep(longest_s)
                        devices.lights.switch(lighting, False)
                    devices.clock.sleep(delay_s)
                    for camera in (devices.nir1, devices.nir2):
                        camera.trigger(timing.exposure_s)
                    devices.clock.sleep(timing.exposure_s + TRIGGER_MARGIN_S)
                first, second = (camera.fetch(FETCH_PATIENCE_S) for camera in (devices.nir1, devices.nir2))
            except SpoiltError:
                continue
            if first and second:
                skews_s.append(second.time_s - first.time_s)
                return float(first.as_share_of_full_scale().mean())
        raise DeviceError(f"the NIR cameras gave no pair of frames in {FLASH_ATTEMPTS} attempts")

    def earliest(lighting: Lighting, after_off: bool, settled: float, light: float) -> float:
        early_s, late_s = 0.0, longest_s
        while late_s - early_s > RESOLUTION_S:
            middle_s = (early_s + late_s) / 2
            is_settled = np.abs(level(lighting, middle_s, after_off) - settled) < TOLERANCE * light
            early_s, late_s = (early_s, middle_s) if is_settled else (middle_s, late_s)
        return late_s

    on_s, off_s = {}, {}
    for lighting in LIGHTINGS:
        lit, dark = level(lighting, longest_s, False), level(lighting, longest_s, True)
        if lit - dark < MIN_LIGHT:
            remedy = "check their wiring and channel, and put something within 2 m of the rig"
            raise DeviceError(f"the {lighting} lamps give no light within {longest_s:.3f} s; {remedy}")
        on_s[lighting], off_s[lighting] = (
            earliest(lighting, False, lit, lit - dark),
            earliest(lighting, True, dark, lit - dark),
        )
    return LampTiming(on_s, off_s, skews_s)
