"""The reference head's surface, bent to pass through a fitted face's landmarks."""

from functools import cache

import cv2
import numpy as np

from eyeshine.hardware.face import EYES, FRONTAL_CAMERA
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.reference import reference_head

BEND_LENGTH_MM = 30.0
SMOOTHING = 0.05


def fitted_surface_mm(shape_mm: Array) -> Array:
    """A point for each pixel of the frontal view."""
    head = reference_head()
    anchors, weights = _interpolation()
    moves = (shape_mm - head.mean_mm)[anchors].astype(np.float32)
    bent = head.surface_mm.astype(np.float32) + (weights @ moves).reshape(head.surface_mm.shape)
    # Bending also slides points sideways; slide them back under their own pixels.
    scale = FRONTAL_CAMERA.fx_px / np.nan_to_num(bent[..., 2] + FRONTAL_CAMERA.translation_mm[2], nan=1.0)
    rows, columns = np.indices(FRONTAL_CAMERA.shape, np.float32)
    across = np.nan_to_num(2 * columns - bent[..., 0] * scale - FRONTAL_CAMERA.cx_px, nan=-9)
    down = np.nan_to_num(2 * rows - bent[..., 1] * scale - FRONTAL_CAMERA.cy_px, nan=-9)
    return cv2.remap(bent, across, down, cv2.INTER_LINEAR, borderValue=(np.nan,) * 3)


@cache
def _interpolation() -> tuple[list[int], Array]:
    head = reference_head()
    anchors = [index for index, name in enumerate(head.names) if name not in EYES and "_ear_" not in name]

    def likeness(points_mm: Array) -> Array:
        gaps = np.linalg.norm(points_mm[..., None, :] - head.mean_mm[anchors], axis=-1) / BEND_LENGTH_MM
        return (1 + gaps) * np.exp(-gaps)

    among = likeness(head.mean_mm[anchors]) + SMOOTHING * np.eye(len(anchors))
    return anchors, (likeness(head.surface_mm.reshape(-1, 3)) @ np.linalg.inv(among)).astype(np.float32)
