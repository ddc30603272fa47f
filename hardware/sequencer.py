"""The flash sequence of Zhou et al., section 3.A, for any devices: face-lit, then eye-lit."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.devices import LIGHTINGS, Devices, Lighting, OneCamera
from eyeshine.hardware.flashing import FlashBudget
from eyeshine.hardware.rig_file import TRIGGER_MARGIN_S, Timing
from eyeshine.hardware.support.errors import DeviceError, SpoiltError

FLASH_ATTEMPTS = 5
THERMAL_PATIENCE_S = 2.0  # longer than a shutter calibration
FETCH_PATIENCE_S = 0.15
UNLIT_SHARE = 0.12
LEAST_LIGHT = 0.01  # of full scale; below it in both frames, the pipeline tells a dead camera from dead lamps

# Given two successive thermal frames, the earlier first: is a flash worth it?
FlashPolicy = Callable[[Frame, Frame], bool]


class FlashSequencer:
    def __init__(self, devices: Devices, timing: Timing, should_flash: FlashPolicy) -> None:
        self._devices, self._timing, self._should_flash = devices, timing, should_flash
        self.budget = FlashBudget(devices, timing)
        self._has_captured = False

    def capture(self) -> Capture:
        """Five frames if a flash is allowed and the policy wants one, otherwise the thermal frame alone."""
        continues, self._has_captured = self._has_captured, True
        fault = ""
        for attempt in range(FLASH_ATTEMPTS):
            if attempt:
                self._devices.clock.sleep(self.budget.wait_s)
            earlier, latest = self._live_thermal_frames(continues)
            if self.budget.wait_s > 0 or not self._should_flash(earlier, latest):
                return Capture({"thermal": latest}, continues)
            try:
                nir = self._flash_pair()
                thermal = self._thermal_during(nir, latest)
                _check_lit(nir)
                return Capture(nir | {"thermal": thermal}, continues)
            except SpoiltError as error:
                fault = str(error)
        raise DeviceError(f"no whole capture in {FLASH_ATTEMPTS} attempts; in the last, {fault}")

    def _flash_pair(self) -> dict[str, Frame]:
        lights, clock, timing = self._devices.lights, self._devices.clock, self._timing
        exposing_s = timing.exposure_s + TRIGGER_MARGIN_S
        with self.budget.flash():
            lights.switch("face", True)
            clock.sleep(timing.lamp_settle_s)
            self._expose()
            lights.switch("face", False)
            lights.switch("eye", True)
            on_s = clock.now_s()
            # The transfer overlaps the relays' change, but may not keep a lamp on past the longest pulse.
            frames = self._fetch("face", on_s + timing.max_pulse_s - exposing_s - 2 * TRIGGER_MARGIN_S)
            clock.sleep(max(on_s + timing.lamp_settle_s - clock.now_s(), 0.0))
            self._expose()
        frames |= self._fetch("eye", clock.now_s() + FETCH_PATIENCE_S)
        self._check_times({name: frame.time_s for name, frame in frames.items()})
        return frames

    def _expose(self) -> None:
        self._devices.nir1.trigger(self._timing.exposure_s)
        self._devices.nir2.trigger(self._timing.exposure_s)
        self._devices.clock.sleep(self._timing.exposure_s + TRIGGER_MARGIN_S)

    def _fetch(self, lighting: Lighting, deadline_s: float) -> dict[str, Frame]:
        frames = {}
        for name, camera in (("nir1", self._devices.nir1), ("nir2", self._devices.nir2)):
            frame = camera.fetch(max(deadline_s - self._devices.clock.now_s(), 0.0))
            if frame is None:
                raise SpoiltError(f"{name} lost its {lighting}-lit frame")
            frames[f"{name}_{lighting}"] = frame
        return frames

    def _check_times(self, times_s: dict[str, float]) -> None:
        timing = self._timing
        span_s = max(times_s.values()) - min(times_s.values()) + timing.exposure_s
        skew_s = max(abs(times_s[f"nir2_{each}"] - times_s[f"nir1_{each}"]) for each in ("face", "eye"))
        if span_s > timing.max_pair_s:
            raise SpoiltError(f"the pair took {span_s:.3f} s, past max_pair_s")
        if skew_s > timing.max_skew_s:
            raise SpoiltError(f"the cameras were {skew_s:.4f} s apart, past max_skew_s")

    def _live_thermal_frames(self, is_running: bool) -> tuple[Frame, Frame]:
        """Two successive frames that differ: during a shutter calibration the camera repeats one."""
        clock, thermal = self._devices.clock, self._devices.thermal
        for _ in range(2):  # the second arming reconnects a camera that has just gone
            thermal.arm()
            deadline_s, earlier = clock.now_s() + THERMAL_PATIENCE_S, None
            if is_running:  # to wait for two new frames would halve the rate
                earlier = self._read_thermal(clock.now_s() - thermal.period_s)
            while clock.now_s() < deadline_s:
                latest = self._read_thermal(clock.now_s())
                if earlier is not None and latest is not None and not _same(earlier, latest):
                    return earlier, latest
                earlier = latest
        raise DeviceError(f"the thermal camera gave no live frames for {2 * THERMAL_PATIENCE_S:g} s")

    def _thermal_during(self, nir: dict[str, Frame], before: Frame) -> Frame:
        """The frame whose content is nearest in time to the eye-lit exposure."""
        period_s = self._devices.thermal.period_s
        stamp_s = nir["nir1_eye"].time_s + self._timing.thermal_delay_s - period_s / 2
        # A freeze that began after `before` shows only against the frame just ahead.
        previous, frame = self._read_thermal(stamp_s - period_s), self._read_thermal(stamp_s)
        if frame is None or abs(frame.time_s - nir["nir1_eye"].time_s) > max(period_s, 0.02):
            raise SpoiltError("the thermal camera lost its frame")
        if _same(frame, previous if previous and previous.time_s < frame.time_s else before):
            raise SpoiltError("the thermal camera was frozen")
        return frame

    def _read_thermal(self, after_s: float) -> Frame | None:
        frame = self._devices.thermal.read(after_s)
        return frame and Frame(frame.pixels, frame.time_s - self._timing.thermal_delay_s)


class OneCameraSequencer:
    """For the camera of Li et al., whose LEDs are its own and never switched."""

    def __init__(self, devices: OneCamera, timing: Timing) -> None:
        self._camera, self._exposure_s, self._has_captured = devices.nir1, timing.exposure_s, False

    def capture(self) -> Capture:
        continues, self._has_captured = self._has_captured, True
        for _ in range(FLASH_ATTEMPTS):
            with suppress(SpoiltError):
                self._camera.arm()
                self._camera.trigger(self._exposure_s)
                if frame := self._camera.fetch(FETCH_PATIENCE_S):
                    return Capture({"nir1_face": frame}, continues)
        raise DeviceError(f"nir1 gave no frame in {FLASH_ATTEMPTS} attempts")


def sequencer_for(
    devices: Devices | OneCamera, timing: Timing, should_flash: FlashPolicy
) -> FlashSequencer | OneCameraSequencer:
    if isinstance(devices, OneCamera):
        return OneCameraSequencer(devices, timing)
    return FlashSequencer(devices, timing, should_flash)


def _check_lit(frames: dict[str, Frame]) -> None:
    """A camera's two frames are under lamps of like power, so a far darker one missed its flash."""
    for camera in ("nir1", "nir2"):
        levels = np.array(
            [np.percentile(frames[f"{camera}_{each}"].pixels[::8, ::8], [1, 97]) for each in LIGHTINGS]
        )
        light, full_scale = levels[:, 1] - levels[:, 0].min(), frames[f"{camera}_eye"].full_scale
        if light.min() < UNLIT_SHARE * light.max() and light.max() > LEAST_LIGHT * full_scale:
            late = LIGHTINGS[light.argmin()]
            raise SpoiltError(f"the {late} lamps were late or did not light; is lamp_settle_s too short?")


def _same(first: Frame, second: Frame) -> bool:
    return np.array_equal(first.pixels, second.pixels)
