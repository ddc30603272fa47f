"""A GenICam camera over GigE or USB3, as a triggered NIR camera whose output lines can strobe lamps."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import byref, c_double
from dataclasses import dataclass, field

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real.aravis import AravisCamera
from eyeshine.hardware.real.connection import reopened, to_full_range
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.drivers import CameraOutput, GenicamSettings, runs_free
from eyeshine.hardware.support.errors import DeviceError, SpoiltError

LATEST_FRAME_S = 0.4  # after its exposure; twice as long as Aravis waits for missing packets
LAST_PACKETS_S = 0.05  # after a camera has been stopped (assumed)
EXPOSURE_STEP_S = 5e-5  # a camera may round to its row time (assumed)
GAIN_STEP = 0.5
_WHILE_EXPOSING = "ExposureActive"
_USER_OUTPUTS = ("UserOutput", *(f"UserOutput{number}" for number in range(4)))
# A camera that has one of these would otherwise change its picture by itself.
_MANUAL = {"ExposureAuto": "Off", "GainAuto": "Off", "ExposureMode": "Timed"}


@dataclass
class TriggerWire:
    """A camera that is triggered by software, and those that it pulses. It fires once all are ready."""

    cameras: list["GenicamCamera"] = field(default_factory=list)


class GenicamCamera:
    def __init__(
        self,
        name: str,
        spec: RigCamera,
        settings: GenicamSettings,
        strobes: dict[str, CameraOutput],
        wire: TriggerWire,
        reconnect_s: float,
    ) -> None:
        self._name = f"{name} at {settings.address or settings.usb}"
        self._spec = spec
        self._settings = settings
        self._strobes, self._wire, self._reconnect_s = strobes, wire, reconnect_s
        self._camera: AravisCamera | None = None
        self._off_sources: dict[str, str] = {}  # by line
        self._lit: set[str] = set()
        self._is_broken = self._is_ready = self._is_wanted = False
        self._started_s: float | None = None  # the exposure whose frame has not come yet
        self._open()
        wire.cameras.append(self)

    def arm(self) -> None:
        self._is_ready = False
        if not self._is_broken:
            with suppress(SpoiltError), self._connected() as camera:
                self._drop_frames(camera)
        if self._is_broken:
            reopened(self._open, self._reconnect_s)

    def trigger(self, exposure_s: float) -> None:
        with self._connected() as camera:
            self._drop_frames(camera)
            self._set_exposure(camera, min(max(exposure_s, self._least_s), self._most_s))
        self._is_ready, cameras = True, self._wire.cameras
        if not all(each._is_ready for each in cameras):
            return
        before_s = time.monotonic()
        for each in cameras:
            each._is_ready, each._started_s = False, before_s
        for each in cameras:
            if each._settings.trigger_line is None:
                with each._connected() as camera:
                    camera.call("software_trigger")
        started_s = (before_s + time.monotonic()) / 2  # between the command and its acknowledgement
        for each in cameras:
            each._is_wanted, each._started_s = True, started_s

    def fetch(self, timeout_s: float) -> Frame | None:
        is_wanted, self._is_wanted, started_s = self._is_wanted, False, self._started_s
        if not is_wanted or started_s is None:
            return None
        deadline_s = time.monotonic() + timeout_s
        with self._connected() as camera:
            has_come, frame = camera.pop(timeout_s)
            if runs_free(self._settings):  # a frame starts to arrive as its first row's exposure ends
                while frame and frame.time_s - self._exposure_s < started_s:
                    _, frame = camera.pop(deadline_s - time.monotonic())
                has_come, started_s = True, frame.time_s - self._exposure_s if frame else started_s
        if has_come:
            self._started_s, self._has_missed = None, False
        middle_s = started_s + (self._exposure_s + self._spec.rolling_s) / 2
        return frame and Frame(to_full_range(frame.pixels, self._bits), middle_s)

    def switch(self, light: str, on: bool) -> None:
        """A lamp that is switched on is lit only while the camera exposes."""
        if on == (light in self._lit):
            return
        line = self._strobes[light].line
        self._lit.add(light)  # until it is known to be off
        with self._connected() as camera:
            camera.call("set_string", "LineSelector", line)
            camera.call("set_string", "LineSource", _WHILE_EXPOSING if on else self._off_sources[line])
        if not on:
            self._lit.remove(light)

    def close(self) -> None:
        camera, self._camera, self._is_broken = self._camera, None, True
        if camera:
            with suppress(DeviceError):  # it may be unplugged
                for line, source in self._off_sources.items():
                    camera.call("set_string", "LineSelector", line)
                    camera.call("set_string", "LineSource", source)
            camera.close()
        self._started_s, self._is_wanted, self._off_sources, self._lit = None, False, {}, set()

    def _open(self) -> None:
        self.close()
        self._camera = AravisCamera(self._name, self._settings.address or self._settings.usb or "")
        try:
            self._configure(self._camera)
        except BaseException:
            self.close()
            raise
        self._is_broken = self._has_missed = False

    def _configure(self, camera: AravisCamera) -> None:
        spec, settings = self._spec, self._settings
        with suppress(DeviceError):  # a crash leaves it streaming, with its size locked
            camera.call("stop_acquisition")
        for output in self._strobes.values():
            self._set_up_output(camera, output.line, output.inverted)
        for feature, value in settings.features.items():
            camera.set_feature(feature, value)
        depths = [8] if spec.bit_depth == 8 else [bits for bits in (10, 12, 14, 16) if bits >= spec.bit_depth]
        if not (offered := [bits for bits in depths if camera.has("PixelFormat", f"Mono{bits}")]):
            raise DeviceError(f"{self._name}: has no unpacked Mono format for bits: {spec.bit_depth}")
        self._bits = offered[0]
        camera.choose("PixelFormat", f"Mono{self._bits}")
        camera.set_region(spec.geometry.shape, settings.offset_px)
        for feature, entry in _MANUAL.items():
            if camera.has(feature, entry):
                camera.choose(feature, entry)
        self._set_gain(camera)
        camera.run_freely()
        camera.call("set_trigger", source := settings.trigger_line or "Software")
        camera.choose("TriggerSource", source)
        camera.choose("TriggerMode", "On")

        least_us, most_us = c_double(), c_double()
        camera.call("get_exposure_time_bounds", byref(least_us), byref(most_us))
        self._least_s, self._most_s, self._asked_s = least_us.value / 1e6, most_us.value / 1e6, 0.0
        if spec.exposure_s and not self._least_s <= spec.exposure_s <= self._most_s:
            raise DeviceError(f"{self._name}: its exposure_s is from {self._least_s:g} to {self._most_s:g}")
        self._set_exposure(camera, spec.exposure_s or max(self._least_s, spec.max_exposure_s))
        if settings.sync_line:
            self._set_up_output(camera, settings.sync_line, inverted=False)
            camera.choose("LineSource", _WHILE_EXPOSING)
        camera.start(spec.geometry.shape, "u1" if self._bits == 8 else "<u2")

    def _set_up_output(self, camera: AravisCamera, line: str, inverted: bool) -> None:
        """Leaves the line selected, and off. Some makers have no source Off, but an output of the user's."""
        camera.call("set_string", "LineSelector", line)
        if camera.has("LineMode"):
            camera.choose("LineMode", "Output")
        off = next((source for source in ("Off", *_USER_OUTPUTS) if camera.has("LineSource", source)), None)
        if off is None or not camera.has("LineSource", _WHILE_EXPOSING):
            raise DeviceError(f"{self._name}: its {line} cannot be set both to {_WHILE_EXPOSING} and off")
        if off != "Off":
            for output in _USER_OUTPUTS:
                if camera.has("UserOutputSelector", output):
                    camera.call("set_string", "UserOutputSelector", output)
                    camera.call("set_boolean", "UserOutputValue", False)
        camera.choose("LineSource", off)
        if inverted or camera.has("LineInverter"):
            camera.call("set_boolean", "LineInverter", inverted)
        self._off_sources[line] = off

    def _set_gain(self, camera: AravisCamera) -> None:
        gain = self._settings.gain
        if gain or camera.call("is_gain_available"):
            camera.call("set_gain", gain)
            if abs((held := camera.call("get_gain")) - gain) > GAIN_STEP:
                raise DeviceError(f"{self._name}: its gain is {held:.4g} after being set to {gain:.4g}")

    def _set_exposure(self, camera: AravisCamera, exposure_s: float) -> None:
        if exposure_s != self._asked_s:
            camera.call("set_exposure_time", 1e6 * exposure_s)
            self._asked_s, self._exposure_s = exposure_s, camera.call("get_exposure_time") / 1e6
            if abs(self._exposure_s - exposure_s) > 0.05 * exposure_s + EXPOSURE_STEP_S:
                held = f"{self._exposure_s:.4g} s after being set to {exposure_s:.4g}"
                raise DeviceError(f"{self._name}: its exposure is {held}")

    def _drop_frames(self, camera: AravisCamera) -> None:
        """A frame does not say which trigger it answers, so none may be on its way when the next is sent."""
        started_s, self._started_s, self._is_wanted = self._started_s, None, False
        if started_s is not None:
            due_s = started_s + self._exposure_s + 1 / self._spec.rate_hz + LATEST_FRAME_S
            if not camera.pop(due_s - time.monotonic())[0]:
                if self._has_missed:  # it may have lost power for a moment, and its settings with it
                    raise DeviceError(f"{self._name}: sends no frames")
                self._has_missed = True
                camera.call("stop_acquisition")
                camera.pop(LAST_PACKETS_S)
                camera.call("start_acquisition")
        while camera.pop(0)[0]:
            pass

    @contextmanager
    def _connected(self) -> Iterator[AravisCamera]:
        try:
            if self._is_broken or self._camera is None:
                raise DeviceError(f"{self._name}: not connected")
            yield self._camera
        except DeviceError as error:
            self._is_broken = True
            raise SpoiltError(str(error)) from error
