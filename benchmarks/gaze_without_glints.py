"""The gaze from pupils and sockets alone, and the SOCKET_GAINS that the present networks call for."""

import sys
from unittest.mock import patch

import numpy as np

from eyeshine import Scenario
from eyeshine.pipeline.fused import eye_axes, gaze
from eyeshine.scenarios.running.runner import run_scenario

DEVELOPMENT_SEED = 77


def main(count: int) -> None:
    data = Scenario.load("gaze").document.data | {"seed": DEVELOPMENT_SEED, "count": count}
    with patch.object(eye_axes, "LEAST_PX_PER_MM", np.inf):
        metrics = run_scenario(data).metrics
    for name in (name for name in metrics if name.startswith(("gaze_", "glint_", "eye_opening_"))):
        print(name, metrics[name])
    print(
        "SOCKET_GAINS",
        (
            gaze.SOCKET_GAINS
            * np.array([metrics[name] for name in ("gaze_yaw_gain", "gaze_pitch_gain")], float)
        ).round(2),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 150)
