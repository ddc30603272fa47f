"""Dense truth agrees with the frames, and with the truth of landmarks."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.radiometry import band_radiance
from eyeshine.twin.truth.layers import MASKS

SMALL = {"width_px": 320, "height_px": 240, "cx_px": 160, "cy_px": 120}
NEAR = {"identity": 1, "distance_mm": 500, "x_mm": 0, "y_mm": 0, "beard": "none", "pupil_mm": 6}


def one_camera(**camera):
    return {"preset": "li", "cameras": {"nir1": SMALL | camera}}


def at(layer, point_px):
    return layer[round(point_px[1]), round(point_px[0])]


@pytest.fixture(scope="module")
def shot(shoot):
    return shoot(identity=1, distance_mm=800, hair="full", beard="none", eyewear="coated", yaw_deg=8)


def test_pupils_lie_where_the_lenses_show_them(shot):
    layers, points = SimpleNamespace(**shot.layers("nir1_eye")), shot.truth.frames_px
    count, _, _, centres = cv2.connectedComponentsWithStats(layers.pupil.astype(np.uint8))
    assert count == 3
    for eye in EYES:
        assert np.linalg.norm(centres[1:] - points["nir1_eye"][eye], axis=1).min() < 0.6
    assert layers.lens[layers.pupil | layers.iris].all()
    assert layers.iris.sum() > 0.5 * layers.pupil.sum()
    surfaces = [layers.skin, layers.hair, layers.frame, layers.iris, layers.pupil]
    assert all(mask.any() for mask in surfaces)
    assert np.array_equal(np.sum(surfaces, 0) > 0, np.sum(surfaces, 0) == 1)
    assert (layers.person[np.any(surfaces, 0)] == 0).all()


def test_temperature_is_the_thermal_frames_and_lenses_hide_the_eyes(shot):
    layers, counts = SimpleNamespace(**shot.layers("thermal")), shot.capture.frames["thermal"].pixels
    assert np.corrcoef(band_radiance(layers.temperature_c).ravel(), counts.ravel())[0, 1] > 0.98
    on_lens, on_skin = (np.median(layers.temperature_c[mask]) for mask in (layers.lens, layers.skin))
    assert (22 < on_lens < 28, 31 < on_skin < 36) == (True, True)
    assert not (layers.pupil | layers.glare | (layers.lens & layers.skin)).any()


def test_glare_is_where_the_frame_burns_out(shoot):
    eyewear = {"kind": "coated", "tilt_deg": 0, "wrap_deg": 0}
    shot = shoot(rig=one_camera(), eyewear=eyewear, **NEAR)
    ((name, frame),) = shot.capture.frames.items()
    layers = SimpleNamespace(**shot.layers(name))
    assert frame.pixels[layers.glare].mean() > 1.5 * frame.pixels[layers.lens & ~layers.glare].mean()


@pytest.mark.parametrize(
    "camera",
    [
        {},
        {"lens": "fisheye", "focal_px": 100, "k1": 0, "k2": 0, "p1": 0, "p2": 0},
        {"faults": {"mirrored": True}},
    ],
)
def test_depth_and_normals_describe_the_face_through_any_lens(shoot, camera):
    shot = shoot(rig=one_camera(**camera), **NEAR | {"x_mm": 40, "yaw_deg": 10})
    (name,), lens = shot.capture.frames, shot.world.cameras["nir1"]
    layers = SimpleNamespace(**shot.layers(name))
    point_mm = shot.truth.landmarks_mm["glabella"]
    x, y = lens.project(point_mm)
    pixel = (lens.width_px - 1 - x if "faults" in camera else x, y)
    assert at(layers.depth_mm, pixel) == pytest.approx(lens.camera_from_rig.apply(point_mm)[2], abs=3)
    ahead = -(lens.camera_from_rig @ shot.truth.rig_from_head).rotation[:, 2]
    assert at(layers.normals, pixel) @ ahead > 0.93
    assert at(layers.skin, pixel)
    assert np.isnan(layers.depth_mm[0, 0]) == ("lens" in camera)


def test_a_rolling_shutters_rows_have_their_own_times(shoot):
    rig = one_camera(shutter="rolling", readout_s=0.03)
    shot = shoot(
        rig=rig, **NEAR | {"y_mm": -50, "motion": {"x_mm_s": 400}, "identity": 4}
    )  # who has dark irises
    ((name, frame),) = shot.capture.frames.items()
    layers, shifts = SimpleNamespace(**shot.layers(name)), np.arange(-12, 13)
    levels = [frame.pixels[np.roll(layers.iris, shift, 1)].mean() for shift in shifts]
    assert abs(shifts[np.argmin(levels)]) <= 1  # the irises are darker than all round them
    middle_row_px = np.mean([shot.truth.landmarks_px["nir1"][eye][0] for eye in EYES])
    assert abs(np.nonzero(layers.pupil)[1].mean() - middle_row_px) > 5


def test_render_writes_layers_beside_frames_that_it_leaves_alone(eyeshine, tmp_path):
    (tmp_path / "few.yaml").write_text(f"count: 1\nrig: {one_camera()}\nsubjects: [{{occluder: hand}}]\n")
    for out, options in (("plain", []), ("layered", ["--layers"])):
        assert (
            eyeshine("render", tmp_path / "few.yaml", "--out", tmp_path / out, "--jobs", 1, *options).status
            == 0
        )
    plain, layered = (
        {path.name: path.read_bytes() for path in (tmp_path / out / "000000").iterdir()}
        for out in ("plain", "layered")
    )
    (added,) = layered.keys() - plain.keys()
    assert all(layered[name] == content for name, content in plain.items())
    with np.load(tmp_path / "layered/000000" / added) as archive:
        described = {name: (layer.shape, layer.dtype) for name, layer in archive.items()}
    assert described == {
        "depth_mm": ((240, 320), np.float32),
        "normals": ((240, 320, 3), np.float32),
        "temperature_c": ((240, 320), np.float32),
        "person": ((240, 320), np.int8),
        "prop": ((240, 320), np.int8),
    } | dict.fromkeys(MASKS, ((240, 320), bool))


@pytest.mark.parametrize("faults", [{"mirrored": True}, {"stale_s": 0.3}])
def test_the_labels_of_a_faulty_camera_are_those_of_its_frames(eyeshine, tmp_path, faults):
    subject = NEAR | {"x_mm": 25, "yaw_deg": 0, "pitch_deg": 0, "motion": {"x_mm_s": 50}}
    scenario = {"count": 1, "rig": one_camera(faults=faults), "subjects": [subject]}
    (tmp_path / "s.yaml").write_text(json.dumps(scenario))
    eyeshine("render", tmp_path / "s.yaml", "--layers", "--coco", "--out", tmp_path / "take")
    (layers,) = map(np.load, tmp_path.glob("take/000000/truth_layers_*.npz"))
    (face,) = json.loads((tmp_path / "take/000000/truth.json").read_text())["faces"]
    (coco,) = json.loads((tmp_path / "take/truth_coco_nir.json").read_text())["annotations"]
    (in_frame,), iris_px = face["frames_px"].values(), np.nonzero(layers["iris"])[1]
    labelled_px = [[in_frame["right_eye"][0], in_frame["left_eye"][0]], coco["keypoints"][0:4:3]]
    if "mirrored" in faults:
        labelled_px.append([face["landmarks_px"]["nir1"][eye][0] for eye in ("right_eye", "left_eye")])
    assert np.mean(labelled_px, 1) == pytest.approx((iris_px.min() + iris_px.max()) / 2, abs=4)
