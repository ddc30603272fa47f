"""Loose locks of hair as thin ribbons, which break up the outline of the hair beneath them. All assumed."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering.shapes import Mesh
from eyeshine.twin.rendering.surfaces import Material

# How many locks stand on the scalp, and the range of their length in mm.
_LOCKS = {"short": (320, (18, 36)), "full": (320, (35, 65)), "long": (100, (40, 70))}
_POINTS = 6  # along a lock on the scalp
_SKULL_CENTRE_MM, _CROWN_MM = np.array([0.0, -15, 78]), np.array([0.0, -110, 115])
_LOWEST_FRINGE_MM = -17.0  # locks stay out of the eyes; hair over them is an occluder


@dataclass(frozen=True, eq=False)
class Strands(Material):
    """Hair that is not painted on the skin."""


def curliness(traits: Traits) -> float:
    """From 0 for straight hair to 1."""
    rng = traits.rng("curl")
    return rng.uniform(0.5, 1) if rng.random() < 0.2 + 0.4 * traits.ancestry[0] else rng.uniform(0, 0.25)


def scalp_locks(traits: Traits, scalp_mm: Array, sitting: np.random.Generator) -> Mesh | None:
    """Locks rooted on triangles (n, 3, 3) of the scalp. They lie away from the crown, or as combed."""
    if traits.hair not in _LOCKS or not len(scalp_mm):
        return None
    rng, curl = traits.rng("locks"), curliness(traits)
    count, lengths_mm = _LOCKS[traits.hair]
    areas = np.linalg.norm(np.cross(*(scalp_mm[:, 1:] - scalp_mm[:, :1]).swapaxes(0, 1)), axis=1) + 1e-6
    chosen = np.searchsorted(np.cumsum(areas), sitting.random(count) * areas.sum() * 0.9999)
    roots = np.einsum("nk,nkj->nj", sitting.dirichlet(np.ones(3), count), scalp_mm[chosen])
    radii = np.linalg.norm(roots - _SKULL_CENTRE_MM, axis=1)[:, None]
    outward = (roots - _SKULL_CENTRE_MM) / radii

    in_front = (roots[:, 2:] < 45) & (roots[:, 1:2] < -35)
    parted = np.sign(roots[:, :1] - rng.normal(0, 30)) * (rng.uniform(0, 1.6), 0, 0)
    combed = parted + np.array([0, 0, rng.choice([0, 0.8, 2.0])])
    untidy = rng.uniform(0.08, 0.3) + 0.7 * curl
    flow = unit(roots - _CROWN_MM) + (0, 0.4, 0) + in_front * combed + sitting.normal(0, untidy, (count, 3))
    flow = unit(flow - outward * (flow * outward).sum(1, keepdims=True))

    share = np.linspace(0, 1, _POINTS)[:, None, None]
    length = rng.uniform(*lengths_mm) * (1 - 0.35 * curl) * sitting.uniform(0.6, 1.25, (count, 1))
    rise = (rng.uniform(1, 3.5) + 4 * curl) * sitting.lognormal(0, 0.45, (count, 1))
    over_ears = (traits.hair != "short") * 12 * np.exp(-(((roots[:, 1:] - (-15, 80)) / 30) ** 2).sum(1))
    reach = radii + np.sin(2.2 * share) * rise + np.sqrt(share) * over_ears[:, None]
    paths = _SKULL_CENTRE_MM + reach * unit(radii * outward + share * length * flow)
    phase = sitting.uniform(0, 2 * np.pi, (count, 1)) + share * (2 + 5 * curl)
    across = np.cross(flow, outward)
    paths += (0.8 + 5 * curl) * np.sqrt(share) * (np.cos(phase) * across + 0.4 * np.sin(phase) * outward)
    paths[..., 2] = np.where(
        paths[..., 1] > -10, np.maximum(paths[..., 2], 42), paths[..., 2]
    )  # off the cheeks
    before_face = (paths[..., 2] < 30) & (np.abs(paths[..., 0]) < 62)
    paths[..., 1] = np.where(before_face, np.minimum(paths[..., 1], _LOWEST_FRINGE_MM), paths[..., 1])
    twist = sitting.normal(0, 0.4, (count, 1))
    widths_mm = sitting.uniform(3, 9, (count, 1))
    return _ribbons(paths, widths_mm * (np.cos(twist) * across + np.sin(twist) * outward))


def hanging_locks(traits: Traits, curtain_mm: Array, sitting: np.random.Generator) -> Mesh:
    """Locks that wave down a curtain of hair (rows, columns, 3), most of them at its two front edges."""
    count, curl, (rows, columns, _) = 40, curliness(traits), curtain_mm.shape
    column, between = np.divmod(sitting.beta(0.55, 0.55, count) * (columns - 1.001), 1)
    left, right = curtain_mm[:, column.astype(int)], curtain_mm[:, column.astype(int) + 1]
    paths = left + between[:, None] * (right - left)
    outward = unit((paths[rows // 2] - _SKULL_CENTRE_MM) * (1, 0, 1))
    across = np.cross(outward, (0, 1, 0))
    share = np.linspace(0, 1, rows)[:, None, None]
    phase = sitting.uniform(0, 2 * np.pi, (count, 1)) + share * sitting.uniform(3, 6 + 12 * curl, (count, 1))
    standoff = sitting.exponential(2.5 + 8 * curl, (count, 1)) + (1.5 + 4 * curl) * (1 + np.sin(phase))
    paths += np.sqrt(share) * (standoff * outward + (3 + 6 * curl) * np.cos(phase) * across)
    paths[..., 1:2] += share**2 * sitting.uniform(0, 30, (count, 1))
    twist = sitting.normal(0, 0.55, (count, 1))
    widths_mm = sitting.uniform(6, 20, (count, 1))
    return _ribbons(paths, widths_mm * (np.cos(twist) * across + np.sin(twist) * outward))


def _ribbons(paths_mm: Array, widths_mm: Array) -> Mesh:
    """Tapering strips along paths (points, locks, 3), whose vertices lie on alternate edges."""
    points, count, _ = paths_mm.shape
    steps = np.arange(points)
    edges = 0.5 * (-1.0) ** steps * np.sqrt(1 - steps / (points - 1))
    vertices = (paths_mm + edges[:, None, None] * widths_mm).swapaxes(0, 1).reshape(-1, 3)
    strip = steps[:-2, None] + np.where(steps[:-2, None] % 2, (1, 0, 2), (0, 1, 2))
    return vertices, (points * np.arange(count)[:, None, None] + strip).reshape(-1, 3)
