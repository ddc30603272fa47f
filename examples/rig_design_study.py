"""What does a wider baseline buy at 2 m? A design study from Python; see docs/design-studies.md.

python -m examples.rig_design_study [PEOPLE]
"""

import sys

from eyeshine import Document, Options, Scenario, run_scenario

METRICS = ("registered_rate", "pose_mae_deg", "eye_error_mm")


def main(people: int) -> None:
    rig = {"baseline_mm": {"sweep": [70, 113, 220]}}
    data = {"count": people, "subjects": [{"distance_mm": 2000}], "rig": rig}
    (table,) = run_scenario(Scenario(Document("study", data), "study"), Options()).study.tables
    print("baseline_mm", *METRICS)
    for group in table.groups:
        print(*group.values, *(f"{group.metrics[name]:.2f}" for name in METRICS))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
