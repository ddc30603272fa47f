"""Between flashes, corrects the thermal frame's pose by what the latest flash showed of its error."""

from functools import cached_property

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import LandmarkView, fit_head
from eyeshine.pipeline.fused.parameters import Cameras, HeadState
from eyeshine.pipeline.fused.steady_head import offset

REACH_DEG = 25.0  # as the head turns this far, the network's error becomes another one (assumed)


class FlashCorrection:
    def __init__(self, cameras: Cameras, flashed: HeadState, views: list[LandmarkView]) -> None:
        self._cameras, self._flashed = cameras, flashed
        self._thermal_views = [view for view in views if view.landmarks.band == "thermal"]

    def at(self, pose: Transform) -> Array:
        turn_deg = np.linalg.norm(offset(self._flashed.pose(), pose)[:3])
        return self._at_the_flash * np.exp(-((turn_deg / REACH_DEG) ** 2))

    @cached_property
    def _at_the_flash(self) -> Array:
        if not self._thermal_views:
            return np.zeros(6)
        head = self._flashed
        alone = fit_head(self._cameras, head, self._thermal_views, head.values[head.shape])
        return offset(alone.head.pose(), head.pose())
