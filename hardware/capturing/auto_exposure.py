"""Each NIR camera's exposure: as the rig fixes it, or following the brightest part of the scene."""

from collections.abc import Iterable

import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.rig.cameras import MIN_EXPOSURE_S
from eyeshine.hardware.rig.schedule import Exposure
from eyeshine.hardware.rig.tone import ToneCurve

FIRST_EXPOSURE_S = 0.002
METERED_PERCENT, TARGET_LEVEL = 99.5, 0.75  # all but glints and glare stay below this share of white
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
        factor = min(_wanted_factor(frame, self._exposure.tone) for frame in frames)
        if 1 / HELD_RATIO < factor < HELD_RATIO:
            return True
        before_s = self.exposure_s
        self.exposure_s = float(np.clip(before_s * factor, MIN_EXPOSURE_S, self._exposure.longest_s))
        return 1 / SETTLED_RATIO < self.exposure_s / before_s < SETTLED_RATIO


def _wanted_factor(frame: Frame, tone: ToneCurve) -> float:
    white = tone.shown_white
    median, high = np.percentile(frame.pixels[::4, ::4], [50, METERED_PERCENT]) / frame.full_scale
    if high >= BURNT_OUT * white:  # there is no telling by how much
        return 0.1 if median >= BURNT_OUT * white else 0.4
    target = max(TARGET_LEVEL * white, (tone.black + white) / 2)  # black itself may be high
    return float((tone.linear(target) - tone.black) / max(tone.linear(high) - tone.black, 0.02))
