"""Checks that a rig file's devices can be wired as it says. None of them is opened."""

from collections.abc import Mapping

from eyeshine.hardware.rig import drivers
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.lights import Light
from eyeshine.hardware.rig.schedule import Schedule
from eyeshine.hardware.support.documents import Key, SettingError, Settings


def check_wiring(cameras: Mapping[str, RigCamera], lights: Mapping[str, Light], schedule: Schedule) -> None:
    devices: dict[tuple[str, str, str], Settings | None] = {}
    devices |= {("cameras", name, "device"): camera.device for name, camera in cameras.items()}
    devices |= {("lights", name, "device"): light.device for name, light in lights.items()}
    owners: dict[tuple[str, object], str] = {}
    for key, device in devices.items():
        for kind, value in _claims(key[1], device):
            if value is not None and (kind, value) in owners:
                raise SettingError(key, f"has the same {kind} as {owners[kind, value]}")
            owners[kind, value] = key[1]

    for name, camera in cameras.items():
        key, device = ("cameras", name, "device"), camera.device
        if isinstance(device, drivers.UvcSettings):
            _check_uvc(key, camera, device)
        elif isinstance(device, drivers.GenicamSettings) and (leader := device.triggered_by):
            if not _genicam([*key, "triggered_by"], cameras, leader).sync_line:
                raise SettingError([*key, "triggered_by"], f"{leader} has no sync_line on which to pulse it")
            if any((name in step.frames) != (leader in step.frames) for step in schedule.steps):
                raise SettingError([*key, "triggered_by"], f"it must expose in the same steps as {leader}")
    for name, light in lights.items():
        if isinstance(output := light.device, drivers.CameraOutput):
            key = ("lights", name, "device")
            _genicam([*key, "camera"], cameras, output.camera)
            if any(name in step.strobes and output.camera not in step.frames for step in schedule.steps):
                raise SettingError([*key, "camera"], "does not expose in every step that uses this light")


def _claims(name: str, device: Settings | None) -> list[tuple[str, object]]:
    """What no other device may have."""
    match device:
        case drivers.Flea2Settings():
            return [("guid", device.guid)]
        case drivers.GenicamSettings():
            lines = [("line", (name, line)) for line in (device.trigger_line, device.sync_line) if line]
            return [("address", device.address), ("usb", device.usb), *lines]
        case drivers.UvcSettings():
            return [("path", device.path)]
        case drivers.TamariskSettings():
            return [
                ("port", device.port),
                ("path", device.v4l2),
                ("address", device.gige and device.gige.address),
            ]
        case drivers.PhidgetOutput():
            return [("channel", (device.serial_number, device.hub_port, device.channel))]
        case drivers.CameraOutput():
            return [("line", (device.camera, device.line))]
    return []


def _check_uvc(key: Key, camera: RigCamera, device: drivers.UvcSettings) -> None:
    for name in ("own_exposure", "nearest_mode"):
        if getattr(device, name) and camera.band != "nir":
            raise SettingError([*key, name], "is for a NIR camera")
    if device.step_k and not camera.radiometric:
        raise SettingError([*key, "step_k"], "is for a camera with radiometric: true")
    if device.driver == "v4l2" and camera.radiometric and not device.step_k:
        raise SettingError([*key, "step_k"], "is missing; give the kelvins in one of the camera's counts")
    if device.driver != "v4l2" and camera.bit_depth == 8:
        raise SettingError([*key, "driver"], "gives raw counts; for a picture of 8 bits, use v4l2")


def _genicam(key: Key, cameras: Mapping[str, RigCamera], name: str) -> drivers.GenicamSettings:
    device = cameras[name].device if name in cameras else None
    if not isinstance(device, drivers.GenicamSettings):
        raise SettingError(key, f"no camera with the driver genicam is called {name!r:.40}")
    return device
