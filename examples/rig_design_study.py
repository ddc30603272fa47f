"""What does a wider baseline buy at 2 m? A design study from Python; see docs/design-studies.md.

python -m examples.rig_design_study [PEOPLE]
"""

import sys

from eyeshine import run_scenario

METRICS = ("registered_rate", "pose_mae_deg", "eye_error_mm")


def main(people: int) -> None:
    camera = {"band": "nir", "width_px": 640, "height_px": 480, "fov_deg": 25, "aim_at_mm": [0, 0, 2000]}
    right = camera | {"position_mm": [{"sweep": [70, 113, 220]}, 0, 0]}
    rig = {"cameras": {"left": camera, "right": right}}
    (table,) = run_scenario({"count": people, "subjects": [{"distance_mm": 2000}], "rig": rig}).study.tables
    print("baseline_mm", *METRICS)
    for group in table.groups:
        print(*group.values, *(f"{group.metrics[name]:.2f}" for name in METRICS))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
