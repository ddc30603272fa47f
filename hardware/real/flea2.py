"""A Point Grey Flea2 on software trigger, in one of the fixed Mono8 modes."""

import ctypes
import select
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import byref
from typing import Any

import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real import dc1394
from eyeshine.hardware.real.connection import reopened
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.drivers import Flea2Settings
from eyeshine.hardware.support.errors import DeviceError, SpoiltError

RING_BUFFERS = 6
EMBEDDED_DATA_REGISTER, EMBED_TIME_AND_COUNTER = 0x12F8, 0x80000041
READY_PATIENCE_S = 0.01
LEAST_EXPOSURE_S, EXPOSURE_STEP_S = 2e-5, 2e-5  # assumed
MAX_TRIGGER_LAG_S = 0.02
BUS_TIME_WRAPS_S = 128
_MODES = {
    (640, 480): dc1394.VIDEO_MODE_640x480_MONO8,
    (800, 600): dc1394.VIDEO_MODE_800x600_MONO8,
    (1024, 768): dc1394.VIDEO_MODE_1024x768_MONO8,
    (1280, 960): dc1394.VIDEO_MODE_1280x960_MONO8,
    (1600, 1200): dc1394.VIDEO_MODE_1600x1200_MONO8,
}
_RATES = {
    7.5: dc1394.FRAMERATE_7_5,
    15: dc1394.FRAMERATE_15,
    30: dc1394.FRAMERATE_30,
    60: dc1394.FRAMERATE_60,
}


class Flea2:
    def __init__(
        self, name: str, spec: RigCamera, settings: Flea2Settings, exposure_s: float, reconnect_s: float
    ) -> None:
        self._name, self._reconnect_s, self._exposure_s = f"Flea2 {name}", reconnect_s, exposure_s
        self._settings, size = settings, (spec.width_px, spec.height_px)
        if size not in _MODES or spec.bit_depth != 8 or spec.rate_hz > max(_RATES):
            sizes = ", ".join(f"{width}x{height}" for width, height in _MODES)
            raise DeviceError(f"{self._name}: its driver gives 8 bits, up to 60 Hz, at one of {sizes}")
        self._mode = _MODES[size]
        self._rate = _RATES[min(rate_hz for rate_hz in _RATES if rate_hz >= spec.rate_hz)]
        try:
            self._library = dc1394.load(settings.libdc1394)
        except DeviceError as error:
            raise DeviceError(f"{self._name}: {error}") from error
        self._context: Any = None
        self._camera: Any = None
        self._is_capturing = self._is_broken = False
        self._triggered: tuple[float, float] | None = None  # by the host's clock and by the bus's
        self._counter: int | None = None
        self.lost_frames = 0  # that the camera took and the host never got
        self._open()

    def arm(self) -> None:
        if self._is_broken:
            reopened(self._open, self._reconnect_s)
        with self._noting_failure():
            self._drain()

    def trigger(self, exposure_s: float) -> None:
        with self._noting_failure():
            exposure_s = max(exposure_s, LEAST_EXPOSURE_S)
            if exposure_s != self._exposure_s:
                self._set_manually(dc1394.FEATURE_SHUTTER, "exposure", exposure_s)
                self._exposure_s = exposure_s
            self._drain()
            deadline_s = time.monotonic() + READY_PATIENCE_S
            while self._get("software_trigger_get_power", ctypes.c_int):
                if time.monotonic() > deadline_s:
                    raise DeviceError(f"{self._name}: still busy with an earlier trigger")
            bus_time = ctypes.c_uint32()
            self._call("read_cycle_timer", byref(bus_time), byref(ctypes.c_uint64()))
            self._triggered = (time.monotonic(), bus_seconds(bus_time.value))
            self._call("software_trigger_set_power", dc1394.ON)

    def fetch(self, timeout_s: float) -> Frame | None:
        if self._triggered is None:
            return None
        (host_s, bus_s), self._triggered = self._triggered, None
        deadline_s = time.monotonic() + timeout_s
        with self._noting_failure():
            while True:
                for pixels, stamp_s in self._waiting_frames():
                    # The library cannot tell a stale or torn frame; the time written into it can.
                    since_trigger_s = (stamp_s - bus_s) % BUS_TIME_WRAPS_S
                    if (
                        0.9 * self._exposure_s - 2e-4
                        <= since_trigger_s
                        < self._exposure_s + MAX_TRIGGER_LAG_S
                    ):
                        return Frame(pixels, host_s + since_trigger_s - self._exposure_s / 2)
                if (left_s := deadline_s - time.monotonic()) <= 0:
                    return None
                poller = select.poll()
                poller.register(self._library.dc1394_capture_get_fileno(self._camera), select.POLLIN)
                poller.poll(1000 * left_s)

    def close(self) -> None:
        if self._camera:
            for function in ("video_set_transmission", "external_trigger_set_power"):
                with suppress(DeviceError):  # it may be unplugged
                    self._call(function, dc1394.OFF)
            if self._is_capturing:
                self._library.dc1394_capture_stop(self._camera)
            self._library.dc1394_camera_free(self._camera)
        if self._context:
            self._library.dc1394_free(self._context)
        self._context = self._camera = self._counter = self._triggered = None
        self._is_capturing, self._is_broken = False, True

    def _open(self) -> None:
        self.close()
        try:
            self._context, guid = self._library.dc1394_new(), self._settings.guid
            if not self._context:
                raise DeviceError(f"{self._name}: libdc1394 found no FireWire or USB support in this system")
            self._camera = guid and self._library.dc1394_camera_new(self._context, guid)
            if not self._camera:
                fault = (
                    f"no camera has the guid 0x{guid:016X}" if guid else "the rig file does not give its guid"
                )
                present = (
                    ", ".join(self._guids()) or "none; check the cable, its power and access to /dev/fw*"
                )
                raise DeviceError(f"{self._name}: {fault}. Cameras on the bus: {present}")
            self._configure()
        except BaseException:
            self.close()
            raise
        self._is_broken = False

    def _configure(self) -> None:
        self._call("video_set_transmission", dc1394.OFF)  # a crash leaves it streaming
        # The camera's `bmode_capable` says nothing of the card and cable, so only the rig file asks for S800.
        is_fast = self._settings.speed_mbit_s == 800
        if is_fast:
            self._call("video_set_operation_mode", dc1394.OPERATION_MODE_1394B)  # or S800 is refused
        self._call("video_set_iso_speed", dc1394.ISO_SPEED_800 if is_fast else dc1394.ISO_SPEED_400)
        self._call("video_set_mode", self._mode)
        self._call("video_set_framerate", self._rate)
        for feature in (dc1394.FEATURE_EXPOSURE, dc1394.FEATURE_GAMMA, dc1394.FEATURE_SHARPNESS):
            if self._get("feature_is_present", ctypes.c_int, feature):
                self._call("feature_set_power", feature, dc1394.OFF)
        self._set_manually(dc1394.FEATURE_SHUTTER, "exposure", self._exposure_s)
        self._set_manually(dc1394.FEATURE_GAIN, "gain", self._settings.gain_db)
        self._call("external_trigger_set_mode", dc1394.TRIGGER_MODE_0)
        self._call("external_trigger_set_source", dc1394.TRIGGER_SOURCE_SOFTWARE)
        self._call("external_trigger_set_power", dc1394.ON)
        register = ctypes.c_uint32(EMBED_TIME_AND_COUNTER)
        for function in ("set_control_registers", "get_control_registers"):
            self._call(function, EMBEDDED_DATA_REGISTER, byref(register), 1)
        if register.value & 0x800003FF != EMBED_TIME_AND_COUNTER:
            raise DeviceError(f"{self._name}: its firmware does not embed the time and the frame counter")
        self._call("capture_setup", RING_BUFFERS, dc1394.CAPTURE_FLAGS_DEFAULT)
        self._is_capturing = True
        self._call("video_set_transmission", dc1394.ON)

    def _set_manually(self, feature: int, meaning: str, value: float) -> None:
        self._call("feature_set_power", feature, dc1394.ON)
        self._call("feature_set_mode", feature, dc1394.FEATURE_MODE_MANUAL)
        self._call("feature_set_absolute_control", feature, dc1394.ON)
        self._call("feature_set_absolute_value", feature, value)  # reports success even when it fails
        held = self._get("feature_get_absolute_value", ctypes.c_float, feature)
        if abs(held - value) > (0.2 if feature == dc1394.FEATURE_GAIN else 0.05 * value + EXPOSURE_STEP_S):
            raise DeviceError(f"{self._name}: its {meaning} is {held:.4g} after being set to {value:.4g}")

    def _waiting_frames(self) -> Iterator[tuple[np.ndarray, float]]:
        """Copies of the frames in the ring, oldest first, each with the bus time of its exposure's end."""
        for _ in range(RING_BUFFERS):
            frame = ctypes.POINTER(dc1394.VideoFrame)()
            self._call("capture_dequeue", dc1394.CAPTURE_POLICY_POLL, byref(frame))
            if not frame:
                return
            content, (width, height) = ctypes.string_at(frame[0].image, frame[0].image_bytes), frame[0].size
            self._call("capture_enqueue", frame)
            stamp, counter = struct.unpack_from(">II", content)
            if counter == self._counter:  # a buffer that was never refilled
                continue
            self.lost_frames += 0 if self._counter is None else (counter - self._counter - 1) % 2**32
            self._counter = counter
            pixels = np.frombuffer(content, np.uint8).reshape(height, -1)[:, :width].copy()
            pixels[0, :8] = pixels[1, :8]  # the embedded data would look like bright spots
            yield pixels, bus_seconds(stamp)

    def _drain(self) -> None:
        self._triggered = None
        for _ in self._waiting_frames():
            pass

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            if self._is_broken:
                raise DeviceError(f"{self._name}: not connected")
            yield
        except DeviceError as error:
            self._is_broken = True
            raise SpoiltError(str(error)) from error

    def _guids(self) -> list[str]:
        cameras = ctypes.POINTER(dc1394.CameraList)()
        if self._library.dc1394_camera_enumerate(self._context, byref(cameras)) or not cameras:
            return []
        guids = [f"0x{cameras[0].ids[index].guid:016X}" for index in range(cameras[0].num)]
        self._library.dc1394_camera_free_list(cameras)
        return guids

    def _get(self, function: str, kind: Any, *arguments: Any) -> Any:
        result = kind()
        self._call(function, *arguments, byref(result))
        return result.value

    def _call(self, function: str, *arguments: Any) -> None:
        if code := getattr(self._library, f"dc1394_{function}")(self._camera, *arguments):
            meaning = (self._library.dc1394_error_get_string(code) or b"unknown").decode()
            raise DeviceError(f"{self._name}: {function} failed: {meaning} ({code})")


def bus_seconds(word: int) -> float:
    """FireWire's cycle time: seconds, cycles of 125 µs, and 3,072nds of a cycle."""
    return (word >> 25) + ((word >> 12 & 0x1FFF) + (word & 0xFF0) / 3072) / 8000
