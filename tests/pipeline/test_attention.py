from types import SimpleNamespace

import numpy as np
import pytest

from eyeshine import Face, Registration, Transform, read_rig, run_scenario
from eyeshine.pipeline.attention.monitor import AttentionMonitor

ROAD_DEG, LAP_DEG, CLUSTER_DEG = (0, 0), (0, 50), (0, 20)


def face(sight_deg=ROAD_DEG, head_deg=(0, 0), x_mm=0, track=1, doubt_deg=4, **keys):
    """With no sight, the eyes are not seen."""
    if sight_deg is not None:
        keys |= {
            "gaze_rig_deg": np.array(sight_deg, float),
            "gaze_uncertainty_deg": np.full(2, doubt_deg),
            "eyes_closed": False,
        }
    return [Face(Transform.from_angles((*head_deg, 0), (x_mm, 0, 700)), track=track, **keys)]


CLOSED, HIDDEN = face(None, eyes_closed=True), face(None)


def played(*spans, rig="cab", interval_s=0.1):
    monitor, results = AttentionMonitor(read_rig(rig).calibration), []
    for length_s, faces in spans:
        for _ in range(round(length_s / interval_s)):
            capture = SimpleNamespace(time_s=len(results) * interval_s, continues=bool(results))
            results.append(monitor.added_to(Registration(faces), capture))
    return results


def rises_s(*spans, interval_s=0.1, **keys):
    """When each state is first raised."""
    first = {}
    for number, result in enumerate(played(*spans, interval_s=interval_s, **keys)):
        for state in (*result.states, *(state for each in result.faces for state in each.states)):
            first.setdefault(state, number * interval_s)
    return first


@pytest.mark.parametrize("interval_s", [1 / 30, 0.1, 0.2])
def test_a_long_glance_and_closed_eyes_are_timed_at_any_rate(interval_s):
    found = rises_s((4, face()), (4, face(LAP_DEG)), (4, face()), (4, CLOSED), interval_s=interval_s)
    assert found == pytest.approx({"distracted": 7, "microsleep": 12.8, "sleep": 15}, abs=0.01)


def test_a_warning_falls_once_its_cause_has_ended():
    assert played((4, face(LAP_DEG)), (0.5, face()))[-1].faces[0].states == ()
    assert played((4, CLOSED), (0.3, face()))[-1].faces[0].states == ()


def test_short_glances_add_up_unless_the_road_is_watched_for_four_seconds():
    glances = [(2, face(LAP_DEG)), (1, face())] * 3
    assert rises_s((4, face()), *glances, *glances) == pytest.approx({"distracted": 17.9}, abs=0.11)
    assert rises_s((4, face()), *glances, (3, face()), *glances) == {}
    assert rises_s(*[(3, face()), (0.8, face(LAP_DEG))] * 30) == {}


def test_blinks_raise_nothing_and_do_not_hide_a_glance():
    assert rises_s(*[(0.4, CLOSED), (0.4, face())] * 10) == {}
    assert rises_s((0.3, CLOSED), (0.6, HIDDEN), (0.3, CLOSED)) == {}
    assert rises_s(*[(1, face(LAP_DEG)), (0.3, CLOSED)] * 3) == pytest.approx({"distracted": 3})


@pytest.mark.parametrize("faces", [HIDDEN, []])
def test_eyes_that_cannot_be_seen_are_reported_as_that(faces):
    assert rises_s((2, face()), (9, faces)) == pytest.approx({"eyes_not_visible": 2.9}, abs=0.11)
    assert all(each.zone is None for each in played((2, face()), (2, faces))[-1].faces)


def test_a_turned_head_is_distracted_without_its_eyes_and_under_a_new_track():
    turned = [(1, face(None, (60, 0))), (1, []), (2, face(None, (60, 0), track=2))]
    assert rises_s((4, face()), *turned)["distracted"] == pytest.approx(7)


def test_a_steady_error_is_learnt_only_as_far_as_the_gaze_is_in_doubt():
    assert played((3, face(CLUSTER_DEG, doubt_deg=16)))[-1].faces[0].zone == "road"
    assert played((3, face(CLUSTER_DEG, doubt_deg=4)))[-1].faces[0].zone == "cluster"
    found = rises_s((4, face(doubt_deg=16)), (9, face(CLUSTER_DEG, doubt_deg=16)))
    assert found == pytest.approx({"distracted": 7})


def test_a_passenger_is_not_distracted_and_a_rig_without_zones_still_sees_sleep():
    assert rises_s((9, face() + face(LAP_DEG, x_mm=-740, track=2))) == {}
    assert rises_s((9, face(LAP_DEG)), (4, CLOSED), rig="door").keys() == {"microsleep", "sleep"}


@pytest.mark.parametrize(
    ("subject", "step"),
    [
        ({}, {"lids_closed": 1, "expect": "microsleep"}),
        (
            {"eyewear": {"kind": "sunglasses", "tint_transmission": 0}},
            {"lids_closed": 1, "expect": "eyes_not_visible"},
        ),
        ({}, {"hold": "hand", "hold_at": "eyes", "expect": "eyes_not_visible"}),
    ],
)
def test_on_renders_closed_eyes_are_told_from_hidden_ones(subject, step):
    camera = {"width_px": 320, "height_px": 320, "fov_deg": 26}
    scenario = {
        "count": 1,
        "rig": {"preset": "cab", "cameras": {"column": camera}},
        "environment": {"place": "car"},
        "subjects": [
            subject
            | {"stature_mm": 1690, "script": [{"look_at": "road", "for_s": 0.4}, step | {"for_s": 2.4}]}
        ],
        "sequence": {"interval_s": 0.2},
    }
    metrics = run_scenario(scenario).metrics
    assert (metrics["event_detected_rate"], metrics["false_events_per_hour"]) == (1, 0)
