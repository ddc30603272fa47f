"""Each series of frames as a few numbers. The frames pass one at a time, so their count costs no memory."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.formats.sensor_series import FrameSeries, SensorFrames
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

MIN_SAMPLES = 1_000  # these give a variance to 4.5 %
_FAR_PX = 6  # beyond the reach of a camera's filters (assumed)
_CLIPPED_SHARE = 0.01  # more than hot pixels make up (assumed)


@dataclass(frozen=True)
class LightLevel:
    """In the converter's steps (DN). A variance is of one pixel in time, from differences of frames."""

    series: FrameSeries
    shape: tuple[int, ...]
    count: int
    mean_dn: float
    swing_dn: float  # between the frames' means
    variance_dn2: float
    row_variance_dn2: float  # the part that a whole row shares
    later_variance_dn2: float | None  # from frames that are two apart
    near_correlations: tuple[float, float]  # of the noise of neighbours, across and down
    far_correlation: float
    least_dn: float
    most_dn: float
    share_at_least: float
    share_at_most: float
    least_gap: int  # between the values that occur, as they are stored
    stored_bits: int

    @property
    def samples(self) -> int:
        return (self.count - 1) * int(np.prod(self.shape))

    @property
    def variance_error(self) -> float:
        """The standard error of the variance, as a share of it."""
        return float((2 / self.samples) ** 0.5)

    @property
    def ends_at_a_power_of_two(self) -> bool:
        return self.most_dn >= 255 and bool(np.log2(self.most_dn + 1).is_integer())

    @property
    def is_clipped(self) -> bool:
        """Where there is little noise, many pixels have the highest value without any clipping."""
        is_telling = self.ends_at_a_power_of_two or self.variance_dn2 > 1
        return is_telling and self.share_at_most > _CLIPPED_SHARE

    def in_steps_of(self, step: float) -> "LightLevel":
        later = self.later_variance_dn2
        return replace(
            self,
            mean_dn=self.mean_dn / step,
            swing_dn=self.swing_dn / step,
            variance_dn2=self.variance_dn2 / step**2,
            row_variance_dn2=self.row_variance_dn2 / step**2,
            later_variance_dn2=later and later / step**2,
            least_dn=round(self.least_dn / step),
            most_dn=round(self.most_dn / step),
        )


@dataclass(frozen=True)
class LightLevels:
    dark: list[LightLevel]
    lit: list[LightLevel]  # from the dimmest
    bits: int | None
    step: float  # what one step of the converter is in the files

    def dark_for(self, lit: LightLevel) -> LightLevel:
        """The one with the nearest exposure, and then with the nearest count of frames."""
        return min(self.dark, key=lambda dark: (_exposure_gap_s(dark, lit), abs(dark.count - lit.count)))

    def signal_dn(self, lit: LightLevel) -> float:
        return lit.mean_dn - self.dark_for(lit).mean_dn

    def shot_variance_dn2(self, lit: LightLevel) -> float:
        return lit.variance_dn2 - self.dark_for(lit).variance_dn2

    def mean_frame_dn(self, level: LightLevel) -> Array:
        total = np.zeros(level.shape, np.uint32)
        for frame in level.series.frames(level.shape):
            total += frame
        return np.divide(total, level.count * self.step, dtype=np.float32)


def read_levels(frames: SensorFrames) -> LightLevels:
    stored: list[LightLevel] = []
    for series in frames.series:
        stored.append(_level_of(series, stored[0].shape if stored else frames.shape))
        if stored[-1].stored_bits != stored[0].stored_bits:
            cause = f"is stored in {stored[-1].stored_bits} bits, and {stored[0].series.place} is not"
            raise InputError(f"{series.place}: {cause}")
    bits, step = _depth(stored, frames.bits)
    levels = [level.in_steps_of(step) for level in stored]
    dark, lit = ([each for each in levels if each.series.is_dark == wanted] for wanted in (True, False))
    return LightLevels(dark, sorted(lit, key=lambda each: each.series.photons or each.mean_dn), bits, step)


def _exposure_gap_s(first: LightLevel, second: LightLevel) -> float:
    first_s, second_s = first.series.exposure_s, second.series.exposure_s
    return np.inf if first_s is None or second_s is None else abs(first_s - second_s)


def _depth(levels: list[LightLevel], bits: int | None) -> tuple[int | None, float]:
    """A camera's bits lie at the top of 16, are stretched over them, or lie at the bottom."""
    top = max(levels, key=lambda each: (each.most_dn, each.share_at_most))
    gap = min(each.least_gap for each in levels)
    spare_bits = min(round(np.log2(gap)), top.stored_bits - 8)
    if bits and top.most_dn < 2**bits <= 2**top.stored_bits and spare_bits < top.stored_bits - bits:
        return bits, 1
    if bits and not 0 <= top.stored_bits - bits <= spare_bits:
        cause = f"has values up to {top.most_dn:g} in {top.stored_bits} bits, which {bits} bits cannot give"
        raise InputError(f"{top.series.place}: {cause}")
    if not bits and top.stored_bits == 16 and top.most_dn < 2**14:
        # Only clipping shows where their range ends.
        top = top.in_steps_of(2**spare_bits)
        is_known = top.is_clipped and top.ends_at_a_power_of_two
        return (int(top.most_dn).bit_length() if is_known else None), 2**spare_bits
    bits = bits or top.stored_bits - spare_bits
    step = 2 ** (top.stored_bits - bits)
    is_stretched = any(each.most_dn % step or each.least_dn % step for each in levels)
    return bits, (2**16 - 1) / (2**bits - 1) if is_stretched else step


def _level_of(series: FrameSeries, shape: tuple[int, ...] | None) -> LightLevel:
    recent: deque[Array] = deque(maxlen=2)
    means, noise_sums, later_sum, counts = [], np.zeros(6), 0.0, np.zeros(2**16, np.int64)
    for frame in series.frames(shape):
        shape, stored_bits, values = frame.shape, 8 * frame.itemsize, frame.astype(np.float32)
        means.append(values.mean(dtype=float))
        counts += np.bincount(frame.ravel(), minlength=len(counts))
        if recent:
            noise_sums += _noise_of(values - recent[-1])
        if len(recent) == 2:
            later_sum += np.var(values - recent[0], dtype=float) / 2
        recent.append(values)
    if (count := len(means)) < 2 or shape is None:
        raise InputError(f"{series.place}: too few frames; it has {count}, and noise shows between 2 or more")
    variance, row_variance, own_variance, across, down, far = (noise_sums / (count - 1)).tolist()
    seen, scale = np.flatnonzero(counts), 1 / (own_variance or np.inf)
    level = LightLevel(
        series=series,
        shape=shape,
        count=count,
        mean_dn=float(np.mean(means)),
        swing_dn=float(np.ptp(means)),
        variance_dn2=variance,
        row_variance_dn2=row_variance,
        later_variance_dn2=float(later_sum / (count - 2)) if count > 2 else None,
        near_correlations=(scale * (across - far), scale * (down - far)),
        far_correlation=scale * far,
        least_dn=float(seen[0]),
        most_dn=float(seen[-1]),
        share_at_least=float(counts[seen[0]] / counts.sum()),
        share_at_most=float(counts[seen[-1]] / counts.sum()),
        least_gap=int(np.diff(seen).min(initial=2**16)),
        stored_bits=stored_bits,
    )
    if level.samples < MIN_SAMPLES:
        due = 1 + -(-MIN_SAMPLES // int(np.prod(shape)))
        raise InputError(f"{series.place}: too few frames; it has {count}, and such small ones need {due}")
    return level


def _noise_of(difference: Array) -> Array:
    """One frame's variance; its rows' part; the rest; and that rest's covariances across, down and far."""
    variance, rows = difference.var(dtype=float), difference.mean(1, keepdims=True)
    own = difference - rows
    row_variance = rows.var(dtype=float) - own.var(dtype=float) / (own.shape[1] - 1)
    own -= own.mean(0)
    across, down, far_across, far_down = (
        np.mean(each[lag_px:] * each[:-lag_px], dtype=float)
        for lag_px in (1, _FAR_PX)
        for each in (own.T, own)
    )
    return (
        np.array([variance, row_variance, own.var(dtype=float), across, down, (far_across + far_down) / 2])
        / 2
    )
