"""Li et al.'s face cascade alone, window by window, on unseen people and rooms."""

from functools import partial

import numpy as np

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document
from eyeshine.pipeline.recognition.cascades import FACE_DROP, FACE_SIDE, FACE_WINDOW, face_windows, pyramid
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.shots import first_shot
from eyeshine.scenarios.running.workers import run_in_order, usable_cores

FALSE_ALARMS_PER_WINDOW = 1e-7
NEAR = {
    "distance_mm": {"uniform": [500, 1000]},
    "yaw_deg": {"normal": [0, 8]},
    "pitch_deg": {"normal": [0, 8]},
}
ROOMS = {
    "seed": 1,
    "count": 1500,
    "rig": "li",
    "subjects": {"choice": [[], [NEAR | {"eyewear": {"choice": ["none", "none", "none", "clear"]}}]]},
    "environment": {
        "clutter": {"choice": [0, 4, 10]},
        "ambient_lux": {"uniform": [0, 500]},
        "light": "tungsten",
    },
}


def margins(scenario: Scenario, index: int) -> tuple[list[float], Array, int]:
    """The best on the face, if there is one; those of the false alarms; and how many windows there were."""
    shot = first_shot(scenario.case(index))
    image = shot.capture.frames["nir1_face"].pixels
    (boxes, found), best = face_windows(image), []
    windows = sum(int(np.prod(np.subtract(level.shape, FACE_WINDOW) - 1)) for level, _ in pyramid(image))
    for posed in shot.world.posed(shot.capture.time_s):
        right, left = shot.world.cameras[shot.world.cameras.main].project(
            [posed.landmarks_mm[eye] for eye in EYES]
        )
        centre = (right + left) / 2 + FACE_DROP * (left - right)[::-1] * (-1, 1)
        side = FACE_SIDE * np.linalg.norm(left - right)
        gaps, sizes = np.linalg.norm(boxes[:, :2] - centre, axis=1) / side, np.abs(np.log(boxes[:, 2] / side))
        best.append(found[(gaps < 0.2) & (sizes < 0.3)].max(initial=-np.inf))
        found = found[(gaps > 0.5) | (sizes > 0.7)]
    return best, found, windows


def main() -> None:
    scenario = Scenario(Document("rooms", ROOMS), "rooms")
    best, false, windows = zip(
        *run_in_order(partial(margins, scenario), range(len(scenario)), usable_cores(), "rooms"), strict=True
    )
    faces, alarms = np.concatenate(best), np.sort(np.concatenate([*false, [0.0]]))[::-1]
    bar = alarms[min(int(FALSE_ALARMS_PER_WINDOW * sum(windows)), len(alarms) - 1)]
    print(f"{len(faces)} faces, {sum(windows):,} windows")
    print(f"as shipped: {np.mean(faces >= 0):.1%} found at {(len(alarms) - 1) / sum(windows):.1e} a window")
    print(f"at {FALSE_ALARMS_PER_WINDOW:g}: {np.mean(faces > bar):.1%} found")


if __name__ == "__main__":
    main()
