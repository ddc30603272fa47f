from dataclasses import replace

import numpy as np
import pytest

from eyeshine.hardware.capture import Frame
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.tools.rig_design.signal import skin_mask
from eyeshine.twin.devices import twin_devices
from tests.playing import samples, scored

RIG = {
    "cameras": {
        "cam": {"band": "nir", "width_px": 320, "height_px": 320, "focal_px": 900, "exposure_s": 0.001}
    },
    "lights": {"ring": {"shape": "ring", "at": "cam", "radius_mm": 20}},
}
FACING = {"rig": RIG, "distance_mm": 600, "x_mm": 0, "y_mm": 0, "pupil_mm": 6}
FLAT = {"power_dioptres": 0, "tilt_deg": 0, "wrap_deg": 0}


def measured(shot, face=None, capture=None):
    return scored(shot, face, capture).signal


@pytest.fixture(scope="module")
def bare(shoot):
    return shoot(**FACING)


def test_contrast_is_read_from_the_pixels_at_the_true_pupil(bare):
    true_px, (rows, columns) = bare.truth.frames_px["cam"], np.indices((320, 320))
    pixels = np.full((320, 320), 102.55)  # 100 over black
    for eye, level in (("right_eye", 202.55), ("left_eye", 27.55)):
        pixels[np.hypot(columns - true_px[eye][0], rows - true_px[eye][1]) < 4.5] = level
    painted = replace(bare.capture, frames={"cam": Frame(np.rint(pixels).astype(np.uint8), 0.0)})
    contrasts = [each.contrast for each in measured(bare, capture=painted).pupils.values()]
    assert contrasts == pytest.approx([1 / 3, -0.6], abs=0.01)


def test_the_snr_is_what_two_frames_of_a_still_face_show(bare):
    camera, frames = twin_devices(bare.world).nir["cam"], []
    for _ in range(2):
        camera.trigger(0.001)
        frames.append(camera.fetch(1.0).pixels[skin_mask(bare.world, "cam")] - 2.55)
    seen = np.median(frames[0]) / (np.std(frames[0] - frames[1]) / 2**0.5)
    assert measured(bare).nir_snr["cam"] == pytest.approx(seen, rel=0.15) and seen > 10


def test_a_pupil_that_is_far_off_or_not_reported_is_not_found(bare):
    true_px = bare.truth.frames_px["cam"]
    pupils_px = {"right_eye": true_px["right_eye"] + (0.75, 0), "left_eye": true_px["left_eye"] + (0, 3)}
    faces = [scored(bare, Face(bare.truth.rig_from_head, pupils_px={"cam": pupils_px})), scored(bare, None)]
    assert samples("pupil_error_mm", *faces) == pytest.approx([0.5, 2], rel=0.05)
    assert samples("pupil_found_rate", *faces) == [True, False, False, False]


def test_glare_takes_a_reflecting_lens_and_a_closed_eye_is_not_counted(shoot):
    mirrored, matt = (
        measured(shoot(**FACING, yaw_deg=3, eyewear=FLAT | {"surface_reflectance": share})).pupils.values()
        for share in (0.05, 0)
    )
    assert {each.contrast for each in mirrored if each.under_glare} == {0}
    assert [each.under_glare for each in matt] == [False, False]
    assert measured(shoot(**FACING, lids_closed=1)).pupils == {}
