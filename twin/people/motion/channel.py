"""A value that moves smoothly from one target to the next."""

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import ArrayLike

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.motion.natural import minimum_jerk


class Channel:
    """Movements add up, so one that begins before another has ended blends with it."""

    def __init__(self, starts_s: ArrayLike, lengths_s: ArrayLike, targets: ArrayLike) -> None:
        """Each movement has a start and a length. The first target holds before them all."""
        self._targets = np.array(targets, float)
        self._starts_s: list[float] = np.array(starts_s, float).tolist()
        self._lengths_s: list[float] = np.broadcast_to(lengths_s, len(self._starts_s)).tolist()
        self._longest_s = max(self._lengths_s, default=0.0)

    def at(self, time_s: float) -> Array:
        ended = bisect_left(self._starts_s, time_s - self._longest_s)
        value = self._targets[ended].copy()
        for move in range(ended, bisect_right(self._starts_s, time_s)):
            share = minimum_jerk((time_s - self._starts_s[move]) / self._lengths_s[move])
            value += share * (self._targets[move + 1] - self._targets[move])
        return value
