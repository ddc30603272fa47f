"""The intervals against SciPy's, and against how often they hold a known truth."""

import numpy as np
import pytest
from scipy import stats

from eyeshine.scenarios.scoring.metric import LESS, Metric
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.records import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.scores import Need, Scores
from eyeshine.scenarios.scoring.studies.estimates import estimates


def arm(errors, start=0, repeats=1):
    """Each person's error is in the pose, which is a mean, and in the position, which is a median."""
    found = (
        {"status": "ok", "angle_errors_deg": [e] * 3, "position_error_mm": e} if e else {} for e in errors
    )
    faces = [FaceScore(person, 0, 0, 0, 1000, **own) for person, own in enumerate(found)]
    return Scores(
        [CaptureScore(start + i, n, True, 0, [face]) for i, face in enumerate(faces) for n in range(repeats)]
    )


def paired(first, second, repeats=1):
    count = len(first)
    parts = [arm(first, 0, repeats), arm(second, count, repeats)]
    before, after = estimates(parts, {case: case % count for case in range(2 * count)}, METRICS)
    return {name: after[name].less(before[name]) for name in after.keys() & before.keys()}


def test_a_mean_gets_the_paired_t_interval_however_often_each_person_is_captured():
    rng = np.random.default_rng(0)
    first = rng.uniform(1, 9, 12)
    second = first + rng.normal(0.1, 0.05, 12)
    expected = stats.ttest_rel(second, first).confidence_interval()
    for repeats in (1, 5):
        difference = paired(first, second, repeats)["pose_mae_deg"]
        assert difference.interval == pytest.approx(expected) and difference.is_clear
    assert stats.ttest_ind(second, first).pvalue > 0.5


def test_intervals_of_a_mean_a_median_and_a_rate_hold_the_truth():
    rng, held = np.random.default_rng(1), []
    truths = {"pose_mae_deg": 0.2 * np.exp(0.17), "position_error_mm": 0.2, "registered_rate": -0.1}
    for _ in range(80):
        own = rng.normal(0, 0.5, 20)
        first, second = (scale * np.exp(own + rng.normal(0, 0.3, 20)) for scale in (1, 1.2))
        found = paired(first, second * (rng.random(20) > 0.1))
        held.append(
            [found[name].interval[0] <= truth <= found[name].interval[1] for name, truth in truths.items()]
        )
    assert np.mean(held, 0).min() >= 0.9 and np.mean(held) < 0.995


def test_a_few_people_who_all_agree_prove_nothing_and_one_has_no_interval():
    assert not paired([1] * 3, [None] * 3)["registered_rate"].is_clear
    assert paired([1] * 12, [None] * 12)["registered_rate"].is_clear
    assert paired([1], [2], repeats=30)["pose_mae_deg"].interval is None


def test_a_metric_of_any_other_form_gets_an_interval_too(monkeypatch):
    def measure(scores):
        return [np.sqrt(np.mean(scores.angle_errors_deg**2))]

    monkeypatch.setitem(
        METRICS, "new_rms_deg", Metric("new_rms_deg", "°", "whole", LESS, Need.POSES, "", measure)
    )
    first = np.random.default_rng(2).uniform(1, 9, 40)
    difference = paired(first, 1.05 * first)["new_rms_deg"]
    rms = np.sqrt(np.mean(first**2))
    half = 0.05 * 2.09 * stats.sem(first**2) / (2 * rms)  # by the delta method
    assert difference.value == pytest.approx(0.05 * rms)
    assert np.ptp(difference.interval) / 2 == pytest.approx(half, rel=0.3)
