"""The gaze from pupils and sockets alone, and the SOCKET_GAINS that the present networks call for."""

import sys
from unittest.mock import patch

import numpy as np

from eyeshine import Document, Scenario
from eyeshine.pipeline.fused import eye_axes, gaze
from eyeshine.scenarios.running.playing import play
from eyeshine.scenarios.scoring.gaze import GAZE_GAINS, GAZE_METRICS
from eyeshine.scenarios.scoring.pose_metrics import summarise

DEVELOPMENT_SEED = 77


def main(count: int) -> None:
    data = Scenario.load("gaze").document.data | {"seed": DEVELOPMENT_SEED, "count": count}
    cases = map(Scenario(Document("gaze", data), "gaze").case, range(count))
    with patch.object(eye_axes, "LEAST_PX_PER_MM", np.inf):
        scores = [
            moment.score
            for case in cases
            for moment in play(case, case.world(), case.believed_calibration(), "fused")
        ]
    metrics = summarise(scores)
    for name in GAZE_METRICS:
        print(name, metrics[name])
    print(
        "SOCKET_GAINS", (gaze.SOCKET_GAINS * np.array([metrics[name] for name in GAZE_GAINS], float)).round(2)
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 150)
