"""A cap with a brim, or a knitted beanie, fitted to a skull. All assumed."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.clothes import draw_cloth_reflectance
from eyeshine.twin.people.head.skull import SKULL_CENTRE_MM, Skull
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Air, Material, Part, Samples

_AZIMUTHS_RAD = np.linspace(-np.pi, np.pi, 48, endpoint=False)
_UP_THE_CROWN = np.array([0, 0, 0.08, 0.2, 0.3, 0.33, 0.45, 0.6, 0.75, 0.88, 0.999])[:, None]
_BRIM_RAD = np.radians(64)


@dataclass(frozen=True, eq=False, kw_only=True)
class Panelled(Material):
    """Cloth with dark lines that run up to the crown: a cap's seams, or a beanie's ribs."""

    lines: int
    line_mm: float

    def albedo(self, samples: Samples) -> Array:
        x, _, z = (samples.attributes[:, :3] - SKULL_CENTRE_MM).T
        aside_mm = np.abs(np.sin(np.arctan2(x, -z) * self.lines / 2)) * 2 / self.lines * np.hypot(x, z)
        width_mm = np.hypot(self.line_mm, samples.footprint_mm)
        return super().albedo(samples) * (
            1 - 0.35 * self.line_mm / width_mm * smoothstep(aside_mm, width_mm, 0)
        )


@dataclass(frozen=True)
class Hat:
    has_brim: bool
    front_mm: float  # the y of its rim, over the nose and at the nape
    back_mm: float

    @classmethod
    def drawn(cls, kind: str, rng: np.random.Generator) -> "Hat":
        has_brim = rng.random() < 0.5 if kind == "hat" else kind == "cap"
        return cls(has_brim, rng.uniform(-52, -30), rng.uniform(-12, 10) if has_brim else rng.uniform(10, 45))

    def rim_mm(self, azimuths_rad: Array) -> Array:
        return self.front_mm + (self.back_mm - self.front_mm) * (1 - np.cos(azimuths_rad)) / 2

    def on(self, skull: Skull, air: Air, rng: np.random.Generator) -> Part:
        rim_rad = np.full(len(_AZIMUTHS_RAD), np.pi / 2)
        for _ in range(2):
            rim_rad = np.arccos(
                (SKULL_CENTRE_MM[1] - self.rim_mm(_AZIMUTHS_RAD)) / skull.radius_mm(rim_rad, _AZIMUTHS_RAD)
            )
        up = _UP_THE_CROWN
        if self.has_brim:  # its front panels are stiff
            above_mm = (
                4
                + 6 * up
                + rng.uniform(6, 16) * np.sin(np.pi * up**0.8) * np.maximum(np.cos(_AZIMUTHS_RAD), 0.2)
            )
        else:  # with a turned-up cuff
            above_mm = (
                6
                + 4 * (up < 0.31)
                + rng.uniform(4, 28) * up**2
                + rng.normal(0, 0.6, (len(up), len(rim_rad))) * (up < 0.8)
            )
        above_mm[0] = -2
        crown_mm = skull.points_mm(rim_rad * (1 - up), _AZIMUTHS_RAD, above_mm)
        meshes = [shapes.sheet(crown_mm, closed=True), *([_brim(crown_mm[1], rng)] if self.has_brim else [])]
        material = Panelled(
            reflectance=draw_cloth_reflectance(rng),
            temperature_c=float(air.surface_c(rng.uniform(0.08, 0.35))),
            flatness=0.3,
            grain_contrast=0.03,
            lines=6 if self.has_brim else 90,
            line_mm=1.5,
        )
        return Part.of(*shapes.joined(meshes), material)


def _brim(rim_mm: Array, rng: np.random.Generator) -> shapes.Mesh:
    """It slopes down, curves to the sides, and has a thickness."""
    turn = _AZIMUTHS_RAD[np.abs(_AZIMUTHS_RAD) < _BRIM_RAD]
    root_mm = rim_mm[np.abs(_AZIMUTHS_RAD) < _BRIM_RAD]
    reach_mm = (
        rng.uniform(62, 76) * (1 - (turn / _BRIM_RAD) ** 4) ** 0.7 * (1 + 0.25 * (turn / _BRIM_RAD) ** 2)
    )
    way = unit(
        np.column_stack(
            [0.15 * np.sin(turn), np.full(len(turn), rng.uniform(-0.1, 0.25)), -np.ones(len(turn))]
        )
    )
    out = np.array([0, 0.5, 0.97, 1, 0.97, 0.5, 0])[:, None, None]
    grid_mm = root_mm + out * reach_mm[:, None] * way
    grid_mm[..., 1] += rng.uniform(6, 22) * out[..., 0] * ((grid_mm[..., 0] / 85) ** 2 - 0.35)
    grid_mm[..., 1] += np.array([-2, -2, -2, 0, 2, 2, 2])[:, None]
    return shapes.sheet(grid_mm)
