from dataclasses import replace

import numpy as np
import pytest

from eyeshine.hardware.face.landmarks import FIVE_POINTS
from eyeshine.hardware.geometry import Transform
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.cases.limits import Bounds, Limit
from eyeshine.scenarios.scoring.metrics import intervals_of, summarise
from eyeshine.scenarios.scoring.records import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.scores import Scores
from eyeshine.scenarios.scoring.studies.study import Study
from eyeshine.scenarios.scoring.verdicts import verdicts_on
from eyeshine.twin.truth.faces import glare_px
from tests.playing import scored


def face(error_deg=None, status="ok", yaw_deg=0, **more):
    found = (
        {"status": status, "angle_errors_deg": [error_deg, 0, 0], "geodesic_deg": abs(error_deg)}
        if error_deg
        else {}
    )
    return FaceScore(0, yaw_deg, 0, 0, 1000, **found, **more)


def captures(*faces):
    return Scores([CaptureScore(index, 0, True, 0, [each]) for index, each in enumerate(faces)])


def passes(limit, scores):
    (verdict,) = verdicts_on([limit], Study(None, scores))
    return verdict.passed


def test_rates_count_the_faces_that_were_missed():
    metrics = summarise(captures(face(3), face(-18), face(30, "degraded"), face()))
    assert [metrics[name] for name in ("registered_rate", "ok_rate", "wrong_rate")] == [0.75, 0.5, 0.25]
    assert (metrics["yaw_mae_deg"], metrics["pose_mae_deg"]) == pytest.approx((17, 17 / 3))


def test_the_ratio_to_the_paper_is_on_faces_that_both_register():
    metrics = summarise(
        replace(captures(face(1), face(50), face()), yardstick=captures(face(4), face(), face(50)).captures)
    )
    assert metrics["pose_mae_ratio_to_paper"] == 0.25


def test_coverage_and_track_switches():
    faces = [face(2, uncertainty_deg=[1, 1, 1], track=track) for track in (0, 0, 1)]
    metrics = summarise(
        Scores([CaptureScore(0, number, True, 0, [each]) for number, each in enumerate(faces)])
    )
    assert (metrics["interval_coverage"], metrics["track_switch_rate"]) == pytest.approx((2 / 3, 0.5))


def test_a_limit_on_what_could_not_be_measured_is_missed():
    assert not passes(Limit("pose_mae_deg", Bounds(max=5)), captures(face()))


def test_a_limit_can_hold_within_a_range_of_poses():
    scores = captures(face(3, yaw_deg=-60.00000001), face(yaw_deg=75))
    assert passes(Limit("registered_rate", Bounds(min=1, within={"yaw_deg": 60})), scores)
    assert not passes(Limit("registered_rate", Bounds(min=1)), scores)


@pytest.fixture(scope="module")
def perfect(shoot):
    shot = shoot(yaw_deg=4, y_mm=0, eyewear={"power_dioptres": 0, "tilt_deg": 0, "wrap_deg": 0})
    truth = shot.truth
    eyes = np.array([truth.landmarks_mm[name] for name in FIVE_POINTS[:2]])
    return shot, Face(truth.rig_from_head, truth.landmarks_px["thermal"], eyes, truth.frontal + 3000)


def test_known_errors_are_scored_as_such(perfect):
    shot, found = perfect
    nose = {"nose_tip": found.landmarks_px["nose_tip"] + (0.03 * shot.truth.face_width_px, 0)}
    pose = Transform.from_angles((7, -2, 0), found.rig_from_head.translation_mm)
    score = scored(
        shot,
        replace(
            found,
            rig_from_head=pose,
            landmarks_px=found.landmarks_px | nose,
            eyes_mm=found.eyes_mm + (0, 3, 4),
        ),
    )
    assert score.angle_errors_deg == pytest.approx([3, -2, 0], abs=1e-6)
    assert (score.landmark_errors, score.eye_errors_mm) == (
        pytest.approx([0.03, 0, 0]),
        pytest.approx([5, 5]),
    )
    assert score.frontal_error_k < 1e-3 < score.crop_error_k


def test_a_face_somewhere_else_is_not_the_subjects(perfect):
    shot, found = perfect
    beside = Transform(translation_mm=np.array([120.0, 0, 0])) @ found.rig_from_head
    assert scored(shot, replace(found, rig_from_head=beside, landmarks_px={}, box_px=None)).status == "missed"
    assert scored(shot, replace(found, rig_from_head=beside)).is_misplaced  # its landmarks say whose it is


def test_glare_reported_as_a_pupil_is_counted(perfect):
    shot, found = perfect
    true_px = shot.truth.landmarks_px["nir1"]["left_eye"]
    spots = glare_px(shot.world.at(0).people[0], shot.world.cameras["nir1"], shot.world.lamps["eye"])
    on_glare = spots[np.linalg.norm(spots - true_px, axis=1).argmax()]
    for pixel, expected in (
        (true_px, (False, False)),
        (true_px + (0, 60), (True, False)),
        (on_glare, (True, True)),
    ):
        score = scored(shot, replace(found, pupils_px={"nir1": {"left_eye": pixel}}))
        assert (score.stray_pupil, score.glare_as_pupil) == expected


def test_intervals_count_people_and_not_their_repeated_cases():
    def interval(identities):
        captures = [
            CaptureScore(case, 0, True, 0, [replace(face(1), identity=who)])
            for case, who in enumerate(identities)
        ]
        return intervals_of(Scores(captures), summarise(Scores(captures)))["ok_rate"]

    assert interval(range(20)) == pytest.approx((0.839, 1), abs=1e-3)
    assert interval([*range(20)] * 10) == interval(range(20))
