"""Libraries and permissions that the drivers need, checked without opening any device."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from eyeshine.hardware.real import dc1394
from eyeshine.hardware.real.connection import INSTALL_EXTRA, load_library
from eyeshine.hardware.real.video import load_aravis
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.drivers import Flea2Settings, TamariskSettings, WebcamSettings
from eyeshine.hardware.support.errors import DeviceError


def system_faults(rig: Rig) -> Iterator[str]:
    """Each with its remedy."""
    loaders: dict[object, Callable[[], object]] = {}
    packages, nodes = dict[str, str](), dict[Path, str]()
    for device in (camera.device for camera in rig.cameras.values()):
        if isinstance(device, Flea2Settings):
            loaders[device.libdc1394] = partial(dc1394.load, device.libdc1394)
            nodes |= dict.fromkeys(
                sorted(Path("/dev").glob("fw[1-9]*")), "video"
            )  # fw0 is the host's own adapter
        elif isinstance(device, WebcamSettings):
            nodes[Path(device.path)] = "video"
        elif isinstance(device, TamariskSettings):
            packages["serial"] = "pyserial"
            loaders |= {} if device.v4l2 else {"aravis": load_aravis}
            nodes |= {
                Path(path): group
                for path, group in ((device.port, "dialout"), (device.v4l2, "video"))
                if path
            }
    if any(light.device for light in rig.all_lights.values()):
        loaders["usb"], packages["Phidget22"] = (
            partial(load_library, "usb-1.0", "libusb-1.0-0", {}),
            "phidget22",
        )

    for load in loaders.values():
        try:
            load()
        except DeviceError as error:
            yield str(error)
    for module, package in packages.items():
        if find_spec(module) is None:
            yield f"the Python package {package} is missing; {INSTALL_EXTRA}"
    for node, group in nodes.items():
        if node.exists() and not os.access(node, os.R_OK | os.W_OK):
            yield f"{node}: no permission; run sudo usermod -aG {group} $USER and log in again"
