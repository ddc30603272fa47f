"""The outside of a head as a distance from its middle or its axis, for hair, hats and masks to lie on."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people.head.shape import Head

SKULL_CENTRE_MM = np.array([0.0, -15, 78], np.float32)
_STEP_RAD, _ROWS, _COLUMNS = np.pi / 24, 22, 48
AXIS_Z_MM = 65.0  # a vertical line through the middle of the head
_LAYER_MM, _TOP_MM, _LAYERS = 8.0, -150.0, 55


@dataclass(frozen=True, eq=False)
class Skull:
    """A place on it is a polar angle from the top, and an azimuth from the nose toward the left."""

    radii_mm: Array

    @classmethod
    def of(cls, head: Head, vertices_mm: Array) -> "Skull":
        """Through a head's vertices, as they stand with any hair, and without its ears."""
        offsets_mm = vertices_mm[_nearest_vertices(head.pattern)] - SKULL_CENTRE_MM
        radii_mm = np.pad(np.linalg.norm(offsets_mm, axis=-1).mean(-1), ((0, 0), (2, 2)), "wrap")
        return cls(cv2.GaussianBlur(radii_mm.astype(np.float32), (3, 3), 0.6)[:, 2:-2].copy())

    def radius_mm(self, polar_rad: Array, azimuths_rad: Array) -> Array:
        rows, columns = np.broadcast_arrays(
            np.clip(polar_rad / _STEP_RAD, 0, _ROWS - 1), azimuths_rad / _STEP_RAD
        )
        return noise.sample(self.radii_mm, columns.ravel(), rows.ravel()).reshape(rows.shape)

    def points_mm(self, polar_rad: Array, azimuths_rad: Array, above_mm: Array | float = 0.0) -> Array:
        radii_mm = self.radius_mm(polar_rad, azimuths_rad) + above_mm
        return SKULL_CENTRE_MM + radii_mm[..., None] * directions(polar_rad, azimuths_rad)


@dataclass(frozen=True, eq=False)
class Girth:
    """How far a head with its nose and ears reaches from its axis, by height and azimuth."""

    reach_mm: Array

    @classmethod
    def of(cls, head: Head, vertices_mm: Array) -> "Girth":
        x, y, z = (vertices_mm[_head_edges(head.pattern)]).mean(1).T
        rows = np.clip(np.round((y - _TOP_MM) / _LAYER_MM), 0, _LAYERS - 1).astype(int)
        columns = np.round(np.arctan2(x, AXIS_Z_MM - z) / _STEP_RAD).astype(int) % _COLUMNS
        reach_mm = np.zeros((_LAYERS, _COLUMNS))
        np.maximum.at(reach_mm, (rows, columns), np.hypot(x, z - AXIS_Z_MM))
        return cls(ndimage.grey_closing(reach_mm, size=(3, 3), mode="wrap"))

    def radii_mm(self, azimuths_rad: Array, heights_mm: Array) -> Array:
        rows = np.clip((heights_mm - _TOP_MM) / _LAYER_MM, 0, _LAYERS - 1)
        places = np.broadcast_arrays(rows, azimuths_rad / _STEP_RAD)
        return ndimage.map_coordinates(self.reach_mm, places, order=1, mode="grid-wrap")


def round_axis_mm(azimuths_rad: Array, heights_mm: Array, radii_mm: Array) -> Array:
    across, ahead = radii_mm * np.sin(azimuths_rad), radii_mm * np.cos(azimuths_rad)
    return np.stack(np.broadcast_arrays(across, heights_mm, AXIS_Z_MM - ahead), -1)


def directions(polar_rad: Array, azimuths_rad: Array) -> Array:
    out = np.sin(polar_rad)
    axes = (out * np.sin(azimuths_rad), -np.cos(polar_rad), -out * np.cos(azimuths_rad))
    return np.stack(np.broadcast_arrays(*axes), -1)


def angles_rad(outward: Array) -> tuple[Array, Array]:
    """Of unit directions."""
    return np.arccos(np.clip(-outward[..., 1], -1, 1)), np.arctan2(outward[..., 0], -outward[..., 2])


@lru_cache(4)
def _nearest_vertices(head: Head) -> Array:
    is_outer = (head.masks["cavity"] < 0.3) & (head.masks["ears"] < 0.05) & (head.canonical_mm[:, 1] < 170)
    outer = np.flatnonzero(is_outer)
    grid = directions(*np.mgrid[:_ROWS, :_COLUMNS] * _STEP_RAD)
    return outer[KDTree(unit(head.canonical_mm[outer] - SKULL_CENTRE_MM)).query(grid, 3)[1]]


@lru_cache(4)
def _head_edges(head: Head) -> Array:
    """Pairs of vertices whose middles, with the vertices themselves, leave few of a girth's cells empty."""
    is_outer = (head.masks["head"] > 0.4) & (head.masks["cavity"] < 0.6)
    triangles = head.triangles[is_outer[head.triangles].all(1)]
    is_long = np.linalg.norm(np.subtract(*head.canonical_mm[triangles[:, :2].T]), axis=1) > 5
    return np.vstack(
        [np.flatnonzero(is_outer)[:, None].repeat(2, 1), triangles[is_long, :2], triangles[is_long, ::2]]
    )
