"""What the sequencer relies on, held for the twin's devices and for the real drivers alike."""

from itertools import pairwise

import numpy as np
import pytest

from eyeshine.hardware.real.rig import real_devices
from eyeshine.hardware.sequencer import FlashSequencer
from eyeshine.twin.devices import twin_devices


@pytest.fixture(params=["twin", "real"])
def rig(request, world_of):
    if request.param == "twin":
        world = world_of()
        yield twin_devices(world), world.rig.timing
    else:
        bench = request.getfixturevalue("bench_of")(thermal_shape=(480, 640), rate_hz=30)
        bench.settings["timing"] = {"max_skew_s": 0.03}
        with real_devices(bench.rig) as devices:
            yield devices, bench.rig.timing


def brightness(frame):
    dark, bright = np.percentile(frame.as_share_of_full_scale(), [1, 97])
    return bright - dark


def exposed(devices, lighting=None):
    if lighting:
        devices.lights.switch(lighting, True)
    devices.clock.sleep(0.03)
    before_s = devices.clock.now_s()
    devices.nir["nir1"].trigger(0.005)
    devices.clock.sleep(0.006)
    after_s = devices.clock.now_s()
    if lighting:
        devices.lights.switch(lighting, False)
    frame = devices.nir["nir1"].fetch(0.2)
    assert before_s < frame.time_s < after_s
    return frame


def test_a_frame_shows_the_light_of_its_own_exposure(rig):
    devices, _ = rig
    face, dark, eye = exposed(devices, "face"), exposed(devices), exposed(devices, "eye")
    assert (face.pixels.shape, face.pixels.dtype) == ((480, 640), np.uint8)
    assert brightness(face) > brightness(eye) > 0.1 > 0.02 > brightness(dark)
    assert dark.pixels[0, :8].max() < 10


def test_a_frame_is_fetched_once_and_a_new_trigger_drops_the_old_one(rig):
    devices, _ = rig
    assert devices.nir["nir1"].fetch(0.01) is None
    devices.lights.switch("face", True)
    devices.clock.sleep(0.03)
    devices.nir["nir1"].trigger(0.005)
    devices.lights.switch("face", False)
    assert brightness(exposed(devices)) < 0.02
    assert devices.nir["nir1"].fetch(0.01) is None


def test_thermal_frames_come_in_order_at_the_rate_with_14_bits(rig):
    devices, _ = rig
    devices.thermal["thermal"].arm()
    frames = [devices.thermal["thermal"].read(devices.clock.now_s())]
    for _ in range(8):
        frames.append(devices.thermal["thermal"].read(frames[-1].time_s))
    assert np.median([b.time_s - a.time_s for a, b in pairwise(frames)]) == pytest.approx(
        devices.thermal["thermal"].period_s, rel=0.3
    )
    assert all(frame.pixels.dtype == np.uint16 and 255 < frame.pixels.max() < 2**14 for frame in frames)
    assert np.array_equal(devices.thermal["thermal"].read(frames[-2].time_s).pixels, frames[-1].pixels)


def test_mechanical_relays_get_one_flash_in_three_seconds(rig):
    devices, timing = rig
    sequencer = FlashSequencer(devices, timing, lambda *_: True)
    first, second = sequencer.capture(), sequencer.capture()
    assert (set(first.frames), second.flashed) == (set(devices.schedule.sources), False)
    assert 2 < sequencer.budget.wait_s < 3
