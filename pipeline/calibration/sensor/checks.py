"""Refusing frames whose noise is not the sensor's own. The limits are assumed."""

from typing import NoReturn

import numpy as np

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.calibration.sensor.levels import LightLevel, LightLevels

MIN_VARIANCE_DN2 = 0.24  # below this, rounding hides the noise (EMVA 1288)
SURE_ERRORS = 4  # standard errors, which chance does not reach
_MAX_SHARE_AT_BLACK = 0.05
_MAX_SWING, _MAX_BANDING = 0.02, 0.1  # of the signal; of its shot noise's variance
_MAX_FAR_CORRELATION = 0.05
# Sharpening sets neighbours against each other, and smoothing joins them, in both directions. Crosstalk joins
# them a little too, and a CCD's amplifier joins them along a row.
_USUAL_CORRELATIONS, _MAX_CORRELATION_ONE_WAY = (-0.01, 0.03), 0.25
_MAX_LATER_RATIO = 1.1
_MAX_RATIO = 1.15  # between dim and bright levels
_RAW = "save the raw frames, with the camera's processing off"


def check_dark(levels: LightLevels) -> None:
    for dark in levels.dark:
        # Where there is little noise, many pixels have the lowest value without any clipping.
        is_telling = dark.least_dn == 0 or dark.variance_dn2 > 2 * MIN_VARIANCE_DN2
        if is_telling and dark.share_at_least > _MAX_SHARE_AT_BLACK:
            cause = f"clipped at black: {dark.share_at_least:.0%} of the pixels are at {dark.least_dn:g}"
            if dark.least_dn:
                _refuse(dark, f"{cause}, as when frames are tone-mapped or compressed; {_RAW}")
            _refuse(dark, f"{cause}; raise the camera's black level, and turn off any gamma")
        gap_dn = dark.least_gap / levels.step
        if (
            gap_dn > 1.5
            and dark.variance_dn2 > MIN_VARIANCE_DN2 * gap_dn**2
            and levels.lit[0].least_gap < dark.least_gap
        ):
            _refuse(dark, f"its values lie {gap_dn:.0f} steps apart, so it is tone-mapped; {_RAW}")
    if levels.signal_dn(top := levels.lit[-1]) < SURE_ERRORS * levels.dark_for(top).variance_dn2 ** 0.5:
        _refuse(top, f"is hardly brighter than {levels.dark_for(top).series.place}; use more light")


def check_lit(levels: LightLevels, fitted: list[LightLevel]) -> None:
    for lit in fitted:
        _check_steady(levels, lit)
    _check_unfiltered(fitted)
    if (top := fitted[-1]).variance_dn2 < 2 * MIN_VARIANCE_DN2:
        cause = f"its noise of {top.variance_dn2**0.5:.2f} steps is too little to measure"
        _refuse(top, f"{cause}; use more bits or more gain, and no noise reduction")
    if levels.shot_variance_dn2(top) < 2 * SURE_ERRORS * top.variance_error * top.variance_dn2:
        _refuse(
            top, f"is no noisier than the dark frames, so it is tone-mapped, saturated or too dim; {_RAW}"
        )
    _check_linear(levels, fitted)


def _check_steady(levels: LightLevels, lit: LightLevel) -> None:
    dark, signal_dn = levels.dark_for(lit), levels.signal_dn(lit)
    if not lit.variance_dn2 and dark.variance_dn2 > MIN_VARIANCE_DN2:
        _refuse(lit, "its frames are copies of one another")
    steady = "use a steady lamp, and a fixed exposure and gain"
    if lit.swing_dn > _MAX_SWING * abs(signal_dn) + dark.swing_dn + lit.variance_dn2**0.5 / 2:
        _refuse(
            lit, f"the light flickers, by {lit.swing_dn / max(signal_dn, 1):.1%} between frames; {steady}"
        )
    far_dn2 = lit.far_correlation * lit.variance_dn2 - max(dark.far_correlation, 0) * dark.variance_dn2
    if far_dn2 > (_MAX_FAR_CORRELATION + SURE_ERRORS * lit.variance_error) * lit.variance_dn2:
        _refuse(lit, "the scene moves, or is heavily compressed; fix the camera before a plain, even light")
    by_chance_dn2 = SURE_ERRORS * (2 / lit.shape[0]) ** 0.5 * lit.variance_dn2 / lit.shape[1]
    if (
        lit.row_variance_dn2
        > 2 * max(dark.row_variance_dn2, 0) + _MAX_BANDING * lit.variance_dn2 + by_chance_dn2
    ):
        _refuse(lit, f"bands cross the frames, so the light flickers or the scene moves; {steady}")


def _check_unfiltered(fitted: list[LightLevel]) -> None:
    error = SURE_ERRORS / sum(lit.samples for lit in fitted) ** 0.5
    correlations = np.average([lit.near_correlations for lit in fitted], 0, [lit.samples for lit in fitted])
    # The standard asks for a linear camera, so its measurements get more benefit of the doubt.
    least, most = np.multiply(_USUAL_CORRELATIONS, 2 if fitted[0].series.photons else 1)
    is_filtered = correlations.max() + error < least or correlations.min() - error > most
    if is_filtered or np.abs(correlations).max() - error > _MAX_CORRELATION_ONE_WAY:
        cause = f"neighbouring pixels share their noise (correlation {correlations.mean():.2f})"
        _refuse(
            fitted[-1], f"{cause}, so it is denoised, sharpened or compressed, or the scene moves; {_RAW}"
        )
    for lit in fitted:
        most_dn2 = (_MAX_LATER_RATIO + SURE_ERRORS * lit.variance_error) * lit.variance_dn2
        if (lit.later_variance_dn2 or 0) > most_dn2:
            _refuse(lit, f"each frame holds some of the one before, so it is denoised in time; {_RAW}")


def _check_linear(levels: LightLevels, fitted: list[LightLevel]) -> None:
    """The dimmest and the brightest levels must agree on the response, or without photons on the gain."""
    if len(fitted) < 2:
        return
    count = max(len(fitted) // 3, 1)
    ends = fitted[:count], fitted[-count:]
    signals, shots = (
        np.array([sum(map(figure, end)) for end in ends])
        for figure in (levels.signal_dn, levels.shot_variance_dn2)
    )
    errors = SURE_ERRORS * np.array(
        [np.linalg.norm([2**0.5 * lit.variance_error * lit.variance_dn2 for lit in end]) for end in ends]
    )
    if signals.min() <= 0:
        _refuse(fitted[0], "is no brighter than the dark frames")
    if (photons := np.array([sum(lit.series.photons or 0 for lit in end) for end in ends])).all():
        if (signals / photons).max() > _MAX_RATIO * (signals / photons).min():
            cause = "its level is out of proportion to its photons, so it is tone-mapped or they are wrong"
            _refuse(fitted[-1], f"{cause}; {_RAW}")
    elif ((shots - errors) / signals).max() > _MAX_RATIO * ((shots + errors) / signals).min():
        cause = f"its noise is out of proportion to that of {fitted[0].series.place}, so it is tone-mapped"
        _refuse(fitted[-1], f"{cause}, partly saturated or taken at another gain; {_RAW}")


def _refuse(level: LightLevel, cause: str) -> NoReturn:
    raise InputError(f"{level.series.place}: {cause}")
