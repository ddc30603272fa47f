"""What a user's pipeline returns reaches the output whole, or is refused by name."""

from pathlib import Path

import numpy as np
import pytest

from eyeshine.hardware.support.json_values import rounded

PIPELINE = """
from eyeshine import Face, Registration, Transform

class Pipeline:
    def __init__(self, calibration):
        pass

    def register(self, capture):
        return Registration([Face(Transform(), {keys})], faults={faults})
"""


@pytest.fixture
def run(eyeshine, tmp_path, monkeypatch):
    def with_result(keys="", faults="()"):
        (tmp_path / "mine.py").write_text(PIPELINE.format(keys=keys, faults=faults))
        monkeypatch.chdir(tmp_path)
        return eyeshine(
            "run",
            "--backend",
            "twin",
            "--rig",
            "li",
            "--captures",
            1,
            "--pipeline",
            "mine:Pipeline",
            "--json",
        )

    return with_result


def test_its_faults_are_kept(run, eyeshine):
    assert run("confidence=0.5", "['dead_camera:cam']").lines[0]["faults"] == ["dead_camera:cam"]
    eyeshine("validate", "quick", "--case", 0, "--pipeline", "mine:Pipeline", "--out", "out")
    assert "The frames of camera cam are blank" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("keys", "faults", "words"),
    [
        ("confidence=float('nan')", "()", "confidence must be a finite number"),
        ("reflex=float('inf')", "()", "reflex must be a finite number"),
        ("reasons='blurred'", "()", "reasons must be a tuple or list of words"),
        ("", "'lamps_late'", "faults must be a tuple or list of words"),
    ],
)
def test_what_json_cannot_hold_is_the_pipelines_error(run, keys, faults, words):
    done = run(keys, faults)
    assert (done.status, done.out, words in done.err) == (1, "", True), done.err


def test_no_output_holds_nan():
    assert rounded({"at": np.array([1.23456, np.nan]), "far": np.inf}) == {"at": [1.235, None], "far": None}
