"""Libraries, permissions and limits that the drivers need, checked without opening any device."""

import os
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from eyeshine.hardware.real import dc1394
from eyeshine.hardware.real.aravis import load_aravis
from eyeshine.hardware.real.connection import INSTALL_EXTRA, load_library
from eyeshine.hardware.rig import drivers
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.errors import DeviceError

SOCKET_BUFFER_LIMIT = Path("/proc/sys/net/core/rmem_max")


def system_faults(rig: Rig) -> list[str]:
    """Each with its remedy."""
    faults = [fault for camera in rig.cameras.values() for fault in _camera_faults(camera)]
    if any(isinstance(light.device, drivers.PhidgetOutput) for light in rig.all_lights.values()):
        faults += _library(lambda: load_library("usb-1.0", "libusb-1.0-0", {}))
        faults += _package("Phidget22", "phidget22")
    return list(dict.fromkeys(faults))


def _camera_faults(camera: RigCamera) -> Iterator[str]:
    match device := camera.device:
        case drivers.GenicamSettings():
            yield from _library(load_aravis)
            if device.address:
                yield from _socket_buffer(camera)
        case drivers.UvcSettings():
            yield from _permission(device.path, "video")
        case drivers.Flea2Settings(libdc1394=path):
            yield from _library(lambda: dc1394.load(path))
            for node in sorted(Path("/dev").glob("fw[1-9]*")):  # fw0 is the host's own adapter
                yield from _permission(node, "video")
        case drivers.TamariskSettings():
            yield from _package("serial", "pyserial")
            yield from _permission(device.port, "dialout")
            yield from _permission(device.v4l2, "video") if device.v4l2 else _library(load_aravis)
            if device.gige:
                yield from _socket_buffer(camera)


def _library(load: Callable[[], object]) -> Iterator[str]:
    try:
        load()
    except DeviceError as error:
        yield str(error)


def _package(module: str, package: str) -> Iterator[str]:
    if find_spec(module) is None:
        yield f"the Python package {package} is missing; {INSTALL_EXTRA}"


def _permission(node: Path | str | None, group: str) -> Iterator[str]:
    if node and Path(node).exists() and not os.access(node, os.R_OK | os.W_OK):
        yield f"{node}: no permission; run sudo usermod -aG {group} $USER and log in again"


def _socket_buffer(camera: RigCamera) -> Iterator[str]:
    """Linux cuts the buffer that Aravis asks for down to this limit, without a word."""
    frame_bytes = camera.width_px * camera.height_px * (1 if camera.bit_depth == 8 else 2)
    if SOCKET_BUFFER_LIMIT.exists() and int(SOCKET_BUFFER_LIMIT.read_text()) < frame_bytes:
        remedy = f"run sudo sysctl -w net.core.rmem_max={2 ** (2 * frame_bytes).bit_length()}"
        yield f"a GigE camera's frame does not fit in a socket's buffer, so frames would be lost; {remedy}"
