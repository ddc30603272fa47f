from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from eyeshine.scenarios.report.timeline import timeline_html
from eyeshine.scenarios.scoring.metrics import summarise
from eyeshine.scenarios.scoring.records import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.scores import Scores

TIMES_S = np.arange(120) / 30
STATUSES = {".": "ok", "d": "degraded", "-": "missed"}


def figures(captures):
    return summarise(Scores(captures))


def scores(true_deg, errors_deg, statuses="." * 120, hidden=(), case=0):
    """`errors_deg` is None with no truth."""
    captures = []
    for i, mark in enumerate(statuses):
        face = FaceScore(0, true_deg[i], 0, 0, 900, STATUSES[mark], visible_share=0.3 if i in hidden else 0.9)
        if mark != "-" and errors_deg is not None:
            face = replace(face, angle_errors_deg=list(errors_deg[i]))
        captures.append(CaptureScore(case, i, False, 0, [face], time_s=TIMES_S[i], continues=i > 0))
    return captures


def turning(times_s):
    return 30 * np.sin(4 * times_s)


def test_jitter_is_the_spread_of_a_still_head_without_its_offset():
    errors = np.random.default_rng(0).normal(3, 0.2, (120, 3))
    still = figures(scores(0 * TIMES_S, errors))
    assert still["jitter_deg"] == pytest.approx(0.2, rel=0.1) and still["lag_ms"] is None
    assert figures(scores(turning(TIMES_S), errors))["jitter_deg"] is None
    unknown = figures(scores(errors[:, 0] + TIMES_S, None))
    assert unknown["jitter_deg"] == pytest.approx(0.2 / np.sqrt(3), rel=0.2)


@pytest.mark.parametrize("lag_ms", [-20, 0, 33, 200])
def test_lag_is_told_from_offset_gain_and_noise(lag_ms):
    errors = np.random.default_rng(0).normal(2, 0.3, (120, 3))
    errors[:, 0] += 0.9 * turning(TIMES_S - lag_ms / 1000) - turning(TIMES_S)
    assert figures(scores(turning(TIMES_S), errors))["lag_ms"] == pytest.approx(0.95 * lag_ms, rel=0.1, abs=1)


def test_a_steady_turn_gives_no_lag():
    assert figures(scores(40 * TIMES_S, np.ones((120, 3))))["lag_ms"] is None


def test_dropouts_count_from_the_first_pose_and_recovery_from_when_the_face_shows():
    statuses, zeros = "---" + "." * 10 + "dd------ddd" + "." * 10, np.zeros((120, 3))
    metrics = figures(scores(zeros[:, 0], zeros, statuses, hidden=range(13, 19)))
    assert metrics["dropout_rate"] == pytest.approx(6 / 30)
    assert metrics["dropouts_per_min"] == pytest.approx(60)
    assert metrics["recovery_s"] == pytest.approx(5 / 30)
    assert figures(scores(zeros[:, 0], zeros, statuses))["recovery_s"] == pytest.approx(11 / 30)
    assert figures(scores(zeros[:, 0], zeros, "." + "-" * 31))["recovery_s"] == pytest.approx(1)


def test_separate_captures_have_no_figures_and_no_plot_over_time():
    stream = scores(turning(TIMES_S), np.ones((120, 3)), "..d--....")
    apart = [replace(capture, continues=False) for capture in stream]
    assert {
        figures(apart)[name]
        for name in ("jitter_deg", "lag_ms", "dropout_rate", "dropouts_per_min", "recovery_s")
    } == {None}
    assert [timeline_html(SimpleNamespace(captures=own)).count("<img") for own in (apart, stream)] == [0, 3]
