import numpy as np
import pytest

from eyeshine import Face, Transform
from eyeshine.hardware.face.gaze import gaze_in_rig_deg
from eyeshine.scenarios.scoring.metrics import summarise
from eyeshine.scenarios.scoring.records import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.scorer import score_gaze
from eyeshine.scenarios.scoring.scores import Scores

OPEN = {"right_eye": 9.0, "left_eye": 10.0}
LEVEL = Transform()


def metrics_of(scores):
    faces = [FaceScore(0, 0, 0, 0, 700, gaze=score) for score in scores]
    return summarise(Scores([CaptureScore(case, 0, True, 0, [face]) for case, face in enumerate(faces)]))


@pytest.mark.parametrize("frame", ["gaze_deg", "gaze_rig_deg"])
def test_a_turning_head_does_not_hide_an_understated_pitch(frame):
    scores = []
    for *angles_deg, yaw, pitch in np.random.default_rng(0).uniform(-25, 25, (12, 5)):
        pose, found_deg = Transform.from_angles(angles_deg), np.array([yaw, pitch / 2 + 3])
        given = {frame: found_deg if frame == "gaze_deg" else gaze_in_rig_deg(pose, found_deg)}
        scores.append(score_gaze(pose, np.array([yaw, pitch]), OPEN, Face(pose, **given)))
    metrics = metrics_of(scores)
    assert (metrics["gaze_yaw_gain"], metrics["gaze_pitch_gain"]) == pytest.approx((1, 0.5))
    assert metrics["gaze_coverage"] is None
    assert metrics_of(scores[:5])["gaze_yaw_gain"] is None
    assert metrics_of(scores[:1] * 12)["gaze_yaw_gain"] is None


def test_what_is_withheld_or_missed_lowers_the_rates_and_not_the_errors():
    face = Face(
        LEVEL,
        gaze_rig_deg=np.array([0, 5.0]),
        gaze_uncertainty_deg=np.array([4, 4.0]),
        glints=2,
        eye_openings_mm={"left_eye": 8.5},
    )
    scores = [score_gaze(LEVEL, np.zeros(2), OPEN, each) for each in (face, Face(LEVEL))]
    expected = {
        "gaze_given_rate": 1 / 3,
        "glint_found_rate": 1 / 3,
        "gaze_rig_error_deg": 5,
        "gaze_coverage": 0.5,
        "eye_opening_given_rate": 1 / 6,
        "eye_opening_error_mm": 1.5,
    }
    metrics = metrics_of([*scores, None])
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
