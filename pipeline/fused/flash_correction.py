"""Between flashes, corrects the thermal frame's pose by what the latest flash showed of its error."""

from functools import cached_property

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import LandmarkView, fit_head
from eyeshine.pipeline.fused.parameters import CamerasByName, HeadState
from eyeshine.pipeline.fused.steady_head import offset

REACH_DEG = 25.0  # as the head turns this far, the network's error becomes another one (assumed)
EARLIER_SHARE = 0.7  # of earlier flashes at the same pose, against the noise of one thermal frame


class FlashCorrection:
    def __init__(
        self,
        cameras: CamerasByName,
        flashed: HeadState,
        views: list[LandmarkView],
        earlier: "FlashCorrection | None",
    ) -> None:
        self._cameras, self._flashed = cameras, flashed
        self._thermal_views = [view for view in views if view.landmarks.band == "thermal"]
        self._earlier, self._earlier_share = np.zeros(6), 0.0
        if earlier and earlier._is_used:
            self._earlier = earlier._at_the_flash
            self._earlier_share = EARLIER_SHARE * earlier._nearness(flashed.pose())
        self._is_used: bool = False  # the thermal views are fitted alone only for a capture between flashes

    def at(self, pose: Transform) -> Array:
        self._is_used = True
        return self._at_the_flash * self._nearness(pose)

    def _nearness(self, pose: Transform) -> float:
        turn_deg = np.linalg.norm(offset(self._flashed.pose(), pose)[:3])
        return float(np.exp(-((turn_deg / REACH_DEG) ** 2)))

    @cached_property
    def _at_the_flash(self) -> Array:
        if not self._thermal_views:
            return np.zeros(6)
        head = self._flashed
        alone = fit_head(self._cameras, head, self._thermal_views, head.values[head.shape])
        own = offset(alone.head.pose(), head.pose())
        return own + self._earlier_share * (self._earlier - own)
