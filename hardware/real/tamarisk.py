"""A DRS Tamarisk 640: raw white-hot video, with shutter calibrations only between captures."""

import time
from contextlib import suppress

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real.connection import reopened
from eyeshine.hardware.real.gige_bridge import GigeVideo
from eyeshine.hardware.real.tamarisk_protocol import Command, RefusedError, Reply, TamariskLink
from eyeshine.hardware.real.v4l2_video import Mode, V4l2Video
from eyeshine.hardware.real.video import VideoReader, VideoStream
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.drivers import TamariskSettings
from eyeshine.hardware.support.errors import DeviceError

RAW_14_BIT_SOURCE, WITH_SHUTTER = 6, 3
PENDING_POLL_S = 60.0  # as the ICD asks of a host that has turned automatic calibration off
SILENCE_S = 1.0  # without a frame, after which the camera counts as unplugged


class Tamarisk:
    def __init__(self, spec: RigCamera, settings: TamariskSettings, reconnect_s: float) -> None:
        self._settings, self._reconnect_s = settings, reconnect_s
        self.period_s, self.version = 1 / spec.rate_hz, ""
        self._shape = (spec.height_px, spec.width_px)
        self._link: TamariskLink | None = None
        self._reader: VideoReader | None = None
        self._calibrated_s = self._polled_s = self._usable_from_s = 0.0
        self._open()

    def arm(self) -> None:
        try:
            if self._reader is None or self._reader.fault:
                raise DeviceError("not connected")
            self._calibrate_if_due()
        except DeviceError:
            reopened(self._open, self._reconnect_s)

    def read(self, after_s: float) -> Frame | None:
        after_s = max(after_s, self._usable_from_s)
        deadline_s = after_s + max(3 * self.period_s, 0.1)
        return self._reader.read(after_s, deadline_s) if self._reader else None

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
            replies = link.ask(Command.VERSION)
            # Only verbose mode tells of the 9 Hz model, and it can only be toggled: so ask in both states.
            with suppress(RefusedError):
                link.ask(Command.TOGGLE_VERBOSE)
                replies += link.ask(Command.VERSION)
                link.ask(Command.TOGGLE_VERBOSE)
            lines = dict.fromkeys(reply.payload.rstrip(b"\0") for reply in replies)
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
        settings, shape = self._settings, self._shape
        if settings.gige:
            video: VideoStream = GigeVideo(settings.gige, shape)
        elif settings.v4l2:
            video = V4l2Video(f"Tamarisk video at {settings.v4l2}", settings.v4l2, [Mode("Y16 ", shape)])
        else:
            raise DeviceError("Tamarisk video: the rig file gives neither its gige nor its v4l2")
        self._reader = VideoReader("Tamarisk video", video, self.period_s, SILENCE_S)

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
