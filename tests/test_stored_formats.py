"""Files that each version of the formats wrote. They stay as they are: later releases must open them."""

import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(params=sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def test_a_recording_and_its_calibration_give_the_pose_that_was_stored(eyeshine, stored):
    (face,) = eyeshine("run", "--backend", "replay", "--recording", "recording", "--json").lines[0]["faces"]
    (then,) = json.loads(Path("recording/000000/result.json").read_text())["faces"]
    assert face["yaw_deg"] == pytest.approx(then["yaw_deg"], abs=3)


def test_a_gallery_keeps_its_people_and_its_log(eyeshine, stored):
    options = ("--gallery", "gallery.db", "--json")
    assert [line["name"] for line in eyeshine("gallery", "log", *options).lines] == ["Twin 1"]
    assert (
        eyeshine("gallery", "identify", "--recording", "recording", *options).lines[0]["person"] == "Twin 1"
    )


def test_results_can_be_compared_with_a_new_run_of_their_scenario(eyeshine, stored):
    eyeshine("validate", "small.yaml", "--out", "now")
    (compared,) = eyeshine("compare", "results.json", "now", "--json").lines
    assert {change["metric"]: change["before"] for change in compared["changes"]}["registered_rate"] == 1


def test_a_recording_of_one_camera_with_no_calibration_shows_the_face_that_it_did(eyeshine):
    folder = Path(__file__).parent / "stored/v1/one_camera_recording"
    (face,) = eyeshine("run", "--backend", "replay", "--recording", folder, "--json").lines[0]["faces"]
    (then,) = json.loads((folder / "000000/result.json").read_text())["faces"]
    assert face["box_px"] == pytest.approx(then["box_px"], abs=4)
