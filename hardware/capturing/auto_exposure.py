"""Each NIR camera's exposure: as the rig fixes it, or following the brightest part of the scene."""

from collections.abc import Iterable

import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.rig.cameras import MIN_EXPOSURE_S
from eyeshine.hardware.rig.schedule import Exposure

FIRST_EXPOSURE_S = 0.002
METERED_PERCENT, TARGET_LEVEL = 99.5, 0.75  # all but glints and glare stay below this share of full scale
BURNT_OUT = 0.98
SETTLED_RATIO = 1.4
HELD_RATIO = 1.12  # a smaller change is not made, so that a stream does not flicker


class ExposureControl:
    def __init__(self, exposure: Exposure) -> None:
        self._exposure = exposure
        self.exposure_s = (
            min(FIRST_EXPOSURE_S, exposure.longest_s) if exposure.is_automatic else exposure.longest_s
        )

    def adapt(self, frames: Iterable[Frame]) -> bool:
        """Sets the next exposure from the frames of the last one, and says whether those were near enough."""
        if not self._exposure.is_automatic:
            return True
        factor = min(map(_wanted_factor, frames))
        if 1 / HELD_RATIO < factor < HELD_RATIO:
            return True
        before_s = self.exposure_s
        self.exposure_s = float(np.clip(before_s * factor, MIN_EXPOSURE_S, self._exposure.longest_s))
        return 1 / SETTLED_RATIO < self.exposure_s / before_s < SETTLED_RATIO


def _wanted_factor(frame: Frame) -> float:
    median, high = np.percentile(frame.pixels[::4, ::4], [50, METERED_PERCENT]) / frame.full_scale
    if high >= BURNT_OUT:  # there is no telling by how much
        return 0.1 if median >= BURNT_OUT else 0.4
    return float(TARGET_LEVEL / max(high, 0.02))
