"""Cases of other code are never resumed or merged."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.journal import Plan, read_journal
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.provenance import eyeshine_digest, first_changed

LAZY = """
import os
from pathlib import Path
import cv2
from eyeshine.hardware.geometry import Transform
from eyeshine.pipeline.results import Face, Registration

class Lazy:
    def __init__(self, calibration):
        import helper
        native = cv2.imread(str(Path(__file__).parent / "models" / "native.png"))
        self.yaw = helper.YAW + float(Path("wei" + "ghts").read_text()) + native.max() + float(os.environ["BIAS"])
        Path("log").write_text(str(os.getpid()))
        Path("log").read_text()

    def should_flash(self, earlier, latest):
        return False

    def register(self, capture):
        return Registration([Face(Transform.from_angles([self.yaw, 0, 0], [0, 0, 1000]))])
"""
TWO = "count: 2\nsubjects: [{distance_mm: 1000, x_mm: 0, y_mm: 0, yaw_deg: 0, pitch_deg: 0, roll_deg: 0}]\nlimits: {pose_mae_deg: {max: 1}}"
OWN = ("--pipeline", "lazy:Lazy")
VALIDATE = ("validate", "two.yaml", *OWN, "--jobs", 1)
EDITS = {
    "helper.py": lambda: Path("helper.py").write_text("YAW = 40.0"),
    "weights": lambda: Path("weights").write_text("4"),
    "models/native.png": lambda: cv2.imwrite("models/native.png", np.full((1, 1), 40, np.uint8)),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "here/models").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("BIAS", "0")
    for name, text in {"lazy.py": LAZY, "helper.py": "YAW = 0", "weights": "0", "two.yaml": TWO}.items():
        Path(name).write_text(text)
    cv2.imwrite("models/native.png", np.zeros((1, 1), np.uint8))


def test_a_run_resumes_only_while_the_pipeline_is_the_same(eyeshine, monkeypatch):
    assert eyeshine(*VALIDATE, "--shard", "1/1", "--out", "out").status == 0  # all but judged
    journal = Path("out/cases.jsonl").read_text()
    run = eyeshine(*VALIDATE, "--out", "out")
    assert (run.status, "Resuming with 2" in run.err) == (0, True)

    Path("out/cases.jsonl").write_text(journal)
    monkeypatch.setenv("BIAS", "40")  # which no file shows
    run = eyeshine(*VALIDATE, "--out", "out")
    assert (run.status, "Starting afresh: case 0 now gives another result" in run.err) == (1, True)

    Path("out/cases.jsonl").write_text(journal)
    monkeypatch.setenv("BIAS", "0")
    EDITS["helper.py"]()
    run = eyeshine(*VALIDATE, "--out", "out")
    assert (run.status, "Starting afresh: helper.py has changed" in run.err) == (1, True)


def test_shards_merge_across_folders_but_not_across_edits(eyeshine, tmp_path, monkeypatch):
    shards = (tmp_path / "1", tmp_path / "2")
    eyeshine(*VALIDATE, "--shard", "1/2", "--out", shards[0])
    monkeypatch.chdir(shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copy))
    eyeshine("validate", Path("two.yaml").resolve(), *OWN, "--jobs", 1, "--shard", "2/2", "--out", shards[1])
    merge = ("merge", *shards, *OWN, "--out", tmp_path / "out")
    assert eyeshine(*merge).status == 0

    for name, edit in EDITS.items():
        original = Path(name).read_bytes()
        edit()
        run = eyeshine(*merge)
        assert (run.status, f"{name}: the pipeline reads this file" in run.err) == (2, True)
        Path(name).write_bytes(original)
    assert list((tmp_path / "out").iterdir()) == []

    sources = read_journal(shards[0] / "cases.jsonl")[1].sources
    assert first_changed(sources | {("weights", "as another shard read it")}, may_be_absent=True) == "weights"

    monkeypatch.setenv("BIAS", "40")
    run = eyeshine(*merge)
    assert (run.status, "now gives another result" in run.err) == (2, True)


def test_models_and_a_scenarios_files_count_by_their_content(monkeypatch):
    def inputs():
        return Plan.of([Scenario.load("two.yaml")], Options(), (1, 1)).inputs

    Path("two.yaml").write_text("rig: rig.yaml")
    Path("rig.yaml").write_text("baseline_mm: 100")
    before = inputs()
    Path("rig.yaml").write_text("baseline_mm: 100")
    assert inputs() == before
    Path("rig.yaml").write_text("baseline_mm: 200")
    assert inputs() != before

    shipped = eyeshine_digest()
    monkeypatch.setenv("EYESHINE_MODELS", "models")
    Path("models/pupil.onnx").write_text("retrained")
    assert eyeshine_digest() != shipped


GAZING = """
import os
from eyeshine import Face, Registration, Transform

class Gazing:
    def __init__(self, calibration): pass
    def should_flash(self, earlier, latest): return False
    def register(self, capture):
        spoilt = float(os.environ["SPO" + "IL"])
        is_far = capture.thermal.pixels.shape[1] < 640
        more = {} if not is_far else {FIELD}
        return Registration([Face(Transform.from_angles([0, 0, 0], [0, 0, 1000]), **more)])
"""


@pytest.mark.parametrize("field", ["'gaze_deg': [spoilt, 0]", "'eye_openings_mm': {'left_eye': spoilt}"])
def test_a_change_in_any_field_of_any_kind_of_case_stops_a_resume_and_a_merge(eyeshine, monkeypatch, field):
    Path("lazy.py").write_text(GAZING.replace("FIELD", field).replace("Gazing", "Lazy"))
    rig = "\nrig: {preset: paper, cameras: {thermal: {width_px: {sweep: [640, 600]}}}}"
    Path("two.yaml").write_text(TWO.replace("count: 2", "count: 1") + rig)
    monkeypatch.setenv("SPOIL", "0")
    eyeshine(*VALIDATE, "--shard", "1/1", "--out", "out")
    monkeypatch.setenv("SPOIL", "30")
    assert "case 1 of two now gives another result" in eyeshine("merge", "out", *OWN, "--out", "merged").err
    assert "Starting afresh: case 1 now gives another result" in eyeshine(*VALIDATE, "--out", "out").err


def test_a_variable_that_the_pipeline_names_stops_a_resume_even_if_no_replay_shows_it(eyeshine, monkeypatch):
    Path("lazy.py").write_text(LAZY + "\nRARELY = os.environ.get('RARE_SETTING')")
    eyeshine(*VALIDATE, "--shard", "1/1", "--out", "out")
    monkeypatch.setenv("RARE_SETTING", "1")
    assert "Starting afresh: an environment variable" in eyeshine(*VALIDATE, "--out", "out").err
