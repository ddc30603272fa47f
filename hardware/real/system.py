"""Libraries and permissions that the drivers need, checked without opening any device."""

import os
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from eyeshine.hardware.real import dc1394
from eyeshine.hardware.real.connection import INSTALL_EXTRA, load_library
from eyeshine.hardware.real.video import load_aravis
from eyeshine.hardware.rig_file import DeviceSettings
from eyeshine.hardware.support.errors import DeviceError


def system_faults(settings: DeviceSettings) -> Iterator[str]:
    """Each with its remedy."""
    loaders: list[Callable[[], object]] = [
        lambda: dc1394.load(settings.libdc1394),
        lambda: load_library("usb-1.0", "libusb-1.0-0", {}),
    ]
    for load in loaders if settings.thermal.v4l2 else [*loaders, load_aravis]:
        try:
            load()
        except DeviceError as error:
            yield str(error)
    for module, package in (("serial", "pyserial"), ("Phidget22", "phidget22")):
        if find_spec(module) is None:
            yield f"the Python package {package} is missing; {INSTALL_EXTRA}"

    nodes = dict.fromkeys(sorted(Path("/dev").glob("fw[1-9]*")), "video")  # fw0 is the host's own adapter
    named = ((settings.thermal.port, "dialout"), (settings.thermal.v4l2, "video"))
    nodes |= {Path(path): group for path, group in named if path}
    for node, group in nodes.items():
        if node.exists() and not os.access(node, os.R_OK | os.W_OK):
            yield f"{node}: no permission; run sudo usermod -aG {group} $USER and log in again"
