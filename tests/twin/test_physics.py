"""The twin's models against published or independently computed values."""

import numpy as np
import pytest
from scipy.integrate import quad

from eyeshine.hardware.radiometry import COUNTS_PER_K, band_radiance
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.twin.calibration_error import believed_calibration, true_calibration
from eyeshine.twin.people import reflex
from eyeshine.twin.rendering.sensors import Bolometer, NirSensor
from eyeshine.twin.rendering.surfaces import Air
from tests.rigs import rig_of

SHAPE = (300, 300)


@pytest.mark.parametrize(
    ("angle_deg", "pupil_mm", "defocus", "expected"),
    [(0, 6, 0.86, 30), (1, 6, 0.86, 0.29), (3, 6, 0.86, 0.017), (0.5, 6, 3, 2.3), (0.5, 3, 0.86, 0.15)],
)
def test_the_reflex_by_angle_size_and_focus(angle_deg, pupil_mm, defocus, expected):
    assert reflex.pupil_reflectance(np.radians(angle_deg), pupil_mm, defocus, 0.04) == pytest.approx(
        expected, rel=0.05
    )


@pytest.mark.parametrize("defocus", [0, 2, 6])
def test_the_reflex_conserves_energy(defocus):
    total = quad(
        lambda a: 2 * np.pi * a * reflex.pupil_reflectance(a, 6, defocus, 1), 0, 0.5, points=[0.005, 0.05]
    )[0]
    assert total == pytest.approx(np.pi * 3**2 / reflex.EYE_FOCAL_MM**2, rel=0.01)


@pytest.mark.parametrize(("lux", "age", "expected_mm"), [(0, 25, 7.7), (10, 65, 4.1), (1000, 25, 2.9)])
def test_pupil_size(lux, age, expected_mm):
    assert reflex.pupil_diameter_mm(lux, age) == pytest.approx(expected_mm, abs=0.06)


@pytest.mark.parametrize("temperature_c", [0, 22, 34, 60])
def test_band_radiance_is_plancks(temperature_c):
    kelvin = temperature_c + 273.15
    planck = quad(lambda um: 1.191042e8 / (um**5 * (np.exp(14387.77 / (um * kelvin)) - 1)), 8, 14)[0]
    assert band_radiance(temperature_c) == pytest.approx(planck, rel=0.005)


def test_wind_cools_a_cheek_more_than_a_canthus():
    cheek, canthus = Air(0, 0).surface_c(np.array([0.64, 0.82])) - Air(0, 2).surface_c(np.array([0.64, 0.82]))
    assert Air(0, 2).surface_c(0.64) == pytest.approx(0.42 * 37, abs=0.4)
    assert cheek > canthus > 0


def electrons(exposure, **spec):
    sensor = rig_of({"nir": spec}).cameras["nir1"].sensor.model_copy(update={"hot_pixel_share": 0})
    ccd = NirSensor(sensor, 12, 940, SHAPE, np.random.default_rng(0))
    frames = [ccd.read(np.full(SHAPE, exposure, np.float32), 0.01) for _ in range(2)]
    return [(frame / 4095 - sensor.black_level) * 15_000 for frame in frames]


def test_a_ccds_signal_and_noise():
    first, second = electrons(0.5 * 2 / np.pi * 0.010)  # reflectance 0.5 under 2 W/m² for 10 ms
    assert first.mean() == pytest.approx(7900, rel=0.02)
    assert np.var(first - second) / 2 == pytest.approx(first.mean() + 14**2, rel=0.03)
    assert np.cov(first.ravel(), second.ravel())[0, 1] ** 0.5 == pytest.approx(0.007 * first.mean(), rel=0.1)


def test_a_ccd_saturates_and_its_noise_can_be_switched_off():
    ccd = NirSensor(read_rig().cameras["nir1"].sensor, 8, 940, SHAPE, np.random.default_rng(0))
    assert ccd.read(np.ones(SHAPE, np.float32), 0.01).min() == 255
    assert np.ptp(electrons(1e-3, shot_noise=False, read_noise_e=0, gain_pattern=0, dark_pattern_e=0)) == 0


def test_a_bolometers_gain_noise_and_fixed_pattern():
    bolometer = Bolometer(
        rig_of({"thermal": {"shading_k": 0}}).cameras["thermal"], SHAPE, np.random.default_rng(0)
    )

    def kelvin(scene_c):
        return (
            bolometer.read(np.full(SHAPE, band_radiance(scene_c), np.float32), float(band_radiance(22)))
            / COUNTS_PER_K
        )

    first, second = kelvin(28), kelvin(28)
    assert (kelvin(30) - first).mean() == pytest.approx(2, rel=0.02)
    assert np.std(first - second) / np.sqrt(2) == pytest.approx(0.072, rel=0.05)
    assert np.corrcoef(first.mean(0), second.mean(0))[0, 1] > 0.6  # the columns' pattern stays
    assert kelvin(400).max() * COUNTS_PER_K == pytest.approx(2**14 - 1)


@pytest.mark.parametrize(("scale", "expected_px"), [(0, (0, 0)), (1, (0.19, 0.28))])
def test_the_believed_calibration_errs_by_the_papers_residuals(scale, expected_px):
    rig, rng = rig_of({"calibration_error": {"scale": scale}}), np.random.default_rng(1)
    believed = believed_calibration(rig, rng)
    for name, expected in zip(("nir2", "thermal"), expected_px, strict=True):
        pixels, true = rng.uniform(0, (640, 480), (2000, 2)), true_calibration(rig)[name]
        points = true.centre_mm + true.rays(pixels) * rng.uniform(600, 1500, (2000, 1))
        assert np.sqrt(((believed[name].project(points) - pixels) ** 2).sum(1).mean()) == pytest.approx(
            expected, abs=0.03
        )


def test_a_rig_can_be_redesigned():
    thermal = {"width_px": 320, "height_px": 240, "focal_px": 420}
    cameras = true_calibration(rig_of({"baseline_mm": 200, "nir": {"focal_px": 600}, "thermal": thermal}))
    assert (np.linalg.norm(cameras["nir2"].centre_mm), cameras["nir1"].fx_px, cameras.thermal.shape) == (
        pytest.approx(200),
        pytest.approx(600),
        (240, 320),
    )
    for camera in (cameras["nir2"], cameras.thermal):
        assert camera.project(camera.centre_mm + camera.rays((0, 0))) == pytest.approx((0, 0), abs=0.01)
