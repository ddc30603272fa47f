"""What a metric is. `metrics.py` has the table of them."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from eyeshine.scenarios.scoring.records import AnswerPart
from eyeshine.scenarios.scoring.scores import Need, Scores

Reduction = Literal["mean", "median", "greatest", "whole", "count"]
Best = tuple[float, float] | None  # the range that is as good as can be; None where no value is better
LESS, MORE, NEITHER = (-np.inf, -np.inf), (np.inf, np.inf), None
_NEED_WORDS = {
    Need.POSES: "poses",
    Need.POSITIONS: "positions",
    Need.CLOCK: "no `--align`",
    Need.FACES: "renders",
    Need.RIG: "renders",
    Need.DEVICES: "a scenario",
    Need.NO_TRUTH: "no truth",
    Need.RECORDING: "a recording",
    Need.EVENTS: "events",
    Need.ZONES: "zones",
    Need.LIDS: "lids",
}
_REDUCERS: dict[Reduction, Callable[[list[float]], Any]] = {"mean": np.mean, "median": np.median}


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str  # a share lies between 0 and 1, and gets a Wilson interval
    reduction: Reduction  # of its samples; `whole` and `count` have just one, worked out from all the scores
    best: Best
    needs: Need
    meaning: str
    measure: Callable[[Scores], Iterable[float | None]]  # its samples, of which None is passed over
    _: KW_ONLY
    takes: AnswerPart | None = None  # of a pipeline's answer
    kind: Literal["pose", "recognition", "any"] = "pose"  # of scenario
    is_of_many: bool = False  # one case can neither keep nor miss a limit on it
    judges_results: bool = True  # so a run in which nothing was found does not measure it
    basis: tuple[str, ...] = ()  # for one that no single case has: the metrics of the cases behind it

    @property
    def is_share(self) -> bool:
        return self.unit == "share"

    def samples(self, scores: Scores) -> list[float]:
        if self.needs not in scores.has:
            return []
        return [float(value) for value in self.measure(scores) if value is not None]

    def reduced(self, samples: list[float]) -> float | None:
        if not samples:
            return None
        value = _REDUCERS.get(self.reduction, max)(samples)
        return int(value) if self.reduction == "count" else float(value)

    def of(self, scores: Scores) -> float | None:
        return self.reduced(self.samples(scores))

    def described(self) -> dict[str, str]:
        ends = " to ".join(f"{end:g}" for end in dict.fromkeys(self.best or ()))
        best = {LESS: "least", MORE: "most", NEITHER: ""}.get(self.best, ends)
        needs = (
            self.kind if self.kind == "recognition" else ", ".join(map(_NEED_WORDS.__getitem__, self.needs))
        )
        return {"metric": self.name, "unit": self.unit, "best": best, "needs": needs, "meaning": self.meaning}

    def worse_sign(self, value: float) -> int:
        """1 if more is worse near this value, -1 if less is, and 0 if neither."""
        return 0 if self.best is None else int(value > self.best[1]) - int(value < self.best[0])


@lru_cache(4096)
def wilson(share: float, count: int) -> tuple[float, float]:
    """The 95 % interval. Where a person has several cases, the share is not a whole count of people."""
    from scipy.stats import binomtest  # slow to import, and only a judgement needs it

    test = binomtest(0, count)
    test.k = share * count  # the test takes only whole counts, but its interval takes any
    low, high = test.proportion_ci(method="wilson")
    return float(low), float(high)
