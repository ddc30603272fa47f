"""A person's superficial vessels, which are warm in the thermal band and dark in NIR."""

from functools import cache, lru_cache

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.traits import Traits

# Paths on the left of the face, as x, y, z, that each person's vessels wander from.
_VESSELS = (
    ((12, -4, -14), (9, -25, -24), (10, -55, -17), (14, -85, 2)),  # supratrochlear
    ((24, -14, -22), (29, -38, -17), (36, -68, -1)),  # supraorbital
    ((73, 15, 60), (72, -18, 45), (60, -42, 16), (42, -62, 0)),  # superficial temporal
    ((47, 97, 25), (35, 72, -10), (23, 44, -16), (14, 12, -14)),  # facial
    ((52, 85, 75), (48, 120, 68), (38, 155, 62)),  # external jugular
)


@lru_cache(4)
def vessel_map(traits: Traits) -> Array:
    """Their warmth over the skin's, on the chart."""
    rng = traits.rng("vessels")
    vessels = np.zeros((chart.SIZE_PX, chart.SIZE_PX), np.float32)
    for path in _VESSELS:
        for side in (1, -1):
            knots = chart.path_texels(path, side)
            trunk = _wander(knots + rng.normal(0, 3, knots.shape), rng)
            strength = rng.uniform(0.01, 0.09)
            cv2.polylines(vessels, [trunk], False, strength, 2)
            for start in rng.choice(trunk, 2):
                branch = _wander(np.array([start, start + rng.normal(0, 18, 2)]), rng)
                cv2.polylines(vessels, [branch], False, strength / 2, 2)
    return cv2.GaussianBlur(vessels, (0, 0), rng.uniform(1.8, 3))


def _wander(knots: Array, rng: np.random.Generator) -> Array:
    path = _between(len(knots)) @ knots
    return (path + np.cumsum(rng.normal(0, 1.2, path.shape), axis=0)).astype(np.int32)


@cache
def _between(knots: int) -> Array:
    """The matrix that puts four points on a path for each of its knots."""
    return np.column_stack(
        [np.interp(np.linspace(0, knots - 1, 4 * knots), range(knots), one) for one in np.eye(knots)]
    )
