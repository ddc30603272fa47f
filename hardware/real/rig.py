"""Opens the whole rig, or says at once everything that stands in the way."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from eyeshine.hardware.devices import Devices
from eyeshine.hardware.real.flea2 import Flea2
from eyeshine.hardware.real.lights import RigLights
from eyeshine.hardware.real.tamarisk import Tamarisk
from eyeshine.hardware.real.webcam import Webcam
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.drivers import Flea2Settings, TamariskSettings, WebcamSettings
from eyeshine.hardware.support.errors import DeviceError


class SystemClock:
    def now_s(self) -> float:
        return time.monotonic()

    def sleep(self, duration_s: float) -> None:
        time.sleep(duration_s)


@contextmanager
def real_devices(rig: Rig) -> Iterator[Devices]:
    with ExitStack() as on_the_way_out:
        faults: list[str] = []

        def opened(open_device: Callable[[], Any]) -> Any:
            try:
                device = open_device()
            except DeviceError as error:
                return faults.append(str(error))
            on_the_way_out.callback(device.close)
            return device

        nir, thermal = (
            {name: opened(partial(_open_camera, rig, name)) for name in rig.names(band)}
            for band in ("nir", "thermal")
        )
        lights = opened(partial(RigLights, rig))  # last, so that it is closed first
        if faults:
            raise DeviceError("\n".join(faults))
        yield Devices(nir, thermal, lights, SystemClock(), rig.schedule)


def _open_camera(rig: Rig, name: str) -> Flea2 | Webcam | Tamarisk:
    match settings := rig.cameras[name].device:
        case Flea2Settings():
            return Flea2(name, settings, rig.schedule.exposures[name].longest_s, rig.reconnect_s)
        case WebcamSettings() if rig.schedule.switched or len(rig.names("nir")) > 1:
            raise DeviceError(
                f"{name}: a V4L2 camera has no trigger, so it must be the only NIR one, in steady light"
            )
        case WebcamSettings():
            return Webcam(name, settings.path, rig.reconnect_s)
        case TamariskSettings():
            return Tamarisk(settings, rig.reconnect_s)
    raise DeviceError(f"{name}: the rig file does not give cameras.{name}.device")
