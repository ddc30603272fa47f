"""A rendered study from the command line."""

import csv
import json
from pathlib import Path

import pytest

from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import Run

RINGS = """
count: 2
subjects: [{distance_mm: 600, x_mm: 0, y_mm: 0, yaw_deg: 10, pitch_deg: 0, pupil_mm: 6, gaze_yaw_deg: 0, gaze_pitch_deg: 0, expression: neutral, hair: cropped}]
rig:
  cameras: {cam: {band: nir, width_px: 320, height_px: 320, focal_px: 600}}
  lights: {ring: {shape: ring, at: cam, radius_mm: {sweep: [3, 60]}}}
limits: {registered_rate: {min: 1, each: arm}}
"""


def test_a_study_is_the_same_whole_and_from_shards(eyeshine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rings.yaml").write_text(RINGS)
    validate = ("validate", "rings.yaml", "--jobs", 1, "--by", "sex")
    (whole,) = eyeshine(*validate, "--out", "whole", "--json").lines
    for shard in (1, 2):
        eyeshine(*validate, "--shard", f"{shard}/2", "--out", shard)
    assert eyeshine("merge", 1, 2, "--out", "merged", "--json").lines == [whole]
    assert Path("merged/cases.csv").read_bytes() == Path("whole/cases.csv").read_bytes()
    assert [each["arm"][-2:] for each in whole["limits"]] == [" 3", "60"]
    assert "By lights.ring.radius_mm" in Path("whole/report.html").read_text(encoding="utf-8")

    rows = list(csv.DictReader(Path("whole/cases.csv").read_text().splitlines()))
    for small, large in zip(rows[:2], rows[2:], strict=True):
        assert all(small[key] == large[key] for key in ("identity", "roll_deg", "age_years"))
        assert float(small["pupils.cam.left_eye.contrast"]) > 0 > float(large["pupils.cam.left_eye.contrast"])
        assert float(small["nir_snr"]) > 10

    stored = json.loads(Path("whole/results.json").read_text())
    (compared,) = eyeshine("compare", "whole", "merged", "--json").lines
    measured = {name for name, value in whole["metrics"].items() if value is not None} - {"cases", "faces"}
    assert {each["metric"] for each in compared["changes"]} == measured
    stored["scenarios"][0]["captures"][3]["faces"][0]["identity"] += 1
    Path("merged/results.json").write_text(json.dumps(stored))
    run = eyeshine("compare", "whole", "merged")
    assert (run.status, "has other people" in run.err) == (2, True)


@pytest.mark.parametrize(
    "source", [["quick"], ["--recording", Path(__file__).parents[2] / "stored/v1/recording"]]
)
def test_an_unknown_name_is_refused_before_any_case_is_run(eyeshine, tmp_path, source):
    run = eyeshine("validate", *source, "--by", "shoe_size", "--out", tmp_path / "out")
    assert (run.status, "--by shoe_size" in run.err, (tmp_path / "out").exists()) == (2, True, False)


def test_the_example_and_the_manuals_study_load(scenario_of):
    root = Path(__file__).parents[3]
    manual = (root / "docs/design-studies.md").read_text(encoding="utf-8").split("```yaml\n")[1]
    for text, arms in (((root / "examples/ring-and-light.yaml").read_text(), 9), (manual.split("```")[0], 6)):
        Run(scenario := scenario_of(text), Options()).check()
        assert (scenario.arms.combinations, scenario.arms.are_paired) == (arms, True)
