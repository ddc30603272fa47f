"""What a radiometric camera gets wrong, and the black body that stands in its view."""

import numpy as np

from eyeshine.hardware.radiometry import RADIANCE_PER_K, BlackBody
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Material, Part
from eyeshine.twin.rendering.thermal import emissivity

# Standard deviations for each kelvin of a data sheet's accuracy, which is read as two of them (assumed).
OFFSET_SD, DRIFT_SD, GAIN_SD_PER_K = 0.45, 0.15, 0.01
SHORTEST_DRIFT_S, LONGEST_DRIFT_S, DRIFT_WAVES = 60.0, 1200.0, 6
PLATE_GRAIN_K, HOUSING_SIZE, HOUSING_K = 0.03, 1.3, 1.5  # assumed


class RadiometricError:
    """One unit's offset and error of gain, and an offset that wanders over minutes."""

    def __init__(self, camera: RigCamera, rng: np.random.Generator) -> None:
        accuracy_k, drift_k = camera.sensor.accuracy_k, camera.sensor.drift_k
        self._offset_k = OFFSET_SD * accuracy_k * rng.normal() + camera.faults.offset_k
        self._gain = 1 + GAIN_SD_PER_K * accuracy_k * rng.normal()
        self._wave_k = (DRIFT_SD * accuracy_k if drift_k is None else drift_k) * (2 / DRIFT_WAVES) ** 0.5
        self._periods_s = SHORTEST_DRIFT_S * (LONGEST_DRIFT_S / SHORTEST_DRIFT_S) ** rng.random(DRIFT_WAVES)
        self._phases = rng.random(DRIFT_WAVES)

    def offset_k(self, time_s: float) -> float:
        waves = np.sin(2 * np.pi * (time_s / self._periods_s + self._phases))
        return float(self._offset_k + self._wave_k * waves.sum())

    def misread(self, radiance: Array, shutter_radiance: float, time_s: float) -> Array:
        level = shutter_radiance + RADIANCE_PER_K * self.offset_k(time_s)
        return np.float32(level) + np.float32(self._gain) * (radiance - np.float32(shutter_radiance))


def black_body_parts(body: BlackBody, air_c: float) -> list[Part]:
    """The plate, and behind it a housing that it warms a little."""
    plate = Material(
        reflectance=0.04,
        temperature_c=body.temperature_c,
        emissivity=body.emissivity / float(emissivity(np.ones(1))[0]),
        grain_mm=(body.size_mm / 2, body.size_mm / 2),
        grain_k=PLATE_GRAIN_K,
    )
    housing = Material(reflectance=0.3, temperature_c=air_c + HOUSING_K)
    corners = np.array([[[-1, -1, 0], [1, -1, 0]], [[-1, 1, 0], [1, 1, 0]]]) * body.size_mm / 2
    sheets = ((corners, plate), (HOUSING_SIZE * corners - (0, 0, 2), housing))
    return [Part.of(*shapes.sheet(grid), material).moved(body.rig_from_plate) for grid, material in sheets]
