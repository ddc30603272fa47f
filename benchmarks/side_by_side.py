"""The table of Eyeshine, the paper's method and MediaPipe in docs/accuracy.md.

python -m benchmarks.side_by_side MEDIAPIPE_PYTHON [SCENARIO...]
"""

import sys

from benchmarks.peers import face_mesh
from eyeshine import InputError, Options, Scenario, run_scenario
from eyeshine.scenarios.running.workers import usable_cores

SCENARIOS = (
    "baseline",
    "nominal",
    "eyeglasses",
    "sunglasses",
    "far",
    "sunlight",
    "occlusion",
    "one-nir",
    "cab",
)
# Each column's metric, scale and format.
COLUMNS = {
    "Found, %": ("detected_rate", 100, ".0f"),
    "Pose error, °": ("pose_mae_deg", 1, ".1f"),
    "Without bias": ("pose_mae_unbiased_deg", 1, ".1f"),
    "Pitch bias, °": ("pitch_bias_deg", 1, "+z.1f"),
    "Landmark error, %": ("landmark_nme", 100, ".1f"),
    "Without bias ": ("landmark_nme_unbiased", 100, ".1f"),
}


def main(python: str, *names: str) -> None:
    methods = {
        "`fused`": Options("fused"),
        "`paper`": Options("paper"),
        "MediaPipe": Options(program=face_mesh(python), frames="8bit"),
    }
    print(f"| Scenario | Method | {' | '.join(map(str.strip, COLUMNS))} |\n{'|---' * (len(COLUMNS) + 2)}|")
    for name in names or SCENARIOS:
        scenario = Scenario.of(Scenario.of(name).document.data | {"limits": {}, "method_limits": {}})
        for row, (method, options) in enumerate(methods.items()):
            try:
                outcome = run_scenario(scenario, options, usable_cores())
            except InputError:
                if options.method != "paper":  # which alone needs the paper's rig
                    raise
                continue
            if outcome.errors:
                raise SystemExit(f"{method} failed in {name}: {outcome.errors[min(outcome.errors)]}")
            cells = [
                "" if (value := outcome.metrics[metric]) is None else format(scale * value, form)
                for metric, scale, form in COLUMNS.values()
            ]
            print(f"| {'' if row else f'`{name}`'} | {method} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
