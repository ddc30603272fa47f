import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import eyeshine
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.pipeline.api import create_pipeline
from eyeshine.pipeline.fused.fit import LandmarkView, fit_head
from eyeshine.pipeline.fused.landmarks import Landmarks, crop_round
from eyeshine.pipeline.fused.parameters import SHAPE_AT, SHIFT, SPIN, HeadState, Suspicion
from eyeshine.pipeline.fused.residuals import Observations, linearised
from eyeshine.pipeline.fused.tracking import Tracker
from eyeshine.pipeline.reference import reference_head
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import run_scenario

RIG = read_rig().calibration
FRAMES = (("thermal", 0.0), ("nir1", 0.015), ("nir2", 0.015), ("nir1", -0.02), ("nir2", -0.02))


def seen(angles_deg, spin_deg_s=0.0):
    """Exact landmarks of an unusual face, and its true state."""
    values = np.zeros(SHAPE_AT + reference_head().modes_mm.shape[2])
    values[SHIFT], values[SPIN] = (-40, -30, 1000), (0, np.radians(spin_deg_s), 0)
    values[SHAPE_AT:] = np.random.default_rng(0).normal(0, 0.6, len(values) - SHAPE_AT)
    true, views = HeadState(Transform.from_angles(angles_deg).rotation, values), []
    for name, age_s in FRAMES:
        points = RIG[name].project(true.pose(age_s).apply(true.shape_mm))
        views.append(
            LandmarkView(
                name,
                age_s,
                Landmarks(
                    "thermal" if name == "thermal" else "nir",
                    crop_round(RIG[name], true.pose()),
                    points,
                    np.full(points.shape, 0.1),
                    1,
                ),
            )
        )
    return true, views


def fitted(views):
    return fit_head(RIG, HeadState.from_landmarks(RIG.thermal, views[0].landmarks), views).head


@settings(max_examples=15)
@given(st.tuples(st.floats(-75, 75), st.floats(-55, 55), st.floats(-30, 30)), st.floats(-90, 90))
@example((0, -41, 0), 0)
def test_the_fit_recovers_pose_shape_and_motion(angles_deg, spin_deg_s):
    true, views = seen(angles_deg, spin_deg_s)
    fit = fitted(views)
    assert fit.pose().angle_to_deg(true.pose()) < 0.5
    assert np.abs(fit.shape_mm - true.shape_mm).mean() < 0.4
    assert np.degrees(fit.values[SPIN]) == pytest.approx((0, spin_deg_s, 0), abs=3)


@pytest.mark.parametrize("suspicion", [None, Suspicion("scale"), Suspicion("moved", ("nir2",))])
def test_the_jacobian_agrees_with_finite_differences(suspicion):
    head = seen((30, -20, 10), 40)[0].for_cameras(["thermal", "nir2"], suspicion)
    head = head.stepped(np.random.default_rng(1).normal(0, 1e-3, len(head.values)))
    shape = (2, len(head.shape_mm))
    ages_s = np.linspace(-0.03, 0.01, shape[1]) + np.array([[0], [0.01]])
    scales = np.random.default_rng(2).normal(0, 1000, (*shape, 2, 2))
    observed = Observations(
        ["nir2", "thermal"], np.arange(shape[1])[None], ages_s, np.zeros((*shape, 2)), scales
    )

    def at(state):
        return linearised(state, RIG, observed)

    jacobian = at(head)[1]
    for column, step in enumerate(1e-5 * np.eye(len(head.values))):
        measured = (at(head.stepped(-step))[0] - at(head.stepped(step))[0]) / 2e-5
        # The turn during the few milliseconds between frames is taken as small.
        assert np.abs(jacobian[..., column] - measured).max() <= 0.05 * np.abs(measured).max() + 1e-5, column


def test_wild_landmarks_do_not_move_the_fit():
    true, views = seen((20, 10, 0))
    for view in views:
        view.landmarks.points_px[[4, 11, 30]] += (25, -18)
    assert fitted(views).pose().angle_to_deg(true.pose()) < 1


@pytest.mark.parametrize(
    ("subject", "pupils"),
    [({}, 2), ({"reflex_gain": 0}, 2), ({"yaw_deg": 68, "gaze_yaw_deg": -20}, 1), ({"lids_closed": 1}, 0)],
)
def test_it_works_with_two_one_or_no_pupils(shoot, subject, pupils):
    shot = shoot(**subject)
    (face,) = create_pipeline(RIG).register(shot.capture).faces
    assert (face.status, len(face.pupils_px.get("nir1", {}))) == ("ok", pupils)
    assert face.rig_from_head.angle_to_deg(shot.truth.rig_from_head) < (6 if pupils else 7.5)


def test_gaze_is_told_from_pose(shoot):
    shares = []
    for seed in range(3):
        shots = [
            shoot(seed=seed, yaw_deg=25, gaze_yaw_deg=-25 * sign, gaze_pitch_deg=10 * sign)
            for sign in (1, -1)
        ]
        first, second = (create_pipeline(RIG).register(shot.capture).faces[0] for shot in shots)
        shares.append((first.gaze_deg - second.gaze_deg) / (-50, 20))
        assert first.rig_from_head.angle_to_deg(second.rig_from_head) < 2
    yaw_share, pitch_share = np.mean(shares, 0)
    assert 0.8 < yaw_share < 1.2 and 0.5 < pitch_share < 1.2


def test_a_face_at_right_angles_is_never_ok_and_far_off(shoot):
    for seed, yaw_deg in enumerate((-90, 90, 120, 180)):
        shot = shoot(yaw_deg=yaw_deg, seed=seed)
        for face in create_pipeline(RIG).register(shot.capture).faces:
            assert face.status == "degraded" or face.rig_from_head.angle_to_deg(shot.truth.rig_from_head) < 15


def test_swapped_lamps_are_reported_where_the_reflex_is_plain(shoot):
    (face,) = (
        create_pipeline(RIG)
        .register(shoot(rig={"relays": {"swapped": True}}, pupil_mm=7, reflex_gain=1.5).capture)
        .faces
    )
    assert face.reasons == ("flashes_swapped",)


def test_dark_nir_frames_and_no_flash_are_reasons_for_doubt(shoot):
    capture = shoot().capture
    alone = {"thermal": capture.thermal}
    dark = {name: Frame(frame.pixels * 0, frame.time_s) for name, frame in capture.nir.items()}
    for spoilt, reason in ((dark | alone, "no_nir_face"), (alone, "unconfirmed")):
        (face,) = create_pipeline(RIG).register(Capture(spoilt, capture.sources)).faces
        assert reason in face.reasons


def test_the_fit_runs_on_one_thread_and_the_callers_setting_comes_back(shoot, monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    capture, during, solve = shoot().capture, set(), np.linalg.solve
    monkeypatch.setattr(np.linalg, "solve", lambda *arrays: during.update(threads()) or solve(*arrays))
    with threadpool_limits(2):
        before = threads()
        create_pipeline(RIG).register(capture)
        assert (during, threads()) == ({1}, before)


def test_a_stream_is_tracked_with_one_flash(scenario_of):
    scenario = scenario_of(
        "count: 1\nsequence: {captures: 8}\nsubjects: [{distance_mm: 1200, motion: {yaw_deg_s: 25}}]"
    )
    captures = run_scenario(scenario, Options()).captures
    assert [capture.flashed for capture in captures] == [True] + [False] * 7
    assert {capture.faces[0].track for capture in captures} == {0}
    assert max(capture.faces[0].geodesic_deg for capture in captures) < 8


def test_tracks_keep_their_numbers_and_ask_for_a_flash_only_when_due():
    tracker, left, right = Tracker(), np.array([-200.0, 0, 1500]), np.array([100.0, 0, 1500])
    assert tracker.needs_flash([left], 0.0)
    for track in tracker.follow([left, right], 0.0):
        track.flashed_s, track.in_doubt = 0.0, False
    for time_s in np.arange(0.5, 3, 0.5):
        assert not tracker.needs_flash([right + 20, left + 20], time_s)
        assert [track.number for track in tracker.follow([right + 20, left + 20], time_s)] == [1, 0]
    assert tracker.needs_flash([left], 3.1)
    assert tracker.follow([left], 9.0)[0].number == 2


@pytest.mark.parametrize(
    ("band", "yaw_deg", "identity"),
    [("thermal", 135, 11), ("thermal", 135, 19), ("thermal", 150, 7), ("nir", 125, 0)],
)
def test_the_back_of_a_head_is_never_ok(band, yaw_deg, identity):
    rig = {"cameras": {"only": {"band": band, "width_px": 320, "height_px": 256, "fov_deg": 40}}}
    shot = eyeshine.shoot(rig=rig, yaw_deg=yaw_deg, distance_mm=900, identity=identity)
    assert "ok" not in [
        face.status for face in create_pipeline(shot.calibration).register(shot.capture).faces
    ]


def test_the_frontal_view_is_drawn_from_the_frame_as_it_was(shoot):
    shot = shoot(yaw_deg=30)
    early, late = (create_pipeline(RIG).register(shot.capture).faces[0] for _ in range(2))
    expected = early.frontal
    shot.capture.thermal.pixels[:] = 0  # as a driver that reuses its buffer would
    assert np.array_equal(late.frontal, expected, equal_nan=True) and np.nanmin(expected) > 0
