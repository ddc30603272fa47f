"""Short hairs that stand singly on the skin: brows, lashes, beards and a cropped scalp. All assumed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.hair.growth import Fibres
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.head.lids import LASH_RING, OUTER_COLUMN
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.template import MARGIN_RING

# The box on the left of the reference head that each kind can grow in, and its most follicles to the mm².
_BEDS = {
    "brows": ((0, -34, -40), (66, -4, 20), 2.2),
    "beard": ((0, 10, -50), (85, 155, 70), 0.7),
    "scalp": ((0, -160, -30), (110, 80, 220), 0.4),
}
_ALONG = np.array([0, 0.55, 1], np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Follicles:
    """Points on a head's triangles, in a random order."""

    corners: Array
    weights: Array
    canonical_mm: Array

    def only(self, rows: Array | slice) -> "Follicles":
        return Follicles(self.corners[rows], self.weights[rows], self.canonical_mm[rows])

    def of(self, values: Array) -> Array:
        return (self.weights[:, None] @ values[self.corners])[:, 0].astype(np.float32)


def follicles(head: Head, bed: str, density: Array) -> Follicles:
    """Those that grow a hair, given a map on the chart of the share that do."""
    every, texels, chances = _follicles(head.pattern, bed)
    return every.only(np.flatnonzero(density[texels] > chances))


@lru_cache(12)
def _follicles(head: Head, bed: str) -> tuple[Follicles, tuple[Array, Array], Array]:
    (low_mm, high_mm, per_mm2), rng, masks = _BEDS[bed], random_stream("follicles", bed), head.masks
    folded_mm = np.column_stack([np.abs(head.canonical_mm[:, 0]), head.canonical_mm[:, 1:]])
    is_in_bed = np.asarray(((folded_mm >= low_mm) & (folded_mm <= high_mm)).all(1))
    is_bare = (masks["cavity"] < 0.55) & (masks["ears"] < 0.1) & (masks["lips"] < 0.6)
    triangles = head.triangles[is_in_bed[head.triangles].any(1) & is_bare[head.triangles].all(1)]
    corners_mm = head.canonical_mm[triangles]
    areas_mm2 = np.linalg.norm(np.cross(*(corners_mm[:, 1:] - corners_mm[:, :1]).swapaxes(0, 1)), axis=1) / 2
    chosen = rng.permutation(
        np.repeat(np.arange(len(triangles)), np.diff((per_mm2 * areas_mm2.cumsum()).astype(int), prepend=0))
    )
    weights = rng.dirichlet(np.ones(3), len(chosen)).astype(np.float32)
    canonical_mm = (weights[:, None] @ corners_mm[chosen])[:, 0].astype(np.float32)
    columns, rows = np.rint(chart.texels(canonical_mm)).astype(int)
    return (
        Follicles(triangles[chosen], weights, canonical_mm),
        (rows, columns),
        rng.uniform(0.02, 1, len(chosen)),
    )


def brow_lie(places_mm: Array) -> Array:
    """Up by the nose, then outward, and down at the tail."""
    x = places_mm[:, 0]
    return np.column_stack([np.sign(x), np.interp(np.abs(x), (8, 20, 40, 56), (-2.0, -0.5, 0, 0.5)), 0 * x])


def beard_lie(places_mm: Array) -> Array:
    x, y, _ = places_mm.T
    return np.column_stack(
        [0.025 * x * (y < 70) * (np.abs(x) < 35), np.ones_like(x), 0.8 * smoothstep(y, 100, 120)]
    )


def scalp_lie(places_mm: Array) -> Array:
    return unit(places_mm - (0, -110, 125)) + (0, 0.3, 0)


def bristles(
    roots: Follicles,
    skin: tuple[Array, Array, Array],
    lie: Callable[[Array], Array],
    length_mm: float,
    untidiness: float,
    seed: int,
) -> Callable[[int], Fibres]:
    """`skin` has each vertex's place, normal and warmth. Untidy hairs stand further off, and bend more."""

    def grow(count: int) -> Fibres:
        own, draws = roots.only(slice(count)), noise.normal(np.random.default_rng(seed), (count, 8))
        starts_mm, normals = own.of(skin[0]), own.of(skin[1])
        way = unit(lie(own.canonical_mm)) + untidiness * draws[:, :3]
        way = unit(way - (way * normals).sum(1, keepdims=True) * normals).astype(np.float32)
        rise, bend = (
            untidiness * (1.2 + 0.4 * draws[:, 3:4]).clip(0.2) * normals,
            0.4 * untidiness * draws[:, 4:7],
        )
        paths = _ALONG * (way + rise)[:, None] + _ALONG**2 * (bend - 0.5 * rise)[:, None]
        lengths_mm = length_mm * (0.85 + 0.2 * draws[:, 7, None, None])
        return Fibres(
            starts_mm[:, None] + lengths_mm * paths,
            normals[:, None],
            1 + 0.2 * draws[:, :1],
            skin[2][own.corners[:, :1]] * (0.92 - min(0.045 * length_mm, 0.55) * np.sqrt(_ALONG.T)),
            roots=own.corners[:, 0],
        )

    return grow


def lashes(grids_mm: Array, centres_mm: Array, length_mm: float, seed: int, count: int) -> Fibres:
    """On both eyes' lids as they are, in the head frame. A quarter grow on the lower lid, and are shorter."""
    draws = noise.normal(np.random.default_rng(seed), (count, 5))
    index, columns = np.arange(count), grids_mm.shape[2]
    eye, is_upper = index % 2, index // 2 % 4 > 0
    along = 0.15 + 0.78 * special.ndtr(draws[:, 4])  # from the inner corner
    places = np.where(is_upper, along * OUTER_COLUMN, columns - along * (columns - OUTER_COLUMN))
    column, share = places.astype(int), (places % 1)[:, None]
    edge_mm, roots_mm = (
        (1 - share) * grids_mm[eye, ring, column] + share * grids_mm[eye, ring, (column + 1) % columns]
        for ring in (MARGIN_RING, LASH_RING)
    )
    roots_mm = (roots_mm + edge_mm) / 2
    outward, curl = unit(roots_mm - centres_mm[eye]), np.where(is_upper, -1.0, 0.7)[:, None] * (0, 1, 0)
    way = unit(
        outward * (0.55, 1, 1) + (0, 0.38, 0) * np.where(is_upper, 1, 0.3)[:, None] + 0.13 * draws[:, :3]
    )
    lengths_mm = (
        length_mm * np.where(is_upper, 1, 0.45) * np.sin(2.6 * along) ** 0.6 * (0.9 + 0.15 * draws[:, 3])
    )
    paths = _ALONG * way[:, None] + 0.42 * _ALONG**2 * (curl * np.where(is_upper, 1, 0.3)[:, None])[:, None]
    return Fibres(
        roots_mm[:, None] + lengths_mm[:, None, None] * paths,
        outward[:, None],
        np.ones(1),
        0.7 - 0.25 * _ALONG.T,
    )
