import json
import re

import cv2
import numpy as np
import pytest
import yaml

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.formats.exchange.conversion import Hints, read_converted
from eyeshine.hardware.formats.exchange.reading import read_cameras
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import InputError
from tests.footage import read_grey

PAPER = read_rig().calibration
POINTS = np.random.default_rng(0).uniform((-200, -150, 800), (150, 150, 1200), (30, 3))
NIR2 = PAPER["nir2"]


@pytest.fixture
def native(tmp_path):
    PAPER.write(tmp_path / "paper.json")
    return tmp_path / "paper.json"


def converted(*paths, **hints):
    return read_converted(list(paths), Hints(**hints))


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
    for camera in PAPER.cameras:
        assert back[camera].project(POINTS) == pytest.approx(PAPER[camera].project(POINTS), abs=1e-6)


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
        *PAPER["nir1"].as_opencv(),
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


IMAGE = {"width_px": 1280, "height_px": 800, "fx_px": 600, "fy_px": 601, "cx_px": 640, "cy_px": 400}
WIDE = {
    "fisheye": Camera(
        **IMAGE, lens="fisheye", k1=-0.01, k2=0.02, k3=-0.01, k4=5e-05, rotation_rad=(0, 0.1, 0)
    ),
    "rational": Camera(**IMAGE, lens="rational", k1=0.3, k4=0.6, k6=1e-05, translation_mm=(90, 0, 0)),
    "pinhole": Camera(
        **IMAGE, band="thermal", p1=5e-05, rotation_rad=(0, 3, 0), translation_mm=(0, 50, -9000)
    ),
}


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("opencv", list(WIDE)),
        ("eyeshine", list(WIDE)),
        ("kalibr", ["fisheye", "pinhole"]),
        ("ros", ["fisheye"]),
        ("ros", ["rational"]),
    ],
)
def test_wide_lenses_are_kept_as_they_are_both_ways(eyeshine, tmp_path, kind, names):
    Calibration.of({name: WIDE[name] for name in names}).write(tmp_path / "rig.json")
    eyeshine("calibrate", "convert", tmp_path / "rig.json", "--out", tmp_path / "a.yaml", "--format", kind)
    back = converted(tmp_path / "a.yaml")
    for name, each in zip(names, back, strict=True):
        assert (each.camera.lens, each.camera.distortion, each.error_px) == (name, WIDE[name].distortion, 0)
        assert each.camera.band == WIDE[name].band or not each.has_band
        from_first = back[0].camera.camera_from_rig.apply(each.camera.centre_mm)
        assert from_first == pytest.approx(
            WIDE[names[0]].camera_from_rig.apply(WIDE[name].centre_mm), abs=1e-6
        )


def test_the_exports_for_ros_and_kalibr_open_in_pyyaml(eyeshine, tmp_path):
    beside = WIDE["fisheye"].changed(translation_mm=(100, 0, 0))
    Calibration.of({"on": WIDE["fisheye"], "b": beside, "away": WIDE["pinhole"]}).write(tmp_path / "rig.json")
    for kind in ("kalibr", "ros"):
        eyeshine(
            "calibrate",
            "convert",
            tmp_path / "rig.json",
            "--out",
            tmp_path / f"{kind}.yaml",
            "--format",
            kind,
        )
    chain, first = (yaml.safe_load((tmp_path / name).read_text()) for name in ("kalibr.yaml", "ros1.yaml"))
    assert [camera["cam_overlaps"] for camera in chain.values()] == [[1], [0], []]
    assert (chain["cam0"]["distortion_model"], chain["cam0"]["distortion_coeffs"][3]) == (
        "equidistant",
        5e-05,
    )
    assert (first["camera_name"], first["distortion_coefficients"]["data"][3]) == ("on", 5e-05)


def test_kalibr_cannot_hold_a_rational_lens(eyeshine, tmp_path):
    Calibration.of({"a": WIDE["rational"]}).write(tmp_path / "a.json")
    run = eyeshine(
        "calibrate", "convert", tmp_path / "a.json", "--out", tmp_path / "a.yaml", "--format", "kalibr"
    )
    assert (run.status, "has no k4, k6, which a needs" in run.err) == (2, True)


def test_a_pair_is_given_its_bands(eyeshine, tmp_path):
    (tmp_path / "left.yaml").write_text(ros())
    (tmp_path / "right.yaml").write_text(ros(tx=-800 * 0.12))
    eyeshine(
        "calibrate",
        "convert",
        tmp_path / "left.yaml",
        tmp_path / "right.yaml",
        "--out",
        tmp_path / "a.json",
        "--band",
        "camera2=thermal",
    )
    assert [camera.band for camera in Calibration.read(tmp_path / "a.json").cameras.values()] == [
        "nir",
        "thermal",
    ]


OST = """# oST version 5.0 parameters

[image]

width
640

height
480

[stereo/{}]

camera matrix
612.5 0 321
0 611 239
0 0 1

distortion
-0.2 0.1 0 0 0

rectification
1 0 0
0 1 0
0 0 1

projection
600 0 320 {}
0 600 240 0
0 0 1 0
"""
MESSAGE = """header:
  frame_id: infra
height: 480
width: 640
distortion_model: plumb_bob
d:
- -0.2
- 0.1
- 0.0
- 0.0
- 0.0
k: [612.5, 0.0, 321.0, 0.0, 611.0, 239.0, 0.0, 0.0, 1.0]
r: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
p: [600.0, 0.0, 320.0, 0.0, 0.0, 600.0, 240.0, 0.0, 0.0, 0.0, 1.0, 0.0]
roi: {height: 0, width: 0}
---
"""
ND_MATRIX = """%YAML 1.2
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   {rows: 3, cols: 3, dt: d, data: [ 612.5, 0., 321., 0., 611., 239., 0., 0., 1. ]}
distortion_coefficients: !!opencv-nd-matrix
   sizes: [ 5 ]
   dt: d
   data: [ -0.2, 0.1, 0., 0., 0. ]
"""
STORED = Camera(width_px=640, height_px=480, fx_px=612.5, fy_px=611, cx_px=321, cy_px=239, k1=-0.2, k2=0.1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        OST.format("left", 0),
        MESSAGE,
        2 * MESSAGE + "header:\n  fra",
        re.sub("(?m)^[dkrp]:", lambda key: key[0].upper(), MESSAGE),
        ND_MATRIX,
    ],
    ids=["ost", "echo", "long echo", "ROS 1 echo", "OpenCV 5"],
)
def test_what_other_tools_print_is_read(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_text(text, encoding, newline="\r\n")
    assert [each.camera.model_dump() for each in converted(tmp_path / "a.txt")] == [STORED.model_dump()]


def test_a_stereo_ost_holds_a_placed_pair(tmp_path):
    (tmp_path / "ost.txt").write_text(OST.format("left", 0) + OST.format("right", -60))
    assert converted(tmp_path / "ost.txt")[1].camera.centre_mm == pytest.approx((100, 0, 0))


def test_opencvs_intrinsics_and_extrinsics_are_joined(tmp_path):
    matrix, lens = STORED.as_opencv()
    files = {
        "extrinsics.yml": {
            "R": np.eye(3),
            "T": np.array([-3.0, 0, 0]),
            "R1": np.eye(3),
            "P1": np.eye(3, 4),
            "Q": np.eye(4),
        },
        "intrinsics.yml": {
            "M1": matrix,
            "D1": np.pad(lens, ((0, 0), (0, 9))),
            "M2": matrix,
            "D2": lens.ravel(),
        },
    }
    for name, values in files.items():
        storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
        for key, value in values.items():
            storage.write(key, value)
        storage.release()
    left, right = converted(*(tmp_path / name for name in files), unit="cm", size_px=(640, 480))
    assert left.camera.model_dump() == STORED.model_dump()
    assert right.camera.centre_mm == pytest.approx((30, 0, 0))


def test_numpys_archive_is_read_without_unpickling(tmp_path):
    matrix, lens = STORED.as_opencv()
    np.savez(tmp_path / "a.npz", mtx=matrix, dist=lens, rvecs=np.array([{}]))
    assert converted(tmp_path / "a.npz", size_px=(640, 480))[0].camera.model_dump() == STORED.model_dump()
    np.savez_compressed(tmp_path / "b.npz", K=matrix, D=np.full((4, 1), 0.01))
    assert converted(tmp_path / "b.npz", size_px=(640, 480), lens="fisheye")[0].camera.k4 == 0.01
    np.savez(tmp_path / "c.npz", mtx=np.array([{}]), dist=lens)
    with pytest.raises(InputError, match=r"c.npz: not an archive of plain NumPy arrays"):
        converted(tmp_path / "c.npz")


@pytest.mark.parametrize(
    "coefficients",
    [(-0.2, 0.1, 0, 0, 0, 0, 0, 0, 5e-4, 0, 0, 0), (-20.0000001, 0, 0, 0, 0, -20, 0, 0)],
    ids=["thin prism", "cancelled pole"],
)
def test_a_lens_that_must_be_refitted_comes_with_its_true_error(tmp_path, coefficients):
    (tmp_path / "a.yaml").write_text(ros("opencv", coefficients))
    (result,) = converted(tmp_path / "a.yaml")
    matrix = np.array([[800.0, 0, 320], [0, 800, 240], [0, 0, 1]])
    true = cv2.projectPoints(POINTS, np.zeros(3), np.zeros(3), matrix, np.array(coefficients))[0][:, 0]
    assert np.linalg.norm(result.camera.project(POINTS) - true, axis=1).max() < result.error_px < 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ros("fov", (0.9, 0, 0, 0)), "lens model fov cannot be represented"),
        (ros("equidistant", (-0.9, 0, 0, 0), fx=200), "folds back"),
        (ros("opencv", (0.1, 0, 0.01, 0)), "may be a fisheye's .* --lens"),
        (ros("opencv", (0, 0, 0, 0, 0, 0, 0, 0, 0.3, -0.9, 0, 0)), r"matched only to \d+\.\d+ px"),
        ("R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nT: [1, 2, 3]", "give the pair's intrinsics.yml"),
        ("[image]\nwidth\n640\nheight\n480\n[a]\ncamera matrix\n1 2 3\n", "camera_matrix: expected 9"),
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
