"""Zhou et al.'s Figure 12 on the twin: the thermal-only cascade against the eye-assisted one."""

from functools import partial

import numpy as np

from eyeshine.hardware.face.landmarks import FIVE_POINTS
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.paper.face_box import search
from eyeshine.pipeline.paper.landmarks import THERMAL_ONLY
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.playing import play
from eyeshine.scenarios.running.runner import Run
from eyeshine.scenarios.running.workers import run_in_order, usable_cores
from eyeshine.scenarios.scoring.metrics import LANDMARK_FAILURE

BOX_RANGE_PX = (75, 240)  # faces from 1.5 to 0.6 m
METHODS = ("thermal only", "eye-assisted")


def errors(scenario: Scenario, index: int) -> Array:
    """(methods, points), over the true face width; NaN where a method gave no point."""
    with Run(scenario, Options("paper")).opened(index) as (take, session):
        moment = next(play(take, session))
    ((truth, face),) = ((each.true, each.face) for each in moment.matches)
    assert truth and truth.face_width_px
    found = np.full((len(METHODS), len(FIVE_POINTS), 2), np.nan)
    if moment.capture and (box := search(moment.capture.thermal.pixels, *BOX_RANGE_PX)):
        found[0] = THERMAL_ONLY.find(moment.capture.thermal.pixels, box)
    if face:
        found[1] = [face.landmarks_px.get(name, (np.nan, np.nan)) for name in FIVE_POINTS]
    true = [truth.landmarks_px["thermal"][name] for name in FIVE_POINTS]
    return np.linalg.norm(found - true, axis=2) / truth.face_width_px


def main() -> None:
    print(f"| Scenario | Cascade | Faces with five points | {' | '.join(FIVE_POINTS)} |\n{'|---' * 8}|")
    for scenario in map(Scenario.load, ("nominal", "eyeglasses")):
        table = np.array(
            list(run_in_order(partial(errors, scenario), range(len(scenario)), usable_cores(), scenario.name))
        )
        whole = np.isfinite(table).all(2)
        for column, method in enumerate(METHODS):
            both = table[whole.all(1), column]
            cells = [
                f"{mean:.1%} ({failed:.0%})"
                for mean, failed in zip(both.mean(0), (both > LANDMARK_FAILURE).mean(0), strict=True)
            ]
            print(f"| {scenario.name} | {method} | {whole[:, column].mean():.0%} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
