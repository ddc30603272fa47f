"""The CI tutorial and its example, with MediaPipe itself in its own environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.peers import face_mesh
from eyeshine import Options, run_scenario
from tests.test_docs_commands import ROOT, is_run, steps

ENVIRONMENT = ROOT / ".venv/mediapipe"


@pytest.fixture(autouse=True)
def mediapipe(needs):
    needs((ENVIRONMENT / ".installed").exists(), "MediaPipe, which `make accuracy` installs")


def test_the_tutorial_passes_as_it_is_written(tmp_path):
    for name in ("examples", ".venv"):
        (tmp_path / name).symlink_to(ROOT / name)
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for name, text in steps(ROOT / "docs/ci-tutorial.md"):
        if name:
            (tmp_path / name).write_text(text, encoding="utf-8")
        elif is_run(text):
            subprocess.run(["bash", "-ec", text], cwd=tmp_path, env=variables, check=True)
    (hint,) = json.loads((tmp_path / "out/before/results.json").read_text())["scenarios"][0]["hints"]
    assert "constant bias" in hint and "no regression" in (tmp_path / "comparison.md").read_text(
        encoding="utf-8"
    )
    assert len((ROOT / "examples/mediapipe_face_mesh.py").read_text().splitlines()) <= 25


def test_each_of_face_meshs_points_is_compared_with_its_own_counterpart():
    subject = {"distance_mm": 550, "yaw_deg": {"uniform": [-10, 10]}, "pitch_deg": 0, "expression": "neutral"}
    scenario = {
        "count": 20,
        "rig": {"cameras": {"cam": {"band": "nir", "width_px": 640, "height_px": 480, "fov_deg": 50}}},
        "subjects": [subject],
    }
    outcome = run_scenario(scenario, Options(program=face_mesh(ENVIRONMENT / "bin/python"), frames="8bit"))
    errors_mm = {name: each.error_mm for name, each in outcome.study.scores.landmarks.by_name.items()}
    assert len(errors_mm) == 53 and max(errors_mm.values()) < 9, errors_mm
    assert max(mm for name, mm in errors_mm.items() if "eye" in name or "lid" in name) < 3.5, errors_mm
