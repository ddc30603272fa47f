"""The rig's lights and the room's own, as the renderer needs them."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.rig.cameras import Sensor
from eyeshine.hardware.rig.lights import Emitter, disc_mm
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.environment import AmbientKeys
from eyeshine.twin.rendering.soft_light import cone
from eyeshine.twin.rendering.spectra import ambient_w_per_m2_lux

AMBIENT_DISTANCE_MM = 6000.0
_SHARP_DEG = 5.0  # a source with a smaller angular radius casts traced shadows
_SOURCE_DIRECTIONS, _FILL_DIRECTIONS = 6, 14
_SKY_GRADIENT = 0.6  # the fill is this much brighter overhead and dimmer underfoot (assumed)
_SHADOW_MM_PER_PX, _UNDER_LEAVES = (
    (60.0, 25.0),
    0.04,
)  # along z and across; the share that gets through (assumed)
# Where a room's main light is: its share of rooms, and its ranges of azimuth and elevation (assumed).
_PLACES_DEG = {
    "front": (0.25, (0, 10), (80, 60)),
    "ceiling": (0.4, (0, 45), (110, 80)),
    "side": (0.23, (55, 0), (110, 35)),
    "behind": (0.12, (110, 5), (180, 60)),
}


@dataclass(frozen=True, eq=False)
class Lamp(Emitter):
    fill_w_per_m2: float = 0.0  # a room's light from all round
    spread_deg: float | None = None  # the angular radius of a room's light; None for the rig's own
    shadows_mm: float | None = None  # how far the shadows of trees have passed, if it shines through any

    @property
    def is_soft(self) -> bool:
        return self.spread_deg is not None and self.spread_deg >= _SHARP_DEG

    @property
    def room_w_per_m2(self) -> float:
        """The source's and the fill's irradiance together; none for the rig's own lights."""
        if self.spread_deg is None:
            return 0.0
        return self.intensity_w_per_sr / (AMBIENT_DISTANCE_MM / 1000) ** 2 + self.fill_w_per_m2

    def soft_directions(self) -> tuple[Array, Array]:
        """Unit vectors toward the light, and the weight of each in the source and in the fill."""
        count = _SOURCE_DIRECTIONS * self.is_soft
        around = cone(np.array([0, -1.0, 0]), 140, _FILL_DIRECTIONS)  # the body hides the floor
        fill = 1 - _SKY_GRADIENT * around[:, 1]
        weights = np.zeros((count + len(around), 2))
        weights[:count, 0] = 1 / _SOURCE_DIRECTIONS
        weights[count:, 1] = fill / (fill @ np.maximum(-around[:, 2], 0))
        return np.vstack([cone(-self.axis, self.spread_deg or 0.0, count), around]), weights

    def past_trees(self, points_mm: Array) -> Array | float:
        """The share of its light that reaches each point. The shadows move along z, as they do in a car."""
        if self.shadows_mm is None:
            return 1.0
        across = unit(np.cross(self.axis, [1e-3, 0, 1]))
        along_px = (points_mm @ np.cross(across, self.axis) - self.shadows_mm) / _SHADOW_MM_PER_PX[0]
        leaves = noise.sample(
            noise.tile(3, 3), along_px % noise.TILE_PX, points_mm @ across / _SHADOW_MM_PER_PX[1]
        )
        return _UNDER_LEAVES + (1 - _UNDER_LEAVES) * noise.smoothstep(leaves, -0.12, 0.12)

    def dimmed(self, share: float, shadows_mm: float | None) -> "Lamp":
        strengths = (share * self.intensity_w_per_sr, share * self.fill_w_per_m2)
        return replace(
            self, intensity_w_per_sr=strengths[0], fill_w_per_m2=strengths[1], shadows_mm=shadows_mm
        )

    @classmethod
    def of(cls, emitter: Emitter) -> "Lamp":
        return cls(**vars(emitter))

    def angles_from_lens_rad(self, point_mm: Array, lens_mm: Array) -> Array:
        """The angle between each LED and a lens, as seen from a point."""
        chords = np.linalg.norm(unit(self.leds_mm - point_mm) - unit(lens_mm - point_mm), axis=1)
        return 2 * np.arcsin(chords / 2)


def ambient_lamps(
    environment: AmbientKeys, sensor: Sensor, wavelength_nm: int, rng: np.random.Generator
) -> list[Lamp]:
    """The room's main light or the sun, and its fill, as it passes a camera's filter."""
    irradiance = environment.ambient_lux * ambient_w_per_m2_lux(
        environment.light, sensor.filter, wavelength_nm, sensor.response
    )
    if not irradiance:
        return []
    azimuth_deg, elevation_deg, spread_deg = _placed(environment, rng)
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    axis = np.array([np.sin(azimuth), np.tan(elevation), np.cos(azimuth)]) * np.cos(elevation)
    centre = np.array([0, 0, 1200]) - AMBIENT_DISTANCE_MM * axis
    fill = environment.light_fill_share * irradiance
    intensity = (irradiance - fill) * (AMBIENT_DISTANCE_MM / 1000) ** 2
    return [Lamp(centre + disc_mm(12, 40.0), centre, axis, intensity, 0.0, fill, spread_deg)]


def _placed(environment: AmbientKeys, rng: np.random.Generator) -> tuple[float, float, float]:
    """Azimuth, elevation and spread. By default the sun is in front, which is its worst place."""
    (azimuth, elevation), spread = rng.uniform((-80, 10), (80, 60)), 0.0
    if environment.light != "sun":
        spread, places = rng.uniform(10, 40), list(_PLACES_DEG.values())
        if environment.light_azimuth_deg is None:
            _, low, high = places[rng.choice(len(places), p=[place[0] for place in places])]
            azimuth, elevation = rng.uniform(low, high) * (np.sign(azimuth), 1)
    return (
        azimuth if environment.light_azimuth_deg is None else environment.light_azimuth_deg,
        elevation if environment.light_elevation_deg is None else environment.light_elevation_deg,
        spread if environment.light_spread_deg is None else environment.light_spread_deg,
    )
