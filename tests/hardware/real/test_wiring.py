"""Devices that cannot be wired as a rig file says, and what `doctor` finds lacking for each driver."""

import re
from pathlib import Path

import pytest

from eyeshine import InputError
from eyeshine.hardware.real import system
from eyeshine.hardware.rig.reading import read_rig
from tests.rigs import rig_of
from tests.stand_ins.bench import camera

GIGE, UVC = {"driver": "genicam", "address": "127.0.0.1"}, {"driver": "v4l2", "path": "/dev/video9"}
WIRED = {"driver": "genicam", "usb": "Maker-1", "trigger_line": "Line1", "triggered_by": "a"}
ON_A = {"driver": "camera", "camera": "a", "line": "Line2"}


def keys(a=GIGE, b=None, heat=None, light=None, switching="strobe", pattern=None, **thermal):
    cameras = {
        "a": camera("nir", (480, 640), a),
        "b": camera("nir", (480, 640), b, position_mm=[100, 0, 0]),
        "heat": camera("thermal", (120, 160), heat, **thermal),
    }
    lights = {"lamp": {"at": "a", "switching": switching, "device": light}}
    return {"cameras": cameras, "lights": lights, "pattern": pattern}


APART = [{"lights": "lamp", "cameras": name} for name in "ab"]


@pytest.mark.parametrize(
    ("rig", "cause"),
    [
        *((keys(GIGE | {"address": each}), "a.device.address") for each in ("255.255.255.255", "0.0.0.0", "224.0.0.1", "camera")),
        (keys({"driver": "genicam"}), "give either address"),
        (keys({"driver": "basler"}), "must be one of genicam, v4l2, .* or your own as module:factory"),
        (keys({"driver": "my drivers:Camera"}), "must be one of"),
        (keys(UVC | {"driver": "lepton"}), "a.device.driver: is not for a nir camera"),
        (keys(b=GIGE), "b.device: has the same address as a"),
        (keys(UVC, heat=UVC), "heat.device: has the same path as a"),
        (keys(b=WIRED), "triggered_by: a has no sync_line"),
        (keys(UVC, WIRED), "no camera with the driver genicam is called 'a'"),
        (keys(GIGE | {"sync_line": "Line3"}, WIRED, pattern=APART), "must expose in the same steps as a"),
        (keys(GIGE | {"sync_line": "Line2"}, light=ON_A), "lamp.device: has the same line as a"),
        (keys(light=ON_A, pattern=APART), "does not expose in every step"),
        (keys(light=ON_A, switching="relay"), "must be strobe"),
        (keys(light={"serial_number": 1}), "channel: is missing"),
        (keys(heat=UVC, radiometric=True), "step_k: is missing"),
        (keys(heat=UVC | {"driver": "infiray"}, bits=8), "gives raw counts"),
    ],
)  # fmt: skip
def test_wiring_that_cannot_work_is_refused_by_its_key(rig, cause):
    with pytest.raises(InputError, match=cause):
        rig_of(rig)


def test_the_rigs_in_the_manual_can_be_wired(tmp_path):
    root = Path(__file__).parents[3]
    (tmp_path / "rig.yaml").write_text(
        re.findall("```yaml\n(.*?)```", (root / "docs/drivers.md").read_text("utf-8"), re.S)[0]
    )
    rigs = map(read_rig, (tmp_path / "rig.yaml", root / "examples/parts-on-sale.yaml"))
    assert [rig.cameras["heat"].device.driver for rig in rigs] == ["lepton", "boson"]


def test_what_each_driver_lacks_is_listed_with_its_remedy(tmp_path, monkeypatch):
    (tmp_path / "limit").write_text("212992\n")
    monkeypatch.setattr(system, "SOCKET_BUFFER_LIMIT", tmp_path / "limit")
    monkeypatch.setattr(system, "load_aravis", system.load_aravis.__wrapped__)
    monkeypatch.setattr(system, "find_spec", lambda module: None)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: "no-such-library.so")
    monkeypatch.setattr("os.access", lambda *_: False)
    heat = {"driver": "lepton", "path": str(tmp_path / "limit")}
    faults = system.system_faults(rig_of(keys(heat=heat, light={"channel": 0})))
    remedies = (
        "libaravis-0.8-0",
        "net.core.rmem_max=1048576",
        "usermod -aG video",
        "libusb-1.0-0",
        "phidget22",
    )
    assert all(remedy in fault for remedy, fault in zip(remedies, faults, strict=True))
