"""The stages of a NIR camera: optics, sensor and processing."""

import numpy as np
import pytest

import eyeshine
from eyeshine.hardware.capture import Frame
from eyeshine.hardware.capturing.auto_exposure import TARGET_LEVEL, ExposureControl
from eyeshine.hardware.capturing.sequencer import EXPOSURE_TRIALS
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.tools.rig_design.signal import examine_camera, reference_world, skin_mask
from eyeshine.twin.rendering.defocus import discs_px, spread
from eyeshine.twin.rendering.optics import Optics
from eyeshine.twin.rendering.signal_to_noise import nir_noise_e
from eyeshine.twin.rendering.spectra import ambient_w_per_m2_lux, quantum_efficiency
from eyeshine.twin.training.window import nir_window
from eyeshine.twin.truth.faces import GLARE_BLOOM_PX
from tests.rigs import FACING, nir, rig_of
from tests.stand_ins.light_box import LightBox

QUIET = {"shot_noise": False, "read_noise_e": 0, "gain_pattern": 0, "dark_pattern_e": 0, "hot_pixel_share": 0}


def camera_of(**keys):
    return rig_of({"cameras": {"a": nir(**keys)}}).cameras["a"]


def shading_of(camera, window=None):
    window = window or camera.geometry
    return Optics(camera, window).image(np.ones(window.shape, np.float32))


def test_vignetting_follows_the_field_up_to_a_cap_unless_it_is_given():
    natural = np.cos(np.arctan(np.hypot(120, 120) / 500)) ** 4
    assert shading_of(camera_of())[0, 0] == pytest.approx(natural, abs=0.005)
    assert shading_of(camera_of(focal_px=100))[0, 0] == pytest.approx(0.5, abs=0.005)
    assert shading_of(camera_of(sensor={"vignetting": 0.7}))[-1, 0] == pytest.approx(0.3, abs=0.005)
    assert shading_of(camera_of(sensor={"vignetting": 0})) == pytest.approx(1, abs=1e-5)


def test_vignetting_is_about_the_principal_point_and_a_window_has_its_own_part_of_it():
    camera = camera_of(cx_px=90, cy_px=140, sensor={"vignetting": 0.6})
    whole = shading_of(camera)
    assert np.unravel_index(whole.argmax(), whole.shape) == (140, 90)
    window = camera.geometry.window(150, 30, 20, 20, 1 / 3)
    assert shading_of(camera, window) == pytest.approx(whole[31:90:3, 151:210:3], abs=1e-4)


def test_the_circle_of_confusion_is_a_thin_lenss():
    camera = camera_of(focal_px=2000, sensor={"pitch_um": 6, "f_number": 1.4, "focus_mm": 800})
    ranges_mm = np.array([400, 800, 3000])
    images_mm, sensor_mm = 1 / (1 / 12 - 1 / ranges_mm), 1 / (1 / 12 - 1 / 800)
    assert discs_px(camera, ranges_mm) == pytest.approx(12 / 1.4 * (1 - sensor_mm / images_mm) / 0.006)
    with pytest.raises(InputError, match="focus_mm: is too near for a lens of 100 mm"):
        camera_of(focal_px=10_000, sensor={"pitch_um": 10, "focus_mm": 90})


@pytest.mark.parametrize("disc_px", [-30, 4, 12])
def test_a_point_becomes_a_disc_with_all_its_light(disc_px):
    point = np.zeros((81, 81), np.float32)
    point[40, 40] = 1
    disc = spread(point, np.full(point.shape, disc_px))
    assert disc.sum() == pytest.approx(1, rel=0.01)
    assert 4 * (disc.sum(0) @ (np.arange(81) - 40) ** 2) ** 0.5 == pytest.approx(abs(disc_px), rel=0.1)


def test_a_blurred_background_stays_behind_and_a_blurred_foreground_has_a_soft_edge():
    is_near = np.tile(np.arange(80) < 40, (40, 1))
    image = np.where(is_near, 1, 9).astype(np.float32)
    assert spread(image, np.where(is_near, 0, -16)) == pytest.approx(image, rel=1e-3)
    edge = spread(image, np.where(is_near, 16, 0))[20]
    assert edge[39:41].mean() == pytest.approx(5, abs=0.1) and np.diff(edge).max() < 0.8
    assert edge[[25, 55]] == pytest.approx([1, 9], rel=1e-3)


def test_a_face_is_sharp_only_near_the_focus_in_frames_and_in_training_windows(world_of):
    def details(**sensor):
        camera = nir(exposure_s=0.001, bits=12, sensor=QUIET | {"pitch_um": 20, "f_number": 1.4} | sensor)
        rig = {"cameras": {"a": camera}, "pattern": [{"name": "face"}]}
        world = world_of(rig, subjects=[FACING])
        images = (
            world.nir_radiance("a", ("a-light",), False, 0, 0),
            nir_window(world, world.at(0), "a", world.cameras["a"], "face").astype(float),
        )
        return np.array([np.diff(image[90:150, 90:150]).std() for image in images])

    dim = {"full_well_e": 1e6}
    sharp = details(**dim)
    assert details(**dim, focus_mm=750) == pytest.approx(sharp, rel=0.02)
    assert (details(**dim, focus_mm=250) < 0.5 * sharp).all()


def blot_px(wells, **sensor):
    """The radius of what a point of light saturates, on skin."""
    box = LightBox(vignetting=0, **QUIET, **sensor)
    electrons = np.full(box.shape, 4000.0)
    electrons[60, 80] += wells * box.spec.full_well_e
    return (np.sum(box.levels(electrons) == 4095) / np.pi) ** 0.5


def test_glare_swells_and_a_glint_stays_small():
    assert blot_px(1000, blooming=0) + 1 < blot_px(1000) < blot_px(1000, blooming=5) - 1
    assert 0 < blot_px(5) < 1.5
    assert blot_px(200) == pytest.approx(GLARE_BLOOM_PX, abs=0.6)


def test_dark_current_grows_with_the_exposure_and_has_shot_noise():
    box = LightBox(16, dark_current_e_per_s=40_000, black_level=0.05, hot_pixel_share=0)
    for exposure_s in (0.001, 0.04):
        first, second = ((box.levels(0, exposure_s) / 65535 - 0.05) * 10_000 for _ in range(2))
        assert first.mean() == pytest.approx(40_000 * exposure_s, rel=0.02)
        assert np.var(first - second) / 2 == pytest.approx(40_000 * exposure_s + 8**2, rel=0.04)


def test_hot_pixels_stay_where_they_are_in_a_unit():
    one, other = (LightBox(seed=seed, hot_pixel_share=0.01, hot_pixel_e_per_s=5e4) for seed in (1, 2))
    first, second, others = (box.levels(0, 0.03) > 70 for box in (one, one, other))
    assert first.mean() == pytest.approx(0.01, rel=0.25)
    assert (first == second).all() and (first & others).sum() < 10


def test_the_tone_curve_is_a_power_and_leaves_no_gaps_between_eight_bit_levels():
    box = LightBox(8, vignetting=0, black_level=0, processing={"gamma": 2.2})
    assert box.levels(2000).mean() == pytest.approx(255 * 0.2 ** (1 / 2.2), abs=0.5)
    assert set(range(20, 60)) <= set(box.levels(np.linspace(0, 500, 160)).ravel())


def test_noise_reduction_keeps_edges_and_sharpening_overshoots_them():
    def profile(**processing):
        levels = LightBox(vignetting=0, processing=processing).levels(np.repeat([2000, 6000], 80))
        return levels[:, :50].std(), levels.mean(0)

    (raw_noise, raw), (less_noise, denoised) = profile(), profile(noise_reduction=1)
    assert less_noise < 0.4 * raw_noise and denoised == pytest.approx(raw, rel=0.01)
    assert profile(sharpening=1.5)[1].max() > 1.04 * raw.max()


def test_jpeg_leaves_its_blocks():
    steps = np.abs(
        np.diff(LightBox(8, processing={"jpeg_quality": 10}).levels(np.linspace(0, 9000, 160)) * 1.0)
    )
    assert steps[:, 7::8].mean() > 3 * steps[:, 3::8].mean()


UNUSUAL = [
    {"processing": {"gamma": 2.2}, "black_level": 0.06, "dark_current_e_per_s": 1e5, "vignetting": 0.8},
    {"saturation_e": 6000, "black_level": 0.1},
    {"processing": {"gamma": 3, "sharpening": 2, "noise_reduction": 0.7, "jpeg_quality": 50}},
]


@pytest.mark.parametrize("sensor", UNUSUAL)
@pytest.mark.parametrize("e_per_s", [1e6, 4e7])
def test_automatic_exposure_settles_and_stays(sensor, e_per_s):
    box = LightBox(8, **sensor)
    control = ExposureControl(rig_of({"cameras": {"a": nir(sensor=sensor)}}).schedule.exposures["a"])
    exposures_s, scene = [], e_per_s * np.sin(np.linspace(0, np.pi, 160))
    for _ in range(EXPOSURE_TRIALS + 5):
        exposures_s.append(control.exposure_s)
        control.adapt([frame := Frame(box.frame(scene * control.exposure_s, control.exposure_s), 0)])
    assert len(set(exposures_s[EXPOSURE_TRIALS:])) == 1
    white = box.frame(1e6).mean()
    assert np.percentile(frame.pixels, 99.5) / white == pytest.approx(TARGET_LEVEL, abs=0.09)


@pytest.mark.parametrize("sensor", UNUSUAL[:2])
def test_the_noise_that_is_worked_out_is_that_of_the_frames(sensor):
    box = LightBox(8, **sensor | {"vignetting": 0})
    linear_e = np.vectorize(lambda level: box.spec.tone.linear(level / 255) * box.spec.full_well_e)
    first, second = (linear_e(box.levels(3000)) for _ in range(2))
    charge_e = 3000 + 0.01 * box.spec.dark_current_e_per_s
    assert np.std(first - second) / 2**0.5 == pytest.approx(nir_noise_e(box.camera, charge_e), rel=0.03)


def test_rig_show_counts_the_dark_corners_and_agrees_with_its_frames():
    def examined(**sensor):
        rig = rig_of({"cameras": {"a": nir(exposure_s=0.004, sensor=sensor)}})
        world = reference_world(rig, np.array([110.0, 60, 750]))
        figures, frames = examine_camera(world, "a")
        tone = rig.cameras["a"].sensor.tone
        level = tone.linear(np.median(frames["a"].pixels[skin_mask(world, "a")]) / 255)
        assert figures.frames[0].saturation == pytest.approx(level, abs=0.01)
        return figures.frames[0].snr

    assert examined(**UNUSUAL[0]) < 0.8 * examined(vignetting=0)


def test_the_truths_snr_sees_through_a_tone_curve_and_a_black_level():
    def snr(**sensor):
        rig = {"cameras": {"a": nir(exposure_s=0.004, sensor=sensor)}}
        return eyeshine.render({"rig": rig, "count": 1, "subjects": [FACING]})[0].truth.nir["a"].skin_snr

    usual = snr()
    assert snr(processing={"gamma": 2.2}, black_level=0.1) == pytest.approx(usual, rel=0.06)
    assert 0 < snr(dark_current_e_per_s=1e6) < 0.8 * usual
    assert snr(saturation_e=300, read_noise_e=0, dark_pattern_e=0) == 0


def test_efficiency_and_daylight_between_the_usual_wavelengths():
    assert quantum_efficiency({940: 0.1, 840: 0.3}, 865) == pytest.approx(0.25)
    sun = {nm: ambient_w_per_m2_lux("sun", "bandpass", nm) * 110e3 for nm in range(780, 1001, 10)}
    assert (sun[850], sun[940]) == pytest.approx((48.2, 22.3), rel=0.03)  # ASTM G173 at 1 nm
    assert min(sun, key=sun.get) in (940, 950) and sun[1000] > 1.4 * sun[940]
    for light in ("sun", "tungsten", "led"):
        for nm in (780, 812.5, 1000):
            assert (
                ambient_w_per_m2_lux(light, "longpass", nm) > ambient_w_per_m2_lux(light, "bandpass", nm) > 0
            )
