"""LBP histograms of a face's regions, and the chi-square distance between them (Li et al., Eq. 1)."""

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.pipeline.boosting import BINS, lbp_bins

FACE = np.s_[
    20:118, 19:93
]  # of an eye-aligned crop: from above the brows to the chin, without the background
SHAPE = (96, 72)  # of its patterns


def histograms(crop: Array, regions: Array) -> Array:
    """(regions, BINS) as shares. A region is top, left, rows and columns."""
    return _counted(lbp_bins(cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 0.8)[FACE]), regions)


def grid(rows: int, columns: int, step: tuple[int, int]) -> Array:
    tops, lefts = range(0, SHAPE[0] - rows + 1, step[0]), range(0, SHAPE[1] - columns + 1, step[1])
    return np.array([(top, left, rows, columns) for top in tops for left in lefts])


@compiled()
def _counted(bins: Array, regions: Array) -> Array:
    shares = np.zeros((len(regions), BINS), np.float32)
    for index, (top, left, rows, columns) in enumerate(regions):
        for row in range(top, top + rows):
            for column in range(left, left + columns):
                shares[index, bins[row, column]] += 1
        shares[index] /= rows * columns
    return shares


@compiled(error_model="numpy")
def chi_squares(probe: Array, others: Array) -> Array:
    """(others, regions), each from 0 to 2."""
    distances, terms = np.empty(others.shape[:2], np.float32), np.empty(probe.shape, np.float32)
    for other in range(len(others)):
        # In two passes, so that the divisions need not wait for the sum.
        ours, theirs, flat = probe.ravel(), others[other].ravel(), terms.ravel()
        for k in range(len(flat)):
            flat[k] = (ours[k] - theirs[k]) * (ours[k] - theirs[k]) / (ours[k] + theirs[k] + np.float32(1e-9))
        for region in range(len(probe)):
            total = np.float32(0)
            for k in range(probe.shape[1]):
                total += terms[region, k]
            distances[other, region] = total
    return distances
