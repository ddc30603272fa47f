"""How a pipeline follows a face over time. They need poses and statuses alone, so any pipeline has them."""

from collections.abc import Iterator, Sequence

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.scoring.records import CaptureScore
from eyeshine.scenarios.scoring.series import Series

WINDOW_S, MIN_POSES_IN_WINDOW = 1.0, 5
STILL_WITHIN_DEG = 2.0  # the range of each angle in a window
MIN_POSES_FOR_LAG, MIN_SPEED_SPREAD_DEG_S = 10, 10.0
MAX_LAG_S, _LAG_STEPS = 1.0, 6


def dropouts(series: Series) -> list[bool]:
    """For each capture after the first pose, whether it has none."""
    return (~series.has_pose[series.has_pose.argmax() + 1 :]).tolist()


def dropouts_per_min(series: Series) -> float | None:
    elapsed_s = series.times_s[-1] - series.times_s[series.has_pose.argmax()]
    return 60 * (series.has_pose[:-1] & ~series.has_pose[1:]).sum() / elapsed_s if elapsed_s else None


def track_switches(captures: Sequence[CaptureScore]) -> Iterator[bool]:
    latest: dict[tuple[int, int], int] = {}
    for capture in captures:
        for subject, face in enumerate(capture.faces):
            if face.track is not None:
                if (capture.case, subject) in latest:
                    yield latest[capture.case, subject] != face.track
                latest[capture.case, subject] = face.track


def jitters_deg(series: Series) -> Iterator[float]:
    """With no truth, a straight line through the found angles stands in for it, so real sway counts too."""
    posed = np.flatnonzero(series.has_pose)
    windows = ((series.times_s[posed] - series.times_s[0]) / WINDOW_S + 1e-6).astype(int)
    all_found_deg = series.found_deg
    for own in np.split(posed, np.flatnonzero(np.diff(windows)) + 1):
        if len(own) < MIN_POSES_IN_WINDOW:
            continue
        true_deg, found_deg, fitted = series.true_deg[own], all_found_deg[own], 1
        if not series.has_truth:
            true_deg, fitted = found_deg - _off_line(series.times_s[own], found_deg), 2
        if np.ptp(true_deg, axis=0).max() <= STILL_WITHIN_DEG:
            yield float(np.sqrt((found_deg - true_deg).var(0, ddof=fitted).mean()))


def lag_ms(series: Series) -> float | None:
    """The delay that best explains the errors, beside an offset and a gain for each angle.

    It takes a speed that changes: in a steady turn, a delay cannot be told from an offset.
    """
    if not series.has_truth:
        return None
    times_s, lag_s = series.times_s, 0.0
    path = np.hstack([series.true_deg, np.gradient(series.true_deg, times_s, axis=0)])
    for _ in range(_LAG_STEPS):
        used = series.has_pose & (times_s - lag_s >= times_s[0]) & (times_s - lag_s <= times_s[-1])
        if used.sum() < MIN_POSES_FOR_LAG:
            return None
        delayed = [np.interp(times_s[used] - lag_s, times_s, column) for column in path.T]
        errors, speeds = np.hstack(
            [
                _off_line(angles, np.column_stack([found, rates])).T
                for angles, rates, found in zip(
                    delayed[:3], delayed[3:], series.found_deg[used].T, strict=True
                )
            ]
        )
        if speeds @ speeds < used.sum() * MIN_SPEED_SPREAD_DEG_S**2:
            return None
        lag_s = float(np.clip(lag_s - errors @ speeds / (speeds @ speeds), -MAX_LAG_S, MAX_LAG_S))
    return 1000 * lag_s


def _off_line(along: Array, values: Array) -> Array:
    """What a straight line against `along` leaves of each column."""
    along, values = along - along.mean(), values - values.mean(0)
    return values - np.outer(along, along @ values / (along @ along + 1e-9))


def longest_recovery_s(series: Series) -> float | None:
    """A wait that the stream's end cuts short counts up to there."""
    if not series.is_ok[:-1].any():
        return None
    longest_s, since_s, first = 0.0, None, int(series.is_ok.argmax())
    for time_s, is_ok, is_hidden in zip(
        series.times_s[first:], series.is_ok[first:], series.is_hidden[first:], strict=True
    ):
        if since_s is not None and not is_hidden:
            longest_s = max(longest_s, float(time_s - since_s))
        if is_ok or is_hidden:
            since_s = None
        elif since_s is None:
            since_s = time_s
    return longest_s
