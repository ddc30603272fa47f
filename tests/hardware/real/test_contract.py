"""What the sequencer relies on, held for the twin's devices and for the real drivers alike."""

from dataclasses import replace

import pytest

from eyeshine import DEVICE_CHECKS
from eyeshine.hardware.capturing import contract
from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.hardware.real.rig import real_devices
from eyeshine.twin.devices import twin_devices

SMALL = {"width_px": 96, "height_px": 72, "focal_px": 150}


@pytest.fixture
def twin_rig(world_of):
    world = world_of(rig={"nir": SMALL, "thermal": SMALL})
    return twin_devices(world), world.rig


@pytest.fixture(params=["twin", "real"])
def rig(request):
    if request.param == "twin":
        yield request.getfixturevalue("twin_rig")
    else:
        bench = request.getfixturevalue("bench_of")(thermal_shape=(480, 640), rate_hz=30)
        bench.settings["timing"] |= {"max_pair_s": 1, "max_pulse_s": 1, "max_skew_s": 0.1}
        with real_devices(bench.rig) as devices:
            yield devices, bench.rig


def test_the_papers_devices_keep_the_contract(rig):
    for check in DEVICE_CHECKS:
        check(*rig)


def _late(fetch, by_s):
    return lambda timeout_s: (frame := fetch(timeout_s)) and replace(frame, time_s=frame.time_s + by_s)


def _freeze(camera):
    still = camera.read(0).pixels
    camera._pixels = lambda time_s: still


BREAKAGES = {
    "outside its exposure": lambda d: setattr(d.nir["nir1"], "fetch", _late(d.nir["nir1"].fetch, -0.03)),
    "changed no camera's frame": lambda d: setattr(d.lights, "switch", lambda light, on: None),
    "nir2 lost its frame": lambda d: setattr(d.nir["nir2"], "trigger", lambda exposure_s: None),
    "every frame is the same": lambda d: _freeze(d.thermal["thermal"]),
}


@pytest.mark.parametrize("cause", BREAKAGES)
def test_a_device_that_breaks_the_contract_is_told_how(twin_rig, cause):
    BREAKAGES[cause](twin_rig[0])
    with pytest.raises(AssertionError, match=cause):
        for check in DEVICE_CHECKS:
            check(*twin_rig)


def test_a_camera_that_keeps_a_waiting_frame_breaks_the_contract(twin_rig):
    camera = twin_rig[0].nir["nir1"]
    trigger = camera.trigger
    camera.trigger = lambda exposure_s: camera._exposure_s or trigger(exposure_s)
    with pytest.raises(AssertionError, match="is it an old one"):
        contract.a_new_trigger_drops_the_frame_that_was_waiting(*twin_rig)


def test_mechanical_relays_get_one_flash_in_three_seconds(twin_rig):
    devices, rig = twin_rig
    sequencer = FlashSequencer(devices, rig.timing)
    first, second = sequencer.capture(), sequencer.capture()
    assert (first.flashed, second.flashed) == (True, False)
    assert 2 < sequencer.budget.wait_s < 3
