"""Section 2.A: bright spots in the difference of the two flashes, filtered by shape and then by look."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.networks import run_network

GAIN_SIGMA_PX = 9.0
SPOT_SIGMA_PX = 0.9
MIN_CONTRAST = 0.055  # the global threshold
DARK_LEVEL = 0.025  # of full scale; keeps the noise of dark regions from counting as contrast
MAX_SPOT_PX, MAX_ELONGATION = 22, 3.5
MAX_SPOTS = 80
LOOK_PX = 32
MIN_LIKENESS = 0.85  # the network saw as many eyes as other spots, and a frame has forty others to each eye


@dataclass(frozen=True, eq=False)
class Spot:
    centre_px: Array
    likeness: float  # to an eye, 0 to 1


def find_pupils(eye_lit: Array, face_lit: Array) -> list[Spot]:
    """Frames are shares of full scale."""
    centres = round_spots(eye_lit, face_lit)
    if not centres:
        return []
    patches = np.array([look_at(face_lit, centre, LOOK_PX) for centre in centres])
    likenesses = expit(run_network("eye_look", patches[:, None])[0])
    return [Spot(c, float(p)) for c, p in zip(centres, likenesses, strict=True) if p >= MIN_LIKENESS]


def flash_difference(eye_lit: Array, face_lit: Array) -> Array:
    """Eye-lit less face-lit, after a local match of gain: the lamps differ in power and shading."""
    return eye_lit - face_lit * (_broad(eye_lit) + 1e-3) / (_broad(face_lit) + 1e-3)


def round_spots(eye_lit: Array, face_lit: Array) -> list[Array]:
    """The centres of the small, round regions over the threshold, the strongest first."""
    difference = flash_difference(eye_lit, face_lit)
    smooth = cv2.GaussianBlur(difference, (0, 0), SPOT_SIGMA_PX)
    contrast = smooth / (cv2.GaussianBlur(eye_lit - difference, (0, 0), SPOT_SIGMA_PX) + DARK_LEVEL)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((contrast > MIN_CONTRAST).astype(np.uint8))
    spots = []
    for label in np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= 2) + 1:
        left, top, width, height, _ = boxes[label]
        region = np.s_[top : top + height, left : left + width]
        strength = np.where(labels[region] == label, contrast[region], 0)
        # Without any faint shadow that it touches.
        rows, columns = np.nonzero(strength >= 0.5 * strength.max())
        centre_px, short, long = _ellipse(columns + left, rows + top)
        if 4 * long <= MAX_SPOT_PX and long <= MAX_ELONGATION * short:
            spots.append((float(strength.max()), centre_px, 2 * long))
    strongest = sorted(spots, key=lambda spot: -spot[0])[:MAX_SPOTS]
    return [_centroid(difference, centre, radius) for _, centre, radius in strongest]


def look_at(face_lit: Array, centre_px: Array, size_px: int) -> Array:
    return Crop(centre_px, 1.0, 0.0, size_px).cut(face_lit)


def _broad(image: Array) -> Array:
    small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), GAIN_SIGMA_PX / 4), image.shape[::-1])


@compiled()
def _ellipse(columns: Array, rows: Array) -> tuple[Array, float, float]:
    """The centre of some pixels, and their standard deviations along the short and the long axis."""
    x, y = columns - columns.mean(), rows - rows.mean()
    across, down, both = (x * x).mean(), (y * y).mean(), (x * y).mean()
    mean, gap = (
        (across + down) / 2 + 1 / 12,
        np.hypot((across - down) / 2, both),
    )  # a pixel has its own extent
    return np.array([columns.mean(), rows.mean()]), np.sqrt(mean - gap), np.sqrt(mean + gap)


@compiled()
def _centroid(difference: Array, centre_px: Array, radius_px: float) -> Array:
    """Weighted by a soft window that follows the centroid, so that no pixel flips at a threshold."""
    reach, sd_px, (x, y) = int(1.5 * radius_px + 4), 0.7 * radius_px + 0.6, centre_px
    rows = range(max(int(y) - reach, 0), min(int(y) + reach + 1, difference.shape[0]))
    columns = range(max(int(x) - reach, 0), min(int(x) + reach + 1, difference.shape[1]))
    for _ in range(5):
        total = across = down = 0.0
        for row in rows:
            for column in columns:
                weight = difference[row, column] * np.exp(
                    -((column - x) ** 2 + (row - y) ** 2) / (2 * sd_px**2)
                )
                total = total + weight
                across = across + weight * (column - x)
                down = down + weight * (row - y)
        if total <= 0:
            break
        x, y = x + min(max(across / total, -1), 1), y + min(max(down / total, -1), 1)
    return np.array([x, y])
