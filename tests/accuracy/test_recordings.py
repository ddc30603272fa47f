"""Footage from outside, from `import` to its score. The figures are properties in pytest's --junitxml."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.geometry import Transform
from eyeshine.scenarios.cases.scenario import Scenario
from tests.stand_ins.footage import write_bag, write_video

TURN = """
seed: 1
count: 1
rig: {cameras: {nir: {band: nir, width_px: 320, height_px: 240, fov_deg: 36}}}
subjects:
  - {distance_mm: 700, x_mm: 0, y_mm: -20, yaw_deg: 0, pitch_deg: 0, roll_deg: 0,
     motion: {yaw_deg_s: 66, pitch_deg_s: 34, roll_deg_s: -15, period_s: 3.3}}
sequence: {captures: 100, interval_s: 0.1}
"""
TRACKER_FROM_RIG = Transform.from_angles((70, -20, 100), (900, -400, 1500))
HEAD_FROM_MARKER = Transform.from_angles((-30, 50, 10), (20, -110, 60))
AHEAD_S, EPOCH_S = 0.337, 1_700_000_000


def write_tracker_file(world, clock_shift_s):
    rows = []
    for time_s in np.arange(-0.2, 10.4, 0.02):
        pose = TRACKER_FROM_RIG @ world.posed(time_s)[0].rig_from_head @ HEAD_FROM_MARKER
        rows.append(
            [
                time_s + clock_shift_s,
                *pose.translation_mm / 1000,
                *Rotation.from_matrix(pose.rotation).as_quat(),
            ]
        )
    np.savetxt("tracker.txt", rows)


def test_a_turn_as_video_and_as_a_bag_scores_as_it_does_directly(
    eyeshine, tmp_path, monkeypatch, record_property
):
    monkeypatch.chdir(tmp_path)
    Path("turn.yaml").write_text(TURN)
    eyeshine("render", "turn.yaml", "--out", "rendered", "--jobs", 1)
    eyeshine("validate", "--recording", "rendered", "--out", "direct")
    (direct,) = json.loads(Path("direct/results.json").read_text())["scenarios"]
    errors_deg = np.array([capture["faces"][0]["angle_errors_deg"] for capture in direct["captures"]])
    # The alignment takes up the pipeline's constant bias on this head, so it is left out of the direct score too.
    unbiased_deg = np.abs(errors_deg - errors_deg.mean(0)).mean()
    record_property(
        "direct_deg", (direct["metrics"]["pose_mae_deg"], float(unbiased_deg), errors_deg.mean(0).tolist())
    )

    recording, world = Recording(Path("rendered")), Scenario.load("turn.yaml").case(0).world()
    frames, times_s = [capture.frames["nir"].pixels for _, capture, _ in recording], recording.times_s()
    video = write_video(Path("turn.mkv"), frames)
    bag = write_bag(Path("turn.bag"), frames, times_s + EPOCH_S, recording.calibration["nir"])
    np.savetxt("times.csv", times_s, header="time_s", comments="")
    gaps_deg = []
    for name, arguments, clock_s in (
        ("video", [f"nir={video}", "--calibration", "rendered/calibration.json", "--times", "times.csv"], 0),
        ("bag", [f"nir={bag}"], EPOCH_S),
    ):
        assert eyeshine("import", *arguments, "--out", name).status == 0
        write_tracker_file(world, clock_s + AHEAD_S)
        (line,) = eyeshine(
            "validate", "--recording", name, "--truth", "tracker.txt", "--align", "--out", "out", "--json"
        ).lines
        error_deg, offset_s = (
            line["metrics"]["pose_mae_deg"],
            line["recording"]["alignment"]["clock_offset_s"],
        )
        record_property(name, (error_deg, offset_s))
        assert (line["metrics"]["faces"], line["metrics"]["registered_rate"]) == (100, 1)
        assert error_deg == pytest.approx(unbiased_deg, abs=0.2)
        assert offset_s == pytest.approx(AHEAD_S, abs=0.005)
        gaps_deg.append(abs(error_deg - direct["metrics"]["pose_mae_deg"]))
    assert max(gaps_deg) < 0.5  # the aligned score lacks this head's bias, which is nearly 2° of pitch


def test_four_real_webcams_give_one_track(eyeshine, real_data, tmp_path):
    folder, take = real_data / "several-cameras", tmp_path / "take"
    videos = [f"cam{number}={folder}/videos/cam{number}.mp4" for number in range(4)]
    times = ("--times", folder / "videos/timestamps.csv")
    (said,) = eyeshine(
        "import", "--calibration", folder / "calibration.json", *videos, *times, "--out", take, "--json"
    ).lines
    assert said["captures"] == 111
    for number, path in Recording(take).capture_folders.items():  # every third moment, to save time
        shutil.rmtree(path) if number % 3 else path.rename(take / f"{number // 3:06d}")
    (take / "recording.json").write_text((take / "recording.json").read_text().replace("111", "37"))
    lines = eyeshine("run", "--backend", "replay", "--recording", take, "--json").lines
    assert np.mean([bool(line["faces"]) for line in lines]) >= 0.95
    assert {face["track"] for line in lines for face in line["faces"]} == {0}
