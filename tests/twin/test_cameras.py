"""Depths, shutters and wide lenses are rendered as they are, and the pipeline makes use of that."""

from dataclasses import replace

import numpy as np
import pytest

from eyeshine.pipeline.api import create_pipeline
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Material, Part
from eyeshine.twin.scene import Scene
from eyeshine.twin.world import World
from tests.rigs import FACING, nir, rig_of, thermal

FISHEYE = {"band": "nir", "width_px": 640, "height_px": 400, "lens": "fisheye", "fov_deg": 160}
SHARES = (-1, 0, 0.7, 1, 1.3)
SMALL = {"width_px": 96, "height_px": 96, "focal_px": 200}


@pytest.fixture(params=["raycast", "pyrender"])
def renderer(request):
    if request.param == "pyrender":
        request.getfixturevalue("opengl")
    return request.param


def test_more_bits_give_finer_steps_of_the_same_picture(shoot):
    def frame(bits):
        camera = nir(**SMALL, bits=bits, exposure_s=0.005)
        return shoot(rig={"cameras": {"a": camera}}, **FACING).capture.frames["a"]

    finest = frame(16).as_share_of_full_scale()
    for bits in (8, 10, 12, 14):
        coarse = frame(bits)
        assert np.diff(np.unique(coarse.pixels)).min() == (coarse.full_scale + 1) / 2**bits
        assert 2**-bits / 4 < np.abs(coarse.as_share_of_full_scale() - finest).max() < 1.5 * 2**-bits


@pytest.mark.parametrize(("bits", "step"), [(8, 1), (10, 16), (14, 1), (16, 1)])
def test_a_thermal_camera_of_any_depth_gives_a_pose(shoot, bits, step):
    shot = shoot(rig={"cameras": {"heat": thermal(bits=bits)}}, **FACING)
    pixels = shot.capture.thermal.pixels
    assert (pixels.itemsize, np.diff(np.unique(pixels)).min()) == (1 if bits == 8 else 2, step)
    (face,) = create_pipeline(shot.calibration).register(shot.capture).faces
    assert face.rig_from_head.angle_to_deg(shot.truth.rig_from_head) < 7


def test_each_row_of_a_rolling_shutter_shows_its_own_moment(world_of):
    def world(**shutter):
        return world_of(rig={"cameras": {"a": nir(**SMALL, **shutter)}}, motion={"x_mm_s": 1000}, **FACING)

    def row_at(world, row, time_s):
        return world.nir_radiance("a", ("a-light",), False, time_s, time_s)[row]

    rolling, at_once = world(shutter="rolling", readout_s=0.03), world()
    for row in (28, 70):
        shown, delay_s = row_at(rolling, row, 0), 0.03 * (row - 47.5) / 96
        misses = {share: np.abs(shown - row_at(at_once, row, share * delay_s)).sum() for share in SHARES}
        assert min(misses, key=misses.get) == 1


@pytest.mark.parametrize("motion", [{"x_mm_s": 400}, {"y_mm_s": 400}])
def test_the_fit_takes_each_row_at_its_own_time(shoot, motion):
    """The head is in the top rows of one camera and the bottom rows of the other."""
    shutter = {"shutter": "rolling", "readout_s": 0.03, "exposure_s": 0.002, "height_px": 480}
    cameras = {"a": nir(-60, cy_px=110, **shutter), "b": nir(60, cy_px=370, **shutter)}
    light = {"shape": "board", "position_mm": [0, -50, 0], "led_mw_per_sr": 400}
    shot = shoot(rig={"cameras": cameras, "lights": {"board": light}}, motion=motion, **FACING)
    at_once = {name: each.model_copy(update={"readout_s": 0}) for name, each in shot.capture.sources.items()}

    def range_error_mm(capture):
        (face,) = create_pipeline(shot.calibration).register(capture).faces
        missed_mm = abs(face.rig_from_head.translation_mm[2] - shot.truth.rig_from_head.translation_mm[2])
        return missed_mm, face.position_uncertainty_mm[2]

    (missed_mm, interval_mm), (ignoring_mm, _) = map(
        range_error_mm, (shot.capture, replace(shot.capture, sources=at_once))
    )
    assert missed_mm < min(interval_mm, 0.75 * ignoring_mm)


@pytest.mark.parametrize("angle_deg", [0, 45, 76])
def test_a_fisheye_shows_a_point_as_far_out_as_its_angle(renderer, angle_deg):
    rig = rig_of({"cameras": {"a": FISHEYE | {"band": "thermal"}}, "calibration_error": {"scale": 0}})
    angle_rad = np.radians(angle_deg)
    across, ahead = np.array(
        [[np.cos(angle_rad), 0, -np.sin(angle_rad)], [np.sin(angle_rad), 0, np.cos(angle_rad)]]
    )
    corners_mm = np.array([[600 * ahead + x * across + (0, y, 0) for x in (-25, 25)] for y in (-25, 25)])
    hot = Part.of(*shapes.sheet(corners_mm), Material(0.5, 80.0))
    image = World(Scene(subjects=[]), rig, 0, renderer, props=[hot]).thermal_radiance("a", 0.0)
    found_px = np.argwhere(image > (image.max() + np.median(image)) / 2).mean(0)[::-1]
    assert found_px == pytest.approx((319.5 + 320 * angle_deg / 80, 199.5), abs=0.5)


def test_a_face_60_degrees_off_a_fisheyes_axis_is_registered(shoot, renderer):
    camera = FISHEYE | {"width_px": 800, "aim_at_mm": [866, 0, 500]}
    light = {"shape": "board", "position_mm": [0, -40, 0]}
    rig = {"cameras": {"a": camera}, "lights": {"board": light}}
    shot = shoot(rig=rig, renderer=renderer, **FACING | {"distance_mm": 450, "yaw_deg": 15})
    (face,) = create_pipeline(shot.calibration).register(shot.capture).faces
    assert face.status == "ok"
    assert face.rig_from_head.angle_to_deg(shot.truth.rig_from_head) < 6
