"""The 68 points, the lids' contours, the glints and the face's mask, against the frames and the layers."""

import json

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

from eyeshine import Recording, Transform, Truth, shoot
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.face.orders import IBUG_68
from eyeshine.twin.people.head.contours import contour_weights
from eyeshine.twin.people.head.template import template
from eyeshine.twin.truth.layers import layers_of

CLOSE = {"cameras": {"cam": {"band": "nir", "width_px": 480, "height_px": 560, "fov_deg": 20}}}
FACING = {"distance_mm": 600, "x_mm": 0, "y_mm": -30, "yaw_deg": 0, "pitch_deg": 0, "roll_deg": 0}
FACING |= {"gaze_yaw_deg": 0, "gaze_pitch_deg": 0, "hair": "cropped", "expression": "neutral"}


def close_up(**subject):
    return shoot(seed=2, rig=CLOSE, **FACING | subject)


def test_the_68_lie_where_a_scanned_model_has_them(real_data):
    model = np.load(real_data / "face-model/ict.npz")
    theirs_mm, ours_mm = model["mean_mm"][model["ibug68"]], (contour_weights() @ template().mean_mm)[:68]
    gaps_mm = np.linalg.norm(
        (Transform.from_matches(theirs_mm, ours_mm).apply(theirs_mm) - ours_mm)[:, :2], axis=1
    )
    assert (
        gaps_mm[27:].max() < 5 and gaps_mm[:17].max() < 7
    )  # seen from the front, since noses differ in depth
    assert gaps_mm[17:27].max() < 9  # the twin's brows are lower


def test_a_point_that_has_two_homes_is_the_same_in_both():
    truth = close_up(yaw_deg=25, expression="smile", lids_closed=0.4).truth
    shared = [name for name in IBUG_68 if name in truth.landmarks_mm]
    assert len(shared) == 15
    for name in shared:
        assert truth.ibug68.points_mm[IBUG_68.index(name)] == pytest.approx(
            truth.landmarks_mm[name], abs=0.01
        )
    assert not truth.ibug68.visible["cam"][:4].any() and truth.ibug68.visible["cam"][12:17].all()


@pytest.mark.parametrize("closed", [0, 0.5])
def test_a_lids_contour_goes_round_what_shows_of_the_eye(closed):
    shot = close_up(lids_closed=closed)
    layers, within = shot.layers("cam"), np.zeros((560, 480), np.uint8)
    eyeballs = layers["face"] & ~layers["skin"] & ~layers["hair"]
    cv2.fillPoly(within, [np.rint(shot.truth.lids[eye].frames_px["cam"]).astype(int) for eye in EYES], 1)
    assert within[eyeballs].mean() > 0.97 and eyeballs[within > 0].mean() > 0.55


@pytest.mark.parametrize("subject", [{}, {"yaw_deg": 20, "eyewear": "clear"}])
def test_glints_are_on_the_brightest_spots_of_the_eyes(subject):
    shot = close_up(**subject)
    for eye in EYES:
        (glint_px,) = shot.truth.glints_px["cam"][eye]
        x, y = np.rint(glint_px).astype(int)
        near = shot.capture.frames["cam"].pixels[y - 6 : y + 7, x - 6 : x + 7]
        assert np.argwhere(near > 0.9 * near.max()).mean(0)[::-1] + (x - 6, y - 6) == pytest.approx(
            glint_px, abs=1
        )


@pytest.mark.parametrize("subject", [{"lids_closed": 1}, {"gaze_yaw_deg": 35, "yaw_deg": 35}])
def test_a_glint_that_does_not_show_is_left_out(subject):
    assert [len(own) for own in close_up(**subject).truth.glints_px["cam"].values()] == [0, 0]


def test_they_go_to_json_and_back():
    truth = close_up(yaw_deg=30).capture_truth
    before, after = truth.faces[0], Truth.from_json(json.loads(json.dumps(truth.as_json()))).faces[0]
    assert after.ibug68.visible["cam"].tolist() == before.ibug68.visible["cam"].tolist()
    assert after.lids["left_eye"].frames_px["cam"] == pytest.approx(before.lids["left_eye"].frames_px["cam"])
    assert after.glints_px["cam"]["left_eye"] == pytest.approx(before.glints_px["cam"]["left_eye"])


def test_the_faces_mask_leaves_out_what_covers_it_and_is_the_same_when_traced_alone():
    bare, masked = (shoot(seed=2, rig="cab", occluder=occluder) for occluder in ("none", "mask"))
    frame = next(iter(bare.capture.frames))
    face = bare.layers(frame)["face"]
    assert 0.3 < masked.layers(frame)["face"].sum() / face.sum() < 0.75
    assert (
        layers_of(bare.world, bare.capture, frame, faces_only=True)["face"] != face
    ).sum() < 0.002 * face.sum()


def test_coco_has_them_all(eyeshine, tmp_path):
    people = [FACING | {"distance_mm": 1500, "x_mm": x_mm, "occluder": "hand"} for x_mm in (-90, 90)]
    (tmp_path / "two.yaml").write_text(json.dumps({"count": 1, "rig": CLOSE, "subjects": people}))
    eyeshine("render", tmp_path / "two.yaml", "--coco", "--layers", "--out", tmp_path / "take")
    coco, layers = (
        COCO(tmp_path / "take/truth_coco_nir.json"),
        np.load(tmp_path / "take/000000/truth_layers_cam.npz"),
    )
    for person, (face, truth) in enumerate(
        zip(coco.anns.values(), Recording(tmp_path / "take").truths(0), strict=True)
    ):
        mask = coco.annToMask(face) > 0
        assert mask.any() and (mask == layers["face"] & (layers["person"] == person)).all()
        left, top, width, height = face["bbox"]
        assert (np.argwhere(mask) >= (top, left)).all() and (
            np.argwhere(mask) < (top + height, left + width)
        ).all()
        points = np.reshape(face["face_kpts"], (68, 3))
        assert points[:, :2] == pytest.approx(truth.ibug68.frames_px["cam"] + 0.5, abs=0.01)
        assert ((points[:, 2] == 2) == truth.ibug68.visible["cam"]).all() and (points[:, 2] == 1).any()
        assert len(face["lid_kpts"]["left_eye"]) == 36
        assert np.reshape(face["glints"]["left_eye"], (-1, 2)) == pytest.approx(
            truth.glints_px["cam"]["left_eye"] + 0.5, abs=0.01
        )
