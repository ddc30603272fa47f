"""Each pupil to a fraction of a pixel, told from glare by how the eye looks under both flashes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import expit

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.fused.eye_evidence import is_dim, shows_closed_lids, shows_detail
from eyeshine.pipeline.networks import run_network

CROP_PX, CROP_MM_PER_PX = 32, 0.8
MIN_CONFIDENCE, MOST_CONFIDENCE_IF_CLOSED = 0.7, 0.01
GLARE_LEVEL, MAX_GLINT_PX = (
    2.0,
    12,
)  # over the skin's level, and in more of the crop than a corneal glint fills
MIN_CONFIDENCE_IN_GLARE, MAX_SPREAD_IN_GLARE_PX = 0.88, 1.15  # chosen on a development seed
_FURTHER_LOOKS_PX = np.array([(3, 0), (-3, 0), (0, 3), (0, -3)])
_REGISTRATION_PX, _REACH_PX = 56, 4


@dataclass(frozen=True, eq=False)
class Pupil:
    point_px: Array
    spread_px: float  # expected absolute error along each axis
    to_face_lit_px: Array | float = 0.0  # how far the eye has moved in the face-lit frame


@dataclass(frozen=True, eq=False)
class EyeShot:
    eye_lit: Array
    face_lit: Array
    crop: Crop  # round where the pupil should be in the eye-lit frame
    expected_shift_px: Array  # from there to the face-lit frame
    face_level: float  # in the eye-lit frame


@dataclass(frozen=True, eq=False)
class FoundEye:
    pupil: Pupil | None
    reflex: (
        float | None
    )  # how much brighter the pupil's place is when eye-lit, over the skin's level; None in glare
    is_dim: bool
    is_closed: bool  # as its lids show
    pupil_log_odds: float


def inspect_eyes(shots: list[EyeShot]) -> list[FoundEye]:
    if not shots:
        return []
    face_lit_crops = [_registered(shot) for shot in shots]
    pairs = np.array(
        [_cut(shot, crop, np.zeros(2)) for shot, crop in zip(shots, face_lit_crops, strict=True)]
    )
    centre = np.s_[CROP_PX // 2 - 2 : CROP_PX // 2 + 2, CROP_PX // 2 - 2 : CROP_PX // 2 + 2]
    eyes = []
    for shot, face_lit_crop, pair, *look in zip(
        shots, face_lit_crops, pairs, *run_network("pupil", pairs), strict=True
    ):
        (point, log_spread, logit), reflex = look, None
        # A bright pupil shows under one lamp only; spectacles mirror both.
        if all((image > GLARE_LEVEL * _median(image)).sum() > MAX_GLINT_PX for image in pair):
            pupil = _pupil_in_glare(shot, face_lit_crop, *look)
        else:
            eye_level, face_level = (_median(image[centre]) / (_median(image) + 1e-6) for image in pair)
            pupil, reflex = None, eye_level - face_level
            if expit(logit) >= MIN_CONFIDENCE:
                pupil = _in_frame(shot, face_lit_crop, point, float(np.exp(log_spread)))
        is_dark, px_per_mm = is_dim(pair[0], shot.face_level), shot.crop.step_px / CROP_MM_PER_PX
        if pupil and is_dark and not shows_detail(shot.eye_lit, pupil.point_px, px_per_mm):
            pupil = None
        is_closed = expit(logit) < MOST_CONFIDENCE_IF_CLOSED and shows_closed_lids(
            pair[1], shot.crop, CROP_MM_PER_PX
        )
        eyes.append(FoundEye(pupil, reflex, is_dark, bool(is_closed), float(logit)))
    return eyes


def _pupil_in_glare(
    shot: EyeShot, face_lit_crop: Crop, point: Array, log_spread: float, logit: float
) -> Pupil | None:
    """Where glare hides the pupil the network guesses. So it looks four times more, and must stay sure."""
    shifts = point - (CROP_PX - 1) / 2 + _FURTHER_LOOKS_PX
    pairs = np.array([_cut(shot, face_lit_crop, shot.crop.axes @ shift) for shift in shifts])
    pairs[1::2] = pairs[1::2, ..., ::-1]
    points, log_spreads, logits = run_network("pupil", pairs)
    points[1::2, 0] = CROP_PX - 1 - points[1::2, 0]
    spread_px = float(np.exp([log_spread, *log_spreads]).mean())
    if expit(np.mean([logit, *logits])) < MIN_CONFIDENCE_IN_GLARE or spread_px > MAX_SPREAD_IN_GLARE_PX:
        return None
    return _in_frame(shot, face_lit_crop, np.mean([point, *(points + shifts)], axis=0), spread_px)


def _in_frame(shot: EyeShot, face_lit_crop: Crop, point: Array, spread_px: float) -> Pupil:
    crop = shot.crop
    return Pupil(crop.to_frame(point), spread_px * crop.step_px, face_lit_crop.centre_px - crop.centre_px)


def _cut(shot: EyeShot, face_lit_crop: Crop, shift_px: Array) -> list[Array]:
    crops = ((shot.crop, shot.eye_lit), (face_lit_crop, shot.face_lit))
    return [replace(crop, centre_px=crop.centre_px + shift_px).cut(image) for crop, image in crops]


def _registered(shot: EyeShot) -> Crop:
    """The crop of the face-lit frame that shows the same skin, since the head moves between the flashes."""
    crop = shot.crop
    if shot.face_lit is shot.eye_lit:
        return crop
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
