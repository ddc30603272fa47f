import numpy as np
import pytest

from eyeshine.hardware.geometry import Transform
from eyeshine.pipeline.fused.landmarks import Landmarks, crop_round
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.unknown_lens import assumed_camera, likely_camera

IMAGE = np.zeros((480, 640))


def exact_landmarks(camera, range_mm):
    pose = Transform(translation_mm=np.array([0, 0, range_mm])) @ Transform.from_angles((30, 10, 0))
    points_px = camera.project(pose.apply(reference_head().facing_mm))
    return Landmarks("nir", crop_round(camera, pose), points_px, np.full(points_px.shape, 0.5), 9.0)


def test_faces_of_one_size_tell_a_wide_lens_from_a_long_one():
    wide, long = (
        likely_camera(IMAGE, [exact_landmarks(assumed_camera(IMAGE, focal), 600 * focal)]).fx_px / 640
        for focal in (0.6, 3.0)
    )
    assert (wide < 0.9, long > 2) == (True, True)


@pytest.mark.parametrize("range_m", [1, 10, 15, 20, 30, 100])
def test_a_face_at_any_range_has_a_pose(range_m):
    camera = assumed_camera(IMAGE, 2 * range_m)
    pose = HeadState.from_landmarks(camera, exact_landmarks(camera, 1000 * range_m)).pose()
    assert pose.as_angles() == pytest.approx((30, 10, 0), abs=0.5)
    assert pose.translation_mm[2] == pytest.approx(1000 * range_m, rel=0.01)
