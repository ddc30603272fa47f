import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.camera import Camera

IMAGE = {"width_px": 1280, "height_px": 800, "cx_px": 644.0, "cy_px": 395.0}
PINHOLE = Camera(**IMAGE, fx_px=700, fy_px=705, k1=0.25, k2=-0.13, p1=0.002, p2=-0.001)
RATIONAL = Camera(
    **IMAGE, fx_px=600, fy_px=603, lens="rational", k1=0.6, k2=0.05, k3=0.001, k4=0.95, k5=0.18, k6=0.008, p1=2e-4, p2=-1e-4
)  # fmt: skip
FISHEYE = Camera(**IMAGE, fx_px=480, fy_px=482, lens="fisheye", k1=-0.01, k2=0.02, k3=-0.01, k4=0.002)
# Its image circle lies inside the image, and its curve folds back before the corners.
CIRCULAR = Camera(**IMAGE, fx_px=280, fy_px=280, lens="fisheye", k1=-0.02, k2=-0.02)

mounts = st.fixed_dictionaries(
    {
        "rotation_rad": st.tuples(*[st.floats(-1, 1)] * 3),
        "translation_mm": st.tuples(*[st.floats(-300, 300)] * 3),
    }
)
cameras = st.builds(
    lambda camera, mount, k1: camera.changed(**mount, k1=camera.k1 + k1),
    st.sampled_from([PINHOLE, RATIONAL, FISHEYE, CIRCULAR]),
    mounts,
    st.floats(0, 0.02),
)
pixels = st.tuples(st.floats(0, 1279), st.floats(0, 799)) | st.sampled_from([(0, 0), (1279, 799), (644, 395)])


def direction(off_axis_deg, bearing_deg=0.0):
    off, bearing = np.broadcast_arrays(np.radians(off_axis_deg), np.radians(bearing_deg))
    return np.stack([np.sin(off) * np.cos(bearing), np.sin(off) * np.sin(bearing), np.cos(off)], -1)


@given(cameras, st.floats(0, 84), st.floats(0, 360), st.floats(100, 4000))
def test_projection_and_its_derivative_agree_with_opencv(camera, off_axis_deg, bearing_deg, range_mm):
    local = range_mm * direction(off_axis_deg + 1e-3, bearing_deg)
    opencv, by_shift = (cv2.fisheye, slice(11, 14)) if camera.lens == "fisheye" else (cv2, slice(3, 6))
    pixel, derivatives = opencv.projectPoints(
        local[None, None], np.zeros(3), np.zeros(3), *camera.as_opencv()
    )
    expected = pytest.approx(pixel.ravel(), rel=1e-9, abs=1e-6)
    assert camera.project(camera.camera_from_rig.inverse().apply(local)) == expected
    assert camera.distort(local[:2] / local[2]) == expected
    assert camera.jacobian(local) == pytest.approx(derivatives[:, by_shift], rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("camera", [PINHOLE, RATIONAL, FISHEYE])
def test_the_derivative_holds_on_the_axis_and_for_arrays(camera):
    on_axis = camera.jacobian(np.broadcast_to([0, 0, 500], (4, 5, 3)))
    assert on_axis.shape == (4, 5, 2, 3)
    assert on_axis[3, 4] == pytest.approx(camera.focal_px[:, None] * np.eye(2, 3) / 500)


@given(cameras, pixels)
def test_pixels_in_the_field_return_from_their_rays_and_the_others_are_harmless(camera, pixel):
    point = camera.centre_mm + 900 * camera.rays(pixel)
    assert np.linalg.norm(camera.rays(pixel)) == pytest.approx(1)
    assert np.isfinite(camera.undistort(pixel)).all()
    assert camera.sees(point) == camera.in_field(pixel)
    if camera.in_field(pixel):
        assert camera.project(point) == pytest.approx(pixel, abs=1e-4)
        assert camera.distort(camera.undistort(pixel)) == pytest.approx(pixel, abs=1e-4)
        assert camera.window(100, 50, 40, 40, zoom=4).project(point) == pytest.approx(
            (np.array(pixel) - (100, 50) + 0.5) * 4 - 0.5, abs=1e-3
        )


def test_a_fisheye_gives_true_rays_beyond_a_right_angle():
    camera = Camera(**IMAGE, fx_px=400, fy_px=400, lens="fisheye")
    pixel = camera.principal_px + 400 * np.radians(100) * direction(90, 30)[:2]
    assert camera.rays(pixel) == pytest.approx(direction(100, 30))
    assert not camera.in_field(pixel)
    assert camera.sees(900 * direction(np.array([80, 100, 180]), 30)).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "camera",
    [
        PINHOLE,
        RATIONAL,
        FISHEYE,
        CIRCULAR,
        Camera(**IMAGE, fx_px=900, fy_px=900, p1=0.01),
        Camera(**IMAGE, fx_px=900, fy_px=900, lens="rational", k4=-0.3),
        Camera(**IMAGE, fx_px=500, fy_px=500, lens="rational", k4=0.1),
    ],
)
def test_a_camera_sees_just_the_directions_that_its_pixels_look_in(camera):
    directions = direction(np.linspace(0, 180, 1441)[:, None], np.arange(0, 360, 15))
    with np.errstate(all="ignore"):
        found = np.nan_to_num(camera.project(directions)).clip(-1e4, 1e4)
    inside = ((found >= -0.5) & (found <= (1279.5, 799.5))).all(-1) & camera.in_field(found)
    returns = np.linalg.norm(camera.rays(found) - directions, axis=-1) < 1e-6
    assert (camera.sees(700 * directions) != (inside & returns)).sum() <= 24  # the ring at exactly 85°
    assert not camera.sees(700 * directions[681:]).any()
    assert not camera.sees((0, 0, 0))


@pytest.mark.parametrize(
    ("lens", "message"),
    [
        ({"k4": 0.1}, "a pinhole lens has no k4, which belongs to lens: rational or fisheye"),
        ({"lens": "fisheye", "p1": 0.1}, "a fisheye lens has no p1"),
        ({"lens": "fisheye", "k1": -0.3}, "folds back"),
        ({"lens": "rational", "k4": 1.0}, "folds back"),
        ({"lens": "rational", "k1": -4.0, "k4": -4.0001}, "has a pole"),  # all but cancelled by a zero
    ],
)
def test_an_unsound_lens_is_refused(lens, message):
    with pytest.raises(ValueError, match=message):
        Camera(**IMAGE, fx_px=600, fy_px=600, **lens)


def test_a_file_holds_only_the_terms_of_its_lens():
    common = {*IMAGE, "fx_px", "fy_px", "rotation_rad", "translation_mm", "k1", "k2", "k3"}
    assert set(PINHOLE.model_dump()) - common == {"p1", "p2"}
    assert set(FISHEYE.model_dump()) - common == {"lens", "k4"}
    for camera in (PINHOLE, RATIONAL, FISHEYE):
        assert Camera.model_validate_json(camera.model_dump_json()) == camera
