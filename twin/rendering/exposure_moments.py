"""Which moments of a moving scene are rendered for one frame, and how much each counts in each row."""

import numpy as np

from eyeshine.hardware.support.arrays import Array

MAX_MOMENTS, MAX_ROLLING_MOMENTS = 6, 10
MOMENT_SPACING_PX = 1.5  # movement between them, which the lens's blur hides


def moment_count(duration_s: float, speed_px_s: float, most: int = MAX_MOMENTS) -> int:
    return int(np.clip(np.ceil(speed_px_s * duration_s / MOMENT_SPACING_PX), 1, most))


def even_shares(count: int) -> Array:
    """The middles of equal shares of the interval from 0 to 1."""
    return (np.arange(count) + 0.5) / count


def row_delays_s(height_px: int, readout_s: float) -> Array:
    """Of each row of a rolling shutter, after the middle one."""
    return readout_s * (even_shares(height_px) - 0.5)


def rolling_moments(times_s: Array, delays_s: Array, rows: slice, speed_px_s: float) -> tuple[Array, Array]:
    """Moments, and their weights (moments, rows), for a frame whose middle row averages `times_s`.

    They span only the time in which the rows that show people are exposed, and each row is interpolated.
    """
    first_s, last_s = times_s.min() + delays_s[rows][0], times_s.max() + delays_s[rows][-1]
    moments_s = np.linspace(
        first_s, last_s, 1 + moment_count(last_s - first_s, speed_px_s, MAX_ROLLING_MOMENTS - 1)
    )
    wanted_s = delays_s[:, None] + times_s
    return moments_s, np.array(
        [np.interp(wanted_s, moments_s, own).mean(1) for own in np.eye(len(moments_s))]
    )
