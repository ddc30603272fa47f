"""How the asset's controls are distributed among adults. The bake fits this to a model of scanned faces."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.template import ASSET_FILE, template
from eyeshine.twin.people.traits import Traits

POPULATION_FILE = ASSET_FILE.with_name("population.npz")
SIZE_PER_CONTROL = 0.1  # the last control scales the whole person
# Smooth random warps take faces beyond the controls' reach. Each has its width, its SD, and that of its
# asymmetry, in mm. Together they are as large as what the controls leave unexplained of the scans.
_WARPS_MM = ((22.0, 0.35, 0.45), (8.0, 0.3, 0.15))


@dataclass(frozen=True, eq=False)
class Population:
    means: Array  # (corners, controls), to be mixed as the asset's corners are
    spread: Array  # (controls, controls), which turns unit normal draws into departures from that mean

    def controls(self, traits: Traits, rng: np.random.Generator) -> Array:
        return corner_shares(traits) @ self.means + rng.normal(size=len(self.spread)) @ self.spread


@cache
def population() -> Population:
    with np.load(POPULATION_FILE) as arrays:
        return Population(**arrays)


def corner_shares(traits: Traits) -> Array:
    """Of the asset's corners, flattened."""
    aged = np.clip((traits.age_years - 25) / 65, 0, 1)
    sexes = (1 - traits.femininity, traits.femininity)
    return np.einsum("i,j,k", traits.ancestry, sexes, (1 - aged, aged)).ravel()


@cache
def bases_mm() -> Array:
    """(corners and then controls, vertices, 3)."""
    asset = template()
    corners = asset.corners_mm.reshape(-1, *asset.mean_mm.shape)
    return np.vstack([corners, asset.modes_mm, SIZE_PER_CONTROL * asset.mean_mm[None]])


def draw_shape_mm(traits: Traits) -> Array:
    rng = traits.rng("shape")
    weights = np.concatenate([corner_shares(traits), population().controls(traits, rng)])
    vertices_mm = template().mean_mm + np.tensordot(weights.astype(np.float32), bases_mm(), 1)
    for width_mm, sd_mm, asymmetry_mm in _WARPS_MM:
        left, right = _bumps(width_mm)
        shared, own = rng.normal(size=(2, left.shape[1], 3)).astype(np.float32)
        shared *= sd_mm * np.array([0.7, 1, 1.3], np.float32)
        vertices_mm += left @ (shared + asymmetry_mm * own) + right @ (
            shared * np.array([-1, 1, 1], np.float32)
        )
    return vertices_mm


@cache
def _bumps(width_mm: float) -> tuple[Array, Array]:
    """Gaussians over the left of the face and their mirror images, scaled to unit variance."""
    asset = template()
    centres = np.array(
        [asset.mean_mm[v] for name, v in asset.landmark_vertices.items() if "right" not in name]
    )
    left, right = (
        np.exp(-((asset.mean_mm[:, None] - centres * (sign, 1, 1)) ** 2).sum(-1) / (2 * width_mm**2))
        for sign in (1, -1)
    )
    size = np.sqrt((left**2 + right**2).sum(1, keepdims=True) + 0.5)
    return (left / size).astype(np.float32), (right / size).astype(np.float32)
