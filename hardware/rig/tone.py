"""How the levels of a NIR camera's frames stand to the charge in its pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_MAX_SLOPE = 16.0  # a pure power would be infinitely steep at black, so real curves start straight (assumed)


@dataclass(frozen=True)
class ToneCurve:
    """All levels are shares of full scale. A curve clips at black, and leaves it and full scale in place."""

    black: float
    white: float  # of a saturated pixel, before the curve
    gamma: float

    def curved(self, linear: Any) -> Any:
        if self.gamma == 1:
            return linear
        signal = np.maximum(linear - self.black, 0) / (1 - self.black)
        curved = np.minimum(_MAX_SLOPE * signal, signal ** (1 / self.gamma))
        return self.black + (1 - self.black) * curved

    def linear(self, curved: float) -> float:
        if self.gamma == 1:
            return curved
        signal = max(curved - self.black, 0) / (1 - self.black)
        linear = max(signal / _MAX_SLOPE, signal**self.gamma)
        return self.black + (1 - self.black) * linear

    @property
    def shown_white(self) -> float:
        return float(self.curved(self.white))
