"""How far a recording lies from the renders in one measure, and whether another person could explain that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.tools.rig_matching.measures import MEASURES, MeasureValues

GAP_SDS = 3.0  # a smaller gap may be the person's own


@dataclass(frozen=True)
class Gap:
    log_ratios: Array  # recorded over rendered, for each rendered person
    least_sd: float

    @property
    def middle(self) -> float:
        return float(np.median(self.log_ratios))

    @property
    def sd(self) -> float:
        """Of one more person about that middle, which is itself in doubt when they are few."""
        count = len(self.log_ratios)
        spread = np.std(self.log_ratios) * np.sqrt((count + np.pi / 2) / max(count - 1, 1))
        return float(np.hypot(spread, self.least_sd))

    @property
    def is_clear(self) -> bool:
        return abs(self.middle) > GAP_SDS * self.sd

    def less(self, factor: float) -> "Gap":
        """If the renders gave so many times as much."""
        return replace(self, log_ratios=self.log_ratios - np.log(factor))


def gaps_between(recorded: Sequence[MeasureValues], rendered: Sequence[MeasureValues]) -> dict[str, Gap]:
    """Of faces and their doubles, in the measures that at least half of the pairs give."""
    pairs, gaps = list(zip(recorded, rendered, strict=True)), {}
    for name, measure in MEASURES.items():
        ratios = [ours[name] / twins[name] for ours, twins in pairs if name in ours and name in twins]
        if ratios and 2 * len(ratios) >= len(pairs):
            gaps[name] = Gap(np.log(ratios), measure.least_sd)
    return gaps
