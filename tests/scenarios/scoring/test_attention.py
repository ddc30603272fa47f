"""Gaze zones, closed eyes and PERCLOS."""

from dataclasses import replace

import numpy as np
import pytest

from eyeshine import Registration
from eyeshine.hardware.face.gaze import gaze_angles_deg
from eyeshine.scenarios.scoring.measures import zone_confusion
from eyeshine.scenarios.scoring.metrics import summarise
from eyeshine.scenarios.scoring.scores import Scores
from tests.scripted import RIG, answering, drive

LIDS = ("closed_eye_accuracy", "eyes_closed_found_rate", "eyes_open_found_rate", "perclos_error")


def figures(captures, *names):
    metrics = summarise(Scores(captures))
    return pytest.approx([metrics[name] for name in names])


def test_right_answers_and_constant_ones():
    assert figures(drive(answering()), "zone_accuracy", *LIDS) == [1, 1, 1, 1, 0]
    constant = drive(answering(zone="road", eyes_closed=False))
    assert figures(constant, "zone_accuracy", *LIDS) == [2 / 3, 0.5, 0, 1, 1 / 7]
    assert zone_confusion(Scores(constant)) == {"lap": {"road": 40}, "road": {"road": 80}}
    assert figures(constant[:100], "closed_eye_accuracy") == [None]  # nothing shows that it ever says closed


def test_no_answer_never_helps():
    def blind_at_first(time_s, truth):
        return Registration([]) if time_s < 0.95 else answering()(time_s, truth)

    for captures in (drive(blind_at_first), drive(answering(), faulty=lambda time_s: time_s < 0.95)):
        assert figures(captures, "zone_accuracy", *LIDS) == [11 / 12, 23 / 24, 1, 11 / 12, 1 / 14]
        assert zone_confusion(Scores(captures))["road"] == {"road": 70, "no answer": 10}


def test_zone_and_closure_follow_from_gaze_and_openings():
    def plain(time_s, truth):
        (true,) = truth.faces
        toward = np.subtract(
            RIG.calibration.zones[true.zone or "road"].at_mm, true.rig_from_head.translation_mm
        )
        given = {
            "gaze_rig_deg": gaze_angles_deg(toward),
            "eye_openings_mm": {"left_eye": 10 - 9 * true.lids_closed},
        }
        return answering(zone=None, eyes_closed=None, **given)(time_s, truth)

    assert figures(drive(plain), "zone_accuracy", *LIDS) == [1, 1, 1, 1, 0]


def test_perclos_errors_do_not_cancel_from_minute_to_minute():
    def a_minute_late(time_s, truth):
        return answering(eyes_closed=72 <= time_s < 74)(time_s, truth)

    assert figures(drive(a_minute_late, times_s=np.arange(120.0)), "perclos_error") == [2 / 60]


def test_the_notice_that_eyes_are_not_visible_counts_wherever_it_stands():
    def noticing(time_s, truth):
        said = answering({"eyes_not_visible": [(0, 3.5)]})(time_s, truth)
        return replace(said, states=("eyes_not_visible",) * int(time_s > 10.45))

    assert figures(drive(noticing), "eyes_not_visible_rate", "false_events_per_hour") == [0.5, 0]
