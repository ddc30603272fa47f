"""Drivers of the user's own."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from eyeshine import DEVICE_CHECKS, DeviceError, SpoiltError, read_rig, real_devices
from tests.stand_ins.bench import camera
from tests.stand_ins.twin_views import check_pose, shown

EXAMPLE = Path(__file__).parents[3] / "examples/own-camera.yaml"
DRIVERS = """
import pathlib, time
import numpy as np
from eyeshine import Frame
pathlib.Path("imported").touch()

class Heat:
    def __init__(self, name, spec, file=None, fault="None"):
        self.pixels = np.load(file) if file else np.zeros((spec.height_px, spec.width_px), np.uint16)
        self.fault = fault
    def arm(self): pass
    def close(self): pass
    def read(self, after_s):
        number = int(after_s * 30 + 1e-3) + 1
        time.sleep(max(number / 30 - time.monotonic(), 0))
        return eval(self.fault) or Frame(self.pixels + np.uint16(number % 2), number / 30)

class Lamp:
    def __init__(self, name, spec): pass
    def arm(self): pass
    def close(self): pass
    def switch(self, on): pathlib.Path("lamp").write_text(str(on))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_drivers.py").write_text(DRIVERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("my_drivers", None)


def heat(driver="my_drivers:Heat", shape=(120, 160), **options):
    return {"heat": camera("thermal", shape, {"driver": driver, "options": options})}


def test_the_example_keeps_the_contract_and_satisfies_doctor(eyeshine):
    rig = read_rig(EXAMPLE)
    with real_devices(rig) as devices:
        for check in DEVICE_CHECKS:
            check(devices, rig)
    assert eyeshine("doctor", "--rig", EXAMPLE).status == 0


def test_the_twins_frames_through_ones_own_driver_give_the_twins_pose(folder, bench, shoot, eyeshine):
    cameras = heat(shape=(256, 320), file="frame.npy")
    shot = shown(shoot, cameras)
    np.save("frame.npy", shot.capture.thermal.pixels)
    bench.rig_of(cameras=cameras)
    check_pose(eyeshine, bench, shot)


def test_a_driver_may_import_from_the_working_folder_for_as_long_as_it_is_open(folder, bench, monkeypatch):
    (folder / "beside_my_drivers.py").write_text("fault = None")
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    before = list(sys.path)
    with real_devices(bench.rig_of(cameras=heat(fault="__import__('beside_my_drivers').fault"))) as devices:
        assert devices.thermal["heat"].read(time.monotonic()).pixels.shape == (120, 160)
    del sys.modules["beside_my_drivers"]
    with (
        pytest.raises(DeviceError, match="Missing"),
        real_devices(bench.rig_of(cameras=heat("my_drivers:Missing"))),
    ):
        pass
    assert sys.path == before


def test_only_the_real_back_end_imports_what_a_rig_file_names(folder, eyeshine):
    rig = {"format_version": 2, "cameras": heat()}
    (folder / "rig.json").write_text(json.dumps(rig))
    (folder / "one.yaml").write_text(json.dumps({"count": 1, "rig": rig}))
    commands = [
        "validate one.yaml --jobs 1 --out results",
        "compare results results",
        "run --backend twin --scenario one.yaml --rig rig.json --out take",
        "run --backend replay --recording take",
        "doctor --backend twin --rig rig.json",
        "rig show rig.json",
    ]
    assert [eyeshine(*command.split()).status for command in commands] == [0] * len(commands)
    assert not (folder / "imported").exists()
    assert eyeshine("doctor", "--rig", "rig.json").status == 0
    assert (folder / "imported").exists()


@pytest.mark.parametrize(
    ("cameras", "cause"),
    [
        (heat("no_such_module:Heat"), "heat (no_such_module:Heat): ModuleNotFoundError"),
        (heat("my_drivers:Lamp"), "what the factory returned has no read"),
        (heat(colour="red"), "unexpected keyword argument 'colour'"),
        (heat(file="absent.npy"), "FileNotFoundError"),
        (heat(fault="1 / 0"), "ZeroDivisionError"),
        (heat(fault="'a frame'"), "must give None, or a Frame"),
        (heat(fault="Frame(np.zeros((3, 4)), 0)"), "gave float64 of shape (3, 4), not uint8 or uint16"),
    ],
)
def test_a_fault_in_ones_own_driver_is_a_device_error(folder, bench, eyeshine, cameras, cause):
    bench.rig_of(cameras=cameras)
    run = eyeshine("doctor", "--rig", bench.rig_file)
    assert (run.status, cause in run.out, "Traceback" in run.err) == (3, True, False), run.out


def test_ones_own_lamp_goes_off_after_the_longest_pulse_and_on_the_way_out(folder, bench):
    cameras = {"nir": camera("nir", (48, 64), {"driver": "examples.own_camera:Camera"})}
    lights = {"lamp": {"at": "nir", "switching": "strobe", "device": {"driver": "my_drivers:Lamp"}}}
    rig = bench.rig_of(cameras=cameras, lights=lights, timing={"max_pulse_s": 0.05})
    with real_devices(rig) as devices:
        devices.lights.switch("lamp", True)
        deadline_s = time.monotonic() + 20
        while (folder / "lamp").read_text() != "False":
            assert time.monotonic() < deadline_s
        with pytest.raises(SpoiltError, match="max_pulse_s"):
            devices.lights.switch("lamp", False)
    with (
        pytest.raises(KeyboardInterrupt),
        real_devices(bench.rig_of(cameras=cameras, lights=lights)) as devices,
    ):
        devices.lights.switch("lamp", True)
        raise KeyboardInterrupt
    assert (folder / "lamp").read_text() == "False"
