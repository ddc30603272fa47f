"""A broken rig gives the true reason, or a right answer; never a wrong one marked ok."""

from dataclasses import replace

import numpy as np
import pytest

from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import DeviceError
from eyeshine.pipeline.api import create_pipeline
from eyeshine.pipeline.health import is_blank
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import run_scenario
from eyeshine.twin.calibration_error import believed_calibration, true_calibration
from eyeshine.twin.devices import twin_devices
from tests.rigs import rig_of
from tests.stand_ins.light_box import LightBox

GLARING = {"kind": "coated", "power_dioptres": -5, "tilt_deg": 8, "wrap_deg": 2, "surface_reflectance": 0.2}


@pytest.fixture(scope="module")
def sound(shoot):
    return shoot(yaw_deg=15)


def believing(**changes):
    return believed_calibration(rig_of({"preset": "paper"} | changes), np.random.default_rng(1))


def replaced(capture, **pixels):
    frames = {
        name: Frame(pixels.get(name, each.pixels), each.time_s) for name, each in capture.frames.items()
    }
    return replace(capture, frames=frames)


def the_face(shot, capture=None, calibration=None):
    """It must be where the person is, and right in pose, whatever its status."""
    (face,) = create_pipeline(calibration or shot.calibration).register(capture or shot.capture).faces
    true = shot.truth.rig_from_head
    assert face.rig_from_head.angle_to_deg(true) < 6
    assert np.linalg.norm(face.rig_from_head.translation_mm - true.translation_mm) < 120
    return face


@pytest.mark.parametrize("size", [0.6, 0.7, 1.35, 1.5])
def test_a_calibration_at_the_wrong_scale(sound, size):
    face = the_face(sound, calibration=believing(calibration_error={"size": size}))
    assert face.reasons == ("calibration_scale",)
    assert 54 < np.linalg.norm(np.diff(face.eyes_mm, axis=0)) < 72


@pytest.mark.parametrize("angle_deg", [0.7, 5, 8])
@pytest.mark.parametrize("camera", ["nir1", "nir2", "thermal"])
def test_a_knocked_camera(sound, camera, angle_deg):
    knocked = {camera: {"faults": {"knocked_deg": angle_deg}}}
    assert the_face(sound, calibration=believing(cameras=knocked)).reasons == ("calibration_drift",)


@pytest.mark.parametrize("level", [0, 255])
def test_a_camera_that_sends_blank_frames_is_named(sound, level):
    blank = np.full((480, 640), level, np.uint8)
    face = the_face(sound, replaced(sound.capture, nir2_face=blank, nir2_eye=blank))
    assert face.reasons == ("dead_camera:nir2",)


def test_a_camera_that_sends_only_noise_is_named(shoot):
    assert the_face(
        shoot(rig={"preset": "paper", "cameras": {"nir1": {"faults": {"dead": True}}}})
    ).reasons == ("dead_camera:nir1",)


@pytest.mark.parametrize("method", ["fused", "paper"])
def test_a_dead_thermal_camera_is_named_and_no_face_is_ok(sound, method):
    capture = replaced(sound.capture, thermal=sound.capture.thermal.pixels * 0)
    result = create_pipeline(sound.calibration, method).register(capture)
    assert result.faults == ("dead_camera:thermal",)
    assert all("dead_camera:thermal" in face.reasons for face in result.faces)


def test_hot_pixels_do_not_make_a_capped_camera_look_alive():
    box = LightBox(10, (640, 480), hot_pixel_share=1e-4)
    assert is_blank(box.frame(0, 0.03), "nir")
    assert not is_blank(box.frame(np.pad(np.full((40, 40), 100), ((220, 220), (300, 300))), 0.03), "nir")


@pytest.mark.parametrize("dead", [False, True])
@pytest.mark.parametrize("bits", [8, 14])
def test_a_bare_room_is_told_from_a_dead_thermal_camera(scenario_of, bits, dead):
    camera = f"{{band: thermal, width_px: 160, height_px: 120, fov_deg: 30, bits: {bits}, faults: {{dead: {dead}}}}}"
    scenario = scenario_of(f"count: 6\nsubjects: []\nrig: {{cameras: {{heat: {camera}}}}}")
    for index in range(len(scenario)):
        frame = twin_devices(scenario.case(index).world()).thermal["heat"].read(0)
        assert is_blank(frame.pixels, "thermal") == dead


def test_a_camera_that_repeats_a_frame_is_named(sound):
    capture = replaced(sound.capture, nir2_eye=sound.capture.frames["nir2_face"].pixels)
    assert the_face(sound, capture).reasons == ("stale_camera:nir2",)


@pytest.mark.parametrize("camera", ["nir1", "nir2", "thermal"])
def test_a_camera_that_shows_an_earlier_moment_is_named(sound, shoot, camera):
    earlier = shoot(yaw_deg=-10, x_mm=-20).capture.frames
    stale = {name: frame.pixels for name, frame in earlier.items() if name.startswith(camera)}
    assert the_face(sound, replaced(sound.capture, **stale)).reasons == (f"stale_camera:{camera}",)


def test_a_fault_that_a_flash_showed_holds_until_the_next_flash(sound):
    pipeline, capture = create_pipeline(sound.calibration), sound.capture
    assert pipeline.register(capture).faces[0].status == "ok"
    dead = replaced(
        capture, nir2_face=np.zeros((480, 640), np.uint8), nir2_eye=np.zeros((480, 640), np.uint8)
    )
    pipeline.register(replace(dead, continues=True))
    (face,) = pipeline.register(Capture({"thermal": capture.thermal}, capture.sources, continues=True)).faces
    assert face.reasons == ("dead_camera:nir2",)


@pytest.mark.parametrize("delay_s", [0.029, 0.030, 0.031, 0.032, 0.035, 0.05])
def test_late_lamps(shoot, delay_s):
    try:
        shot = shoot(rig={"relays": {"delay_s": delay_s}})
        (face,) = create_pipeline(shot.calibration).register(shot.capture).faces
    except DeviceError as error:
        assert "lamps were late" in str(error)
        return
    assert set(face.reasons) - {"no_nir_face"} in ({"lamps_late"}, {"lamps_late_or_weak"})
    true = shot.truth.rig_from_head
    assert np.linalg.norm(face.rig_from_head.translation_mm - true.translation_mm) < 120
    assert face.rig_from_head.angle_to_deg(true) < (7.5 if delay_s == 0.032 else 6)


def test_glare_is_neither_a_pupil_nor_swapped_lamps(scenario_of):
    scenario = scenario_of(
        "seed: 9\ncount: 40\nsubjects: [{distance_mm: 700, x_mm: -50, y_mm: 0, yaw_deg: {uniform: [-6, 6]},"
        f" pitch_deg: {{uniform: [-12, -4]}}, roll_deg: 0, eyewear: {GLARING}}}]"
    )
    metrics = run_scenario(scenario, Options()).metrics
    assert (metrics["stray_pupil_rate"], metrics["false_alarm_rate"], metrics["ok_rate"]) == (0, 0, 1)
    assert metrics["two_pupil_rate"] >= 0.05  # the blots hide a pupil of most of these people


def test_truth_calls_a_pupil_hidden_where_the_frame_is_burnt_out(shoot):
    found = set()
    for pitch_deg in (-11, -8, -5, 15):
        shot = shoot(distance_mm=700, y_mm=0, pitch_deg=pitch_deg, eyewear=GLARING)
        for camera, eye in ((camera, eye) for camera in ("nir1", "nir2") for eye in EYES):
            x, y = np.rint(shot.truth.frames_px[f"{camera}_eye"][eye]).astype(int)
            found.add(
                (
                    bool(shot.capture.frames[f"{camera}_eye"].pixels[y, x] == 255),
                    shot.truth.visible[camera][eye],
                )
            )
    assert {(True, False), (False, True)} <= found
    assert (True, True) not in found


def test_the_papers_method_states_its_uncertainty_and_is_held_to_the_same_rule(sound):
    (face,) = create_pipeline(sound.calibration, "paper").register(sound.capture).faces
    assert face.uncertainty_deg[1] > 9 > face.uncertainty_deg[2]
    assert "uncertain_pose" in face.reasons


def test_every_camera_is_believed_a_little_wrong_and_its_lens_has_flaws_that_no_model_holds():
    rig, points = read_rig(), np.random.default_rng(0).uniform((-200, -150, 800), (100, 150, 1500), (300, 3))
    believed, true = believed_calibration(rig, np.random.default_rng(0)), true_calibration(rig)
    best_possible = type(believed).model_validate(true.model_dump())
    for name in ("nir1", "nir2", "thermal"):
        true_px = true[name].project(points)
        assert 0.1 < np.linalg.norm(believed[name].project(points) - true_px, axis=1).mean() < 0.6
        assert 0.06 < np.linalg.norm(best_possible[name].project(points) - true_px, axis=1).mean() < 0.2
        assert true[name].distort(true[name].undistort(true_px)) == pytest.approx(true_px, abs=1e-4)
