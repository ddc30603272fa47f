"""Poses from `detect` on real images, which have no exact truth."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.camera import Camera
from eyeshine.pipeline.single_image import find_faces
from tests.footage import read_grey


def test_few_real_turned_heads_are_ok_and_far_off(eyeshine, real_data):
    """The labels are where people were asked to face, so each is taken from that person's frontal images."""
    folder = real_data / "turned-heads"
    labels = {
        name: each["yaw_deg"] for name, each in json.loads((folder / "expected.json").read_text()).items()
    }
    lines = eyeshine("detect", "--band", "nir", *(folder / name for name in labels), "--json").lines
    faces = {name: line["faces"][0] for name, line in zip(labels, lines, strict=True) if line["faces"]}
    far_off, errors_deg = 0, []
    for name, face in faces.items():
        person = name.split("/")[0]
        ahead = np.mean(
            [each["yaw_deg"] for n, each in faces.items() if n.startswith(person) and labels[n] == 0]
        )
        errors_deg.append(abs(face["yaw_deg"] - ahead - labels[name]))
        far_off += face["status"] == "ok" and errors_deg[-1] > 20
    assert len(faces) >= 0.98 * len(labels) and np.mean(errors_deg) < 8.5
    assert far_off <= 0.02 * len(labels)


def test_real_cameras_agree_within_their_intervals(real_data):
    folder, found = real_data / "several-cameras", []
    for name, keys in json.loads((folder / "calibration.json").read_text())["cameras"].items():
        to_rig = Rotation.from_rotvec(keys["rotation_rad"]).inv()
        rows = np.full((12, 2, 3), np.nan)
        for row, path in zip(rows, sorted((folder / name).iterdir()), strict=True):
            for face in find_faces("nir", read_grey(path), Camera(**keys))[:1]:
                pose = face.pose(is_lens_known=True)
                turn = to_rig * Rotation.from_euler("YXZ", pose.angles_deg, degrees=True)
                row[:] = turn.as_euler("YXZ", degrees=True), pose.uncertainty_deg
        found.append(rows)
    angles_deg, intervals_deg = np.moveaxis(found, 2, 0)
    gaps_deg = np.abs(angles_deg[1:] - angles_deg[0])
    is_held = gaps_deg < np.hypot(intervals_deg[1:], intervals_deg[0])
    assert np.isfinite(angles_deg).mean() >= 0.9
    assert np.nanmean(gaps_deg) < 2.8
    assert is_held[np.isfinite(gaps_deg)].mean() >= 0.9
