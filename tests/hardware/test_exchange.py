import json

import cv2
import numpy as np
import pytest

from hardware.calibration import CAMERAS, PAPER_CALIBRATION, Calibration
from hardware.errors import InputError
from hardware.exchange.conversion import read_converted
from hardware.exchange.reading import read_cameras
from hardware.geometry import Transform
from hardware.images import read_grey

POINTS = np.random.default_rng(0).uniform((-200, -150, 800), (150, 150, 1200), (30, 3))
NIR2 = PAPER_CALIBRATION.nir2


@pytest.fixture
def native(tmp_path):
    PAPER_CALIBRATION.write(tmp_path / "paper.json")
    return tmp_path / "paper.json"


def converted(*paths, unit=None, size_px=None, max_error_px=0.5):
    return read_converted(list(paths), unit, size_px, max_error_px)


def ros(model="plumb_bob", coefficients=(0, 0, 0, 0, 0), fx=800, rectification=None, tx=0):
    return json.dumps(
        {
            "image_width": 640,
            "image_height": 480,
            "camera_matrix": {"data": [fx, 0, 320, 0, fx, 240, 0, 0, 1]},
            "distortion_model": model,
            "distortion_coefficients": {"data": coefficients},
            "rectification_matrix": {
                "data": (np.eye(3) if rectification is None else rectification).ravel().tolist()
            },
            "projection_matrix": {"data": [fx, 0, 320, tx, 0, fx, 240, 0, 0, 0, 1, 0]},
        }
    )


@pytest.mark.parametrize(
    ("name", "kind"), [("a.yaml", "opencv"), ("a.XML", "opencv"), ("a.json", "opencv"), ("a.yaml", "kalibr")]
)
def test_a_rig_survives_a_round_trip(eyeshine, native, tmp_path, name, kind):
    assert eyeshine("calibrate", "convert", native, "--out", tmp_path / name, "--format", kind).status == 0
    assert eyeshine("calibrate", "convert", tmp_path / name, "--out", tmp_path / "back.json").status == 0
    back = Calibration.read(tmp_path / "back.json")
    for camera in CAMERAS:
        assert back[camera].project(POINTS) == pytest.approx(
            PAPER_CALIBRATION[camera].project(POINTS), abs=1e-6
        )


def test_each_format_is_written_in_its_own_terms(eyeshine, native, tmp_path):
    for kind in ("opencv", "kalibr", "ros"):
        eyeshine("calibrate", "convert", native, "--out", tmp_path / f"{kind}.yaml", "--format", kind)
    storage = cv2.FileStorage(str(tmp_path / "opencv.yaml"), cv2.FILE_STORAGE_READ)
    assert storage.getNode("T2").mat().ravel() == pytest.approx(NIR2.translation_mm)
    shown = eyeshine("calibrate", "show", tmp_path / "kalibr.yaml", "--json").lines[0]["cameras"][1]
    assert (shown["translation"][0], shown["translation_unit"]) == (pytest.approx(0.11334144), "m")
    (second,) = converted(tmp_path / "ros2.yaml")
    assert second.camera.project(POINTS) == pytest.approx(NIR2.mounted(Transform()).project(POINTS))


@pytest.mark.parametrize("name", ["stereo.yml", "stereo.xml"])
def test_opencvs_stereo_pair_needs_its_unit_and_size_said(tmp_path, name):
    storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    values = (
        *PAPER_CALIBRATION.nir1.as_opencv(),
        *NIR2.as_opencv(),
        NIR2.camera_from_rig.rotation,
        np.c_[NIR2.translation_mm,] / 10,
        np.eye(3),
    )
    for key, value in zip(("M1", "D1", "M2", "D2", "R", "T", "R2"), values, strict=True):
        storage.write(key, value)
    storage.release()
    with pytest.raises(InputError, match="--size"):
        converted(tmp_path / name)
    with pytest.raises(InputError, match="--unit"):
        converted(tmp_path / name, size_px=(640, 480))
    assert converted(tmp_path / name, unit="cm", size_px=(640, 480))[1].camera.centre_mm == pytest.approx(
        NIR2.centre_mm
    )


def test_a_ros_stereo_pair_is_placed_by_its_rectification(tmp_path):
    (tmp_path / "left.yaml").write_text(ros())
    (tmp_path / "right.yaml").write_text(
        ros(rectification=Transform.from_angles((2, 0, 0)).rotation, tx=-800 * 0.12)
    )
    right = converted(tmp_path / "left.yaml", tmp_path / "right.yaml")[1].camera
    assert right.centre_mm == pytest.approx((120, 0, 0))
    assert right.camera_from_rig.inverse().as_angles() == pytest.approx((2, 0, 0))


def test_a_fisheye_lens_is_converted_with_its_true_error(tmp_path):
    coefficients = [-0.1, 0.02, 0.0, 0.0]
    (tmp_path / "a.yaml").write_text(ros("equidistant", coefficients, fx=600))
    (result,) = converted(tmp_path / "a.yaml")
    matrix = np.array([[600.0, 0, 320], [0, 600, 240], [0, 0, 1]])
    true = cv2.fisheye.distortPoints(
        (2 * POINTS[:, :2] / POINTS[:, 2:])[None], matrix, np.array(coefficients)
    )[0]
    assert (
        np.linalg.norm(result.camera.project(POINTS * (2, 2, 1)) - true, axis=1).max() < result.error_px < 0.5
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ros("fov", (0.9, 0, 0, 0)), "lens model fov cannot be represented"),
        (ros("equidistant", (0, 0, 0, 0), fx=200), "equidistant lens is too wide"),
        (ros("equidistant", (0, 0, 0, 0), fx=380), r"equidistant lens.* \d+\.\d+ px"),
        (ros("rational_polynomial", (-0.38, -0.58, 0, 0, -70.6, 1, 1, -79.5)), "folds back"),
        (ros(coefficients=(0, 0, "x", 0)), "distortion_coefficients: expected numbers"),
        (
            ros().replace("[800, 0, 320, 0, 800, 240, 0, 0, 1]", "[800, 0, 0, 0, 800, 0, 320, 240, 1]"),
            "row by row",
        ),
        (
            "cam0: {camera_model: omni, intrinsics: [1, 2, 3, 4, 5], distortion_model: radtan, distortion_coeffs: [], resolution: [9, 9]}",
            "omni",
        ),
        ("cam0: {intrinsics: [1, 2, 3, 4]}", "cam0.distortion_coeffs: is missing"),
        ("<!DOCTYPE a [<!ENTITY b 'c'>]><a/>", "entities"),
        ("<opencv_storage><camera_matrix>", "not valid XML"),
        ("name: nominal", "not a calibration"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_or_represented_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        converted(tmp_path / "a.yaml")


def test_files_that_other_tools_wrote(real_data):
    for name, expected in json.loads((real_data / "calibration-files/expected.json").read_text()).items():
        assert read_cameras(real_data / "calibration-files" / name)[0].intrinsics_px[0] == expected["fx_px"]
    assert converted(real_data / "calibration-files/openvins_2.yaml")[1].camera.centre_mm == pytest.approx(
        (110, 0, 0), abs=1
    )


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pgm", ".npy"])
def test_images_keep_their_full_depth(tmp_path, suffix):
    pixels, path = (
        np.random.default_rng(0).integers(7000, 9000, (40, 50), dtype=np.uint16),
        tmp_path / f"é{suffix}",
    )
    np.save(path, pixels.astype(float)) if suffix == ".npy" else path.write_bytes(
        cv2.imencode(suffix, pixels)[1].tobytes()
    )
    assert np.array_equal(read_grey(path), pixels)
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match=f"é{suffix}: (truncated|not a)"):
        read_grey(path)


def test_a_huge_image_or_a_pickle_is_refused_unopened(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 9000 9000 255 ")
    np.save(tmp_path / "objects.npy", np.array([{}]))
    for name, message in (("huge.pgm", "larger than the limit"), ("objects.npy", "allow_pickle=False")):
        with pytest.raises(InputError, match=message):
            read_grey(tmp_path / name)
