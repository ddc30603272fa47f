import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.face.landmarks import EYES, FIVE_POINTS, FRONTAL_CAMERA
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.pipeline.api import create_pipeline
from eyeshine.pipeline.crops import Crop, pixels_per_mm
from eyeshine.pipeline.frontal import with_depth_test, with_soft_symmetry
from eyeshine.pipeline.paper.eyes import pair_eyes
from eyeshine.pipeline.paper.face_box import expected_box, tighten
from eyeshine.pipeline.paper.pose import pose_from_five_points, pose_from_two_eyes
from eyeshine.pipeline.paper.pupils import Spot, find_pupils, round_spots
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.stereo import triangulate
from eyeshine.pipeline.wake import shows_warm_or_moving_target

RIG = read_rig().calibration
places = st.tuples(st.floats(-150, 50), st.floats(-120, 60), st.floats(600, 3000))
poses = st.builds(
    Transform.from_angles, st.tuples(st.floats(-55, 55), st.floats(-40, 40), st.floats(-30, 30)), places
)


@given(places)
def test_triangulation_undoes_projection(point):
    points, misses = triangulate(*((RIG[name], RIG[name].project([point])) for name in RIG.names("nir")))
    assert (points[0], misses[0]) == (pytest.approx(point, abs=1e-3), pytest.approx(0, abs=1e-4))


@given(poses)
def test_five_points_give_the_true_pose_and_never_the_mirrored_one(pose):
    points = pose.apply(reference_head().points_mm(FIVE_POINTS))
    found = pose_from_five_points(RIG.thermal, RIG.thermal.project(points), points[:2])
    assert found.angle_to_deg(pose) < 0.5
    assert found.translation_mm == pytest.approx(pose.translation_mm, abs=0.2)


def test_landmarks_that_fit_no_head_give_no_pose():
    points = reference_head().points_mm(FIVE_POINTS) + np.array([0, 0, 1000])
    assert (
        pose_from_five_points(RIG.thermal, RIG.thermal.project(points)[[0, 1, 2, 4, 3]], points[:2]) is None
    )


@given(st.floats(-60, 60), places)
def test_two_eyes_give_the_pose_of_a_level_head(yaw_deg, place):
    pose = Transform.from_angles((yaw_deg, 0, 0), place)
    found = pose_from_two_eyes(RIG.thermal, pose.apply(reference_head().points_mm(EYES)))
    assert found.angle_to_deg(pose) < 1  # the thermal camera, whose level is assumed, is tilted by 0.6°


def test_two_people_side_by_side_are_not_crossed():
    heads = [
        Transform(translation_mm=np.array(at)).apply(reference_head().points_mm(EYES))
        for at in ((-200, 0, 1500), (0, 0, 1500))
    ]
    spots = [
        [Spot(pixel, 0.9) for pixel in camera.project(np.vstack(heads))]
        for camera in (RIG["nir1"], RIG["nir2"])
    ]
    pairs = sorted(
        pair_eyes({name: RIG[name] for name in RIG.names("nir")}, *spots), key=lambda pair: pair.eyes_mm[0, 0]
    )
    assert np.array([pair.eyes_mm for pair in pairs]) == pytest.approx(np.array(heads), abs=0.01)


def test_spots_are_filtered_by_shape_and_then_by_look():
    face_lit = np.full((200, 200), 0.3, np.float32)
    eye_lit = 0.8 * face_lit
    cv2.circle(eye_lit, (50, 60), 3, 0.5, -1)
    cv2.line(eye_lit, (110, 30), (150, 34), 0.5, 2)
    assert np.array(round_spots(eye_lit, face_lit)) == pytest.approx(np.array([[50, 60]]), abs=0.05)
    assert find_pupils(eye_lit, face_lit) == []  # there is no eye round it


def test_the_detector_tightens_a_box_and_finds_none_on_a_shirt(shoot):
    shot = shoot(yaw_deg=25, pitch_deg=10)
    points = np.array([shot.truth.landmarks_px["thermal"][name] for name in FIVE_POINTS])
    scale, thermal = (
        pixels_per_mm(RIG.thermal, shot.truth.rig_from_head.translation_mm),
        shot.capture.thermal.pixels,
    )
    box = tighten(thermal, expected_box(points[:2] + (15, -12), scale))
    assert box.centre_px == pytest.approx(points.mean(0), abs=8)
    assert tighten(thermal, expected_box(points[:2] + (0, 200), scale)) is None


def test_without_a_thermal_face_the_eyes_alone_give_a_degraded_pose(shoot):
    shot = shoot(yaw_deg=20, pupil_mm=7)
    shot.capture.thermal.pixels[60:330, 170:470] = shot.capture.thermal.pixels.max() - 100
    (face,) = create_pipeline(RIG, "paper").register(shot.capture).faces
    assert (face.status, face.reasons) == ("degraded", ("no_thermal_face", "two_eye_pose"))
    assert face.rig_from_head.as_angles() == pytest.approx((20, 0, 0), abs=4)


@pytest.mark.parametrize("yaw_deg", [-55, 55])
def test_the_hidden_side_of_a_frontal_view_comes_from_the_other(shoot, yaw_deg):
    shot = shoot(yaw_deg=yaw_deg, identity=2, beard="none")
    truth, arguments = shot.truth, (shot.capture.thermal.pixels, RIG.thermal, shot.truth.rig_from_head)
    columns = np.indices(FRONTAL_CAMERA.shape)[1] - FRONTAL_CAMERA.cx_px
    hidden = truth.frontal_mask & (columns * np.sign(yaw_deg) < -12)

    def error(view):
        difference = view - truth.frontal
        return np.nanmean(np.abs(difference - np.nanmedian(difference[truth.frontal_mask]))[hidden])

    surface = reference_head().surface_mm
    unmended = cv2.remap(
        arguments[0], np.nan_to_num(RIG.thermal.project(arguments[2].apply(surface))).astype("f4"), None, 1
    )
    assert (
        error(with_depth_test(*arguments, surface)) < error(with_soft_symmetry(*arguments)) < error(unmended)
    )


@given(st.floats(0.3, 4), st.floats(-3, 3))
def test_a_crop_puts_a_spot_where_it_says(step_px, angle_rad):
    rows, columns = np.indices((200, 200))
    frame = np.exp(-((columns - 103.3) ** 2 + (rows - 98.6) ** 2) / (2 * (2 * max(step_px, 1)) ** 2))
    crop = Crop(np.array([102.0, 100.0]), step_px, angle_rad, 64)
    image = crop.cut(frame)
    centroid = (np.indices(image.shape)[::-1] * image).sum((1, 2)) / image.sum()
    assert crop.to_frame(centroid) == pytest.approx((103.3, 98.6), abs=0.05)


@pytest.mark.parametrize(
    ("contrast", "shift_px", "wakes"), [(0, 0, False), (100, 0, False), (100, 6, True), (800, 0, True)]
)
def test_the_rig_wakes_for_what_is_warm_or_moves(contrast, shift_px, wakes):
    frames = np.random.default_rng(0).normal(7000, 6, (2, 480, 640))
    frames[0, 100:200, 100:180] += contrast
    frames[1, 100:200, 100 + shift_px : 180 + shift_px] += contrast
    assert shows_warm_or_moving_target(*(Frame(frame.astype(np.uint16), 0.0) for frame in frames)) == wakes
