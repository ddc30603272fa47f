"""Each pupil to a fraction of a pixel, told from glare by how the eye looks under both flashes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import expit

from hardware.geometry import Array
from pipeline.crops import Crop
from pipeline.networks import run_network

CROP_PX, CROP_MM_PER_PX = 32, 0.8
MIN_CONFIDENCE = 0.7
_REGISTRATION_PX, _REACH_PX = 56, 4


@dataclass(frozen=True, eq=False)
class Pupil:
    point_px: Array
    spread_px: float  # expected absolute error along each axis


@dataclass(frozen=True, eq=False)
class EyeShot:
    eye_lit: Array
    face_lit: Array
    crop: Crop  # round where the pupil should be in the eye-lit frame
    expected_shift_px: Array  # from there to the face-lit frame


def inspect_eyes(shots: list[EyeShot]) -> list[tuple[Pupil | None, float]]:
    """Each pupil if one shows, and how much brighter its place is when eye-lit, over the skin's level."""
    if not shots:
        return []
    pairs = np.array([[shot.crop.cut(shot.eye_lit), _registered(shot).cut(shot.face_lit)] for shot in shots])
    centre = np.s_[CROP_PX // 2 - 2 : CROP_PX // 2 + 2, CROP_PX // 2 - 2 : CROP_PX // 2 + 2]
    found = []
    for shot, pair, point, log_spread, logit in zip(shots, pairs, *run_network("pupil", pairs), strict=True):
        eye_level, face_level = (_median(image[centre]) / (_median(image) + 1e-6) for image in pair)
        pupil = Pupil(shot.crop.to_frame(point), float(np.exp(log_spread) * shot.crop.step_px))
        found.append((pupil if expit(logit) >= MIN_CONFIDENCE else None, eye_level - face_level))
    return found


def _registered(shot: EyeShot) -> Crop:
    """The crop of the face-lit frame that shows the same skin, since the head moves between the flashes."""
    crop = shot.crop
    expected = replace(crop, centre_px=crop.centre_px + shot.expected_shift_px)
    fixed = _edges(replace(crop, size_px=_REGISTRATION_PX).cut(shot.eye_lit))
    moving = _edges(replace(expected, size_px=_REGISTRATION_PX + 2 * _REACH_PX).cut(shot.face_lit))
    likeness = cv2.matchTemplate(moving, fixed, cv2.TM_CCOEFF_NORMED)
    row, column = np.unravel_index(likeness.argmax(), likeness.shape)
    if not (0 < row < 2 * _REACH_PX and 0 < column < 2 * _REACH_PX and likeness[row, column] > 0.5):
        return expected
    peak = [
        column + _vertex(likeness[row, column - 1 : column + 2]),
        row + _vertex(likeness[row - 1 : row + 2, column]),
    ]
    return replace(crop, centre_px=expected.centre_px + crop.axes @ np.subtract(peak, _REACH_PX))


def _edges(image: Array) -> Array:
    """Detail without the shading, which differs between the lamps, and with glare cut down."""
    detail = cv2.GaussianBlur(image, (0, 0), 1.0) - cv2.GaussianBlur(image, (0, 0), 4.0)
    limit = 3 * _median(np.abs(detail[::2, ::2]))
    return np.clip(detail, -limit, limit)


def _median(values: Array) -> float:
    """Without NumPy's overhead, which on patches this small is most of its time."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _vertex(three: Array) -> float:
    return float((three[0] - three[2]) / (2 * min(three[0] - 2 * three[1] + three[2], -1e-9)))
