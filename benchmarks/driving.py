"""What the car costs: `python -m benchmarks.driving speed`, and `memory [MINUTES]` for one long drive."""

import resource
import sys
import time
from itertools import islice
from typing import Any

import numpy as np

from eyeshine.hardware.support.threads import one_thread
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.playing import play
from eyeshine.scenarios.running.runner import Run
from eyeshine.scenarios.running.twin_take import TwinTake

CASES, FRAMES, CAPTURES_PER_MIN = 4, 12, 600
AT_THE_WHEEL = {"x_mm": 0, "y_mm": 0, "distance_mm": 700}
GLANCES = [{"look_at": "road", "for_s": 0.5}, {"look_at": "display", "for_s": 1}]
STRAIGHT_ON = {"band": "nir", "width_px": 640, "height_px": 480, "fov_deg": 50}
SUN = {"light": "sun", "ambient_lux": 50_000}
CONDITIONS = {
    "cab, at night": ("cab", {}),
    "cab, in sun": ("cab", SUN),
    "640x480 from the windscreen, in sun": ({"cameras": {"cam": STRAIGHT_ON}, "zones": "car"}, SUN),
}


def frame_ms(rig: Any, environment: dict[str, Any], case: int, is_still: bool) -> float:
    """For a still, this includes making the person and the place, and the trials of the exposure."""
    subject = AT_THE_WHEEL | ({} if is_still else {"script": GLANCES})
    keys = {"count": CASES, "rig": rig, "subjects": [subject], "environment": environment}
    drawn, began_s = Scenario.of(keys).case(case), time.process_time()
    arrivals = TwinTake.of(drawn).arrivals(lambda *_: True)
    next(arrivals)
    if is_still:
        return 1000 * (time.process_time() - began_s)
    began_s = time.process_time()
    count = sum(1 for _ in islice(arrivals, FRAMES))
    return 1000 * (time.process_time() - began_s) / count


def speed() -> None:
    for is_still in (False, True):
        for name, (rig, light) in CONDITIONS.items():
            places = (light | {"wall": "plain"}, light | {"place": "car"})
            times_ms = [
                [frame_ms(rig, each, case, is_still) for each in places] for case in (0, *range(CASES))
            ]
            room_ms, car_ms = np.median(times_ms[1:], axis=0)
            kind = "a new case's only frame" if is_still else "a frame of a stream"
            print(f"{kind}, {name}: car {car_ms:.0f} ms, bare room {room_ms:.0f} ms: {car_ms / room_ms:.2f}")


def memory(minutes: str = "10") -> None:
    """Of the twin and the pipeline. `validate` also keeps each capture's score."""
    data = Scenario.load("ordinary-driving").pinned(1)
    driver = data["subjects"][0]
    driver["script"] = [{"repeat": 3 * int(minutes), "steps": driver["script"]}]
    with Run(Scenario.of(data), Options()).opened(0) as (take, session):
        for moment in islice(play(take, session), CAPTURES_PER_MIN * int(minutes) + 1):
            if moment.number and moment.number % CAPTURES_PER_MIN == 0:
                peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                print(f"peak after {moment.time_s / 60:.0f} min: {peak_mb:.0f} MB", flush=True)


if __name__ == "__main__":
    with one_thread:
        {"speed": speed, "memory": memory}[sys.argv[1]](*sys.argv[2:])
