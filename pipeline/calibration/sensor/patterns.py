"""What differs from pixel to pixel and stays: offsets, gains, hot pixels and the lens's dark corners."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.calibration.sensor.levels import LightLevel, LightLevels
from eyeshine.pipeline.calibration.sensor.transfer import FITTED_SHARE, Transfer

_OUTLIER_SDS = 6.0  # which chance gives to one pixel in a thousand million
_BOX_PX = 5  # what is smoother than this belongs to the light (EMVA 1288)
_CELLS = 32  # a side, in which the shading is fitted
_MAX_UNEVENNESS, _MAX_TILT = 0.04, 0.25  # round the fitted shading; from the middle to a corner (assumed)


@dataclass(frozen=True)
class DarkPatterns:
    pixel_e: float
    row_e: float
    column_e: float
    hot_share: float
    hot_e_per_s: float | None


@dataclass(frozen=True)
class LitPatterns:
    gain_pattern: float
    vignetting: float


def dark_patterns(levels: LightLevels, transfer: Transfer) -> DarkPatterns:
    """From the series with the most frames, in which they show best."""
    gain = transfer.gain_dn_per_e
    dark = max(levels.dark, key=lambda each: (each.count, -(each.series.exposure_s or 0)))
    frame_dn = levels.mean_frame_dn(dark)
    own_dn, is_outlier = _own_parts(frame_dn)
    frame_dn -= own_dn * is_outlier
    (height, width), rows_dn, columns_dn = dark.shape, frame_dn.mean(1, float), frame_dn.mean(0, float)
    own_dn2 = np.var(frame_dn - rows_dn[:, None] - columns_dn) / (1 - 1 / width) / (1 - 1 / height)
    variances_dn2 = (  # each without what the noise in time leaves in a mean
        own_dn2 - (dark.variance_dn2 - dark.row_variance_dn2) / dark.count,
        rows_dn.var() - own_dn2 / width - dark.row_variance_dn2 / dark.count,
        columns_dn.var() - own_dn2 / height,
    )
    pixel_e, row_e, column_e = (float(max(each, 0) ** 0.5 / gain) for each in variances_dn2)
    return DarkPatterns(pixel_e, row_e, column_e, *_hot_pixels(levels, transfer))


def _hot_pixels(levels: LightLevels, transfer: Transfer) -> tuple[float, float | None]:
    """Their share in the longest exposure, and their current in the longest that does not fill them."""
    darks = sorted(levels.dark, key=lambda each: (each.series.exposure_s or 0, each.count), reverse=True)
    own_dn, is_outlier = _own_parts(levels.mean_frame_dn(darks[0]))
    spots, count = ndimage.label(is_outlier & (own_dn > 0), np.ones((3, 3)))  # a full one blooms into a spot
    if not count:
        return 0.0, None
    rows, columns = np.rint(ndimage.center_of_mass(spots > 0, spots, range(1, count + 1))).astype(int).T
    white_dn = transfer.white_dn or (2**levels.bits if levels.bits else darks[0].most_dn)
    for dark in (each for each in darks if each.series.exposure_s):
        hot_dn = float(np.median(_own_parts(levels.mean_frame_dn(dark))[0][rows, columns]))
        if 0 < hot_dn < FITTED_SHARE * (white_dn - dark.mean_dn):
            return count / spots.size, hot_dn / transfer.gain_dn_per_e / (dark.series.exposure_s or np.inf)
    return count / spots.size, None


def lit_patterns(levels: LightLevels, transfer: Transfer) -> LitPatterns | None:
    """None if the light is uneven, or the frames show a scene."""
    most_dn = levels.signal_dn(transfer.fitted[-1])
    lit = max(
        (each for each in levels.lit if most_dn / 4 <= levels.signal_dn(each) <= most_dn),
        key=lambda each: each.count * levels.signal_dn(each),
    )
    dark = levels.dark_for(lit)
    signal_dn = levels.mean_frame_dn(lit) - levels.mean_frame_dn(dark)
    if (vignetting := _vignetting(signal_dn)) is None:
        return None
    return LitPatterns(_gain_pattern(signal_dn, lit, dark), vignetting)


def _own_parts(frame: Array) -> tuple[Array, Array]:
    """Each pixel without its row's and its column's part, and whether it stands out."""
    own = frame - np.median(frame, 1, keepdims=True)
    own -= np.median(own, 0)
    # At least half a step, because rounding can make most pixels equal.
    spread = max(1.4826 * float(np.median(np.abs(own))), 0.5)
    spread = max(float(own[np.abs(own) <= _OUTLIER_SDS * spread].std()), 0.5)
    return own, np.abs(own) > _OUTLIER_SDS * spread


def _gain_pattern(signal_dn: Array, lit: LightLevel, dark: LightLevel) -> float:
    inner = (slice(_BOX_PX // 2, -(_BOX_PX // 2)),) * 2
    smooth_dn = np.maximum(cv2.blur(signal_dn, (_BOX_PX, _BOX_PX))[inner], 1)
    gains = signal_dn[inner] / smooth_dn - 1
    variance = gains[np.abs(gains) <= _OUTLIER_SDS * gains.std()].var(dtype=float) / (1 - _BOX_PX**-2)
    shot_dn2 = (lit.variance_dn2 - dark.variance_dn2) * smooth_dn / smooth_dn.mean()
    noise_dn2 = (shot_dn2 + dark.variance_dn2) / lit.count + dark.variance_dn2 / dark.count
    return float(max(variance - np.mean(noise_dn2 / smooth_dn**2), 0) ** 0.5)


def _vignetting(signal_dn: Array) -> float | None:
    """Under the cos⁴ law, the light to the power of -1/2 is a paraboloid. A lamp to one side tilts it."""
    counts = [min(_CELLS, size // 4) for size in signal_dn.shape[::-1]]
    cells_dn = cv2.resize(signal_dn, counts, interpolation=cv2.INTER_AREA).ravel()
    if cells_dn.min() <= 0:
        return None
    halves = np.array(signal_dn.shape[::-1]) / np.hypot(*signal_dn.shape)  # the corners are at a radius of 1
    across, down = (half * (2 * np.arange(n) + 1 - n) / n for half, n in zip(halves, counts, strict=True))
    x, y = (each.ravel() for each in np.meshgrid(across, down))
    terms = np.column_stack([np.ones_like(x), x, y, x * x + y * y])
    middle, *tilt, curve = weights = np.linalg.lstsq(terms, cells_dn**-0.5)[0]
    unevenness = np.std(cells_dn * (terms @ weights) ** 2)
    if unevenness > _MAX_UNEVENNESS or 2 * np.linalg.norm(tilt) > _MAX_TILT * middle:
        return None
    return float(1 - (middle / (middle + max(curve, 0))) ** 2)
