import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from examples import rig_design_study
from eyeshine.hardware.documents import Document

ROOT = Path(__file__).parents[1]


def test_the_plug_in_runs_scenario_files_on_ones_own_pipeline(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "strict.scenario.yaml").write_text("count: 1\nlimits: {pose_mae_deg: {max: 0.001}}")
    (tmp_path / "typo.scenario.yaml").write_text("cont: 1")
    command = [sys.executable, "-m", "pytest", "--eyeshine-pipeline", "examples.own_pipeline:ThermalOnly"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 2 passed" in printed
    assert "FAIL  pose_mae_deg" in printed and "did you mean count?" in printed and "ThermalOnly" in printed


def test_the_design_study_shows_that_a_wider_baseline_places_eyes_better(capsys):
    rig_design_study.main(5)
    table = np.loadtxt(capsys.readouterr().out.splitlines(), skiprows=1)
    assert table[-1, -1] < table[0, -1]


def test_the_workflows_commands_run(tmp_path):
    workflow = Document.read(ROOT / "examples/github-actions.yml").data
    (tmp_path / "two.yaml").write_text("count: 2\nlimits: {registered_rate: {min: 1}}")
    variables = {
        "SCENARIOS": "two.yaml",
        "GITHUB_STEP_SUMMARY": "summary.md",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    for job in workflow["jobs"].values():
        for shard in job.get("strategy", {}).get("matrix", {}).get("shard", [0]):
            for command in (
                step["run"] for step in job["steps"] if step.get("run", "").startswith("eyeshine")
            ):
                command = command.replace("${{ matrix.shard }}", str(shard))
                subprocess.run(["bash", "-ec", command], cwd=tmp_path, env=os.environ | variables, check=True)
    assert "no regression" in (tmp_path / "summary.md").read_text()


def test_coco_keypoints_follow_a_moving_head_through_the_frames(eyeshine, tmp_path):
    (tmp_path / "sway.yaml").write_text(
        "count: 1\nsubjects: [{distance_mm: 1200, x_mm: -50, y_mm: 0, motion: {x_mm_s: 300}}]"
    )
    eyeshine("render", tmp_path / "sway.yaml", "--coco", "--out", tmp_path / "take")
    nir, thermal = (
        json.loads((tmp_path / f"take/truth_coco_{band}.json").read_text()) for band in ("nir", "thermal")
    )
    assert all(
        (tmp_path / "take" / image["file_name"]).is_file() for image in nir["images"] + thermal["images"]
    )
    nose = 3 * thermal["categories"][0]["keypoints"].index("nose_tip")
    true_px = json.loads((tmp_path / "take/000000/truth.json").read_text())["faces"][0]["landmarks_px"][
        "thermal"
    ]["nose_tip"]
    assert np.allclose(
        thermal["annotations"][0]["keypoints"][nose : nose + 3],
        [true_px[0] + 0.5, true_px[1] + 0.5, 2],
        atol=0.05,
    )
    eye_lit, face_lit = (each["keypoints"][nose] for each in nir["annotations"][:2])
    assert 6 < eye_lit - face_lit < 14  # 300 mm/s for about 35 ms
