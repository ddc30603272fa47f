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


def inspect_eye(
    eye_lit: Array, face_lit: Array, crop: Crop, expected_shift_px: Array
) -> tuple[Pupil | None, float]:
    """The pupil if one shows, and how much brighter its place is in the eye-lit frame, over the skin's level.

    `crop` is round where the pupil should be in the eye-lit frame.
    """
    pair = np.array(
        [crop.cut(eye_lit), _registered(eye_lit, face_lit, crop, expected_shift_px).cut(face_lit)]
    )
    (point,), (log_spread,), (logit,) = run_network("pupil", pair[None])
    centre = np.s_[CROP_PX // 2 - 2 : CROP_PX // 2 + 2, CROP_PX // 2 - 2 : CROP_PX // 2 + 2]
    eye_level, face_level = (_median(image[centre]) / (_median(image) + 1e-6) for image in pair)
    pupil = Pupil(crop.to_frame(point), float(np.exp(log_spread) * crop.step_px))
    return pupil if expit(logit) >= MIN_CONFIDENCE else None, float(eye_level - face_level)


def _registered(eye_lit: Array, face_lit: Array, crop: Crop, expected_shift_px: Array) -> Crop:
    """The crop of the face-lit frame that shows the same skin, since the head moves between the flashes."""
    expected = replace(crop, centre_px=crop.centre_px + expected_shift_px)
    fixed = _edges(replace(crop, size_px=_REGISTRATION_PX).cut(eye_lit))
    moving = _edges(replace(expected, size_px=_REGISTRATION_PX + 2 * _REACH_PX).cut(face_lit))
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
