"""A view as pooled, contrast-normalised gradients in eight directions."""

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array

FACE = np.s_[14:119, 17:95]  # of a view: forehead to chin, without the background
_DIRECTIONS = [(float(np.cos(angle)), float(np.sin(angle))) for angle in np.arange(8) * np.pi / 4]


def gradient_features(view: Array, cell_px: int) -> Array:
    smooth = cv2.GaussianBlur(view.astype(np.float32), (0, 0), 0.9)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    length = np.hypot(across, down)
    gain = 1 / (0.5 * length + cv2.GaussianBlur(length, (0, 0), 4) + 0.5)
    cells = np.s_[cell_px // 2 :: cell_px, cell_px // 2 :: cell_px]
    pooled = [
        cv2.GaussianBlur(
            np.maximum((across * cos + down * sin - 0.5 * length) * gain, 0), (0, 0), cell_px / 2.4
        )[FACE][cells]
        for cos, sin in _DIRECTIONS
    ]
    return np.sqrt(np.maximum(pooled, 0)).ravel()
