"""What does a wider baseline buy at 2 m? Each design sees the same people in the same poses.

python -m examples.rig_design_study [CASES]
"""

import sys

from eyeshine import Document, Options, Scenario, run_scenario

METRICS = ("registered_rate", "pose_mae_deg", "eye_error_mm")


def main(cases: int) -> None:
    print("baseline_mm", *METRICS)
    for baseline_mm in (70, 113, 220):
        data = {"count": cases, "subjects": [{"distance_mm": 2000}], "rig": {"baseline_mm": baseline_mm}}
        outcome = run_scenario(Scenario(Document("study", data), "study"), Options())
        print(baseline_mm, *(f"{outcome.metrics[name]:.2f}" for name in METRICS))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
