import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from examples import rig_design_study
from eyeshine.hardware.support.documents import Document

ROOT = Path(__file__).parents[1]


def test_the_plug_in_runs_scenario_files_on_ones_own_pipeline(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "strict.scenario.yaml").write_text("count: 1\nlimits: {pose_mae_deg: {max: 0.001}}")
    (tmp_path / "typo.scenario.yaml").write_text("cont: 1")
    command = [sys.executable, "-m", "pytest", "--eyeshine-pipeline", "examples.own_pipeline:ThermalOnly"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 8 passed" in printed
    assert "FAIL  pose_mae_deg" in printed and "did you mean count?" in printed and "ThermalOnly" in printed


def test_the_design_study_shows_that_a_wider_baseline_places_eyes_better(capsys):
    rig_design_study.main(5)
    table = np.loadtxt(capsys.readouterr().out.splitlines(), skiprows=1)
    assert table[-1, -1] < table[0, -1]


def test_the_detector_in_c_builds_and_keeps_its_limits_by_its_own_instructions(tmp_path, needs):
    needs(shutil.which("gcc"), "gcc")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = re.findall(r"^ \*     (.*)", (ROOT / "examples/warm_blob.c").read_text(), re.M)
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", "\n".join(commands)], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0 and "pass  box_iou" in done.stdout, done.stderr


AT_ONE_METRE = """
import sys
for line in sys.stdin:
    print('{"faces": [{"angles_deg": [0, 0, 0], "position_mm": [0, 0, 1000]}]}', flush=True)
"""


@pytest.mark.parametrize(
    "tested",
    [
        {"PIPELINE": "--pipeline pipeline.mine:ThermalOnly"},
        {"PROGRAM": "python wrapper.py", "OPTIONS": "--frames 8bit"},
    ],
    ids=["factory", "program"],
)
def test_the_workflow_runs_in_a_repository_with_its_own_scenario_and_pipeline(tmp_path, tested):
    workflow, repository = Document.read(ROOT / "examples/github-actions.yml").data, tmp_path / "repository"
    (repository / "pipeline").mkdir(parents=True)
    shutil.copy(ROOT / "examples/own_pipeline.py", repository / "pipeline/mine.py")
    (repository / "two.yaml").write_text(
        "count: 2\nsubjects: [{distance_mm: 1000, x_mm: 0, y_mm: 0}]\nlimits: {registered_rate: {min: 1}}"
    )
    (repository / "wrapper.py").write_text(AT_ONE_METRE)
    variables = (
        os.environ
        | tested
        | {
            "SCENARIOS": "two.yaml",
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
    )
    for name, job in workflow["jobs"].items():
        for shard in job.get("strategy", {}).get("matrix", {}).get("shard", [0]):
            workspace = tmp_path / f"{name}{shard}"  # each job has a machine of its own
            for step in job["steps"]:
                action, path = step.get("uses", ""), workspace / step.get("with", {}).get("path", ".")
                if "checkout" in action:
                    shutil.copytree(repository, path)
                elif "upload-artifact" in action:
                    shutil.copytree(path, tmp_path / "artifacts", dirs_exist_ok=True)
                elif "download-artifact" in action:
                    shutil.copytree(tmp_path / "artifacts", path)
                elif step.get("run", "").startswith("eyeshine"):
                    command = step["run"].replace("${{ matrix.shard }}", str(shard))
                    folder = workspace / step.get("working-directory", ".")
                    subprocess.run(["bash", "-ec", command], cwd=folder, env=variables, check=True)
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
    true_px = json.loads((tmp_path / "take/000000/truth.json").read_text())["faces"][0]["frames_px"][
        "thermal"
    ]["nose_tip"]
    assert np.allclose(
        thermal["annotations"][0]["keypoints"][nose : nose + 3],
        [true_px[0] + 0.5, true_px[1] + 0.5, 2],
        atol=0.05,
    )
    eye_lit, face_lit = (each["keypoints"][nose] for each in nir["annotations"][:2])
    assert 6 < eye_lit - face_lit < 14  # 300 mm/s for about 35 ms

    truth = COCO(tmp_path / "take/truth_coco_thermal.json")
    face = truth.anns[1]
    assert truth.annToMask(face).sum() == face["area"] > 0.5 * face["bbox"][2] * face["bbox"][3]
    for shift_px, precision in ((0, 1), (face["bbox"][2] / 4, 0)):
        keypoints = (np.reshape(face["keypoints"], (-1, 3)) + (shift_px, 0, 0)).ravel().tolist()
        found = [{"image_id": 1, "category_id": 1, "keypoints": keypoints, "score": 1}]
        evaluation = COCOeval(truth, truth.loadRes(found), "keypoints")
        evaluation.params.kpt_oks_sigmas = np.array(truth.cats[1]["sigmas"])
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        assert round(evaluation.stats[0], 6) == precision
