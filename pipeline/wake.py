"""Whether a thermal frame is worth a flash. Counts have no known scale, so noise is the yardstick."""

import cv2
import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.support.arrays import Array

WARM_NOISES = 45.0  # above the background: about 3 K at a NETD of 72 mK
WARM_NOISES_IN_8_BITS = 85.0  # on renders, an empty room stays under 45 and a person is over 150
MOVING_NOISES = 3.0  # between frames, in cells whose own noise is a quarter of a pixel's
MIN_CELLS = 12
_CELL_PX = 4


def shows_warm_or_moving_target(earlier: Frame, latest: Frame) -> bool:
    change = latest.pixels.astype(np.float32) - earlier.pixels
    change -= np.median(change[::7, ::7])
    noise = max(1.4826 * float(np.median(np.abs(change[::7, ::7]))) / np.sqrt(2), 0.5)
    cells = _in_cells(latest.pixels.astype(np.float32))
    least_warmth = _warmth_in_8_bits(change) if latest.pixels.dtype == np.uint8 else WARM_NOISES * noise
    warm = cells > np.percentile(cells, 15) + least_warmth
    moving = np.abs(_in_cells(change)) > MOVING_NOISES * noise
    return bool(warm.sum() >= MIN_CELLS or moving.sum() >= MIN_CELLS)


def _warmth_in_8_bits(change: Array) -> Array:
    """Automatic gain stretches the background's noise and flattens what is warm, so noise varies by place."""
    return WARM_NOISES_IN_8_BITS * np.maximum(cv2.blur(_in_cells(np.abs(change)), (5, 5)), 1.0)


def _in_cells(image: Array) -> Array:
    return cv2.resize(image, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA)
