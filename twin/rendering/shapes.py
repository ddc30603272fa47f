"""Small meshes, each as vertices and triangles."""

from itertools import pairwise

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array

Mesh = tuple[Array, Array]


def sheet(grid_mm: Array, closed: bool = False) -> Mesh:
    """A surface through a (rows, columns, 3) grid; `closed` joins the last column to the first."""
    index = np.arange(grid_mm.shape[0] * grid_mm.shape[1]).reshape(grid_mm.shape[:2])
    if closed:
        index = np.column_stack([index, index[:, 0]])
    a, b, c, d = (part.ravel() for part in (index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]))
    return grid_mm.reshape(-1, 3), np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])])


def lathe(radii_mm: Array, heights_mm: Array, sides: int = 16) -> Mesh:
    """A profile turned about the y axis."""
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    x, z = np.outer(radii_mm, np.cos(turn)), np.outer(radii_mm, np.sin(turn))
    return sheet(np.stack([x, np.broadcast_to(heights_mm[:, None], x.shape), z], -1), closed=True)


def ellipsoid(radii_mm: tuple[float, float, float], rings: int = 11) -> Mesh:
    latitude = np.linspace(1e-3, np.pi - 1e-3, rings)
    vertices, triangles = lathe(np.sin(latitude), np.cos(latitude))
    return vertices * radii_mm, triangles


def box(half_sizes_mm: tuple[float, float, float]) -> Mesh:
    """A box with rounded edges."""
    vertices, triangles = ellipsoid((1, 1, 1), rings=9)
    vertices[np.abs(vertices[:, 1]) > 0.999] *= (0, 1, 0)  # or the power would open a hole at each pole
    return np.sign(vertices) * np.abs(np.round(vertices, 6)) ** 0.15 * half_sizes_mm, triangles


def tube(path_mm: Array, radius_mm: float) -> Mesh:
    along = unit(np.gradient(path_mm, axis=0))
    across = unit(np.cross(along, np.linalg.svd(along)[2][-1]))  # the direction that the path least takes
    turn = np.linspace(0, 2 * np.pi, 6, endpoint=False)[:, None]
    ring = np.cos(turn) * across[:, None] + np.sin(turn) * np.cross(along, across)[:, None]
    return sheet(path_mm[:, None] + radius_mm * ring, closed=True)


def subdivided(path_mm: Array, step_mm: float) -> Array:
    """The same line, with no two points further apart than a step."""
    spans = (np.linspace(a, b, int(np.linalg.norm(b - a) / step_mm) + 1, False) for a, b in pairwise(path_mm))
    return np.vstack([*spans, path_mm[-1]])


def joined(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    triangles = [triangles + start for (_, triangles), start in zip(meshes, starts, strict=False)]
    return np.vstack([vertices for vertices, _ in meshes]), np.vstack(triangles)
