"""The reference head's surface, bent to pass through a fitted face's landmarks, and its frontal view."""

from collections.abc import Callable
from functools import cache, partial
from itertools import product

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.frontal import with_depth_test
from eyeshine.pipeline.reference import reference_head

BEND_LENGTH_MM = 30.0
SMOOTHING = 0.05
_HEAD_BOX_MM = np.array(list(product((-105, 0, 105), (-105, 35, 180), (-65, 120))))  # in the head frame


def frontal_view(image: Array, camera: Camera, rig_from_head: Transform, shape_mm: Array) -> Array:
    return with_depth_test(image, camera, rig_from_head, fitted_surface_mm(shape_mm))


def frontal_later(
    image: Array, camera: Camera, rig_from_head: Transform, shape_mm: Array
) -> Callable[[], Array]:
    """It keeps a copy of the head's part of the image, so the frame may be reused or dropped."""
    corners_px = np.nan_to_num(camera.project(rig_from_head.apply(_HEAD_BOX_MM)))
    last_px = np.array(image.shape[::-1]) - 1
    (left, top), (right, bottom) = (
        np.clip([corners_px.min(0), corners_px.max(0)], 0, last_px).astype(int).tolist()
    )
    part = image[top : bottom + 1, left : right + 1].copy()
    return partial(frontal_view, part, camera.window(left, top, *part.shape[::-1]), rig_from_head, shape_mm)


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
