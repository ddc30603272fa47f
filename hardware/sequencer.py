"""The flash sequence of Zhou et al., section 3.A, for any devices: face-lit, then eye-lit."""

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np
from pydantic import Field

from hardware.capture import Capture, Frame
from hardware.devices import LIGHTINGS, Devices, Lighting
from hardware.documents import Settings
from hardware.errors import DeviceError

FLASH_ATTEMPTS = 4
THERMAL_PATIENCE_S = 2.0  # longer than a shutter calibration
UNLIT_SHARE = 0.12
TRIGGER_MARGIN_S = 0.001  # lamps stay on this long past the exposure

# Given two successive thermal frames, the earlier first: is a flash worth it?
FlashPolicy = Callable[[Frame, Frame], bool]


class Timing(Settings):
    # Skin at 0.6 m stays just under saturation.
    exposure_s: float = Field(default=0.005, gt=0, le=0.05)
    # From command to steady light: USB 8 ms, relay 10 ms, bounce 5 ms (assumed).
    lamp_settle_s: float = Field(default=0.025, ge=0, le=0.5)
    # From the start of the face-lit exposure to the end of the eye-lit one (the paper's 70 ms).
    max_pair_s: float = Field(default=0.070, gt=0, le=2)
    # How much older than its stamp a thermal frame's content is: the bolometer's time constant (assumed).
    thermal_delay_s: float = Field(default=0.012, ge=0, le=0.5)


class FlashSequencer:
    def __init__(self, devices: Devices, timing: Timing, should_flash: FlashPolicy) -> None:
        self._devices, self._timing, self._should_flash = devices, timing, should_flash
        self._has_captured = False

    def capture(self) -> Capture:
        """Five frames if the policy wants a flash, otherwise the thermal frame alone."""
        continues, self._has_captured = self._has_captured, True
        fault = ""
        for _ in range(FLASH_ATTEMPTS):
            earlier, latest = self._live_thermal_frames()
            if not self._should_flash(earlier, latest):
                return Capture(latest, continues=continues)
            try:
                nir = self._flash_pair()
                return Capture(self._thermal_during(nir, latest), nir, continues)
            except _SpoiltError as error:
                fault = str(error)
        raise DeviceError(f"no whole capture in {FLASH_ATTEMPTS} attempts; in the last, {fault}")

    def _flash_pair(self) -> dict[str, Frame]:
        devices, timing = self._devices, self._timing
        frames: dict[str, Frame] = {}
        with ExitStack() as on_the_way_out:
            for lighting in LIGHTINGS:
                on_the_way_out.callback(devices.lights.switch, lighting, False)
            devices.lights.switch("face", True)
            devices.clock.sleep(timing.lamp_settle_s)
            self._expose()
            devices.lights.switch("face", False)
            devices.lights.switch("eye", True)
            settled_s = devices.clock.now_s() + timing.lamp_settle_s
            frames |= self._fetch("face")  # the transfer overlaps the relays' change
            devices.clock.sleep(max(settled_s - devices.clock.now_s(), 0.0))
            self._expose()
        frames |= self._fetch("eye")
        span_s = float(np.ptp([frame.time_s for frame in frames.values()])) + timing.exposure_s
        if span_s > timing.max_pair_s:
            raise _SpoiltError(
                f"the pair took {span_s * 1e3:.0f} ms, past max_pair_s of {timing.max_pair_s:g}"
            )
        _check_lit(frames)
        return frames

    def _expose(self) -> None:
        self._devices.nir1.trigger(self._timing.exposure_s)
        self._devices.nir2.trigger(self._timing.exposure_s)
        self._devices.clock.sleep(self._timing.exposure_s + TRIGGER_MARGIN_S)

    def _fetch(self, lighting: Lighting) -> dict[str, Frame]:
        frames = {}
        for name, camera in (("nir1", self._devices.nir1), ("nir2", self._devices.nir2)):
            frame = camera.fetch()
            if frame is None:
                raise _SpoiltError(f"{name} lost its {lighting}-lit frame")
            frames[f"{name}_{lighting}"] = frame
        return frames

    def _live_thermal_frames(self) -> tuple[Frame, Frame]:
        """Two successive frames that differ: during a shutter calibration the camera repeats one."""
        clock = self._devices.clock
        deadline_s = clock.now_s() + THERMAL_PATIENCE_S
        earlier = None
        while clock.now_s() < deadline_s:
            latest = self._read_thermal(clock.now_s())
            if earlier is not None and latest is not None and not _same(earlier, latest):
                return earlier, latest
            earlier = latest
        raise DeviceError(f"the thermal camera gave no live frames for {THERMAL_PATIENCE_S:g} s")

    def _thermal_during(self, nir: dict[str, Frame], before: Frame) -> Frame:
        """The frame whose content is nearest in time to the eye-lit exposure."""
        period_s = self._devices.thermal.period_s
        stamp_s = nir["nir1_eye"].time_s + self._timing.thermal_delay_s - period_s / 2
        # A freeze that began after `before` shows only against the frame just ahead.
        previous, frame = self._read_thermal(stamp_s - period_s), self._read_thermal(stamp_s)
        if frame is None:
            raise _SpoiltError("the thermal camera lost its frame")
        if _same(frame, previous or before):
            raise _SpoiltError("the thermal camera was frozen")
        return frame

    def _read_thermal(self, after_s: float) -> Frame | None:
        frame = self._devices.thermal.read(after_s)
        return frame and Frame(frame.pixels, frame.time_s - self._timing.thermal_delay_s)


class _SpoiltError(Exception):
    """This attempt failed, and another may not."""


def _check_lit(frames: dict[str, Frame]) -> None:
    """All four frames show one scene under lamps of like power, so one that is far darker missed its flash."""
    spans = {}
    for name, frame in frames.items():
        dark, bright = np.percentile(frame.pixels[::8, ::8], [1, 97])
        spans[name] = (bright - dark) / np.iinfo(frame.pixels.dtype).max
    darkest = min(spans, key=spans.__getitem__)
    if spans[darkest] < UNLIT_SHARE * max(spans.values()):
        raise _SpoiltError(f"{darkest} was not lit; is lamp_settle_s shorter than the relay's delay?")


def _same(first: Frame, second: Frame) -> bool:
    return np.array_equal(first.pixels, second.pixels)
