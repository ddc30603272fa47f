"""The part of a report that plots pose and error against time."""

from typing import Any

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.report.html import rendered
from eyeshine.scenarios.report.plots import AMBER, BLUE, RED, Plots, add_legend, as_png, new_figure, new_plot
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.grades import WRONG_DEG
from eyeshine.scenarios.scoring.recording_facts import RecordingFacts
from eyeshine.scenarios.scoring.scores import Scores
from eyeshine.scenarios.scoring.series import Series, series_in

MIN_CAPTURES = 3
_ANGLES, _GREY = ("yaw", "pitch", "roll"), "#e4e4e4"


def timeline_html(outcome: Outcome) -> str:
    """Empty unless there is a stream."""
    ranked = sorted((s for s in series_in(outcome.captures) if len(s.faces) >= MIN_CAPTURES), key=_badness)
    if not ranked or Scores(outcome.captures).lacks("angles"):
        return ""
    chosen = dict.fromkeys([ranked[(len(ranked) - 1) // 2], ranked[-1]])
    streams = [(_title(series), _plots(series)) for series in chosen]
    return rendered("timeline.html", streams=streams, count=len(ranked))


def _plots(series: Series) -> Plots:
    """For each angle, the pose above its error."""
    times_s, plots = series.times_s - series.times_s[0], {}
    intervals_deg = np.array([face.uncertainty_deg or [np.nan] * 3 for face in series.faces])
    for axis, name in enumerate(_ANGLES):
        figure = new_figure(4.2)
        figure.set_layout_engine(None)
        poses, errors = figure.subplots(2, sharex=True)
        figure.subplots_adjust(left=0.18, bottom=0.23, right=0.96, top=0.98, hspace=0.1)
        poses.plot(times_s, series.true_deg[:, axis], color="black", linewidth=1, label="true")
        _draw(poses, series, times_s, series.found_deg[:, axis], f"{name} (°)")
        errors.axhline(0, color="black", linewidth=1)
        errors.fill_between(
            times_s, -intervals_deg[:, axis], intervals_deg[:, axis], color=BLUE, alpha=0.12, lw=0
        )
        _draw(errors, series, times_s, series.errors_deg[:, axis], "error (°)")
        errors.set_xlabel("time from the first capture (s)")
        add_legend(figure, poses)
        plots[f"{name.capitalize()} and its error over time"] = as_png(figure)
    return plots


def _draw(axes: Any, series: Series, times_s: Array, values: Array, label: str) -> None:
    is_degraded, missed_s = series.has_pose & ~series.is_ok, times_s[~series.has_pose]
    along_time = axes.get_xaxis_transform()
    axes.plot(times_s, values, color=BLUE, linewidth=1.4, label="found")
    axes.plot(times_s[is_degraded], values[is_degraded], ".", color=AMBER, label="degraded or predicted")
    axes.plot(missed_s, np.full_like(missed_s, 0.95), "x", color=RED, transform=along_time, label="missed")
    axes.fill_between(times_s, 0, 1, where=series.is_hidden, color=_GREY, transform=along_time, zorder=0)
    axes.set_ylabel(label)


def _badness(series: Series) -> float:
    return float(np.nan_to_num(np.abs(series.errors_deg), nan=WRONG_DEG).mean())


def _title(series: Series) -> str:
    return f"Case {series.case}: {len(series.faces)} captures in {np.ptp(series.times_s):.1f} s"


def recording_plots(scores: Scores, facts: RecordingFacts) -> Plots:
    """For one stream of one person."""
    faces = scores.faces
    times_s = np.array([(each.time_s or 0.0) - facts.start_s for each in scores.captures for _ in each.faces])
    if len(faces) < 2 or scores.lacks("angles") or not (np.diff(times_s) > 0).all():
        return {}
    listed = np.array([(face.yaw_deg, face.pitch_deg, face.roll_deg) for face in faces])
    found = listed + [face.angle_errors_deg or (0, 0, 0) for face in faces]
    is_missed, plots = np.array([not face.has_pose for face in faces]), {}
    for column, name in enumerate(_ANGLES):
        figure, axes = new_plot(legend_rows=2)
        if facts.truth != "none":
            axes.plot(times_s, listed[:, column], "_", color="black", label="true")
        axes.plot(times_s[~is_missed], found[~is_missed, column], ".", color=BLUE, label="found")
        if is_missed.any():
            top, along_time = np.full(is_missed.sum(), 0.96), axes.get_xaxis_transform()
            axes.plot(times_s[is_missed], top, "x", color=RED, transform=along_time, label="missed")
        axes.set(xlabel="time from the first capture (s)", ylabel=f"{name} (°)")
        add_legend(figure, axes)
        plots[f"{name.capitalize()} over time"] = as_png(figure)
    return plots
