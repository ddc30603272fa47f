"""A face's shape over a stream, and the pose that a frame gives with that shape."""

from functools import cache

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import Fit
from eyeshine.pipeline.fused.parameters import SHIFT, TURN, HeadState
from eyeshine.pipeline.reference import reference_head

MEMORY_S = 3.0
# A frame whose shape is this far from the kept one, in its own standard deviations, keeps half of its own:
# the expression has changed.
CHANGED_SDS = 4.0
BONY_ABOVE_MM = 45.0  # in the head frame; landmarks further down move with the mouth


class ShapeMemory:
    """The frames' evidence is averaged and not summed, since a network repeats its errors in each."""

    def __init__(self) -> None:
        self._count, self._size = 0, 0.0
        self._information: Array | float = 0.0
        self._evidence: Array | float = 0.0

    def steadied(self, fit: Fit, elapsed_s: float, learns: bool) -> HeadState:
        """The head as the fit would have left it with the kept shape."""
        head, part = fit.head, fit.head.shape
        if not (learns or self._count):
            return head
        information = np.linalg.inv(fit.covariance[part, part])
        if learns:
            self._count += 1
            weight = min(max(1 / self._count, elapsed_s / MEMORY_S), 1.0)
            self._information += weight * (information - self._information)
            self._evidence += weight * (information @ head.values[part] - self._evidence)
            self._size += weight * (_by_size() @ head.values[part] - self._size)
        change = np.linalg.solve(self._information, self._evidence) - head.values[part]
        pull = information @ change
        pull /= 1 + (change @ pull / CHANGED_SDS**2) ** 2
        # No expression changes a face's size, on which one camera's range rests.
        to_size = fit.covariance[part, part] @ _by_size()
        pull += (
            _by_size()
            * (self._size - _by_size() @ head.values[part] - to_size @ pull)
            / (to_size @ _by_size())
        )
        step = np.zeros_like(head.values)
        for each in (TURN, SHIFT, part):
            step[each] = fit.covariance[each, part] @ pull
        return head.stepped(step)


@cache
def _by_size() -> Array:
    """How much each mode of shape enlarges the upper face."""
    head = reference_head()
    is_bony = head.mean_mm[:, 1] < BONY_ABOVE_MM
    outward_mm = head.mean_mm[is_bony] - head.mean_mm[is_bony].mean(0)
    return np.tensordot(outward_mm, head.modes_mm[is_bony], 2) / (outward_mm**2).sum()
