"""Picking frames from a free-running thermal camera, which freezes now and then for its shutter."""

import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.devices import Clock, ThermalCamera
from eyeshine.hardware.support.errors import DeviceError, SpoiltError

PATIENCE_S = 2.0  # longer than a shutter calibration


class ThermalVideo:
    """Its frames' times are those of their content, which is `delay_s` older than the camera's stamps."""

    def __init__(self, name: str, camera: ThermalCamera, clock: Clock, delay_s: float) -> None:
        self.name, self.camera, self._clock, self._delay_s = name, camera, clock, delay_s
        self._latest: Frame | None = None

    def live_frames(self, is_running: bool) -> tuple[Frame, Frame]:
        """Two successive frames that differ: during a shutter calibration the camera repeats one."""
        clock = self._clock
        for _ in range(2):  # the second arming reconnects a camera that has just gone
            self.camera.arm()
            deadline_s, earlier = clock.now_s() + PATIENCE_S, None
            if is_running:  # to wait for two new frames would halve the rate
                earlier = self._read(clock.now_s() - self.camera.period_s)
            while clock.now_s() < deadline_s:
                latest = self._read(clock.now_s())
                if earlier is not None and latest is not None and not _same(earlier, latest):
                    self._latest = latest
                    return earlier, latest
                earlier = latest
        raise DeviceError(f"the thermal camera {self.name} gave no live frames for {2 * PATIENCE_S:g} s")

    def nearest(self, time_s: float) -> Frame:
        period_s = self.camera.period_s
        stamp_s = time_s + self._delay_s - period_s / 2
        # A freeze that began since the last look shows only against the frame just ahead.
        previous, frame = self._read(stamp_s - period_s), self._read(stamp_s)
        if frame is None or abs(frame.time_s - time_s) > max(period_s, 0.02):
            raise SpoiltError(f"the thermal camera {self.name} lost its frame")
        before = previous if previous and previous.time_s < frame.time_s else self._latest
        if before and before.time_s != frame.time_s and _same(frame, before):
            raise SpoiltError(f"the thermal camera {self.name} was frozen")
        self._latest = frame
        return frame

    def has_just_given_frame_after(self, time_s: float) -> bool:
        stamp_s = self._latest.time_s + self._delay_s if self._latest else -np.inf
        return stamp_s > max(time_s, self._clock.now_s() - self.camera.period_s / 4)

    def _read(self, after_s: float) -> Frame | None:
        frame = self.camera.read(after_s)
        return frame and Frame(frame.pixels, frame.time_s - self._delay_s)


def _same(first: Frame, second: Frame) -> bool:
    return np.array_equal(first.pixels, second.pixels)
