"""From radiance to pixel values. Each instance is one unit, with its own fixed patterns."""

import cv2
import numpy as np

from eyeshine.hardware.radiometry import COUNTS_PER_K, COUNTS_PER_RADIANCE
from eyeshine.hardware.rig.cameras import RigCamera, Sensor
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.noise import normal
from eyeshine.twin.rendering.spectra import quantum_efficiency, transmission

LENS_TRANSMISSION = 0.8  # assumed
PHOTON_J_NM = 1.986e-16
BLACK_LEVEL = 0.01  # of full scale
HALO_SHARE, HALO_SIGMA_PX = 0.02, 4.0  # the tail of the lens's blur, which makes glare swell (assumed)

THERMAL_BITS = 14  # with fewer the steps are coarser, and with more the range is wider


def electrons_per_exposure(spec: Sensor, wavelength_nm: int) -> float:
    """That a pixel collects for each W s/m²/sr of radiance times time."""
    given = spec.quantum_efficiency or quantum_efficiency(spec.response, wavelength_nm)
    efficiency = given[wavelength_nm] if isinstance(given, dict) else given
    collected_m2_sr = (spec.pitch_um * 1e-6) ** 2 * LENS_TRANSMISSION * np.pi / (4 * spec.f_number**2)
    return float(
        efficiency * transmission(spec.filter, wavelength_nm) * collected_m2_sr * wavelength_nm / PHOTON_J_NM
    )


class NirSensor:
    def __init__(
        self, camera: RigCamera, wavelength_nm: int, shape: tuple[int, int], rng: np.random.Generator
    ) -> None:
        self._spec, self._bits, self._rng = camera.sensor, camera.bit_depth, rng
        spec = camera.sensor
        self._gains = np.float32(electrons_per_exposure(spec, wavelength_nm)) * (
            1 + spec.gain_pattern * normal(rng, shape)
        )
        self._dark_e = spec.dark_pattern_e * normal(rng, shape)

    def read(self, exposure: Array, lit_readout: float = 0.0) -> Array:
        """`exposure` is radiance times seconds; `lit_readout` is the lit time in readout over exposure."""
        spec = self._spec
        light = _blur(exposure, spec.blur_px)
        light = cv2.addWeighted(
            light, 1 - HALO_SHARE, _halo(light, HALO_SIGMA_PX * spec.blur_px / 0.7), HALO_SHARE, 0
        )
        electrons = np.multiply(light, self._gains, out=light)
        electrons += np.float32(spec.smear * lit_readout) * electrons.sum(0)
        noise = (self._dark_e, normal(self._rng, electrons.shape), spec.shot_noise, spec.read_noise_e)
        levels = _digitised(electrons, *noise, spec.full_well_e, 2**self._bits - 1)
        return levels.astype(np.uint8) if self._bits == 8 else levels << (16 - self._bits)


@compiled(error_model="numpy")
def _digitised(
    electrons: Array,
    dark_e: Array,
    draws: Array,
    shot_noise: bool,
    read_noise_e: float,
    full_well_e: float,
    top: int,
) -> Array:
    levels = np.empty(electrons.shape, np.uint16)
    for row in range(electrons.shape[0]):
        for column in range(electrons.shape[1]):
            # Where counts are too few for Poisson's law to be Gaussian, the read noise hides the difference.
            spread = np.sqrt(np.float32(max(electrons[row, column], 0) * shot_noise + read_noise_e**2))
            share = (electrons[row, column] + dark_e[row, column] + spread * draws[row, column]) / full_well_e
            levels[row, column] = min(max(share + BLACK_LEVEL, 0), 1) * top + 0.5
    return levels


class Bolometer:
    """Noise figures are multiples of the NETD (assumed)."""

    def __init__(self, camera: RigCamera, shape: tuple[int, int], rng: np.random.Generator) -> None:
        spec, self._bits = camera.sensor, camera.bit_depth
        self._spec, self._rng, self._noise = spec, rng, spec.netd_k * COUNTS_PER_K
        rows, columns = (np.linspace(-1, 1, size, dtype=np.float32) for size in shape)
        shading_k = spec.shading_k if spec.accuracy_k else 0.0
        shading = shading_k * COUNTS_PER_K * (rows[:, None] ** 2 + columns**2) / 2
        pattern = self._striped(shape, 0.5 * spec.fixed_pattern * self._noise, 0.6, 0.2)
        offset = np.float32(rng.uniform(1500, 3500))
        self._offsets = shading + pattern if camera.radiometric else offset + shading + pattern
        self._gains = COUNTS_PER_RADIANCE * (1 + 0.002 * spec.fixed_pattern * normal(rng, shape))
        self._gain_seed = int(offset)  # a unit keeps its way of setting the contrast

    def read(self, radiance: Array, shutter_radiance: float) -> Array:
        """The shutter calibration has levelled the pixels at the shutter's radiance."""
        counts = _blur(radiance, self._spec.blur_px)
        counts -= shutter_radiance
        counts *= self._gains
        counts += self._offsets
        counts += self._striped(radiance.shape, self._noise, 0.15, 0.15)
        counts += COUNTS_PER_RADIANCE * shutter_radiance + 0.5
        pixels = counts.clip(0, 2 ** max(self._bits, THERMAL_BITS) - 1, out=counts).astype(np.uint16)
        if self._bits == 8:
            return with_automatic_gain(pixels, random_stream(self._gain_seed))
        lost_bits = max(THERMAL_BITS - self._bits, 0)
        return pixels >> lost_bits << lost_bits if lost_bits else pixels

    def _striped(self, shape: tuple[int, ...], counts: float, column_share: float, row_share: float) -> Array:
        noise = normal(self._rng, shape)
        noise += column_share * normal(self._rng, shape[1:])
        noise += row_share * normal(self._rng, (shape[0], 1))
        return np.multiply(noise, np.float32(counts), out=noise)


def with_automatic_gain(counts: Array, rng: np.random.Generator) -> Array:
    """The 8-bit picture of a camera that sets its own contrast. What is small and warm burns out."""
    low, high = np.percentile(counts, [rng.uniform(0, 5), 100 - rng.choice([0.05, 0.5, 2, 5])])
    linear = np.clip((counts - low) / max(high - low, 2 * COUNTS_PER_K), 0, 1)
    levels = np.rint(255 * linear).astype(np.uint8)
    crowding = np.minimum(np.bincount(levels.ravel(), minlength=256), rng.uniform(0.005, 0.05) * levels.size)
    equalised = (np.cumsum(crowding) / crowding.sum())[levels]  # with a plateau, as such cameras do it
    return np.rint(255 * (linear + rng.choice([0, rng.random(), 1]) * (equalised - linear))).astype(np.uint8)


def _halo(image: Array, sigma_px: float) -> Array:
    """A wide blur, for which half the resolution is plenty."""
    half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(_blur(half, sigma_px / 2), image.shape[::-1])


def _blur(image: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma_px) if sigma_px else image.copy()
