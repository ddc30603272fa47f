"""Opens the whole rig, or says at once everything that stands in the way."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from eyeshine.hardware.devices import Devices, OneCamera
from eyeshine.hardware.real.flea2 import Flea2
from eyeshine.hardware.real.phidget import PhidgetLights
from eyeshine.hardware.real.tamarisk import Tamarisk
from eyeshine.hardware.real.webcam import Webcam
from eyeshine.hardware.rig_file import RigFile
from eyeshine.hardware.support.errors import DeviceError


class SystemClock:
    def now_s(self) -> float:
        return time.monotonic()

    def sleep(self, duration_s: float) -> None:
        time.sleep(duration_s)


@contextmanager
def real_devices(rig: RigFile) -> Iterator[Devices]:
    settings, timing = rig.devices, rig.timing
    openers: dict[str, Callable[[], Any]] = {
        "nir1": lambda: Flea2("nir1", settings, timing.exposure_s),
        "nir2": lambda: Flea2("nir2", settings, timing.exposure_s),
        "thermal": lambda: Tamarisk(settings.thermal, settings.reconnect_s),
        "lights": lambda: PhidgetLights(
            settings.phidget, timing.max_pulse_s, settings.reconnect_s
        ),  # closed first
    }
    with ExitStack() as on_the_way_out:
        opened, faults = {}, []
        for name, open_device in openers.items():
            try:
                opened[name] = open_device()
                on_the_way_out.callback(opened[name].close)
            except DeviceError as error:
                faults.append(str(error))
        if faults:
            raise DeviceError("\n".join(faults))
        yield Devices(**opened, clock=SystemClock())


@contextmanager
def real_camera(rig: RigFile) -> Iterator[OneCamera]:
    settings = rig.devices
    camera = (
        Webcam(settings.nir1.v4l2, settings.reconnect_s)
        if settings.nir1.v4l2
        else Flea2("nir1", settings, rig.timing.exposure_s)
    )
    with closing(camera):
        yield OneCamera(camera, SystemClock())
