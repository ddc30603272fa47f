import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.reading import read_rig

PAPER = read_rig().calibration
angles = st.tuples(st.floats(-179, 179), st.floats(-85, 85), st.floats(-179, 179))
offsets = st.tuples(*[st.floats(-2000, 2000)] * 3)
transforms = st.builds(Transform.from_angles, angles, offsets)
cameras = st.sampled_from([PAPER[name] for name in PAPER.cameras])
pixels = st.tuples(st.floats(-0.5, 639.5), st.floats(-0.5, 479.5))


@given(angles)
def test_angles_survive_a_round_trip(given_deg):
    assert Transform.from_angles(given_deg).as_angles() == pytest.approx(given_deg, abs=1e-6)


@given(transforms, transforms, offsets)
def test_frames_cancel(a_from_b, b_from_c, point):
    assert (a_from_b @ b_from_c).apply(point) == pytest.approx(
        a_from_b.apply(b_from_c.apply(point)), abs=1e-6
    )
    assert (a_from_b.inverse() @ a_from_b).apply(point) == pytest.approx(point, abs=1e-6)


@given(transforms)
def test_a_rigid_fit_recovers_the_transform(true):
    points = np.random.default_rng(0).normal(0, 50, (12, 3))
    fitted = Transform.from_matches(points, true.apply(points))
    assert fitted.apply(points) == pytest.approx(true.apply(points), abs=1e-6)


def test_signs_of_the_angles():
    nose, crown = (0, 0, -1), (0, -1, 0)
    assert Transform.from_angles((20, 0, 0)).apply(nose)[0] < 0  # to the image's left
    assert Transform.from_angles((0, 20, 0)).apply(nose)[1] > 0  # down
    assert Transform.from_angles((0, 0, 20)).apply(crown)[0] > 0  # clockwise


@given(cameras, st.floats(-0.4, 0.4), st.floats(-0.3, 0.3), st.floats(300, 4000), st.floats(-0.1, 0.1))
def test_projection_agrees_with_opencv(camera, x, y, depth, k3):
    camera, point = camera.changed(k3=k3), np.array([[x, y, 1.0]]) * depth
    matrix = np.array([[camera.fx_px, 0, camera.cx_px], [0, camera.fy_px, camera.cy_px], [0, 0, 1]])
    lens = np.array([camera.k1, camera.k2, camera.p1, camera.p2, camera.k3])
    expected = cv2.projectPoints(
        point, np.array(camera.rotation_rad), np.array(camera.translation_mm), matrix, lens
    )[0]
    assert camera.project(point) == pytest.approx(expected.reshape(1, 2), abs=1e-6)


@given(cameras, pixels | st.sampled_from([(0, 0), (639, 0), (0, 479), (639, 479)]))
def test_rays_return_to_their_pixels_even_in_the_corners(camera, pixel):
    assert camera.project(camera.centre_mm + 900 * camera.rays(pixel)) == pytest.approx(pixel, abs=0.001)


@given(cameras, pixels)
def test_a_window_keeps_pixel_centres(camera, pixel):
    point = camera.centre_mm + 900 * camera.rays(pixel)
    expected = (np.array(pixel) - (100, 50) + 0.5) * 4 - 0.5
    assert camera.window(100, 50, 40, 40, zoom=4).project(point) == pytest.approx(expected, abs=1e-3)


def test_a_cameras_centre_is_not_its_translation():
    assert PAPER["nir2"].centre_mm == pytest.approx((-113.29, -2.32, -3.78), abs=0.01)
    assert PAPER.thermal.centre_mm == pytest.approx((-55.07, 0.28, 5.92), abs=0.01)


def test_points_behind_or_far_beside_a_camera_are_not_seen():
    barrel = PAPER.thermal.changed(k2=0.0)  # folds the point at 58° back to the centre
    assert barrel.sees([[0, 0, 1000], [0, 0, -1000], [1590, 0, 1000]]).tolist() == [True, False, False]


def test_a_lens_that_folds_inside_the_image_is_refused():
    printed = PAPER["nir1"].model_dump() | {"k1": -0.1241, "k2": -3.4701, "k3": -998.1297}
    with pytest.raises(ValueError, match="folds back"):
        Camera.model_validate(printed)
