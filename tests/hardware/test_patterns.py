"""The sequencer on any rig: each frame has its own lights, and the lamps stay within their limits."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.hardware.support.errors import InputError
from eyeshine.twin.devices import twin_devices
from tests.rigs import FACING, bright_and_dark, nir, rig_of, thermal, tiny


@st.composite
def rigs(draw):
    def one_of(*values):
        return draw(st.sampled_from(values))

    cameras = {
        f"nir{number}": tiny(nir(60 * number))
        | {"rate_hz": one_of(15, 30, 60, 120), "exposure_s": one_of(0.0005, 0.004, "auto")}
        | one_of({}, {"shutter": "rolling"})
        | one_of({}, {"sensor": {"transfer_s": 0.03}})
        for number in range(one_of(1, 2, 3))
    }
    names = list(cameras)
    cameras |= one_of({}, {"heat": tiny(thermal())}, {"heat": tiny(thermal(rate_hz=9))})
    lights = {
        name: {"position_mm": [0, -50, 0], "led_mw_per_sr": 2000, "switching": switching}
        for name, switching in zip("abc", draw(st.lists(SWITCHINGS, min_size=1, max_size=3)), strict=False)
    }
    steps = [
        {
            "lights": draw(st.lists(st.sampled_from(list(lights)), unique=True)),
            "cameras": one_of(names, names[:1]),
        }
        for _ in range(one_of(1, 2, 3, 4))
    ]
    steps[0]["cameras"] = names
    steps[-1]["lights"] += [name for name in lights if not any(name in step["lights"] for step in steps)]
    timing = {"relay_kind": one_of("mechanical", "solid_state"), "max_duty": one_of(0.05, 0.1, 1)}
    keys = {"cameras": cameras, "lights": lights, "pattern": steps, "timing": timing}
    try:
        rig_of(keys)
    except InputError:
        assume(False)
    return keys


SWITCHINGS = st.sampled_from(["steady", "relay", "strobe"])


class Watched:
    """The twin's devices, with a note of each lamp's pulses and of the light that each exposure had."""

    def __init__(self, world, failing_call=None):
        self.rig, self.twin = world.rig, twin_devices(world)
        self.pulses_s, self.on_since_s = {name: [] for name in world.rig.all_lights}, {}
        self.lit_shares, self.calls, self.failing_call = {}, 0, failing_call
        cameras = {name: WatchedCamera(self, name) for name in self.twin.nir}
        self.sequencer = FlashSequencer(replace(self.twin, lights=self, nir=cameras), world.rig.timing)

    def arm(self):
        self.twin.lights.arm()

    def switch(self, light, on):
        self.twin.lights.switch(light, on)
        if on:
            self.on_since_s.setdefault(light, self.twin.clock.now_s())
        elif light in self.on_since_s:
            self.pulses_s[light].append((self.on_since_s.pop(light), self.twin.clock.now_s()))

    def count_call(self):
        self.calls += 1
        if self.calls == self.failing_call:
            raise KeyboardInterrupt


class WatchedCamera:
    def __init__(self, watched, name):
        self.watched, self.name, self.camera = watched, name, watched.twin.nir[name]
        self.arm = self.camera.arm

    def trigger(self, exposure_s):
        self.watched.count_call()
        self.span_s = exposure_s + self.watched.rig.cameras[self.name].rolling_s
        self.camera.trigger(exposure_s)

    def fetch(self, timeout_s):
        self.watched.count_call()
        if frame := self.camera.fetch(timeout_s):
            ends_s = (frame.time_s - self.span_s / 2, frame.time_s + self.span_s / 2)
            self.watched.lit_shares[self.name, frame.time_s] = {
                light: float(self.watched.twin.lights.lit_s(light, *ends_s)) / self.span_s
                for light in self.watched.pulses_s
            }
        return frame


@given(rigs())
def test_each_frame_has_its_own_lights_and_the_lamps_keep_their_limits(world_of, keys):
    watched = Watched(world_of(rig=keys, subjects=[]))
    rig, timing = watched.rig, watched.rig.timing
    start_s = watched.twin.clock.now_s()
    for _ in range(3):
        watched.twin.clock.sleep(watched.sequencer.budget.wait_s)
        capture = watched.sequencer.capture()
        assert capture.frames.keys() == rig.schedule.sources.keys()
        for step, scheduled in zip(keys["pattern"], rig.schedule.steps, strict=True):
            own = {*step["lights"], *rig.lights_with("steady")}
            for name in scheduled.frames.values():
                expected = {light: float(light in own) for light in rig.lights}
                assert watched.lit_shares[
                    capture.sources[name].camera, capture.frames[name].time_s
                ] == pytest.approx(expected, abs=1e-6)
                assert set(capture.sources[name].lights) == own
        assert not watched.on_since_s
    watched.twin.clock.sleep(watched.sequencer.budget.wait_s)
    for light in rig.schedule.switched:
        on_s, off_s = np.array(watched.pulses_s[light]).T
        assert max(off_s - on_s) <= timing.max_pulse_s
        assert sum(off_s - on_s) <= 1.01 * timing.max_duty * (watched.twin.clock.now_s() - start_s)
        if light in rig.lights_with("relay"):
            assert min(np.diff(on_s)) >= 0.999 * timing.least_flash_interval_s
    assert not any(watched.pulses_s[light] for light in rig.lights_with("steady"))


@given(rigs(), st.integers(1, 12))
def test_the_lamps_are_off_after_an_interruption(world_of, keys, failing_call):
    watched = Watched(world_of(rig=keys, subjects=[]), failing_call)
    with pytest.raises(KeyboardInterrupt):
        for _ in range(failing_call):
            watched.twin.clock.sleep(watched.sequencer.budget.wait_s)
            watched.sequencer.capture()
    assert not watched.on_since_s


def stream(world, captures):
    sequencer = FlashSequencer(twin_devices(world), world.rig.timing)
    return [sequencer.capture() for _ in range(captures)]


@pytest.mark.parametrize("exposure_s", [0.001, "auto"])
def test_bright_and_dark_pupil_frames_alternate_at_60_hz(world_of, exposure_s):
    rig = bright_and_dark(tiny(nir(rate_hz=60, exposure_s=exposure_s)))
    captures = stream(world_of(rig=rig, subjects=[]), 10)
    times_s = [each.frames[name].time_s for each in captures for name in ("eye_bright", "eye_dark")]
    assert np.diff(times_s) == pytest.approx(1 / 60, abs=2e-4)


@pytest.mark.parametrize(
    ("rig", "rate_hz"),
    [
        ({"cameras": {"a": tiny(nir())}}, 30),
        ({"cameras": {"a": tiny(nir(rate_hz=90)), "b": tiny(nir(80, rate_hz=90))}}, 90),
        ({"cameras": {"a": tiny(nir(shutter="rolling", exposure_s=0.01))}}, 30),
        ({"cameras": {"a": tiny(thermal())}}, 30),
        ({"cameras": {"a": tiny(thermal()), "b": tiny(thermal(80))}}, 30),
        ({"cameras": {"a": tiny(thermal()), "b": tiny(thermal(80, rate_hz=9))}}, 9),
        ({"cameras": {"a": tiny(thermal()), "b": tiny(thermal(80, rate_hz=25))}}, 25),
        ({"cameras": {"a": tiny(nir()), "b": tiny(thermal(80))}}, 30),
        ({"cameras": {"a": tiny(nir()), "b": tiny(thermal(80, rate_hz=25))}}, 25),
        ({"cameras": {"a": tiny(nir()), "b": tiny(thermal(80, rate_hz=60))}}, 30),
        ({"cameras": {"a": tiny(nir(rate_hz=60)), "b": tiny(thermal(80, rate_hz=50))}}, 50),
        ({"cameras": {"a": tiny(nir(rate_hz=400)), "b": tiny(thermal(80, rate_hz=9))}}, 9),
        ({"preset": "door", "cameras": {"nir": tiny({}), "heat": tiny({})}}, 9),
        ({"preset": "cab", "cameras": {"column": tiny({})}}, 30),
    ],
)
@pytest.mark.parametrize("seed", [1, 2])
def test_a_stream_runs_at_the_rate_of_its_slowest_camera(world_of, rig, rate_hz, seed):
    world = world_of(rig=rig, subjects=[], seed=seed)
    captures = stream(world, 25)[2:]
    assert world.rig.schedule.least_interval_s == pytest.approx(1 / rate_hz)
    for name in captures[0].frames:
        gaps_s = np.diff([capture.frames[name].time_s for capture in captures])
        assert (gaps_s.min() > 0, gaps_s.mean()) == (True, pytest.approx(1 / rate_hz, rel=0.03)), name


@pytest.mark.parametrize("lux", [0, 3000, 110_000])
def test_an_automatic_exposure_has_settled_by_the_first_capture(world_of, lux):
    rig = {"cameras": {"a": nir(width_px=96, height_px=96, focal_px=200)}}
    world = world_of(rig=rig, environment={"ambient_lux": lux, "light": "sun"}, **FACING)
    levels = [np.percentile(each.frames["a"].as_share_of_full_scale(), 99) for each in stream(world, 4)]
    assert 0.45 < min(levels) <= max(levels) < 0.95
    assert np.ptp(levels[1:]) < 0.05
