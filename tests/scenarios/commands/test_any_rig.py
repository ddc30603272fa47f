"""Every command takes any rig."""

import json
from pathlib import Path

import pytest

from eyeshine.hardware.calibration import Calibration
from tests.rigs import (
    FACING,
    ONE_NIR,
    ONE_THERMAL,
    TWO_NIR,
    TWO_THERMAL,
    bright_and_dark,
    nir,
    rig_of,
    thermal,
)

RELAY = {"shape": "board", "at": "a", "led_mw_per_sr": 400, "switching": "relay"}
RIGS = {
    "one-nir": ONE_NIR,
    "two-thermal": TWO_THERMAL,
    "strobed": bright_and_dark(nir(bits=12)),
    "relay": {"cameras": {"a": nir(), "b": thermal(50, bits=8)}, "lights": {"flash": RELAY}},
}


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(rig):
        Path("rig.yaml").write_text(json.dumps(rig))
        Path("case.yaml").write_text(json.dumps({"count": 1, "rig": "rig.yaml", "subjects": [FACING]}))

    return write


@pytest.mark.parametrize("name", RIGS)
def test_what_is_rendered_replays_as_the_twin_ran_it(eyeshine, written, name):
    written(RIGS[name])
    assert eyeshine("render", "case.yaml", "--out", "take", "--coco", "--jobs", 1).status == 0
    (face,) = eyeshine("run", "--backend", "replay", "--recording", "take", "--json").lines[0]["faces"]
    assert (face["reasons"], face["yaw_deg"]) == ([], pytest.approx(FACING["yaw_deg"], abs=4))
    assert eyeshine("run", "--backend", "twin", "--scenario", "case.yaml", "--json").lines[0]["faces"] == [
        face
    ]
    labelled = [json.loads(path.read_text()) for path in Path("take").glob("*coco*.json")]
    images = {image["file_name"] for each in labelled for image in each["images"]}
    assert images == {f"000000/{frame}.png" for frame in rig_of(RIGS[name]).schedule.sources}
    assert sum(len(each["annotations"]) for each in labelled) == len(images)


@pytest.mark.parametrize("name", RIGS)
def test_doctor_times_what_a_rig_has(eyeshine, written, name):
    written(RIGS[name])
    (found,) = eyeshine("doctor", "--backend", "twin", "--rig", "rig.yaml", "--json").lines
    assert (found["faults"], "lamp_on_s" in found.get("measured", {})) == ([], name == "relay")
    assert found.get("measured", {}) == pytest.approx(found.get("true", {}), abs=0.003)


@pytest.mark.parametrize(("rig", "lack"), [(TWO_NIR, "a thermal camera"), (ONE_THERMAL, "two NIR cameras")])
@pytest.mark.parametrize(
    "command", ["validate --jobs 1 --out out", "run --backend twin --out out --scenario"]
)
def test_the_papers_method_says_what_a_rig_lacks(eyeshine, written, command, rig, lack):
    written(rig)
    run = eyeshine(*command.split(), "case.yaml", "--method", "paper")
    assert (run.status, lack in run.err, Path("out").exists()) == (2, True, False)


def test_each_camera_is_calibrated_with_its_own_kind_of_lens(eyeshine, written):
    wide = nir(width_px=480, height_px=360, focal_px=330, lens="fisheye")
    written(rig := {"cameras": {"wide": wide, "heat": thermal(80, width_px=320)}})
    board = ("--grid", "4x3", "--spacing-mm", 90, "--diameter-mm", 55)
    run = eyeshine(
        "calibrate", "rig", "--backend", "twin", "--rig", "rig.yaml", "--views", 10, *board, "--out", "c.json"
    )
    assert run.status == 0, run.err
    for name, camera in Calibration.read(Path("c.json")).cameras.items():
        true = rig_of(rig).calibration[name]
        assert (camera.band, camera.lens) == (true.band, true.lens)
        assert camera.fx_px == pytest.approx(true.fx_px, rel=0.02)


@pytest.mark.parametrize("method", ["fused", "paper"])
def test_lis_camera_gives_a_box_and_landmarks(eyeshine, written, method):
    written(ONE_NIR)
    source = ("--backend", "twin", "--scenario", "case.yaml", "--rig", "li")
    (face,) = eyeshine("run", *source, "--method", method, "--json").lines[0]["faces"]
    left, top, width, height = face["box_px"]
    x, y = face["landmarks_px"]["left_eye"]
    assert (left < x < left + width, top < y < top + height, face["confidence"] > 0.5) == (True, True, True)
