"""The rig's lights and the room's own, as the renderer needs them."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.rig.cameras import Sensor
from eyeshine.hardware.rig.lights import Emitter, disc_mm
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.spectra import ambient_w_per_m2_lux
from eyeshine.twin.scene import Environment

AMBIENT_DISTANCE_MM = 6000.0
AMBIENT_DIRECT_SHARE = 0.65  # the rest arrives from all round (assumed)


@dataclass(frozen=True, eq=False)
class Lamp(Emitter):
    fill_w_per_m2: float = 0.0  # light without direction or shadow

    @classmethod
    def of(cls, emitter: Emitter) -> "Lamp":
        return cls(**vars(emitter))

    def angles_from_lens_rad(self, point_mm: Array, lens_mm: Array) -> Array:
        """The angle between each LED and a lens, as seen from a point."""
        chords = np.linalg.norm(unit(self.leds_mm - point_mm) - unit(lens_mm - point_mm), axis=1)
        return 2 * np.arcsin(chords / 2)

    def irradiance_w_per_m2(self, point_mm: Array) -> float:
        offset_m = (point_mm - self.centre_mm) / 1000
        beam = max(float(unit(offset_m) @ self.axis), 1e-6) ** self.beam_exponent
        return self.intensity_w_per_sr * beam / float(offset_m @ offset_m)


def ambient_lamps(
    environment: Environment, sensor: Sensor, wavelength_nm: int, rng: np.random.Generator
) -> list[Lamp]:
    """A lamp or the sun, somewhere above and in front of the subjects, as it passes a camera's filter."""
    irradiance = environment.ambient_lux * ambient_w_per_m2_lux(
        environment.light, sensor.filter, wavelength_nm, sensor.response
    )
    if not irradiance:
        return []
    azimuth, elevation = np.radians(rng.uniform((-80, 10), (80, 60)))
    if environment.light_azimuth_deg is not None:
        azimuth = np.radians(environment.light_azimuth_deg)
    axis = np.array([np.sin(azimuth), np.tan(elevation), np.cos(azimuth)]) * np.cos(elevation)
    centre = np.array([0, 0, 1200]) - AMBIENT_DISTANCE_MM * axis
    intensity = AMBIENT_DIRECT_SHARE * irradiance * (AMBIENT_DISTANCE_MM / 1000) ** 2
    fill = (1 - AMBIENT_DIRECT_SHARE) * irradiance
    return [Lamp(centre + disc_mm(12, 40.0), centre, axis, intensity, 0.0, fill)]
