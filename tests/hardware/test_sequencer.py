"""The sequencer on the twin's devices, with small cameras for speed."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.hardware.support.errors import DeviceError, InputError
from eyeshine.twin.devices import twin_devices
from tests.playing import arrivals_of

LIGHTINGS = ("face", "eye")
SMALL = {"width_px": 64, "height_px": 64, "focal_px": 100}


@pytest.fixture(scope="module")
def bench(world_of):
    def build(flash=True, seed=3, nir=None, thermal=None, **rig):
        world = world_of(
            rig=rig | {"nir": SMALL | (nir or {}), "thermal": SMALL | (thermal or {})}, subjects=[], seed=seed
        )
        devices = twin_devices(world)
        return devices, lambda devices=devices: FlashSequencer(devices, world.rig.timing, lambda *_: flash)

    return build


def is_dark(devices):
    soon_s = devices.clock.now_s() + 0.05
    return not any(devices.lights.lit_s(lighting, soon_s, soon_s + 1) for lighting in LIGHTINGS)


def test_face_lit_then_eye_lit_within_70_ms_each_under_its_own_lamps(bench):
    devices, sequencer = bench()
    capture = sequencer().capture()
    assert set(capture.frames) == {"nir1_face", "nir1_eye", "nir2_face", "nir2_eye", "thermal"}
    assert 0 < capture.nir["nir2_eye"].time_s - capture.nir["nir1_face"].time_s < 0.065
    assert abs(capture.time_s - capture.nir["nir1_eye"].time_s) <= 1 / 60
    for name, frame in capture.nir.items():
        lit_s = {
            each: devices.lights.lit_s(each, frame.time_s - 0.0025, frame.time_s + 0.0025)
            for each in LIGHTINGS
        }
        assert lit_s == pytest.approx({each: 0.005 * name.endswith(each) for each in LIGHTINGS})
    assert is_dark(devices)


def test_no_lamp_is_switched_unless_the_policy_asks(bench):
    devices, sequencer = bench(flash=False)
    stream = sequencer()
    first, second = stream.capture(), stream.capture()
    assert (list(first.frames), first.continues, second.continues) == (["thermal"], False, True)
    assert not any(devices.lights.lit_s(lighting, -1, 1) for lighting in LIGHTINGS)


def test_not_waiting_for_the_relay_gives_a_half_lit_frame(bench):
    def light(settle_s):
        sequencer = bench(
            timing={"lamp_settle_s": settle_s}, relays={"jitter_s": 0, "bounce_s": 0}, nir={"bits": 12}
        )[1]
        return sequencer().capture().nir["nir1_face"].as_share_of_full_scale().mean() - 0.01

    assert light(0.0155) / light(0.025) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
@pytest.mark.parametrize("failing_call", range(1, 5))
def test_lamps_go_off_on_every_way_out(bench, failure, failing_call):
    devices, sequencer = bench()

    class Failing:
        calls = 0

        def __getattr__(self, name):
            self.calls += 1
            if self.calls == failing_call:
                raise failure
            return getattr(devices.nir["nir2"], name)

    with pytest.raises(failure):
        sequencer(replace(devices, nir=devices.nir | {"nir2": Failing()})).capture()
    assert is_dark(devices)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.floats(-0.3, 0.2))
def test_lost_and_frozen_frames_never_make_a_mismatched_capture(bench, seed, shutter_at_s):
    devices, sequencer = bench(
        seed=seed, nir={"drop_rate": 0.1}, thermal={"drop_rate": 0.1, "shutter_at_s": shutter_at_s}
    )
    try:
        capture = sequencer().capture()
    except DeviceError as error:
        assert "attempts" in str(error)
    else:
        assert np.ptp([frame.time_s for frame in capture.frames.values()]) < 0.07
        assert not 0 <= capture.time_s + 0.012 - shutter_at_s < 0.4
    assert is_dark(devices)


@pytest.mark.parametrize(
    ("rig", "message"),
    [({"nir": {"drop_rate": 1}}, "nir1 lost"), ({"thermal": {"drop_rate": 1}}, "no live frames")],
)
def test_a_dead_camera_is_named(bench, rig, message):
    with pytest.raises(DeviceError, match=message):
        bench(**rig)[1]().capture()


def test_a_frame_that_missed_its_flash_is_never_returned(bench):
    sequencer = bench(
        relays={"delay_s": 0.04, "release_s": 0.04},
        nir={"bits": 12, "smear": 0},
        lamps={"led_mw_per_sr": 100},
    )[1]
    with pytest.raises(DeviceError, match="face lamps were late"):
        sequencer().capture()


def test_a_dead_camera_is_not_blamed_on_the_lamps(world_of):
    cameras = {"nir1": SMALL, "nir2": SMALL | {"faults": {"dead": True}}, "thermal": SMALL}
    centred = {name: keys | {"cx_px": None, "cy_px": None} for name, keys in cameras.items()}
    world = world_of(rig={"preset": "paper", "cameras": centred}, subjects=[])
    assert FlashSequencer(twin_devices(world), world.rig.timing).capture().flashed


@pytest.mark.parametrize("interval_s", [0.0333, 0.05, 0.1])
def test_a_stream_keeps_the_rate_asked_for(scenario_of, interval_s):
    case = scenario_of(
        f"subjects: []\nsequence: {{captures: 31, interval_s: {interval_s}}}\nrig: {{thermal: {SMALL}}}"
    ).case(0)
    times_s = [each.time_s for each in arrivals_of(case, flashes=False)]
    assert np.diff(times_s).min() > 0.03
    assert np.diff(times_s).mean() == pytest.approx(interval_s, rel=0.04)


def test_a_rate_that_the_cameras_cannot_give_is_refused(scenario_of):
    with pytest.raises(InputError, match=r"sequence.interval_s: is shorter than the 0.1111 s"):
        scenario_of("sequence: {captures: 2, interval_s: 0.05}\nrig: {thermal: {rate_hz: 9}}")
