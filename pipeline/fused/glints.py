"""The lamps' reflections in a cornea, which mark its centre of curvature wherever the eye looks."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from eyeshine.hardware.capture import FrameSource
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.pipeline.crops import Crop

CORNEA_RADIUS_MM = 7.8
REACH_MM = 4.5  # from the pupil; further out, a glint has left the cornea
FINEST_MM_PER_PX = 0.5  # a finer frame is shrunk, so that a glint stays a few pixels wide
MIN_CONTRAST = 0.15  # of a glint over everything round it, as a share of the mean level near the eye
# Two lamps' glints make one spot up to the first distance, and two from the second.
MERGED_PX, APART_PX = 2.0, 2.8
_MARGIN_PX = 5
# Half of a ring round a pixel, as rows and columns; the other half is opposite.
_RING = np.array([(0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (2, -1), (2, -2), (1, -2)])


@dataclass(frozen=True, eq=False)
class GlintPattern:
    """The spots that a frame's lamps make in a cornea."""

    px_per_mm: float
    step_px: float  # frame pixels to one of those in which they are sought
    offsets_px: Array  # of each, from the centre of curvature

    @classmethod
    def of(cls, source: FrameSource, eye_mm: Array, jacobian: Array, px_per_mm: float) -> Self:
        """Lamps whose places are not known are taken to be at the lens."""
        lamps = [(*lamp.position_mm, lamp.intensity_w_per_sr + 1e-9) for lamp in source.lamps] or [
            (0, 0, 0, 1)
        ]
        finest_px = max(px_per_mm * FINEST_MM_PER_PX, 1.0)
        return cls(px_per_mm, *_pattern(np.array(lamps, float), eye_mm, jacobian, finest_px))


@dataclass(frozen=True, eq=False)
class Glints:
    """What shows round one pupil. Points are in the patch's pixels."""

    patch: Array
    pupil: Array  # where it was said to be
    spots: Array  # x, y and contrast
    corneas: Array  # for each reading of the spots: the centre of curvature, and their summed contrast


def find_glints(pixels: Array, pupil_px: Array, pattern: GlintPattern) -> Glints:
    step_px = pattern.step_px
    reach = REACH_MM * pattern.px_per_mm / step_px
    half, centre_px = int(reach) + _MARGIN_PX, np.rint(pupil_px)
    left, top, size = int(centre_px[0]) - half, int(centre_px[1]) - half, 2 * half + 1
    patch = pixels[top : top + size, left : left + size].astype(np.float32)
    if step_px > 1 or patch.shape != (size, size):  # a plain slice is quicker, where it serves
        patch = Crop(centre_px, step_px, 0.0, size).cut(pixels)
    spots = _spots(patch, reach)
    corneas = _corneas(spots, pattern.offsets_px / step_px)
    return Glints(patch, half + (pupil_px - centre_px) / step_px, spots, corneas)


def _corneas(spots: Array, offsets: Array) -> Array:
    """Where the lamps make several glints, only the readings that explain the most spots."""
    readings = spots[:, None].repeat(len(offsets), 1)
    readings[..., :2] -= offsets
    readings = readings.reshape(-1, 3)
    if len(offsets) == 1 or not len(spots):
        return readings
    agree = np.linalg.norm(readings[:, None, :2] - readings[:, :2], axis=2) < 1
    most = agree.sum(1).max()
    return agree[np.unique(agree[agree.sum(1) == most].argmax(1))] @ readings / (most, most, 1)


def _pattern(lamps: Array, eye_mm: Array, jacobian: Array, finest_px: float) -> tuple[float, Array]:
    """The step and the offsets. A cornea mirrors a lamp where it faces halfway between that and the lens."""
    normals = unit(unit(lamps[:, :3] - eye_mm) - eye_mm / math.hypot(*eye_mm))
    glints_px, step_px = CORNEA_RADIUS_MM * normals @ jacobian.T, finest_px
    spots: dict[tuple[float, float], list[int]] = {}  # the lamps of each, by its first lamp's glint
    for lamp, (x, y) in enumerate(glints_px.tolist()):
        first = next((each for each in spots if math.dist(each, (x, y)) < APART_PX * finest_px), (x, y))
        spots.setdefault(first, []).append(lamp)
        step_px = max(step_px, math.dist(first, (x, y)) / MERGED_PX)
    return step_px, np.array([lamps[own, 3] @ glints_px[own] / lamps[own, 3].sum() for own in spots.values()])


@compiled(error_model="numpy")
def _spots(patch: Array, reach_px: float) -> Array:
    """x, y and contrast of each spot that outshines a whole ring round it, as no edge or line does."""
    size, level = len(patch), patch.mean() + 1e-6
    curvature, clearance = np.zeros((size, size)), np.zeros((size, size))
    for y in range(2, size - 2):
        for x in range(2, size - 2):
            highest_pair, highest = 0.0, 0.0
            for down, across in _RING:
                a, b = patch[y + down, x + across], patch[y - down, x - across]
                highest_pair, highest = max(highest_pair, (a + b) / 2), max(highest, a, b)
            curvature[y, x] = max(patch[y, x] - highest_pair, 0.0)  # a sloping background cancels here
            clearance[y, x] = (patch[y, x] - highest) / level
    spots, count = np.empty((size * size, 3)), 0
    for y in range(3, size - 3):
        for x in range(3, size - 3):
            contrast = clearance[y, x]
            if contrast < MIN_CONTRAST or np.hypot(x - size // 2, y - size // 2) > reach_px:
                continue
            if clearance[y - 1 : y + 2, x - 1 : x + 2].argmax() == 4:
                spots[count, 0], spots[count, 1] = _centroid(curvature, x, y)
                spots[count, 2] = contrast
                count += 1
    return spots[:count]


@compiled(error_model="numpy")
def _centroid(heights: Array, column: int, row: int) -> tuple[float, float]:
    total, across, down = 0.0, 0.0, 0.0
    for y in range(row - 2, row + 3):
        for x in range(column - 2, column + 3):
            total += heights[y, x]
            across, down = across + x * heights[y, x], down + y * heights[y, x]
    return across / total, down / total
