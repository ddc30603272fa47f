"""The wall behind the subjects."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise

_WALL_PX = 256
_WALL_SPAN = 1.2  # the wall's pattern repeats over this many times its distance


@dataclass(frozen=True, eq=False)
class Wall:
    """A plane across the rig's z axis, with doors, shelves and pictures as rectangles."""

    distance_mm: float
    albedo_map: Array
    temperature_map_c: Array
    glow_map: Array | None = None  # of windows: their radiance over that of white paper in the room's light

    @property
    def span_mm(self) -> float:
        return _WALL_SPAN * self.distance_mm

    def points_mm(self, origin_mm: Array, directions: Array) -> Array:
        lengths = np.float32(self.distance_mm - origin_mm[2]) / np.maximum(directions[:, 2:], 0.05)
        return origin_mm.astype(np.float32) + lengths * directions

    def look_up(self, texture: Array, origin_mm: Array, directions: Array) -> Array:
        scale = len(texture) / self.span_mm
        lengths = float(scale * (self.distance_mm - origin_mm[2])) / np.maximum(directions[:, 2], 0.05)
        texels = (
            directions[:, axis] * lengths + float(scale * origin_mm[axis] + len(texture) / 2)
            for axis in (0, 1)
        )
        return noise.sample(texture, *texels)


def build_wall(
    farthest_subject_mm: float, air_c: float, rng: np.random.Generator, gap_mm: float | None = None
) -> Wall:
    albedo = np.full((_WALL_PX, _WALL_PX), rng.uniform(0.25, 0.75), np.float32)
    rising = np.linspace(1, -1, _WALL_PX, dtype=np.float32)[:, None] * np.float32(rng.uniform(0, 0.8))
    temperature = np.full_like(albedo, air_c + rng.normal(0, 0.4)) + rising
    for _ in range(rng.integers(2, 14)):
        corner, size = rng.integers(0, _WALL_PX, 2), rng.integers(3, 90, 2)
        area = np.s_[corner[0] : corner[0] + size[0], corner[1] : corner[1] + size[1]]
        albedo[area] = rng.uniform(0.05, 0.85)
        temperature[area] += rng.uniform(-0.7, 0.4)
    albedo *= 1 + 0.02 * noise.patch(rng, _WALL_PX, 3, 3)
    temperature = cv2.GaussianBlur(temperature, (0, 0), 0.7) + 0.06 * noise.patch(rng, _WALL_PX, 7, 7)
    return Wall(farthest_subject_mm + (gap_mm or rng.uniform(500, 1800)), albedo, temperature)


def with_heat_patterns(wall: Wall, clutter: int, air_c: float, rng: np.random.Generator) -> Wall:
    """In half of cluttered rooms, pipes, windows and sunlit ground lie behind, some warmer than a face."""
    if not clutter or rng.random() < 0.5:
        return wall
    temperature = wall.temperature_map_c.copy()
    if rng.random() < 0.3:
        temperature[rng.integers(90, 170) :] += rng.uniform(4, 20)
    for _ in range(rng.integers(1, 8 * clutter)):
        centre, value_c = rng.integers(30, _WALL_PX - 30, 2).tolist(), air_c + rng.gamma(2, 3) - 4
        half_sizes = np.ceil(rng.lognormal(1.6, 0.9, 2)).astype(int).tolist()
        if rng.random() < 0.5:
            cv2.ellipse(temperature, centre, half_sizes, rng.uniform(0, 180), 0, 360, value_c, -1)
        else:
            cv2.rectangle(temperature, [*centre, 2 * half_sizes[0], 2 * half_sizes[1]], value_c, -1)
    temperature += rng.uniform(0, 0.7) * noise.patch(rng, _WALL_PX, 1.2, 1.2)
    return replace(wall, temperature_map_c=cv2.GaussianBlur(temperature, (0, 0), 0.6))


def with_pictures(wall: Wall, clutter: int, rng: np.random.Generator) -> Wall:
    """Posters, cables and things on shelves, which show in NIR alone."""
    albedo = wall.albedo_map.copy()
    zoom = len(albedo) // _WALL_PX
    for _ in range(rng.integers(1 + 30 * clutter)):
        centre, value = (zoom * rng.integers(0, _WALL_PX, 2)).tolist(), rng.uniform(0.03, 0.9)
        half_sizes = np.ceil(zoom * rng.lognormal(1.0, 0.9, 2)).astype(int).tolist()
        if rng.random() < 0.5:
            cv2.ellipse(
                albedo, centre, half_sizes, rng.uniform(0, 180), 0, 360, value, int(rng.choice([-1, -1, 1]))
            )
        else:
            cv2.rectangle(albedo, [*centre, 2 * half_sizes[0], 2 * half_sizes[1]], value, -1)
    return replace(wall, albedo_map=albedo)
