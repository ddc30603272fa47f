"""The reference head's surface, bent to pass through a fitted face's landmarks."""

from functools import cache

import cv2
import numpy as np

from hardware.face import EYES, FRONTAL_CAMERA
from hardware.geometry import Array
from pipeline.reference import reference_head

BEND_LENGTH_MM = 30.0
SMOOTHING = 0.05


def fitted_surface_mm(shape_mm: Array) -> Array:
    """A point for each pixel of the frontal view."""
    head = reference_head()
    anchors, weights = _interpolation()
    bent = head.surface_mm + weights @ (shape_mm - head.mean_mm)[anchors]
    # Bending also slides points sideways; slide them back under their own pixels.
    grid = np.moveaxis(np.indices(FRONTAL_CAMERA.shape)[::-1], 0, -1)
    source = np.nan_to_num(2 * grid - FRONTAL_CAMERA.project(bent), nan=-9).astype(np.float32)
    beside = (np.nan,) * 3
    return cv2.remap(bent.astype(np.float32), source, None, cv2.INTER_LINEAR, borderValue=beside).astype(
        float
    )


@cache
def _interpolation() -> tuple[list[int], Array]:
    head = reference_head()
    anchors = [index for index, name in enumerate(head.names) if name not in EYES and "_ear_" not in name]

    def likeness(points_mm: Array) -> Array:
        gaps = np.linalg.norm(points_mm[..., None, :] - head.mean_mm[anchors], axis=-1) / BEND_LENGTH_MM
        return (1 + gaps) * np.exp(-gaps)

    among = likeness(head.mean_mm[anchors]) + SMOOTHING * np.eye(len(anchors))
    return anchors, likeness(head.surface_mm) @ np.linalg.inv(among)
