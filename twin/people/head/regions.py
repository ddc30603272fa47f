"""Soft patches on a head, which are given on the left of the reference head and mirrored."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin.people.head.shape import Head


def nearness(head: Head, centre_mm: ArrayLike, radii_mm: ArrayLike) -> Array:
    """A Gaussian, at each vertex."""
    return np.exp(_log_nearness(_folded_mm(head.pattern), np.array([centre_mm, radii_mm], np.float32)))


@lru_cache(4)
def _folded_mm(head: Head) -> Array:
    x, y, z = head.canonical_mm.T
    return np.array([np.abs(x), y, z], np.float32)


@compiled()
def _log_nearness(points: Array, blob: Array) -> Array:
    (x, y, z), (across, down, deep) = blob[0], blob[1]
    squared = ((points[0] - x) / across) ** 2 + ((points[1] - y) / down) ** 2 + ((points[2] - z) / deep) ** 2
    return np.float32(-0.5) * np.minimum(squared, np.float32(60))
