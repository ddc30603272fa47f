"""The figures of docs/temperatures.md: python -m benchmarks.temperatures [JOBS]"""

import sys
from typing import Any

from eyeshine import Document, Options, Scenario, run_scenario
from eyeshine.scenarios.scoring.metrics import METRICS

SEED, CASES = 9341, 60
CAMERA = {"band": "thermal", "width_px": 320, "height_px": 256, "fov_deg": 40, "radiometric": True}
EXACT = CAMERA | {"sensor": {"accuracy_k": 0}}
SUBJECT = {"distance_mm": {"uniform": [500, 1200]}, "yaw_deg": {"uniform": [-45, 45]}}
BLACK_BODY = {"position_mm": [250, -190, 1000]}
SMALL = EXACT | {"width_px": 160, "height_px": 120, "fov_deg": 50}
NEAR = SUBJECT | {"distance_mm": {"uniform": [500, 900]}}
# The camera, the rig's other keys and the subject.
ROWS: dict[str, tuple[dict[str, Any], ...]] = {
    "typical camera": (CAMERA, {}, SUBJECT),
    "with a black body": (CAMERA, {"black_body": BLACK_BODY}, SUBJECT),
    "exact, 160x120": (SMALL, {}, NEAR),
    "exact, behind a hand": (EXACT, {}, SUBJECT | {"occluder": "hand"}),
}

_OF_TEMPERATURES = ("canthus", "forehead", "nose", "cheek", "mouth", "temperature", "hidden")
SHOWN = [name for name in METRICS if name.startswith(_OF_TEMPERATURES)]


def main(jobs: int) -> None:
    for name, (camera, keys, subject) in ROWS.items():
        data = {"count": CASES, "rig": {"cameras": {"heat": camera}} | keys, "subjects": [subject]}
        metrics = run_scenario(Scenario(Document(name, data), name, SEED), Options(), jobs=jobs).metrics
        print(name)
        for metric in SHOWN:
            if (value := metrics[metric]) is not None:
                print(f"  {metric:<24} {value:.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
