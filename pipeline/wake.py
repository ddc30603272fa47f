"""Whether a thermal frame is worth a flash. Counts have no known scale, so noise is the yardstick."""

import cv2
import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.support.arrays import Array

WARM_NOISES = 45.0  # above the background: about 3 K at a NETD of 72 mK
MOVING_NOISES = 3.0  # between frames, in cells whose own noise is a quarter of a pixel's
MIN_CELLS = 12
_CELL_PX = 4


def shows_warm_or_moving_target(earlier: Frame, latest: Frame) -> bool:
    change = latest.pixels.astype(np.float32) - earlier.pixels
    change -= np.median(change[::7, ::7])
    noise = max(1.4826 * float(np.median(np.abs(change[::7, ::7]))) / np.sqrt(2), 0.5)
    cells = _in_cells(latest.pixels.astype(np.float32))
    # Automatic gain stretches the background's noise and flattens what is warm, so each cell has its own.
    own_noise = np.maximum(_in_cells(np.abs(change)), 1.0) if latest.pixels.dtype == np.uint8 else noise
    warm = cells > np.percentile(cells, 15) + WARM_NOISES * own_noise
    moving = np.abs(_in_cells(change)) > MOVING_NOISES * noise
    return bool(warm.sum() >= MIN_CELLS or moving.sum() >= MIN_CELLS)


def _in_cells(image: Array) -> Array:
    return cv2.resize(image, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA)
