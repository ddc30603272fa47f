"""From the light on a sensor to its levels. Each instance is one unit, with its own fixed patterns."""

import numpy as np

from eyeshine.hardware.radiometry import COUNTS_PER_K, COUNTS_PER_RADIANCE
from eyeshine.hardware.rig.cameras import RigCamera, Sensor
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.noise import normal
from eyeshine.twin.rendering.blooming import bloom
from eyeshine.twin.rendering.optics import blurred
from eyeshine.twin.rendering.spectra import quantum_efficiency, transmission

LENS_TRANSMISSION = 0.8  # assumed
PHOTON_J_NM = 1.986e-16
_HOT_SPREAD = 0.7  # the SD of the logarithm of a hot pixel's current (assumed)

THERMAL_BITS = 14  # with fewer the steps are coarser, and with more the range is wider


def electrons_per_exposure(spec: Sensor, wavelength_nm: float) -> float:
    """That a pixel on the lens's axis collects for each W s/m²/sr of radiance times time."""
    efficiency = quantum_efficiency(spec.quantum_efficiency or spec.response, wavelength_nm)
    collected_m2_sr = (spec.pitch_um * 1e-6) ** 2 * LENS_TRANSMISSION * np.pi / (4 * spec.f_number**2)
    return float(
        efficiency * transmission(spec.filter, wavelength_nm) * collected_m2_sr * wavelength_nm / PHOTON_J_NM
    )


class NirSensor:
    """The linear model of EMVA 1288, with blooming and smear."""

    def __init__(
        self, spec: Sensor, bits: int, wavelength_nm: float, shape: tuple[int, int], rng: np.random.Generator
    ) -> None:
        self._spec, self._top, self._rng = spec, 2**bits - 1, rng
        self._gains = np.float32(electrons_per_exposure(spec, wavelength_nm)) * (
            1 + spec.gain_pattern * normal(rng, shape)
        )
        self._offsets_e = spec.dark_pattern_e * normal(rng, shape)
        self._offsets_e += spec.column_pattern_e * normal(rng, shape[1:])
        self._row_offsets_e = spec.row_pattern_e * normal(rng, shape[:1])
        count = rng.binomial(self._gains.size, spec.hot_pixel_share)
        self._hot = np.unravel_index(rng.choice(self._gains.size, count, replace=False), shape)
        self._hot_e_per_s = spec.hot_pixel_e_per_s * rng.lognormal(0, _HOT_SPREAD, count)

    def read(self, light: Array, exposure_s: float, lit_readout: float = 0.0) -> Array:
        """The converter's levels. `light` is radiance times seconds, and is overwritten."""
        spec = self._spec
        electrons = np.multiply(light, self._gains, out=light)
        smear_e = np.float32(spec.smear * lit_readout) * electrons.sum(0) if spec.smear else 0
        electrons += smear_e + np.float32(spec.dark_current_e_per_s * exposure_s)
        electrons[self._hot] += self._hot_e_per_s * exposure_s
        bloom(electrons, spec.saturation_e or spec.full_well_e, spec.blooming)
        row_noise_e = spec.read_noise_e * spec.row_noise_share**0.5 * normal(self._rng, electrons.shape[:1])
        return _digitised(
            electrons,
            self._offsets_e,
            self._row_offsets_e + row_noise_e + np.float32(spec.black_level * spec.full_well_e),
            normal(self._rng, electrons.shape),
            np.float32(spec.shot_noise),
            np.float32(spec.read_noise_e * (1 - spec.row_noise_share) ** 0.5),
            np.float32(spec.saturation_e or np.inf),
            np.float32(self._top / spec.full_well_e),
            np.float32(self._top),
        )


@compiled(error_model="numpy")
def _digitised(
    electrons: Array,
    offsets_e: Array,
    row_offsets_e: Array,
    draws: Array,
    shot_noise: float,
    read_noise_e: float,
    saturation_e: float,
    gain_dn_per_e: float,
    top: float,
) -> Array:
    levels, zero, half = np.empty(electrons.shape, np.uint16), np.float32(0), np.float32(0.5)
    for row in range(electrons.shape[0]):
        for column in range(electrons.shape[1]):
            mean_e, draw = electrons[row, column], draws[row, column]
            # Where counts are too few for Poisson's law to be Gaussian, the read noise hides the difference.
            spread_e = np.sqrt(max(mean_e, zero) * shot_noise + read_noise_e * read_noise_e)
            # A full pixel has no shot noise.
            read_e = min(mean_e + spread_e * draw, saturation_e + read_noise_e * draw)
            level = (read_e + offsets_e[row, column] + row_offsets_e[row]) * gain_dn_per_e
            levels[row, column] = min(max(level, zero), top) + half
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
        counts = blurred(radiance, self._spec.blur_px)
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
