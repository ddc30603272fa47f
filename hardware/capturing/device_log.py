"""When lights were switched and for how long cameras exposed. A capture holds neither."""

from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.devices import Clock, Devices, Lights, NirCamera
from eyeshine.hardware.rig.description import MAX_STEPS, Rig

_KEPT = 64  # of each device's events: more than one capture has

Spells = list[tuple[float, float]]  # from when to when, in seconds


@runtime_checkable
class SimulatedLights(Protocol):
    def spells_s(self, light: str) -> Spells:
        """When it really shone, of late."""


@dataclass(frozen=True)
class Activity:
    """What the devices did for one capture. Of a recording, nothing is known."""

    exposures_s: dict[str, float] = field(default_factory=dict)  # by frame
    commanded: dict[str, Spells] = field(default_factory=dict)  # by light
    shone: dict[str, Spells] | None = None  # likewise, in the twin


class DeviceLog:
    """It only appends to lists, after each call has reached its device."""

    def __init__(self) -> None:
        self.rig: Rig | None = None
        self._lights: _LoggedLights | None = None
        self._cameras: dict[str, _LoggedCamera] = {}

    def watching(self, devices: Devices, rig: Rig) -> Devices:
        self.rig, self._lights = rig, _LoggedLights(devices.lights, devices.clock)
        self._cameras = {name: _LoggedCamera(camera) for name, camera in devices.nir.items()}
        return replace(devices, nir=self._cameras, lights=self._lights)

    def activity(self, capture: Capture) -> Activity:
        """For the latest capture."""
        if self.rig is None or self._lights is None:
            return Activity()
        exposures_s = {
            name: exposure_s
            for name, frame in capture.nir.items()
            for time_s, exposure_s in self._cameras[capture.sources[name].camera].exposures_s
            if time_s == frame.time_s
        }
        commanded = {name: list(spells) for name, spells in self._lights.spells_s.items()}
        if not isinstance(lights := self._lights.lights, SimulatedLights):
            return Activity(exposures_s, commanded)
        return Activity(exposures_s, commanded, {name: lights.spells_s(name) for name in self.rig.all_lights})

    def last_attempt(self) -> Capture | None:
        """The NIR frames of the latest pattern, even if the sequencer then refused them."""
        if self.rig is None:
            return None
        steps, frames = self.rig.schedule.steps, dict[str, Frame]()
        for name, camera in self._cameras.items():
            names = (step.frames[name] for step in steps if name in step.frames)
            frames |= {own: frame for own, frame in zip(names, camera.since_armed, strict=False) if frame}
        return Capture(frames, self.rig.schedule.sources) if frames else None


class _LoggedLights:
    def __init__(self, lights: Lights, clock: Clock) -> None:
        self.lights, self._clock, self._on_since_s = lights, clock, dict[str, float]()
        self.spells_s = defaultdict[str, deque[tuple[float, float]]](lambda: deque(maxlen=_KEPT))

    def arm(self) -> None:
        self.lights.arm()

    def switch(self, light: str, on: bool) -> None:
        self.lights.switch(light, on)
        if on:
            self._on_since_s[light] = self._clock.now_s()
        elif light in self._on_since_s:
            self.spells_s[light].append((self._on_since_s.pop(light), self._clock.now_s()))


class _LoggedCamera:
    def __init__(self, camera: NirCamera) -> None:
        self._camera, self._exposure_s = camera, 0.0
        self.exposures_s = deque[tuple[float, float]](maxlen=_KEPT)  # each frame's time and exposure
        self.since_armed = deque[Frame | None](maxlen=MAX_STEPS)

    def arm(self) -> None:
        self._camera.arm()
        self.since_armed.clear()

    def trigger(self, exposure_s: float) -> None:
        self._camera.trigger(exposure_s)
        self._exposure_s = exposure_s

    def fetch(self, timeout_s: float) -> Frame | None:
        if frame := self._camera.fetch(timeout_s):
            self.exposures_s.append((frame.time_s, self._exposure_s))
        self.since_armed.append(frame)
        return frame
