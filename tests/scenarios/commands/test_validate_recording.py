"""The frames here hold their pose as numbers, so that the right score is known exactly."""

import csv
from pathlib import Path

import numpy as np
import pytest

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, Frame, FrameSource
from eyeshine.hardware.formats.recording import RecordingWriter

LENS = Camera(width_px=16, height_px=16, fx_px=20, fy_px=20, cx_px=8, cy_px=8)
STORED = Path(__file__).parents[2] / "stored/v1/recording"
PIPELINES = """
import os, time
from eyeshine import Face, Registration
from eyeshine.hardware.geometry import Transform

class Reads:
    gain = 1
    def __init__(self, calibration): pass
    def register(self, capture):
        angles = next(iter(capture.frames.values())).pixels[0, :3] / 100 - 90
        return Registration([Face(Transform.from_angles(self.gain * angles, (0, 0, 700)), track=0)])

class Worse(Reads):
    gain = 0.7

class Late(Reads):
    def register(self, capture):
        self.held = [*getattr(self, "held", []), super().register(capture)][-6:]
        return self.held[0]

def failing(how):
    class Fails(Reads):
        def register(self, capture):
            return how() if capture.time_s > 0.25 else super().register(capture)
    return Fails

Raises, Exits, Hangs = failing(lambda: 1 / 0), failing(lambda: os._exit(0)), failing(lambda: time.sleep(600))
"""


def angles_deg(t):
    return np.array([30 * np.sin(1.7 * t), 15 * np.sin(2.6 * t + 1), 6 * np.sin(0.9 * t)])


@pytest.fixture(autouse=True)
def take(tmp_path, monkeypatch):
    """Camera a is 3° off in yaw, and b is right."""
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PIPELINES)
    calibration = Calibration.of({"a": LENS, "b": LENS.changed(translation_mm=(100.0, 0.0, 0.0))})
    writer, sources = (
        RecordingWriter(Path("take"), calibration),
        {n: FrameSource(camera=n, band="nir") for n in "ab"},
    )
    for time_s in np.arange(50) / 10:
        images = np.zeros((2, 16, 16), "u2")
        images[:, 0, :3] = np.rint(100 * (angles_deg(time_s) + 90 + [[3, 0, 0], [0, 0, 0]]))
        writer.add(
            Capture({n: Frame(image, time_s) for n, image in zip("ab", images, strict=True)}, sources, True),
            calibration,
        )
    writer.finish()


def truth(times_s, ahead_s=0.0):
    rows = np.c_[times_s + ahead_s, angles_deg(times_s).T]
    np.savetxt("truth.csv", rows, delimiter=",", header="time_s,yaw_deg,pitch_deg,roll_deg", comments="")
    return "--truth", "truth.csv"


@pytest.fixture
def validate(eyeshine):
    def run(*arguments, pipeline="Reads", out="out"):
        return eyeshine(
            "validate",
            "--recording",
            "take",
            "--pipeline",
            f"mine:{pipeline}",
            *arguments,
            "--out",
            out,
            "--json",
        )

    return run


def test_a_file_of_poses_with_a_gap_limits_and_compare(validate, eyeshine):
    Path("limits.yaml").write_text("pose_mae_deg: {max: 1.5}\nregistered_rate: {min: 1}")
    times_s = np.arange(401) / 100
    given = (*truth(times_s[(times_s <= 1) | (times_s >= 1.5)]), "--limits", "limits.yaml")
    done = validate(*given)
    (line,) = done.lines
    assert (done.status, line["metrics"]["faces"], line["recording"]["unscored"]) == (0, 37, 13)
    assert line["metrics"]["pose_mae_deg"] == pytest.approx(1, abs=0.01)
    assert line["metrics"]["position_error_mm"] is line["metrics"]["stray_pupil_rate"] is None
    assert line["intervals"]["registered_rate"][0] < 0.25  # one person
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "13 were not scored" in page and "render" not in page.partition("</style>")[2]
    assert validate(*given, pipeline="Worse", out="worse").status == 1
    assert "13 of 50 captures have no true pose" in Path("out/junit.xml").read_text()
    assert 'failures="1"' in Path("worse/junit.xml").read_text()
    compared = eyeshine("compare", "out", "worse")
    assert (compared.status, "**worse**" in compared.out, "renders" in compared.out) == (1, True, False)
    assert eyeshine("compare", "out", "out").status == 0


def test_align_says_what_it_solved_and_what_it_hides(validate):
    (line,) = validate(*truth(np.arange(-100, 600) / 100, ahead_s=0.4), "--align").lines
    assert line["metrics"]["pose_mae_deg"] < 0.02
    assert line["recording"]["alignment"]["clock_offset_s"] == pytest.approx(0.4, abs=0.001)
    assert line["recording"]["alignment"]["rig_from_tracker"]["yaw_deg"] == pytest.approx(3, abs=0.05)
    assert "constant bias" in Path("out/report.html").read_text(encoding="utf-8")


def test_with_no_truth_the_cameras_are_compared_and_a_limit_on_pose_is_missed(validate):
    Path("limits.yaml").write_text("limits: {pose_mae_deg: {max: 9}, camera_disagreement_deg: {max: 2}}")
    done = validate("limits.yaml")
    (line,) = done.lines
    assert (done.status, [limit["passed"] for limit in line["limits"]]) == (1, [False, True])
    assert line["metrics"]["camera_disagreement_deg"] == pytest.approx(1, abs=0.01)
    assert line["recording"]["camera_pairs"][0]["median_gap_deg"] == pytest.approx([-3, 0, 0], abs=0.01)


@pytest.mark.parametrize(
    ("pipeline", "cause"), [("Raises", "ZeroDivisionError"), ("Exits", "died"), ("Hangs", "no answer")]
)
def test_a_pipeline_that_fails_fails_the_run_with_no_limits(validate, pipeline, cause):
    timeout = ("--case-timeout", 2) if pipeline == "Hangs" else ()
    done = validate(*truth(np.arange(500) / 100), "--align", *timeout, pipeline=pipeline)
    assert (done.status, cause in done.lines[0]["errors"][0]["error"]) == (1, True), done.err
    assert 'errors="1"' in Path("out/junit.xml").read_text()


def test_run_takes_a_pipeline_and_stops_when_it_fails(eyeshine):
    done = eyeshine("run", "--backend", "replay", "--recording", "take", "--pipeline", "mine:Exits", "--json")
    assert [line["faces"][0]["yaw_deg"] for line in done.lines] == pytest.approx(
        3 + angles_deg(np.arange(3) / 10)[0], abs=0.01
    )
    assert (done.status, "failed at capture 3" in done.err) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: truth(np.arange(100.0, 110)), "runs from 100.000 to 109.000 s"),
        (lambda: (*truth(np.arange(2) / 100), "--align"), "hardly turns"),
        (lambda: truth(np.arange(200) * 33.0), "its poses are 33 s apart"),
        (lambda: ["--align"], "add --truth"),
        (lambda: ["--seed", 1], "do not apply to a recording"),
    ],
)
def test_bad_input_is_refused(validate, arguments, message):
    done = validate(*arguments())
    assert (done.status, message in done.err) == (2, True), done.err


def test_a_recording_of_the_first_release_is_scored(eyeshine):
    (line,) = eyeshine("validate", "--recording", STORED, "--out", "out", "--json").lines
    assert (line["recording"]["truth"], line["metrics"]["registered_rate"]) == ("none", 1)
    assert len(line["recording"]["camera_pairs"]) == 3


def test_the_csv_has_every_scored_face_and_by_splits_on_the_truth(validate):
    (line,) = validate(*truth(np.arange(501) / 100), "--by", "yaw_deg").lines
    assert sum(group["metrics"]["faces"] for group in line["study"]["tables"][0]["groups"]) == 50
    rows = list(csv.DictReader(Path("out/cases.csv").read_text().splitlines()))
    assert len(rows) == 50 and "stray_pupil" not in rows[0]
    last = [float(rows[-1][key]) for key in ("time_s", "yaw_deg", "yaw_error_deg")]
    assert last == pytest.approx([4.9, angles_deg(4.9)[0], 3], abs=0.02)
    validate()
    row = next(csv.DictReader(Path("out/cases.csv").read_text().splitlines()))
    assert (row["yaw_deg"], float(row["found_yaw_deg"])) == ("", pytest.approx(3, abs=0.02))


def test_a_truth_that_covers_little_passes_only_if_a_limit_allows_that(validate):
    Path("limits.yaml").write_text("pose_mae_deg: {max: 1.5}")
    done = validate(*truth(np.arange(11) / 100), "--limits", "limits.yaml")
    missed = [(each["metric"], each["value"]) for each in done.lines[0]["limits"] if not each["passed"]]
    assert (done.status, missed) == (1, [("scored_rate", pytest.approx(2 / 50))])
    assert validate("--truth", "truth.csv").status == 1
    Path("limits.yaml").write_text("pose_mae_deg: {max: 1.5}\nscored_rate: {min: 0.02}")
    assert validate("--truth", "truth.csv", "--limits", "limits.yaml").status == 0


def test_a_lag_that_the_alignment_absorbs_is_not_measured(validate):
    Path("limits.yaml").write_text("lag_ms: {max: 50}")
    done = validate(*truth(np.arange(-100, 600) / 100), "--align", "--limits", "limits.yaml", pipeline="Late")
    assert (done.status, done.lines[0]["metrics"]["lag_ms"]) == (1, None)
    junit = Path("out/junit.xml").read_text(encoding="utf-8")
    assert "not measured: --align absorbs it" in junit and "ms behind the recording's" in junit
