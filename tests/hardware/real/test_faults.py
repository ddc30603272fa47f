"""The real drivers over stand-ins that fail as devices do."""

import ctypes
import os
import random
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.hardware.real import tamarisk
from eyeshine.hardware.real.rig import real_devices
from eyeshine.hardware.support.errors import DeviceError
from tests.stand_ins.bench import LEVELS
from tests.stand_ins.tamarisk import SHUTTER_COUNTS


def flashed(sequencer):
    time.sleep(sequencer.budget.wait_s)
    capture = sequencer.capture()
    assert capture.flashed
    return capture


def check_matched(capture):
    """Each frame under its own lamp, four exposures in a row, and a thermal frame of the scene at that time."""
    order = ("nir1_face", "nir2_face", "nir1_eye", "nir2_eye")
    assert [capture.nir[name].pixels[100, -1] for name in order] == [LEVELS[(name[5:],)] for name in order]
    assert (np.diff([int(capture.nir[name].pixels[-1, -1]) for name in order]) % 256).tolist() == [1, 1, 1]
    assert capture.thermal.pixels.min() > SHUTTER_COUNTS + 100
    assert abs(capture.time_s - capture.nir["nir1_eye"].time_s) <= 0.02


def faults_of(bench):
    def for_a_moment(unplug, plug):
        unplug()
        timer = threading.Timer(0.15, plug)
        timer.start()
        return timer

    def unplug_phidget():
        marker = bench.folder / "unplugged"
        return for_a_moment(marker.touch, marker.unlink)

    unplugged = bench.flea2("unplugged")
    return {
        "lost frame": lambda: bench.flea2("lose").__setitem__(1, 1),
        "late frame": lambda: bench.flea2("delay").__setitem__(0, 1),
        "unlit frames": lambda: setattr(bench, "unlit_exposures", 2),
        "lost video": lambda: setattr(bench.thermal.video, "lose_frames", 8),
        "frozen video": lambda: setattr(bench.thermal.video, "freeze_frames", 12),
        "Flea2 unplugged": lambda: for_a_moment(
            lambda: unplugged.__setitem__(0, 1), lambda: unplugged.__setitem__(0, 0)
        ),
        "Phidget unplugged": unplug_phidget,
        "Tamarisk unplugged": lambda: for_a_moment(bench.thermal.unplug, bench.thermal.plug),
    }


def with_fault(sequencer, fault):
    mending = fault()
    capture = flashed(sequencer)
    if mending:
        mending.join()
    return capture


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def test_a_soak_of_200_captures_with_faults(bench, monkeypatch):
    monkeypatch.setattr("eyeshine.hardware.capturing.thermal_video.PATIENCE_S", 0.4)
    bench.settings["devices"]["thermal"]["shutter_interval_s"] = 2
    rng, faults = random.Random(0), list(faults_of(bench).values())
    schedule = dict(zip(rng.sample(range(200), 2 * len(faults)), faults * 2, strict=True))
    with real_devices(bench.rig) as devices:
        sequencer = FlashSequencer(devices, bench.rig.timing, lambda *_: True)
        for number in range(200):
            check_matched(with_fault(sequencer, schedule.get(number, lambda: None)))
            assert bench.lit == ()
            if number == 50:
                memory_mb, descriptors = resident_mb(), len(list(Path("/proc/self/fd").iterdir()))
        assert resident_mb() < memory_mb + 20  # a leak of one frame a capture would be 46
        assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors
    assert bench.thermal.calibrations > 2


def test_a_late_frame_is_not_taken_for_the_next_and_lost_ones_are_counted(bench):
    with real_devices(bench.rig) as devices:
        camera = devices.nir["nir1"]
        for fault in (None, "delay", None, "lose", None):
            if fault:
                bench.flea2(fault)[0] = 1
            camera.trigger(0.001)
            frame = camera.fetch(0.01)
            assert frame is None if fault else frame.pixels[-1, -1] == bench.exposures
        assert camera.lost_frames == 1


def test_frames_are_timed_across_the_wrap_of_the_bus_clock(bench):
    with real_devices(bench.rig) as devices:
        ctypes.c_double.in_dll(bench.library, "bus_offset_s").value = -time.monotonic() % 128 + 128 - 0.02
        before_s = time.monotonic()
        devices.nir["nir1"].trigger(0.05)
        assert before_s + 0.024 < devices.nir["nir1"].fetch(0.1).time_s < time.monotonic() + 0.026


def test_an_exposure_that_did_not_take_is_noticed(bench):
    bench.flea2("shutter_is_stuck")[1] = 1
    with pytest.raises(DeviceError, match=r"nir2: its exposure is 0\.033"), real_devices(bench.rig):
        pass


def test_a_device_that_stays_away_ends_the_run_by_name(bench):
    bench.settings["devices"]["reconnect_s"] = 0.2
    with (
        pytest.raises(DeviceError, match=r"nir2: no camera .* 0x00B09D0100000001 .*not back"),
        real_devices(bench.rig) as devices,
    ):
        bench.flea2("unplugged")[1] = 1
        FlashSequencer(devices, bench.rig.timing, lambda *_: True).capture()


def test_the_tamarisk_is_set_up_calibrated_when_it_asks_and_restored(bench, monkeypatch):
    monkeypatch.setattr(tamarisk, "PENDING_POLL_S", 0)
    bench.thermal.ignore = 1
    with real_devices(bench.rig) as devices:
        assert bench.thermal.settings == {0xD7: 6, 0x29: 0, 0x26: 0, 0x27: 3}
        assert "Tamarisk-640" in devices.thermal["thermal"].version
        devices.thermal["thermal"].arm()
        bench.thermal.pending, before_s = 2, time.monotonic()
        devices.thermal["thermal"].arm()
        assert (bench.thermal.calibrations, devices.thermal["thermal"].read(before_s).pixels.min()) == (
            2,
            7000,
        )
    assert bench.thermal.settings[0x26] == 1


def test_a_flea2_on_a_firewire_400_card_gives_frames(bench):
    bench.set("link_is_s400", 1)
    with real_devices(bench.rig) as devices:
        assert flashed(FlashSequencer(devices, bench.rig.timing)).nir["nir1_face"].pixels.max() > 150


@pytest.mark.parametrize("was_verbose", [False, True])
def test_the_9_hz_tamarisk_is_told_and_its_verbose_mode_is_left_as_it_was(bench, was_verbose):
    bench.thermal.is_export_model, bench.thermal.is_verbose = True, was_verbose
    with real_devices(bench.rig) as devices:
        assert (devices.thermal["thermal"].period_s, bench.thermal.is_verbose) == (1 / 9, was_verbose)


def test_a_version_1_file_gives_the_real_thermal_camera_its_own_size_and_rate(bench):
    thermal = bench.rig.cameras["thermal"]
    assert (thermal.width_px, thermal.height_px, thermal.rate_hz) == (64, 48, 250)


def test_the_duty_limit_spaces_flashes(bench):
    bench.settings["timing"] |= {"lamp_settle_s": 0.02, "max_duty": 0.2}
    with real_devices(bench.rig) as devices:
        sequencer = FlashSequencer(devices, bench.rig.timing, lambda *_: True)
        while bench.exposures < 20:
            sequencer.capture()
    log = bench.switchings()
    starts = [index for index, (_, channel, state) in enumerate(log) if state and channel == 2]
    lit_s = sum(log[index + 3, 0] - log[index, 0] for index in starts[:-1])
    assert 0.05 < lit_s / (log[starts[-1], 0] - log[starts[0], 0]) < 0.21
