"""What hangs round or in front of a head: long hair, masks, hats, a hand, earrings. All in the head frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.body import scalp_triangles_mm
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.template import SIDES, template
from eyeshine.twin.people.locks import Strands, hanging_locks, scalp_locks
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import CORE_C, Air, Material, Part

_AXIS_Z_MM = 65.0  # a vertical line through the middle of the head
_ROW_MM, _COLUMN_DEG = 8.0, 6.0
_TOP_MM, _ROWS, _COLUMNS = -150.0, 55, 60


@dataclass(frozen=True, eq=False)
class BareSkin(Material):
    """Skin that is no part of the body's mesh."""


@dataclass(frozen=True)
class Wardrobe:
    head: Head
    body: Part
    traits: Traits
    air: Air
    wavelength_nm: int

    def loose_hair(self, under_hat: bool, sitting: np.random.Generator) -> Part | None:
        """What stands off the scalp or hangs from it."""
        locks = None if under_hat else scalp_locks(self.traits, scalp_triangles_mm(self.body), sitting)
        meshes = [] if locks is None else [locks]
        if self.traits.hair == "long":
            curtain = self._curtain_mm(-40 if under_hat else -85)
            meshes += [shapes.sheet(curtain), hanging_locks(self.traits, curtain, sitting)]
        return Part.of(*shapes.joined(meshes), self._hair(self.traits.rng("loose hair"))) if meshes else None

    def _curtain_mm(self, top_mm: float) -> Array:
        rng = self.traits.rng("long hair")
        right, left = rng.uniform(52, 100) + rng.normal(0, 6, 2)  # how far round from the nose it starts
        azimuths = np.linspace(left, 360 - right, 40)
        ends = rng.uniform(50, 230) + rng.normal(0, 7, len(azimuths))
        curtain = self._hanging(azimuths, top_mm, ends, rng)
        # It stands off the head, but for its front edges, which frame the face.
        inward = np.minimum(azimuths - left, 360 - right - azimuths)
        volume = rng.uniform(4, 20) * smoothstep(inward, 0, 25) * smoothstep(curtain[..., 1], top_mm, 20)
        return curtain + _points(azimuths, np.zeros_like(volume), volume) - (0, 0, _AXIS_Z_MM)

    def lock_of_hair(self, rng: np.random.Generator) -> Part:
        """Strands that fall over one eye."""
        side, start = rng.choice([-1, 1]), rng.uniform(5, 22)
        strands = [
            self._hanging(side * (at + np.array([0, rng.uniform(2, 6)])), -85, rng.uniform(0, 75, 2), rng)
            for at in np.arange(start, 62, 4.0)
        ]
        return Part.of(*shapes.joined([shapes.sheet(strand) for strand in strands]), self._hair(rng))

    def mask(self, rng: np.random.Generator) -> Part:
        azimuths = np.linspace(-72, 72, 25)
        outward = np.abs(azimuths) / 72
        chin_mm = self.head.points_mm["chin"][1]
        tops = rng.uniform(12, 26) + 14 * outward**0.7
        heights = np.linspace(tops, chin_mm + 10 - 42 * outward**2, 15)
        radii = self._radii_mm(azimuths, heights)
        taut = np.minimum(np.maximum.accumulate(radii), np.maximum.accumulate(radii[::-1])[::-1])
        taut = np.maximum(taut, ndimage.gaussian_filter(taut, 2.0, mode="nearest")) + 2
        taut += rng.uniform(0, 9) * np.sin(np.linspace(0, np.pi, 15))[:, None] * (1 - outward)
        material = Material(
            reflectance=rng.uniform(0.15, 0.85),
            temperature_c=float(self.air.surface_c(rng.uniform(0.3, 0.65))),
            grain_mm=(25, rng.uniform(4, 16)),
            grain_k=rng.uniform(0.4, 1.2),
        )
        return Part.of(*shapes.sheet(_points(azimuths, heights, taut)), material)

    def hat(self, rng: np.random.Generator) -> Part:
        """A knitted hat, or a cap with a peak."""
        azimuths = np.linspace(-180, 180, 40, endpoint=False)
        rim = rng.uniform(-48, -20) + rng.uniform(5, 25) * (1 - np.cos(np.radians(azimuths)))
        crown_mm = self.body.vertices_mm[:, 1].min() - 14
        rise = np.linspace(0, 1, 12)[:, None]
        heights = rim + (crown_mm - rim) * np.sin(rise * np.pi / 2)
        radii = self._radii_mm(azimuths, heights) + 5
        radii = np.maximum(radii, radii[0] * np.cos(rise * np.pi / 2).clip(0) ** 0.7) * (rise < 1)
        dome = _points(azimuths, heights, radii)
        meshes = [shapes.sheet(dome, closed=True)]
        if rng.random() < 0.5:
            front = np.abs(azimuths) < 65
            reach = np.cos(np.radians(azimuths[front]) * 1.3)[:, None] * (0, rng.uniform(0, 22), -70)
            meshes.append(shapes.sheet(np.array([dome[0, front], dome[0, front] + reach])))
        warmth = rng.uniform(0.08, 0.35)
        material = Material(
            reflectance=rng.uniform(0.08, 0.75), temperature_c=float(self.air.surface_c(warmth))
        )
        return Part.of(*shapes.joined(meshes), material)

    def hand(self, rng: np.random.Generator) -> Part:
        """Held before the chin, the mouth or one cheek, with the fingers often reaching an eye."""
        vertices, triangles = template().hand
        side, round_deg = rng.choice([-1, 1]), rng.uniform(5, 55)
        turn = Transform.from_angles((0, 0, rng.uniform(-55, -15)))
        reach_mm = _AXIS_Z_MM - self.head.points_mm["nose_tip"][2] + 22 - 0.3 * round_deg
        held = Transform.from_angles((-round_deg, 0, 0), (0, rng.uniform(50, 105), _AXIS_Z_MM))
        placed = held.apply(turn.apply(vertices * rng.uniform(0.82, 1.0)) - (0, 0, reach_mm)) * (side, 1, 1)
        material = BareSkin(
            reflectance=self.traits.skin_reflectance(self.wavelength_nm),
            temperature_c=float(self.air.surface_c(rng.uniform(0.35, 0.8))),
            gloss=0.03,
            grain_mm=(14, 20),
            grain_contrast=0.03,
            grain_k=0.5,
        )
        return Part.of(placed, triangles, material)

    def earrings(self, rng: np.random.Generator) -> Part:
        radius = rng.uniform(2.5, 8)
        vertices, triangles = shapes.ellipsoid((radius, radius, radius), rings=7)
        lobes = [self.head.points_mm[f"{side}_ear_lobe"] * (1.05, 1, 1) + (0, radius, -3) for side in SIDES]
        metal = Material(0.05, float(self.air.surface_c(0.3)), gloss=0.8, shininess=60, emissivity=0.2)
        return Part.of(*shapes.joined([(vertices + lobe, triangles) for lobe in lobes]), metal)

    def _hair(self, rng: np.random.Generator) -> Strands:
        return Strands(
            reflectance=self.traits.hair_reflectance(self.wavelength_nm),
            temperature_c=float(self.air.surface_c(rng.uniform(0.15, 0.38))),
            gloss=0.012,
            emissivity=0.99,
            grain_mm=(rng.uniform(1, 2.5), rng.uniform(10, 60)),
            grain_contrast=0.25,
            grain_k=0.045 * abs(CORE_C - self.air.temperature_c),
        )

    def _hanging(self, azimuths_deg: Array, top_mm: float, ends_mm: Array, rng: np.random.Generator) -> Array:
        heights = np.linspace(np.full(len(ends_mm), top_mm), ends_mm, 12)
        radii = np.maximum.accumulate(self._radii_mm(azimuths_deg, heights))
        standoff = np.linspace(0, 1, 12)[:, None] ** 0.5 * rng.uniform(3, 9, len(ends_mm))
        return _points(azimuths_deg, heights, radii + standoff - 3)

    def _radii_mm(self, azimuths_deg: Array, heights_mm: Array) -> Array:
        """How far the head reaches from its axis, at azimuths counted from the nose toward the left."""
        places = np.broadcast_arrays((heights_mm - _TOP_MM) / _ROW_MM, azimuths_deg / _COLUMN_DEG)
        return ndimage.map_coordinates(self._reach_mm, places, order=1, mode="grid-wrap")

    @cached_property
    def _reach_mm(self) -> Array:
        on_head = self.body.triangles[(self.head.masks["head"][self.body.triangles] > 0.4).all(1)]
        x, y, z = np.vstack([self.body.vertices_mm[on_head[:, 0]], self.body.vertices_mm[on_head].mean(1)]).T
        rows = np.clip(np.round((y - _TOP_MM) / _ROW_MM), 0, _ROWS - 1).astype(int)
        columns = np.round(np.degrees(np.arctan2(x, _AXIS_Z_MM - z)) / _COLUMN_DEG).astype(int) % _COLUMNS
        reach = np.zeros((_ROWS, _COLUMNS))
        np.maximum.at(reach, (rows, columns), np.hypot(x, z - _AXIS_Z_MM))
        return ndimage.grey_closing(reach, size=(3, 3), mode="wrap")


def _points(azimuths_deg: Array, heights_mm: Array, radii_mm: Array) -> Array:
    turn = np.radians(azimuths_deg)
    return np.stack([radii_mm * np.sin(turn), heights_mm, _AXIS_Z_MM - radii_mm * np.cos(turn)], -1)
