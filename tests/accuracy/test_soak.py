"""10,000 captures on a mixed rig of stand-ins that fail as devices do."""

import faulthandler
import itertools
import random
import threading
import time

import numpy as np
import psutil

from eyeshine import FlashSequencer, real_devices
from tests.hardware.real.conftest import bench, bench_of, compile_c, dc1394_stand_in, gige  # noqa: F401
from tests.stand_ins.bench import CHANNELS, HUB, camera
from tests.stand_ins.namespace import inside, outside, run_isolated
from tests.stand_ins.v4l2 import stacked

CAPTURES, SHAPE, THERMAL_HZ = 10_000, (16, 32), 200
STUCK_S = 300  # for a hundred captures, which take about a second


@outside
def test_in_a_network_of_its_own(needs):
    run_isolated(__file__, needs)


def for_a_moment(unplug, plug):
    def fault():
        unplug()
        timer = threading.Timer(0.15, plug)
        timer.start()
        return timer

    return fault


@inside
def test_no_hang_no_mismatched_frame_no_lamp_left_on_and_flat_memory(bench, gige):  # noqa: F811
    """Each NIR frame shows which lamps were on, and a count of the Flea2's exposures. A thermal one shows noise."""
    fake, gige_device = gige(polls_hz=1000)
    flea2_picture, seen = np.zeros((480, 640), np.uint8), [0]

    def flea2_scene(_, lit):
        seen[0] = flea2_picture[9, 0] = 1 * fake.strobes(2) + 2 * ("face" in lit)
        return flea2_picture

    def gige_scene(_):
        picture = np.full(SHAPE, bench.exposures % 256, np.uint8)
        picture[9, 0] = seen[0] & 2 | fake.strobes(2)
        return picture

    bench.nir_scene, fake.scene, noise = flea2_scene, gige_scene, itertools.count()
    heat, heat_device = bench.uvc(
        [("YUYV", (32, 32), THERMAL_HZ)],
        lambda: stacked(19_000 + np.eye(*SHAPE, dtype=np.uint16) * np.uint16(1 + next(noise) % 99)),
        "infiray",
    )
    flea2_device = {"driver": "flea2", "guid": "0x00B09D0100000001", "libdc1394": bench.library._name}
    on_the_hub = {"serial_number": HUB, "hub_port": 1, "channel": CHANNELS["face"]}
    rig = bench.rig_of(
        cameras={
            "old": camera("nir", (480, 640), flea2_device, exposure_s=1e-4),
            "new": camera("nir", SHAPE, gige_device, exposure_s=1e-4, position_mm=[100, 0, 0]),
            "heat": camera("thermal", SHAPE, heat_device, rate_hz=THERMAL_HZ, radiometric=True),
        },
        lights={
            "ring": {"at": "new", "switching": "strobe", "device": {"driver": "camera", "camera": "new", "line": "Line2"}},
            "face": {"at": "old", "switching": "strobe", "device": on_the_hub},
        },
        pattern=[{"name": "ring", "lights": "ring"}, {"name": "face", "lights": "face"}],
    )  # fmt: skip

    unplugged, marker = bench.flea2("unplugged"), bench.folder / "unplugged"
    faults = 6 * [
        lambda: bench.flea2("lose").__setitem__(0, 1),
        lambda: bench.flea2("delay").__setitem__(0, 1),
        lambda: setattr(fake, "lose_frames", 1),
        lambda: setattr(fake, "delay_s", 0.2),
        *(
            lambda kind=kind: setattr(heat, f"{kind}_frames", 12)
            for kind in ("lose", "freeze", "damage", "cut")
        ),
        for_a_moment(lambda: unplugged.__setitem__(0, 1), lambda: unplugged.__setitem__(0, 0)),
        for_a_moment(lambda: setattr(heat, "plugged", False), lambda: setattr(heat, "plugged", True)),
        for_a_moment(marker.touch, marker.unlink),
        lambda: devices.lights._switches["face"]._guard.kill(),
    ]
    faults.append(for_a_moment(fake.unplug, fake.plug))
    due = dict(zip(random.Random(0).sample(range(0, CAPTURES - 100, 20), len(faults)), faults, strict=True))

    process = psutil.Process()
    with real_devices(rig) as devices:
        sequencer, started_s = FlashSequencer(devices, rig.timing), time.monotonic()
        for number in range(CAPTURES):
            if number % 100 == 0:
                faulthandler.dump_traceback_later(STUCK_S, exit=True)
            mending = due.get(number, lambda: None)()
            frames = sequencer.capture().frames
            if mending:
                mending.join()
            nir = [frames[name].pixels for name in ("old_ring", "new_ring", "old_face", "new_face")]
            assert [pixels[9, 0] for pixels in nir] == [1, 1, 2, 2], number
            assert [(bench.exposures - int(pixels[-1, -1])) % 256 for pixels in nir] == [1, 1, 0, 0], number
            assert abs(frames["heat"].time_s - frames["old_face"].time_s) <= 0.02
            assert np.ptp(frames["heat"].pixels) < 200 and frames["heat"].time_s > started_s
            assert (bench.lit, fake.strobes(2)) == ((), False), number
            if number == CAPTURES // 10:
                before = process.memory_info().rss, process.num_fds(), process.num_threads()
        faulthandler.cancel_dump_traceback_later()
        growth = np.subtract((process.memory_info().rss, process.num_fds(), process.num_threads()), before)
    # The smallest frames, kept at each capture, would be 18 MB.
    assert (growth <= (8e6, 2, 2)).all(), growth
    assert heat.openings > 1 and bench.exposures > 2 * CAPTURES + 20  # the faults did strike
