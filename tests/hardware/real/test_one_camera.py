"""Li et al.'s rig on the real drivers."""

import itertools
import re
from types import SimpleNamespace

import cv2
import pytest


@pytest.fixture(scope="module")
def portraits(twin):
    facing = {
        "yaw_deg": 5,
        "pitch_deg": 0,
        "roll_deg": 0,
        "distance_mm": 700,
        "x_mm": 0,
        "y_mm": 0,
        "expression": "neutral",
        "rig": "li",
    }
    return [
        twin(seed, identity=identity, **facing).capture.frames["nir1_face"].pixels
        for seed, identity in enumerate((1, 1, 2))
    ]


@pytest.mark.parametrize("driver", ["v4l2", "flea2"])
def test_a_person_enrolled_live_is_recognised_live_and_in_the_recording(
    eyeshine, bench, portraits, tmp_path, driver
):
    webcam = SimpleNamespace(picture=portraits[0])
    if driver == "v4l2":  # version 1 took whatever size, rate and exposure the camera had
        camera, device = bench.uvc([("YUYV", (450, 600), 25)], lambda: cv2.resize(webcam.picture, (600, 450)))
        camera.controls = {}
        bench.settings["devices"] = {"nir1": {"v4l2": device["path"]}}
    bench.nir_scene = lambda camera, lit: webcam.picture
    rig = bench.rig_path(layout="one_camera", accept_without_liveness=True)
    live, gallery, names = (
        ("--backend", "real", "--rig", rig),
        ("--gallery", tmp_path / "people.db", "--json"),
        [],
    )
    webcam.picture = portraits[0]
    assert eyeshine("gallery", "enroll", "one", *live, *gallery).lines == [{"name": "one", "added": 5}]
    for number, webcam.picture in zip(itertools.count(), portraits[1:]):
        (line,) = eyeshine("run", *live, *gallery, "--captures", 1, "--out", tmp_path / f"take{number}").lines
        (again,) = eyeshine(
            "run", "--backend", "replay", "--recording", tmp_path / f"take{number}", *gallery
        ).lines
        assert again["faces"] == line["faces"]
        names += [face["person"] for face in line["faces"]]
    assert names == ["one", "unknown"]
    assert eyeshine("doctor", "--rig", rig).status == 0
    webcam.picture = portraits[0]
    rig.write_text(re.sub(r'(accept_without_liveness"?): true', r"\1: false", rig.read_text()))
    assert eyeshine("gallery", "verify", "one", *live, *gallery).lines[0]["refusals"] == ["no_liveness_check"]
    assert not (tmp_path / "log").exists()  # no relay was ever commanded
