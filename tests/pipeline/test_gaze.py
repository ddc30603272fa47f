import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyeshine import Calibration, Camera, Capture, Frame, FrameSource, create_pipeline, shoot
from eyeshine.hardware.capture import SourceLamp
from eyeshine.hardware.face.gaze import gaze_angles_deg, gaze_direction, gaze_in_rig_deg
from eyeshine.hardware.geometry import Transform
from eyeshine.pipeline.fused.eye_axes import _axis
from eyeshine.pipeline.fused.glints import GlintPattern, find_glints
from eyeshine.pipeline.fused.pupil_rim import rim_shift
from tests.rigs import FACING, ONE_NIR, ONE_THERMAL, nir

EYE_MM, CENTRE_PX = np.array([0.0, 0.0, 600.0]), np.array([40.3, 39.6])
SHARP = {"cameras": {"only": nir(focal_px=1100, width_px=400, height_px=400)}}
ANGLES = st.tuples(st.floats(-80, 80), st.floats(-60, 60))


def eye_image(px_per_mm=1.5, glints_px=(), lid_mm=9.0):
    """A dark pupil of 5 mm in its iris, under a lid, drawn finely and blurred as a lens would."""
    x, y = (np.indices((640, 640))[::-1] + 0.5) / 8 - 0.5 - CENTRE_PX[:, None, None]
    radii_mm = np.hypot(x, y) / px_per_mm
    image = np.select([y < -lid_mm * px_per_mm, radii_mm < 2.5, radii_mm < 5.8], [120, 8, 45], 110.0)
    for across, down in glints_px:
        image += 200 * np.exp(-((x - across) ** 2 + (y - down) ** 2) / (2 * (0.3 * px_per_mm) ** 2))
    return cv2.GaussianBlur(cv2.resize(image, (80, 80), interpolation=cv2.INTER_AREA), (0, 0), 0.7)


def pattern_of(px_per_mm, *lamps_x_mm):
    lamps = [SourceLamp(position_mm=(x_mm, 0, 0)) for x_mm in lamps_x_mm]
    source = FrameSource(camera="a", band="nir", lamps=lamps)
    return GlintPattern.of(source, EYE_MM, px_per_mm * np.eye(2, 3), px_per_mm)


def face_of(shot, capture=None):
    (face,) = create_pipeline(shot.calibration, "fused").register(capture or shot.capture).faces
    return face


@settings(max_examples=30, derandomize=True, deadline=None)
@given(ANGLES)
def test_gaze_angles_are_those_of_a_head_that_faces_that_way(angles_deg):
    assert gaze_angles_deg(gaze_direction(angles_deg)) == pytest.approx(angles_deg, abs=1e-6)
    pose = Transform.from_angles((*angles_deg, 25))
    assert gaze_in_rig_deg(pose, (0, 0)) == pytest.approx(angles_deg, abs=1e-6)


def test_an_axis_states_its_derivative():
    head_from_view = Transform.from_angles((25, -15, 10)).rotation
    across, to_lens, offset = head_from_view[:, :2].copy(), -head_from_view[:, 2], np.array([1.5, -2.0])
    angles, by_shift, from_camera = _axis(across, offset, to_lens, 4.8)
    nudged = [_axis(across, offset + step, to_lens, 4.8)[0] for step in 1e-6 * np.eye(2)]
    assert pytest.approx(by_shift @ across, abs=1e-5) == (nudged - angles).T / 1e-6
    assert from_camera == pytest.approx(by_shift @ across @ offset)


@pytest.mark.parametrize("px_per_mm", [1.5, 4.0])
@pytest.mark.parametrize("lamps_x_mm", [(0,), (90,), (0, -113), (-150, 150), (-400, 400)])
def test_the_glints_of_any_lamps_give_the_centre_of_the_cornea(px_per_mm, lamps_x_mm):
    cornea_mm = np.array([0.6, -0.9])
    glints_mm = [cornea_mm + np.array([7.8 * np.sin(np.arctan(x_mm / 600) / 2), 0]) for x_mm in lamps_x_mm]
    pattern = pattern_of(px_per_mm, *lamps_x_mm)
    glints = find_glints(eye_image(px_per_mm, px_per_mm * np.array(glints_mm)), CENTRE_PX, pattern)
    readings_mm = (glints.corneas[:, :2] - glints.pupil) * pattern.step_px / px_per_mm
    # Of two glints that barely part, one is lost. It displaces the other, which could be either lamp's.
    barely_part = (px_per_mm, lamps_x_mm) == (1.5, (-150, 150))
    assert np.abs(readings_mm - cornea_mm).max(1).min() < (0.35 if barely_part else 0.2)
    assert len(readings_mm) == 1 or barely_part


@pytest.mark.parametrize("pupil_px", [CENTRE_PX, np.array([1.0, 78.0])])
def test_edges_are_no_glints(pupil_px):
    assert not len(find_glints(eye_image(lid_mm=1.0), pupil_px, pattern_of(1.5, 0)).corneas)


@pytest.mark.parametrize(("lid_mm", "tolerance_px"), [(9.0, 0.15), (1.6, 0.5)])
def test_the_rim_gives_the_pupil_past_a_glint_and_a_lid(lid_mm, tolerance_px):
    patch, spots = eye_image(1.5, [(2.5, 1)], lid_mm).astype(np.float32), np.array([[42.8, 40.6, 1]])
    x, y, sd_px = rim_shift(patch, CENTRE_PX + np.array([-0.5, 0.7]), np.zeros(2), spots, 1.5)
    assert (x, y) == pytest.approx((0.5, -0.7), abs=min(tolerance_px, 2 * sd_px))
    assert rim_shift(np.ones_like(patch), CENTRE_PX, np.zeros(2), spots, 1.5)[2] > 100


@pytest.fixture(scope="module")
def looking_about():
    gazes = [{"gaze_yaw_deg": -15 * sign, "gaze_pitch_deg": 12 * sign} for sign in (1, -1)]
    return [shoot(rig=SHARP, **FACING | {"yaw_deg": 12, "roll_deg": 15} | gaze) for gaze in gazes]


def test_one_camera_follows_the_gaze_in_both_frames(looking_about):
    faces = [face_of(shot) for shot in looking_about]
    assert (faces[0].gaze_deg - faces[1].gaze_deg) / (-30, 24) == pytest.approx(1, abs=0.2)
    for face, shot in zip(faces, looking_about, strict=True):
        assert face.glints == 2
        assert (np.abs(face.gaze_rig_deg - shot.truth.gaze_rig_deg) < 1.3 * face.gaze_uncertainty_deg).all()
        assert face.gaze_uncertainty_deg.max() < 9
        assert face.eye_openings_mm == pytest.approx(shot.truth.eye_openings_mm, abs=3.5)
        assert face.as_json()["gaze_direction"] == pytest.approx(gaze_direction(face.gaze_rig_deg), abs=1e-3)


def test_lamps_of_unknown_place_widen_the_interval(looking_about):
    shot = looking_about[0]
    sources = {name: each.model_copy(update={"lamps": ()}) for name, each in shot.capture.sources.items()}
    vague = face_of(shot, replace(shot.capture, sources=sources))
    assert vague.glints
    assert (vague.gaze_uncertainty_deg > 1.15 * face_of(shot).gaze_uncertainty_deg).all()


def test_without_glints_the_interval_is_wide():
    face = face_of(shoot(rig=ONE_NIR, **FACING))
    assert (face.glints, face.gaze_uncertainty_deg.min() > 8) == (0, True)


def test_closed_eyes_have_an_opening_and_no_gaze():
    shot = shoot(rig=SHARP, **FACING, lids_closed=1)
    face = face_of(shot)
    assert (face.gaze_deg, face.gaze_rig_deg, face.gaze_direction) == (None, None, None)
    assert max(shot.truth.eye_openings_mm.values()) < 1
    assert np.mean(list(face.eye_openings_mm.values())) < 3


def test_a_thermal_camera_gives_neither():
    described = face_of(shoot(rig=ONE_THERMAL, **FACING)).as_json()
    assert (described["gaze_rig_deg"], described["eye_openings_mm"]) == (None, {})


@pytest.mark.parametrize("seed", range(700, 708))
def test_an_eye_behind_black_lenses_is_hidden_and_gets_no_opening_or_gaze(seed):
    black = {"kind": "sunglasses", "tint_transmission": 0.02}
    facing = {"distance_mm": 700, "x_mm": 0, "y_mm": 0, "yaw_deg": 0, "pitch_deg": 0, "roll_deg": 0}
    shot = shoot(seed, rig="cab", **facing, lids_closed=seed % 2, eyewear=black)
    face, visible = face_of(shot), shot.truth.visible["column"]
    assert (face.eye_openings_mm, face.pupils_px, face.gaze_deg) == ({}, {}, None)
    assert (visible["left_eye"], visible["left_upper_lid"], visible["nose_tip"]) == (False, False, True)


def test_an_eye_behind_tinted_lenses_still_shows_its_pupil():
    shot = shoot(rig=SHARP, **FACING, eyewear={"kind": "sunglasses", "tint_transmission": 0.25})
    assert (len(face_of(shot).pupils_px["only"]), shot.truth.visible["only"]["left_eye"]) == (2, True)


def openings_mm(path):
    image = cv2.imread(str(path), 0)
    height, width = image.shape
    camera = Camera(width_px=width, height_px=height, fx_px=700, fy_px=700, cx_px=width / 2, cy_px=height / 2)
    capture = Capture(
        {"cam": Frame(image, 0)}, {"cam": FrameSource(camera="cam", band="nir", lights=("lamp",))}
    )
    faces = create_pipeline(Calibration.of({"cam": camera})).register(capture).faces
    return [mm for face in faces for mm in face.eye_openings_mm.values()]


def test_a_real_drivers_narrow_eyes_are_not_read_as_closed(real_data):
    found_mm = np.array([mm for path in real_data.glob("driver/*.jpg") for mm in openings_mm(path)])
    # In a few frames he looks down, and his eyes are slits of 2 or 3 mm.
    assert (len(found_mm) >= 20, found_mm.min() > 1.5, (found_mm < 4).sum() <= 5) == (True, True, True)


def test_a_real_eye_that_gets_an_opening_is_read_rightly(real_data):
    found_mm = {"open": [], "closed": []}
    for name, state in json.loads((real_data / "nir-people/lids.json").read_text()).items():
        found_mm[state] += openings_mm(real_data / "nir-people" / name)
    assert (min(found_mm["open"]) > 4, max(found_mm["closed"]) < 4) == (True, True)
    assert (len(found_mm["open"]) > 95, len(found_mm["closed"]) >= 8) == (True, True)
