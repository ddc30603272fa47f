"""Li et al., section 3.1: boosted cascades for faces and eyes in a NIR image."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.boosting import Cascade, merge_detections
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.networks import read_arrays
from eyeshine.pipeline.results import Detection

FACE_WINDOW, EYE_WINDOW = (21, 21), (15, 21)  # rows, columns
# In eye spacings: a face window's side and its centre below the eyes, and an eye window's width.
FACE_SIDE, FACE_DROP, EYE_WIDTH = 2.0, 0.45, 0.8
SMALLEST_FACE_SHARE = 0.13  # of the image's shorter side
SCALE_STEP = 1.12
MIN_SUPPORT = 25.0  # the sum of margins: a face passes at dozens of neighbouring places and scales
EYE_REGION_PX, EYE_SCALES = 45, (0.88, 1.0, 1.13)


def detect_faces(image: Array) -> list[Detection]:
    boxes, margins = face_windows(image)
    faces: list[Detection] = []
    for box, support in merge_detections(boxes, margins):
        within_another = any(
            (np.abs(box[:2] - f.box_px[:2] - f.box_px[2:] / 2) < f.box_px[2] / 2).all() for f in faces
        )
        if support >= MIN_SUPPORT and not within_another:
            eyes = [_eye(image, box, side) for side in (-1, 1)]
            if all(eye is not None for eye in eyes):
                square = np.array([*(box[:2] - box[2] / 2), box[2], box[2]])
                faces.append(
                    Detection(square, support / (support + 10), dict(zip(EYES, np.array(eyes), strict=True)))
                )
    return faces


def face_windows(image: Array) -> tuple[Array, Array]:
    """Every window that passes the cascade, as x, y and side, and its margin."""
    boxes, margins = [np.empty((0, 3))], [np.empty(0)]
    for level, step_px in pyramid(image):
        centres, found = cascade("face").detect(level)
        sides = np.full(len(found), step_px * FACE_WINDOW[0])
        boxes.append(np.column_stack([(centres + 0.5) * step_px - 0.5, sides]))
        margins.append(found)
    return np.vstack(boxes), np.concatenate(margins)


def pyramid(image: Array) -> Iterator[tuple[Array, float]]:
    """Ever smaller copies, each with the image's pixels to one of its own."""
    step_px = max(SMALLEST_FACE_SHARE * min(image.shape) / FACE_WINDOW[0], 1.0)
    image = image.astype(np.float32)
    while min(image.shape) / step_px > FACE_WINDOW[0] + 2:
        yield cv2.resize(image, None, fx=1 / step_px, fy=1 / step_px, interpolation=cv2.INTER_AREA), step_px
        step_px *= SCALE_STEP


def _eye(image: Array, box: Array, side: int) -> Array | None:
    """One cascade serves both eyes: the subject's left one is searched in a mirror."""
    spacing_px, boxes, margins = box[2] / FACE_SIDE, [], []
    expected = box[:2] + spacing_px * np.array([side / 2, -FACE_DROP])
    for scale in EYE_SCALES:
        region = Crop(expected, scale * EYE_WIDTH * spacing_px / EYE_WINDOW[1], 0.0, EYE_REGION_PX)
        centres, found = cascade("eye").detect(region.cut(image)[:, ::-side])
        centres[:, 0] = centres[:, 0] if side < 0 else EYE_REGION_PX - 1 - centres[:, 0]
        boxes.append(np.column_stack([region.to_frame(centres), np.full(len(found), 0.4 * spacing_px)]))
        margins.append(found)
    groups = merge_detections(np.vstack(boxes), np.concatenate(margins))
    return groups[0][0][:2] if groups else None


@cache
def cascade(name: str) -> Cascade:
    return Cascade(**read_arrays(f"nir_{name}_cascade"))
