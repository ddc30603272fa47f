"""Bump mapping: folds and pores tilt a surface's normals and leave its shape alone."""

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin.rendering.surfaces import Samples


def tilted_normals(samples: Samples, heights_mm: Array, width_px: int) -> Array:
    """The slopes are taken between neighbouring pixels, so no finer detail is computed than they can show."""
    surface = (samples.pixels, samples.points_mm, samples.normals, heights_mm.astype(np.float32))
    return _tilted(*surface, width_px, np.float32(4 * samples.footprint_mm))


@compiled(error_model="numpy")
def _tilted(pixels: Array, points: Array, normals: Array, heights: Array, width: int, reach: float) -> Array:
    tilted, first = normals.copy(), pixels[0]
    sample_at = np.full(pixels[-1] - first + width + 1, -1, np.int32)
    for i in range(len(pixels)):
        sample_at[pixels[i] - first] = i
    for i in range(len(pixels)):
        for step in (1, width):
            j = sample_at[pixels[i] - first + step]
            x, y, z = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1], points[j, 2] - points[i, 2]
            squared = x * x + y * y + z * z
            if j >= 0 and 0 < squared < reach * reach:  # and so not across an edge
                slope = (heights[j] - heights[i]) / squared
                tilted[i, 0] -= slope * x
                tilted[i, 1] -= slope * y
                tilted[i, 2] -= slope * z
        scale = np.float32(1) / np.sqrt(tilted[i, 0] ** 2 + tilted[i, 1] ** 2 + tilted[i, 2] ** 2)
        for k in range(3):
            tilted[i, k] *= scale
    return tilted
