"""The photon transfer method: shot noise grows with the signal, at a rate that is the sensor's gain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.calibration.sensor.checks import MIN_VARIANCE_DN2, SURE_ERRORS, check_dark, check_lit
from eyeshine.pipeline.calibration.sensor.levels import LightLevel, LightLevels

FITTED_SHARE = 0.7  # of saturation (EMVA 1288)
_ROUNDING_DN2 = 1 / 12
_FULL_VARIANCE_SHARE = 0.1  # of the most shot noise; a level with less is saturated (assumed)
_NEARLY_FULL_SCALE = 0.9


@dataclass(frozen=True)
class Transfer:
    fitted: list[LightLevel]  # the lit levels that gave the gain
    gain_dn_per_e: float
    read_noise_e: float
    is_read_noise_resolved: bool  # otherwise it is the most that it can be
    row_noise_share: float
    black_dn: float
    white_dn: float | None  # of saturated pixels
    saturation_e: float | None
    quantum_efficiency: float | None
    dark_current_e_per_s: float | None


def photon_transfer(levels: LightLevels, follows_standard: bool) -> Transfer:
    """The standard takes pairs of frames for the noise in time, and keeps longer series for the patterns."""
    check_dark(levels)
    lit, dark = (
        [each for each in group if follows_standard and each.count == 2] or group
        for group in (levels.lit, levels.dark)
    )
    white_dn, peak = _white_dn(levels, lit), _noisiest(lit) if follows_standard else None
    fitted = _fitted(levels, lit, peak.mean_dn if peak else white_dn)
    check_lit(levels, fitted)
    signals_dn = [levels.signal_dn(each) for each in fitted]
    gain = _proportion(signals_dn, [levels.shot_variance_dn2(each) for each in fitted])
    black_dn = _at_no_exposure(dark, lambda each: each.mean_dn, 2)
    dark_dn2 = _at_no_exposure(dark, lambda each: each.variance_dn2, 3)
    read_dn2 = max(dark_dn2, MIN_VARIANCE_DN2) - _ROUNDING_DN2
    efficiency, saturation_e = None, white_dn and (white_dn - black_dn) / gain
    if peak:
        efficiency = _proportion([each.series.photons or 0 for each in fitted], signals_dn) / gain
        is_at_the_end = levels.bits and lit[-1].mean_dn > _NEARLY_FULL_SCALE * 2**levels.bits
        if white_dn or is_at_the_end or lit[-1].variance_dn2 < FITTED_SHARE * peak.variance_dn2:
            saturation_e = efficiency * (peak.series.photons or 0)
    return Transfer(
        fitted=fitted,
        gain_dn_per_e=gain,
        read_noise_e=read_dn2**0.5 / gain,
        is_read_noise_resolved=dark_dn2 >= MIN_VARIANCE_DN2,
        row_noise_share=float(np.clip(np.mean([each.row_variance_dn2 for each in dark]) / read_dn2, 0, 1)),
        black_dn=black_dn,
        white_dn=white_dn,
        saturation_e=saturation_e,
        quantum_efficiency=efficiency,
        dark_current_e_per_s=_dark_current_e_per_s(dark, gain),
    )


def _noisiest(lit: list[LightLevel]) -> LightLevel:
    """The standard's point of saturation. It is the last peak, so that a stray level does not count."""
    variances = [each.variance_dn2 for each in lit]
    return next(
        lit[index]
        for index in reversed(range(len(lit)))
        if variances[index] >= max([max(variances) / 2, *variances[max(index - 2, 0) : index]])
    )


def _white_dn(levels: LightLevels, lit: list[LightLevel]) -> float | None:
    """The converter clips at one value, whereas full pixels keep their read noise."""
    if (top := lit[-1]).is_clipped:
        return top.most_dn
    most_dn2 = max(map(levels.shot_variance_dn2, lit))
    is_full = most_dn2 > 0 and levels.shot_variance_dn2(top) < _FULL_VARIANCE_SHARE * most_dn2
    is_a_copy = not top.variance_dn2 and top.least_dn < top.most_dn
    return top.mean_dn if is_full and not is_a_copy else None


def _fitted(levels: LightLevels, lit: list[LightLevel], saturated_dn: float | None) -> list[LightLevel]:
    def share(level: LightLevel) -> float:
        black_dn = levels.dark_for(level).mean_dn
        return (level.mean_dn - black_dn) / max((saturated_dn or np.inf) - black_dn, 1)

    whole = [each for each in lit if not each.is_clipped]
    if fitted := [each for each in whole if share(each) <= FITTED_SHARE] or whole[:1]:
        return fitted
    cause = f"{lit[0].share_at_most:.0%} of the pixels are at {lit[0].most_dn:g}"
    raise InputError(f"{lit[0].series.place}: clipped at white: {cause}; add frames with less light")


def _proportion(x: list[float], y: list[float]) -> float:
    """The slope of the best line through the origin."""
    return float(np.dot(x, y) / np.dot(x, x))


def _timed(dark: list[LightLevel]) -> tuple[list[LightLevel], list[float]]:
    timed = [each for each in dark if each.series.exposure_s is not None]
    return timed, [each.series.exposure_s or 0.0 for each in timed]


def _at_no_exposure(
    dark: list[LightLevel], figure: Callable[[LightLevel], float], least_exposures: int
) -> float:
    """From a line, if there are enough different exposures, and otherwise from the shortest."""
    timed, exposures_s = _timed(dark)
    if len(set(exposures_s)) >= least_exposures:
        return float(stats.linregress(exposures_s, list(map(figure, timed))).intercept)
    return figure(timed[int(np.argmin(exposures_s))] if timed else dark[0])


def _dark_current_e_per_s(dark: list[LightLevel], gain: float) -> float | None:
    """From the growth of the mean; or of the variance, since some cameras hold their black level."""
    timed, exposures_s = _timed(dark)
    if len(set(exposures_s)) < 2:
        return None
    spread_s = float(np.linalg.norm(np.subtract(exposures_s, np.mean(exposures_s))))
    means = [(each.mean_dn, each.swing_dn / 2 + (each.variance_dn2 / each.samples) ** 0.5) for each in timed]
    variances = [(each.variance_dn2, each.variance_dn2 * each.variance_error) for each in timed]
    for figures, per_e in ((means, gain), (variances, gain**2)):
        values, errors = np.transpose(figures)
        line = stats.linregress(exposures_s, values)
        if line.slope > SURE_ERRORS * max(np.nan_to_num(line.stderr), errors.mean() / spread_s):
            return float(line.slope / per_e)
    return None
