"""What an eye's own pixels show. The networks answer for any crop, even one in which no eye can be seen."""

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop

# The limits were chosen on renders and on real NIR images.
DIM_SHARE = 0.25  # of the face's level; behind clear lenses an open eye has over 0.28
LEAST_DETAIL = 2.5  # round a pupil, over what noise alone would leave
WIDEST_LINE_MM, LINE_BLUR_PX, FAINTEST_LINE = 4.5, 1.2, 0.08  # of closed lids; the last is over their level
_PUPIL_REACH_MM, _DETAIL_MM, _LID_MM = 7.0, 1.2, 12.0
_ROUNDING_SD = 12**-0.5


def is_dim(patch: Array, face_level: float) -> bool:
    """As behind dark lenses, where the landmarks on the lids are a guess."""
    return float(np.median(_middle(patch, 0.5, 0.75))) < DIM_SHARE * face_level


def shows_detail(pixels: Array, point_px: Array, px_per_mm: float) -> bool:
    """Judged on the frame's own pixels, whose noise is white."""
    reach_px, (column, row) = max(round(_PUPIL_REACH_MM * px_per_mm), 3), np.rint(point_px).astype(int)
    patch = pixels[
        max(row - reach_px, 0) : row + reach_px + 1, max(column - reach_px, 0) : column + reach_px + 1
    ]
    if min(patch.shape) < 4:
        return False
    levels, sigma_px = patch.astype(np.float32), max(_DETAIL_MM * px_per_mm, 0.7)
    step = np.diff(np.unique(levels)).min(initial=np.inf)  # a camera's bits need not fill their type
    noise = max(float(np.diff(np.diff(levels, axis=0), axis=1).std()) / 2, _ROUNDING_SD * step)
    # The lens scatters the face's light into a dark patch as a smooth slope, which is no detail.
    smooth, places = (
        cv2.GaussianBlur(levels, (0, 0), sigma_px).ravel(),
        np.indices(levels.shape).reshape(2, -1),
    )
    plane = np.column_stack([*places, np.ones(levels.size)])
    detail = float(np.std(smooth - plane @ np.linalg.lstsq(plane, smooth)[0]))
    return detail > LEAST_DETAIL * noise / (2 * np.sqrt(np.pi) * sigma_px)


def shows_closed_lids(patch: Array, crop: Crop, mm_per_px: float) -> bool:
    """One thin dark line with skin on both sides. An eye that is open, however narrowly, is a wider band."""
    smooth = cv2.GaussianBlur(patch, (0, 0), 0.6)
    across_lids = np.ones((round(_LID_MM / mm_per_px) | 1, 1), np.uint8)
    darkness = _middle(cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, across_lids), 0.7, 0.55)
    depths = darkness.max(0) + 1e-6
    width_mm = mm_per_px * float(np.median(darkness.sum(0) / depths))
    is_thin = width_mm < np.hypot(WIDEST_LINE_MM, LINE_BLUR_PX * mm_per_px / crop.step_px)
    return bool(is_thin and np.median(depths) > FAINTEST_LINE * np.median(patch))


def _middle(patch: Array, rows_share: float, columns_share: float) -> Array:
    top, left = (round(len(patch) * (1 - share) / 2) for share in (rows_share, columns_share))
    return patch[top:-top, left:-left]
