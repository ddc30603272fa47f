"""How the time grows with cameras and with faces: `python -m benchmarks.scaling`. In processor time."""

import time
from typing import Any

import numpy as np

from eyeshine.hardware.capture import Capture
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.threads import one_thread
from eyeshine.pipeline.api import create_pipeline
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.shots import first_shot

CASES, DISTANCE_MM = 20, 1100
CAMERA_PLACES_MM = ((0, 0), (-250, 0), (250, 0), (0, 200), (-200, 200), (200, 200))
FACE_PLACES_MM = (-120, 120, -360, 360)


def median_times_ms(cameras: int, faces: int) -> np.ndarray:
    """Of the twin and of the pipeline, for a new scene."""
    lens = {
        "band": "nir",
        "width_px": 640,
        "height_px": 480,
        "focal_px": 680,
        "aim_at_mm": [0, 0, DISTANCE_MM],
    }
    rig = {
        f"nir{n}": lens | {"position_mm": [x, y, 0]} for n, (x, y) in enumerate(CAMERA_PLACES_MM[:cameras])
    }
    person: dict[str, Any] = {"distance_mm": DISTANCE_MM, "y_mm": 0, "yaw_deg": {"uniform": [-20, 20]}}
    subjects = [person | {"x_mm": x_mm} for x_mm in FACE_PLACES_MM[:faces]]
    scenario = Scenario(
        Document("scaling", {"count": CASES, "rig": {"cameras": rig}, "subjects": subjects}), ""
    )
    rows = []
    for case in map(scenario.case, range(CASES)):
        pipeline, started_s = create_pipeline(case.believed_calibration()), time.process_time()
        capture = first_shot(case).capture
        assert isinstance(capture, Capture)
        rendered_s = time.process_time()
        if len(pipeline.register(capture).faces) == faces:  # a face that is missed costs less
            rows.append((rendered_s - started_s, time.process_time() - rendered_s))
    return 1000 * np.median(rows[1:], axis=0)


@one_thread
def main() -> None:
    single_ms = median_times_ms(1, 1)
    print(f"one camera, one face: twin {single_ms[0]:.0f} ms, pipeline {single_ms[1]:.1f} ms")
    for name, counts in {"six cameras": (6, 1), "four faces": (1, 4)}.items():
        twin, pipeline = median_times_ms(*counts) / single_ms
        print(f"{name}: twin {twin:.1f} times as long, pipeline {pipeline:.1f} times")


if __name__ == "__main__":
    main()
