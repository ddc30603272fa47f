"""A DRS Tamarisk 640: raw white-hot video, with shutter calibrations only between captures."""

import threading
import time
from collections import deque
from contextlib import suppress

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real.connection import reopened
from eyeshine.hardware.real.tamarisk_protocol import Command, RefusedError, Reply, TamariskLink
from eyeshine.hardware.real.video import Video, open_video
from eyeshine.hardware.rig.drivers import TamariskSettings
from eyeshine.hardware.support.errors import DeviceError

RAW_14_BIT_SOURCE, WITH_SHUTTER = 6, 3
PENDING_POLL_S = 60.0  # as the ICD asks of a host that has turned automatic calibration off
SILENCE_S = 1.0  # without a frame, after which the camera counts as unplugged
RING_S = 0.5


class Tamarisk:
    def __init__(self, settings: TamariskSettings, reconnect_s: float) -> None:
        self._settings, self._reconnect_s = settings, reconnect_s
        self.period_s, self.version = 1 / settings.rate_hz, ""
        self._link: TamariskLink | None = None
        self._reader: _Reader | None = None
        self._calibrated_s = self._polled_s = self._usable_from_s = 0.0
        self._open()

    def arm(self) -> None:
        try:
            if self._reader is None or not self._reader.is_alive():
                raise DeviceError("not connected")
            self._calibrate_if_due()
        except DeviceError:
            reopened(self._open, self._reconnect_s)

    def read(self, after_s: float) -> Frame | None:
        after_s = max(after_s, self._usable_from_s)
        deadline_s = after_s + max(3 * self.period_s, 0.1)
        return self._reader.first_after(after_s, deadline_s) if self._reader else None

    def close(self) -> None:
        if self._reader:
            self._reader.stop()
        if self._link:
            with suppress(DeviceError):  # left off, the next program's image would slowly decay
                self._link.ask(Command.AUTOMATIC_CALIBRATION, 1)
            self._link.close()
        self._link = self._reader = None

    def _open(self) -> None:
        self.close()
        faults = []
        for part in (self._open_link, self._open_video):
            try:
                part()
            except DeviceError as error:
                faults.append(str(error))
        try:
            if faults:
                raise DeviceError("\n".join(faults))
            self._calibrate()
        except BaseException:
            self.close()
            raise

    def _open_link(self) -> None:
        if self._settings.port is None:
            raise DeviceError("Tamarisk control: the rig file does not give its port")
        link = TamariskLink(self._settings.port, self._settings.baud)
        try:
            lines = [reply.payload.rstrip(b"\0") for reply in link.ask(Command.VERSION)]
        except BaseException:
            link.close()
            raise
        self._link, self.version = link, b"; ".join(lines).decode(errors="replace")
        if "9Hz Enabled" in self.version:
            self.period_s = 1 / 9
        with suppress(RefusedError):  # older firmware has none to turn off
            link.ask(Command.CONTRAST_ENHANCEMENT, 0)
        link.ask(Command.VIDEO_SOURCE, RAW_14_BIT_SOURCE)
        link.ask(Command.WHITE_HOT)
        link.ask(Command.AUTOMATIC_CALIBRATION, 0)

    def _open_video(self) -> None:
        self._reader = _Reader(open_video(self._settings), int(RING_S / self.period_s) + 2)
        if self._reader.first_after(0.0, time.monotonic() + 2 * SILENCE_S) is None:
            raise DeviceError(self._reader.fault or "Tamarisk video: no frames come")

    def _calibrate_if_due(self) -> None:
        assert self._link is not None
        now_s, is_pending = time.monotonic(), False
        if now_s - self._polled_s > PENDING_POLL_S:
            replies, self._polled_s = self._link.ask(Command.CALIBRATION_PENDING), now_s
            is_pending = any(reply.kind == Reply.VALUE and any(reply.payload) for reply in replies)
        if is_pending or now_s - self._calibrated_s > self._settings.shutter_interval_s:
            self._calibrate()

    def _calibrate(self) -> None:
        """The raw video shows the shutter, and whether the reply marks its start or its end is not known."""
        assert self._link is not None
        self._link.ask(Command.CALIBRATE, WITH_SHUTTER)
        time.sleep(self._settings.shutter_duration_s)
        self._calibrated_s = self._polled_s = self._usable_from_s = time.monotonic()


class _Reader(threading.Thread):
    """Keeps the latest frames, so that each is stamped when it comes and not when it is wanted."""

    def __init__(self, video: Video, frames: int) -> None:
        super().__init__(daemon=True)
        self._video, self._ring = video, deque[Frame](maxlen=frames)
        self._changed, self._stopping, self.fault = threading.Condition(), threading.Event(), ""
        self.start()

    def run(self) -> None:
        latest_s = time.monotonic() + SILENCE_S
        try:
            while not self._stopping.is_set() and time.monotonic() < latest_s + SILENCE_S:
                if frame := self._video.grab():
                    latest_s = frame.time_s
                    with self._changed:
                        self._ring.append(frame)
                        self._changed.notify_all()
        except DeviceError as error:
            self.fault = str(error)
        finally:
            self._video.close()

    def first_after(self, after_s: float, deadline_s: float) -> Frame | None:
        def found() -> Frame | None:
            return next((frame for frame in self._ring if frame.time_s > after_s), None)

        with self._changed:
            return self._changed.wait_for(found, deadline_s - time.monotonic())

    def stop(self) -> None:
        self._stopping.set()
        self.join(2 * SILENCE_S)
