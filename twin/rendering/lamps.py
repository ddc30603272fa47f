"""The four LED boards, and the room's own light."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.devices import Lighting
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.spectra import ambient_w_per_m2_lux
from eyeshine.twin.rig import Rig
from eyeshine.twin.scene import Environment

BOARD_RADIUS_MM = 25.0  # of an off-axis board (assumed)
AMBIENT_DISTANCE_MM = 6000.0
AMBIENT_DIRECT_SHARE = 0.65  # the rest arrives from all round (assumed)


@dataclass(frozen=True, eq=False)
class Lamp:
    leds_mm: Array
    centre_mm: Array
    axis: Array
    intensity_w_per_sr: float  # of all its LEDs, along the axis
    beam_exponent: float  # intensity falls as this power of the cosine
    fill_w_per_m2: float = 0.0  # light without direction or shadow

    def angles_from_lens_rad(self, point_mm: Array, lens_mm: Array) -> Array:
        """The angle between each LED and a lens, as seen from a point."""
        chords = np.linalg.norm(unit(self.leds_mm - point_mm) - unit(lens_mm - point_mm), axis=1)
        return 2 * np.arcsin(chords / 2)

    def irradiance_w_per_m2(self, point_mm: Array) -> float:
        offset_m = (point_mm - self.centre_mm) / 1000
        beam = max(float(unit(offset_m) @ self.axis), 1e-6) ** self.beam_exponent
        return self.intensity_w_per_sr * beam / float(offset_m @ offset_m)


def flash_lamps(rig: Rig, lighting: Lighting) -> list[Lamp]:
    spec = rig.lamps
    if lighting == "eye":
        turn = np.linspace(0, 2 * np.pi, spec.ring_leds, endpoint=False)
        leds, raised_mm = spec.ring_radius_mm * _circle(turn), 0.0
    else:
        leds, raised_mm = _disc(spec.off_axis_leds, BOARD_RADIUS_MM), spec.off_axis_mm
    exponent = np.log(0.5) / np.log(np.cos(np.radians(spec.half_angle_deg)))
    lamps = []
    for name in rig.nir_cameras:
        rig_from_camera = rig.cameras[name].camera_from_rig.inverse()
        centre = np.array([0, -raised_mm, 0])
        lamps.append(
            Lamp(
                leds_mm=rig_from_camera.apply(leds + centre),
                centre_mm=rig_from_camera.apply(centre),
                axis=rig_from_camera.rotation[:, 2].copy(),
                intensity_w_per_sr=len(leds) * spec.led_mw_per_sr / 1000,
                beam_exponent=float(exponent),
            )
        )
    return lamps


def ambient_lamps(environment: Environment, rig: Rig, rng: np.random.Generator) -> list[Lamp]:
    """A lamp or the sun, somewhere above and in front of the subjects."""
    irradiance = environment.ambient_lux * ambient_w_per_m2_lux(
        environment.light, rig.nir.filter, rig.lamps.wavelength_nm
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
    return [Lamp(centre + _disc(12, 40.0), centre, axis, intensity, 0.0, fill)]


def _circle(turn_rad: Array) -> Array:
    return np.column_stack([np.cos(turn_rad), np.sin(turn_rad), np.zeros(len(turn_rad))])


def _disc(count: int, radius_mm: float) -> Array:
    index = np.arange(count) + 0.5
    return radius_mm * np.sqrt(index / count)[:, None] * _circle(index * np.pi * (3 - np.sqrt(5)))
