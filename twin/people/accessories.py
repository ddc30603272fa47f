"""What is worn or held before a head: a mask, a hand, earrings. All in the head frame."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from eyeshine.hardware.geometry import Transform
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.skull import AXIS_Z_MM, Girth, round_axis_mm
from eyeshine.twin.people.head.template import SIDES, template
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Air, Material, Part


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

    def mask(self, rng: np.random.Generator) -> Part:
        azimuths = np.linspace(-72, 72, 25)
        outward = np.abs(azimuths) / 72
        chin_mm = self.head.points_mm["chin"][1]
        tops = rng.uniform(12, 26) + 14 * outward**0.7
        heights = np.linspace(tops, chin_mm + 10 - 42 * outward**2, 15)
        radii = Girth.of(self.head, self.body.vertices_mm).radii_mm(np.radians(azimuths), heights)
        taut = np.minimum(np.maximum.accumulate(radii), np.maximum.accumulate(radii[::-1])[::-1])
        taut = np.maximum(taut, ndimage.gaussian_filter(taut, 2.0, mode="nearest")) + 2
        taut += rng.uniform(0, 9) * np.sin(np.linspace(0, np.pi, 15))[:, None] * (1 - outward)
        material = Material(
            reflectance=rng.uniform(0.15, 0.85),
            temperature_c=float(self.air.surface_c(rng.uniform(0.3, 0.65))),
            grain_mm=(25, rng.uniform(4, 16)),
            grain_k=rng.uniform(0.4, 1.2),
        )
        return Part.of(*shapes.sheet(round_axis_mm(np.radians(azimuths), heights, taut)), material)

    def hand(self, rng: np.random.Generator) -> Part:
        """Held before the chin, the mouth or one cheek, with the fingers often reaching an eye."""
        vertices, triangles = template().hand
        side, round_deg = rng.choice([-1, 1]), rng.uniform(5, 55)
        turn = Transform.from_angles((0, 0, rng.uniform(-55, -15)))
        reach_mm = AXIS_Z_MM - self.head.points_mm["nose_tip"][2] + 22 - 0.3 * round_deg
        held = Transform.from_angles((-round_deg, 0, 0), (0, rng.uniform(50, 105), AXIS_Z_MM))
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
