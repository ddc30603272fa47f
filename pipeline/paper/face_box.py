"""Section 2.C: a region round the projected eyes, tightened to a box by a boosted thermal face detector."""

from dataclasses import replace
from functools import cache

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.boosting import Cascade, merge_detections
from eyeshine.pipeline.crops import Crop, angle_of
from eyeshine.pipeline.networks import read_arrays

WINDOW_PX = 21
BOX_PER_FACE_WIDTH = 1.1  # a box is a square about the mean of the five landmarks
TYPICAL_BOX_MM, TYPICAL_DROP_MM = 156.0, 37.0  # its side, and its centre below the eyes
REGION_PX = 35  # the window moves a third of its side each way
MIN_SUPPORT = 60.0  # a face passes at many neighbouring places and scales; a fold of cloth at few
SCALES = (0.88, 0.96, 1.04, 1.13)


def expected_box(eyes_px: Array, px_per_mm: float) -> Crop:
    """Upright along the eye line."""
    angle = angle_of(eyes_px[1] - eyes_px[0])
    centre = eyes_px.mean(0) + TYPICAL_DROP_MM * px_per_mm * np.array([-np.sin(angle), np.cos(angle)])
    return Crop(centre, TYPICAL_BOX_MM * px_per_mm / WINDOW_PX, angle, WINDOW_PX)


def tighten(thermal: Array, expected: Crop) -> Crop | None:
    """None where the detector finds no face near the eyes."""
    return _best_box(
        thermal,
        [replace(expected, step_px=expected.step_px * scale, size_px=REGION_PX + 2) for scale in SCALES],
    )


def search(thermal: Array, smallest_px: float, largest_px: float) -> Crop | None:
    """The clearest upright face anywhere in the image, without the eyes' help."""
    centre, ratio = np.subtract(thermal.shape[::-1], 1) / 2, SCALES[1] / SCALES[0]
    steps_px = np.exp(np.arange(np.log(smallest_px), np.log(largest_px * ratio), np.log(ratio))) / WINDOW_PX
    return _best_box(
        thermal, [Crop(centre, step, 0.0, int(max(thermal.shape) / step) + 8) for step in steps_px]
    )


def _best_box(thermal: Array, regions: list[Crop]) -> Crop | None:
    boxes, margins = [], []
    for region in regions:
        centres, found = _cascade().detect(region.cut(thermal))
        boxes.append(
            np.column_stack([region.to_frame(centres), np.full(len(found), region.step_px * WINDOW_PX)])
        )
        margins.append(found)
    groups = merge_detections(np.vstack(boxes), np.concatenate(margins))
    if not groups or groups[0][1] < MIN_SUPPORT:
        return None
    box = groups[0][0]
    return Crop(box[:2], box[2] / WINDOW_PX, regions[0].angle_rad, WINDOW_PX)


@cache
def _cascade() -> Cascade:
    return Cascade(**read_arrays("thermal_cascade"))
