import json

import cv2
import numpy as np
import pytest

from benchmarks.thermal_rooms import measure
from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.face.landmarks import FIVE_POINTS
from eyeshine.pipeline.paper.face_box import search
from eyeshine.pipeline.paper.landmarks import THERMAL_ONLY


@pytest.fixture(scope="module")
def shot(shoot):
    return shoot(yaw_deg=15, roll_deg=10, distance_mm=800)


def with_gain(counts):
    return cv2.normalize(counts, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "convert", "scale"),
    [
        ("raw.png", lambda counts: counts, 1),
        ("large.tiff", lambda counts: counts, 2),
        ("small.pgm", with_gain, 0.25),
        ("grey in colour.jpg", lambda counts: np.dstack([with_gain(counts)] * 3), 1),
        ("black-hot.png", lambda counts: 255 - with_gain(counts), 1),
        ("kelvin.npy", lambda counts: counts / 85 + 210, 1),
    ],
)
def test_one_face_however_the_camera_saved_it(eyeshine, shot, tmp_path, name, convert, scale):
    image = convert(
        cv2.resize(shot.capture.thermal.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    )
    np.save(tmp_path / name, image) if name.endswith("npy") else cv2.imwrite(str(tmp_path / name), image)
    (line,) = eyeshine(
        "detect",
        "--band",
        "thermal",
        tmp_path / name,
        "--json",
        *(["--black-hot"] if "black" in name else []),
    ).lines
    (face,) = line["faces"]
    found = (np.array([face["landmarks_px"][point] for point in FIVE_POINTS]) + 0.5) / scale - 0.5
    assert (
        np.linalg.norm(
            found - [shot.truth.landmarks_px["thermal"][point] for point in FIVE_POINTS], axis=1
        ).mean()
        < 4
    )


def test_bad_pictures_are_named_and_the_others_still_run(eyeshine, shot, tmp_path):
    grey = with_gain(shot.capture.thermal.pixels)
    cv2.imwrite(str(tmp_path / "a.png"), cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO))
    (tmp_path / "b.png").write_bytes(cv2.imencode(".png", grey)[1].tobytes()[:3000])
    cv2.imwrite(str(tmp_path / "c.PNG"), grey)
    run = eyeshine("detect", "--band", "thermal", tmp_path, "--json", "--out", tmp_path / "drawn")
    assert (run.status, [len(line["faces"]) for line in run.lines]) == (2, [0, 0, 1])
    assert "a.png: is in false colour" in run.err and "b.png: truncated" in run.err
    assert np.ptp(cv2.imread(str(tmp_path / "drawn/0002-c.png")), axis=2).max() > 100


@pytest.mark.parametrize(("band", "folder"), [("thermal", "thermal-landmarks"), ("nir", "nir-people")])
def test_real_faces(eyeshine, real_data, band, folder):
    labels = json.loads((real_data / folder / "expected.json").read_text())
    lines = eyeshine(
        "detect", "--band", band, "--json", *(real_data / folder / name for name in labels)
    ).lines
    errors = []
    for points, line in zip(labels.values(), lines, strict=True):
        if len(line["faces"]) == 1:
            gaps = [
                np.linalg.norm(np.subtract(line["faces"][0]["landmarks_px"][name], at))
                for name, at in points.items()
            ]
            errors.append(
                np.mean(gaps) / np.linalg.norm(np.subtract(points["left_eye"], points["right_eye"]))
            )
    assert len(errors) >= 0.98 * len(labels)
    assert np.mean(errors) < 0.05


def test_a_sample_of_the_twins_busy_rooms():
    found, false_faces = measure(frames=60, jobs=1)
    assert found > 0.9
    assert false_faces < 0.12


def test_the_thermal_only_cascade_finds_five_points(shot):
    points = THERMAL_ONLY.find(shot.capture.thermal.pixels, search(shot.capture.thermal.pixels, 75, 240))
    gaps = np.linalg.norm(points - [shot.truth.landmarks_px["thermal"][name] for name in FIVE_POINTS], axis=1)
    assert gaps.max() < 0.05 * shot.truth.face_width_px


@pytest.mark.parametrize(
    ("band", "camera", "frame"), [("nir", "nir2", "nir2_face"), ("thermal", "thermal", "thermal")]
)
def test_a_face_has_its_pose_in_the_cameras_frame_and_with_a_lens_its_place(
    eyeshine, tmp_path, shot, band, camera, frame
):
    cv2.imwrite(str(tmp_path / "a.png"), shot.capture.frames[frame].pixels)
    Calibration.of({camera: shot.calibration[camera]}).write(tmp_path / "lens.json")
    true = shot.calibration[camera].camera_from_rig @ shot.truth.rig_from_head
    plain, known = (
        eyeshine("detect", "--band", band, tmp_path / "a.png", "--json", *more).lines[0]["faces"][0]
        for more in ((), ("--camera", tmp_path / "lens.json"))
    )
    for face in (plain, known):
        errors = np.abs([face[f"{axis}_deg"] for axis in ("yaw", "pitch", "roll")] - true.as_angles())
        assert (face["status"], (errors < np.minimum(face["uncertainty_deg"], 6)).all()) == ("ok", True)
    assert "position_mm" not in plain
    assert known["position_mm"] == pytest.approx(true.translation_mm, rel=0.12, abs=5)


def test_a_lens_of_another_size_or_a_file_of_several_cameras_is_refused(eyeshine, tmp_path, shot):
    cv2.imwrite(str(tmp_path / "a.png"), shot.capture.thermal.pixels[::2, ::2])
    shot.calibration.write(tmp_path / "rig.json")
    Calibration.of({"one": shot.calibration.thermal}).write(tmp_path / "lens.json")
    for name, cause in (("rig.json", "holds 3 cameras"), ("lens.json", "is 320x240, but")):
        run = eyeshine("detect", "--band", "thermal", tmp_path / "a.png", "--camera", tmp_path / name)
        assert (run.status, cause in run.err) == (2, True)
