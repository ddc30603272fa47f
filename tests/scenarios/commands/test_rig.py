from pathlib import Path

import cv2
import numpy as np
import pytest

from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.hardware.rig.irradiance import duty_by_light, irradiance_at, worst_irradiance
from eyeshine.hardware.rig.keys import keys_of
from eyeshine.hardware.rig.reading import PRESETS, read_rig
from eyeshine.scenarios.tools.rig_design.coverage import face_place_mm, shared_size_mm
from eyeshine.scenarios.tools.rig_design.signal import examine_camera, reference_world, skin_mask
from eyeshine.twin.devices import twin_devices
from eyeshine.twin.truth.faces import truth_at
from tests.rigs import rig_of

STORED = Path(__file__).parents[2] / "stored/v1/rigs"
SMALL = {"band": "nir", "width_px": 160, "height_px": 160, "focal_px": 500}
SMALL_FILE = "cameras: {cam: {band: nir, width_px: 96, height_px: 96, focal_px: 250, %s}}"


@pytest.mark.parametrize(
    "keys",
    [
        {"cameras": {"cam": SMALL | {"bits": 10, "shutter": "rolling"}, "heat": SMALL | {"band": "thermal"}}},
        {
            "cameras": {
                "cam": SMALL | {"exposure_s": 0.002, "position_mm": [0, 200, 0], "aim_at_mm": [0, 0, 800]}
            },
            "lights": {
                "near": {"at": "cam", "led_mw_per_sr": 4000, "switching": "strobe"},
                "far": {"position_mm": [200, 0, 0], "led_mw_per_sr": 1000, "switching": "strobe"},
            },
            "pattern": ["near", "far"],
        },
    ],
)
def test_the_figures_are_those_of_the_twins_frames(keys):
    rig = rig_of(keys)
    world = reference_world(rig, face_place_mm(rig, rig.distance_mm))
    sequencer = FlashSequencer(twin_devices(world), rig.timing)
    captures = [sequencer.capture() for _ in range(12)][3:]
    for name in rig.cameras:
        figures, skin = examine_camera(world, name)[0], skin_mask(world, name)
        if name == world.cameras.main:
            assert figures.face_width_px == pytest.approx(truth_at(world, 0)[0].face_width_px, rel=0.02)
        for frame in figures.frames:
            levels = np.array([each.frames[frame.name].as_share_of_full_scale() for each in captures])
            # An automatic exposure wavers, which is not noise.
            on_skin = levels[:, skin] - levels[:, skin].mean(1, keepdims=True)
            level, noise = np.median(levels[:, skin]), np.sqrt(on_skin.var(0, ddof=1).mean())
            if figures.band == "nir":
                assert frame.saturation == pytest.approx(level, rel=0.05)
            black = 0.01 if figures.band == "nir" else np.median(levels[:, :10])
            assert frame.snr == pytest.approx((level - black) / noise, rel=0.15)


def test_irradiance_follows_the_inverse_square_law_and_the_duty():
    led = {"at": "cam", "led_mw_per_sr": 1000, "switching": "strobe"}
    rig = rig_of(
        {
            "cameras": {"cam": SMALL | {"exposure_s": 0.0018, "rate_hz": 50}},
            "lights": {"a": led, "b": led, "steady": led | {"switching": "steady"}},
            "pattern": ["a", "b"],
        }
    )
    face_mm = np.array([0, 0, 500.0])
    # Each gives 4 W/m² there, and a strobe is on for 2 ms in 40.
    assert list(vars(irradiance_at(rig, face_mm)).values()) == pytest.approx([8, 4.4, 12])
    assert worst_irradiance(rig).stuck_on_w_per_m2 == pytest.approx(75)


def test_the_duty_of_relays_is_a_close_bound_on_the_twins():
    small = {"width_px": 32, "height_px": 32, "cx_px": 16, "cy_px": 16}
    rig = rig_of({"preset": "paper", "cameras": {"nir1": small, "nir2": small, "thermal": None}})
    devices = twin_devices(reference_world(rig, np.array([0, 0, 1000.0])))
    FlashSequencer(devices, rig.timing).capture()
    for light, duty in duty_by_light(rig).items():
        assert 0.55 * duty < devices.lights.lit_s(light, -1, 1) / rig.timing.least_flash_interval_s <= duty


def test_the_shared_space_is_where_the_fields_overlap():
    def pair(x_mm):
        return rig_of({"cameras": {"a": SMALL, "b": SMALL | {"position_mm": [x_mm, 0, 0]}}})

    assert shared_size_mm(pair(100), face_place_mm(pair(100), 1000)) == pytest.approx((220, 320), abs=3)
    assert shared_size_mm(pair(400), face_place_mm(pair(400), 1000)) is None


def test_show_draws_warns_and_replaces_only_its_own_picture(eyeshine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(SMALL_FILE % "exposure_s: 0.03")
    Path("mine.png").write_text("a photograph")
    (shown,) = eyeshine("rig", "show", "mine.yaml", "--distance-mm", 800, "--json").lines
    assert shown["picture"] == "mine-2.png" and cv2.imread("mine-2.png").std() > 10
    assert shown["cameras"][0]["frames"][0]["saturation"] > 1
    assert shown["warnings"] == ["the face is under 60 px wide in cam", "skin is burnt out in cam"]
    assert eyeshine("rig", "show", "mine.yaml", "--out", "mine-2.png").status == 0
    for bad in (
        ["--out", "mine.png"],
        ["--out", "a.gif"],
        ["--distance-mm", "0.8"],
        ["--distance-mm", "nan"],
    ):
        assert eyeshine("rig", "show", "mine.yaml", *bad).status == 2
    assert Path("mine.png").read_text() == "a photograph"


@pytest.mark.parametrize("source", [*PRESETS, STORED / "example.yaml", STORED / "li.yaml"])
def test_a_converted_rig_is_the_same_rig(eyeshine, tmp_path, source):
    before = read_rig(source)
    assert rig_of(keys_of(before)).model_dump() == before.model_dump()
    assert eyeshine("rig", "convert", source, "--out", tmp_path / "new.yaml").status == 0
    assert eyeshine("rig", "convert", source, "--out", tmp_path / "new.yaml").status == 2
    after = read_rig(tmp_path / "new.yaml")
    assert (after.all_lights, after.timing, after.geometry) == (
        before.all_lights,
        before.timing,
        before.geometry,
    )
    for name, camera in before.cameras.items():
        point_mm, converted = [100, -50, 900], after.cameras[name]
        assert converted.geometry.project(point_mm) == pytest.approx(
            camera.geometry.project(point_mm), abs=1e-3
        )
        assert (converted.sensor, converted.device) == (camera.sensor, camera.device)
