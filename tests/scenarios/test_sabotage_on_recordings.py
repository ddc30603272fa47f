"""Pipelines with wrong signs or axes, which an alignment would hide."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeshine import Scenario, Transform
from eyeshine.hardware.formats.trajectory import Trajectory
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.alignment.conventions import checked
from eyeshine.scenarios.scoring.alignment.solving import align
from eyeshine.scenarios.tools.datasets.rendering import Dataset, write_dataset
from tests.rigs import ONE_NIR

TRACKER_FROM_RIG = Transform.from_angles((70, -20, 100), (900, -400, 1500))
HEAD_FROM_MARKER = Transform.from_angles((-30, 50, 10), (20, -110, 60))
SIGNS = {"yaw and roll": (-1, 1, -1), "pitch and roll": (1, -1, -1), "yaw and pitch": (-1, -1, 1)}
PIPELINES = """
from dataclasses import replace
from eyeshine import Registration, Transform, create_pipeline

def signed(signs):
    class Signed:
        def __init__(self, calibration):
            self.inner = create_pipeline(calibration)
        def register(self, capture):
            return Registration([
                replace(face, rig_from_head=Transform.from_angles(signs * pose.as_angles(), pose.translation_mm))
                for face in self.inner.register(capture).faces for pose in [face.rig_from_head]
            ])
    return Signed

Honest, Flipped = signed((1, 1, 1)), signed((-1, 1, -1))
"""


def head_at(time_s, signs=(1, 1, 1)):
    angles = np.array([30 * np.sin(1.7 * time_s), 15 * np.sin(2.6 * time_s + 1), 6 * np.sin(0.9 * time_s)])
    place_mm = [40 * np.sin(1.1 * time_s), 20 * np.sin(2.1 * time_s), 700 + 30 * np.sin(0.7 * time_s)]
    return Transform.from_angles(signs * angles, place_mm)


def trajectory(times_s, pose_at, has_positions=True):
    poses = list(map(pose_at, times_s))
    positions_mm = np.array([pose.translation_mm for pose in poses]) if has_positions else None
    return Trajectory(times_s, Rotation.from_matrix([pose.rotation for pose in poses]), positions_mm)


def marker_of(has_positions=True):
    times_s = np.arange(-60, 300) / 50
    return trajectory(times_s, lambda t: TRACKER_FROM_RIG @ head_at(t) @ HEAD_FROM_MARKER, has_positions)


def check(marker, pose_at, built_in=None):
    head = trajectory(np.arange(50) / 10, pose_at)
    return checked(align(marker, head), marker, head, built_in)


@pytest.mark.parametrize("angles", SIGNS)
def test_positions_alone_name_two_wrong_signs(angles):
    found = check(marker_of(), lambda t: head_at(t, SIGNS[angles]))
    assert (found.turn_deg, found.fault) == (
        pytest.approx(180),
        f"the pipeline's {angles} have the wrong sign",
    )


def test_positions_alone_clear_an_honest_pipeline_and_rotations_alone_do_not():
    assert check(marker_of(), head_at).turn_deg == pytest.approx(0, abs=0.01)
    assert check(marker_of(has_positions=False), head_at).turn_deg is None


def test_the_built_in_method_shows_a_head_frame_with_other_axes():
    turned, built_in = Transform.from_angles((0, 0, 90)), trajectory(np.arange(50) / 10, head_at)
    found = check(marker_of(has_positions=False), lambda t: head_at(t) @ turned, built_in)
    assert found.fault == "the pipeline's rig frame is turned by 0°, and its head frame by 90°"


def test_two_wrong_signs_fail_an_aligned_run_that_has_only_rotations(eyeshine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PIPELINES)
    times_s = np.arange(-60, 300) / 50
    rows = [[t, *head_at(t).as_angles()] for t in times_s]
    marked = [[t, *(TRACKER_FROM_RIG @ head_at(t) @ HEAD_FROM_MARKER).as_angles()] for t in times_s]
    for name, own in (("head.csv", rows), ("marker.csv", marked)):
        np.savetxt(name, own, delimiter=",", header="time_s,yaw_deg,pitch_deg,roll_deg", comments="")
    subject = {"trajectory": "head.csv", "distance_mm": 700, "x_mm": 0, "y_mm": 0}
    scenario = {
        "count": 1,
        "rig": ONE_NIR,
        "subjects": [subject],
        "sequence": {"captures": 30, "interval_s": 0.15},
    }
    Path("s.yaml").write_text(json.dumps(scenario))
    write_dataset(Dataset(Scenario.load("s.yaml")), Path("take"), Workers(), None, None, print)
    command = (
        "validate",
        "--recording",
        "take",
        "--truth",
        "marker.csv",
        "--align",
        "--out",
        "out",
        "--json",
    )
    assert eyeshine(*command, "--pipeline", "mine:Honest").status == 0
    run = eyeshine(*command, "--pipeline", "mine:Flipped")
    assert (run.status, run.lines[0]["metrics"]["pose_mae_deg"] > 10) == (1, True)
    for report in ("junit.xml", "report.html"):
        assert "yaw and roll have the wrong sign" in Path("out", report).read_text(encoding="utf-8")
