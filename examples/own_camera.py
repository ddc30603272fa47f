"""Drivers of your own, for a made-up camera and lamp. Put your maker's calls where these compute.

eyeshine doctor --rig examples/own-camera.yaml
"""

import time

import numpy as np

from eyeshine import Frame, Light, RigCamera

_lamps_on: set[str] = set()  # stands for the light in the room


class Camera:
    """A NIR camera. A thermal one has `read(after_s)` in place of `trigger` and `fetch`."""

    def __init__(self, name: str, spec: RigCamera, sensitivity: float = 100.0) -> None:
        """Opens the device, or raises eyeshine.DeviceError. The rig file's `options` follow `spec`."""
        self._scene = sensitivity * np.tile(np.linspace(0, 1, spec.width_px), (spec.height_px, 1))
        self._frame: Frame | None = None

    def arm(self) -> None:
        """Called before each capture, with the lamps off. Reconnect here."""

    def trigger(self, exposure_s: float) -> None:
        share = np.clip(self._scene * exposure_s * len(_lamps_on), 0, 1)
        self._frame = Frame((255 * share).astype(np.uint8), time.monotonic() + exposure_s / 2)

    def fetch(self, timeout_s: float) -> Frame | None:
        frame, self._frame = self._frame, None
        return frame

    def close(self) -> None:
        self._frame = None


class Lamp:
    def __init__(self, name: str, spec: Light) -> None:
        self._name = name

    def arm(self) -> None:
        """As for a camera."""

    def switch(self, on: bool) -> None:
        if on:
            _lamps_on.add(self._name)
        else:
            _lamps_on.discard(self._name)

    def close(self) -> None:
        """Eyeshine has switched the lamp off already."""
