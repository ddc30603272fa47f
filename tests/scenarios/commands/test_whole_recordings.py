"""Commands that are cut off while they record, and what becomes of what they leave."""

import errno
import json
import signal
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from eyeshine import Calibration, Camera, Recording
from tests.rigs import FACING, ONE_NIR

LENS = Camera(width_px=32, height_px=24, fx_px=40, fy_px=40, cx_px=15, cy_px=12)
IMPORT = ("import", "--calibration", "../camera.json", "nir=../frames")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    Calibration.of({"nir": LENS}).write(tmp_path / "camera.json")
    for name in ("frames", "work"):
        (tmp_path / name).mkdir()
    with_frames(tmp_path / "frames", 3)
    (tmp_path / "s.yaml").write_text(json.dumps({"count": 3, "rig": ONE_NIR, "subjects": [FACING]}))
    monkeypatch.chdir(tmp_path / "work")


def with_frames(folder, count):
    for number in range(count):
        cv2.imwrite(f"{folder}/{number}.png", np.zeros(LENS.shape, "u1"))


@pytest.fixture
def full_disk(monkeypatch):
    write = Path.write_bytes

    def until_the_third(path, content):
        if path.parent.name.endswith("000002"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_the_third)


def test_a_render_that_was_cut_off_is_neither_replayed_nor_scored(eyeshine, full_disk):
    assert eyeshine("render", "../s.yaml", "--jobs", 1, "--out", "take").status == 3
    for command in (("run", "--backend", "replay"), ("validate", "--out", "out")):
        run = eyeshine(*command, "--recording", "take")
        assert (run.status, "cut off after 2 captures" in run.err) == (2, True)


def test_a_live_run_that_was_cut_off_keeps_its_captures_and_does_not_pass(eyeshine, full_disk):
    live = ("run", "--backend", "twin", "--scenario", "../s.yaml")
    assert eyeshine(*live, "--out", "take").status == 3
    run = eyeshine("run", "--backend", "replay", "--recording", "take", "--json")
    assert (run.status, len(run.lines), "cut off after 2 captures" in run.err) == (0, 2, True)
    run = eyeshine("validate", "--recording", "take", "--out", "out", "--json")
    assert (run.status, run.lines[0]["metrics"]["registered_rate"]) == (1, 1)
    assert "cut off after 2 captures" in Path("out/junit.xml").read_text(encoding="utf-8")
    assert eyeshine(*live, "--captures", 2, "--out", "two").status == 0
    assert eyeshine("validate", "--recording", "two", "--out", "out").status == 0


def test_an_import_fills_an_existing_folder_and_does_not_replace_it(eyeshine):
    before = Path().stat().st_ino
    Path("lost+found").mkdir()
    assert eyeshine(*IMPORT, "--out", ".").status == 0
    assert (Path.cwd().stat().st_ino, len(Recording(Path.cwd())), list(Path().glob(".*"))) == (before, 3, [])
    assert Path().stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("first", "second"), [("take", "take"), ("take", "other"), (".", ".")])
def test_the_next_import_removes_the_faces_that_a_killed_one_left(eyeshine, started, first, second):
    Path("../long").mkdir()
    with_frames("../long", 1500)
    process = started(*IMPORT[:-1], "nir=../long", "--out", first, stderr=subprocess.DEVNULL)
    while not any(Path().glob(".*/*/000000")):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(signal.SIGSTOP)  # stopped, it still holds its folder
    assert eyeshine(*IMPORT, "--out", "meanwhile" if first == "take" else ".").status == 2 * (first == ".")
    assert any(Path().glob(".*/*/000000"))
    process.kill()
    process.wait()
    assert eyeshine(*IMPORT, "--out", second).status == 0
    assert (len(Recording(Path(second))), list(Path().glob(".*"))) == (3, [])


def test_assumed_geometry_gives_no_pose_in_replay(eyeshine):
    eyeshine("render", "../s.yaml", "--case", 0, "--out", "rendered")
    Path("rig.json").write_text(json.dumps(ONE_NIR))
    (camera,) = ONE_NIR["cameras"]
    footage = ("import", "--rig", "rig.json", f"{camera}=rendered/000000/{camera}.png")
    assert "gives no poses" in eyeshine(*footage, "--out", "take").out
    (face,) = eyeshine("run", "--backend", "replay", "--recording", "take", "--json").lines[0]["faces"]
    assert "box_px" in face and "position_mm" not in face
    scoring = ("validate", "--recording", "take", "--out", "out")
    assert "no measured calibration" in eyeshine(*scoring).err
    assert eyeshine(*scoring, "--calibration", "rendered/calibration.json").status == 0

    lens = {"band": "nir", "width_px": 32, "height_px": 24, "focal_px": 40}
    Path("rig.json").write_text(json.dumps({"cameras": {"a": lens, "b": lens | {"position_mm": [90, 0, 0]}}}))
    eyeshine("import", "--rig", "rig.json", "a=../frames", "b=../frames", "--out", "pair")
    run = eyeshine("run", "--backend", "replay", "--recording", "pair")
    assert (run.status, "lenses and places are assumed" in run.err) == (2, True)
