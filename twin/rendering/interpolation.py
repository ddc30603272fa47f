"""What a mesh's vertices give at the places where rays meet its triangles."""

import numba
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled


@compiled(error_model="numpy")
def at_hits(
    pixels: Array,
    hits: Array,
    origins: Array,
    directions: Array,
    vertices: Array,
    triangles: Array,
    vertex_normals: Array,
    vertex_attributes: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """Point, direction, normal, attributes and shares where each ray meets its triangle (Möller-Trumbore)."""
    count = len(pixels)
    shares = np.empty((count, 3), np.float32)
    points, arriving = np.empty((count, 3), np.float32), np.empty((count, 3), np.float32)
    normals = np.empty((count, 3), np.float32)
    attributes = np.empty((count, vertex_attributes.shape[1]), np.float32)
    for i in range(count):
        ray, (a, b, c) = pixels[i], (triangles[hits[i], 0], triangles[hits[i], 1], triangles[hits[i], 2])
        along = (directions[ray, 0], directions[ray, 1], directions[ray, 2])
        first, second = _between(vertices, a, vertices, b), _between(vertices, a, vertices, c)
        start = _between(vertices, a, origins, min(ray, len(origins) - 1))
        across = _cross(along, second)
        scale = 1 / (_dot(first, across) + 1e-12)
        # A rasteriser's triangle can lie just beside the ray.
        u = min(max(_dot(start, across) * scale, 0.0), 1.0)
        v = min(max(_dot(along, _cross(start, first)) * scale, 0.0), 1.0 - u)
        w = 1 - u - v
        for k in range(3):
            points[i, k] = vertices[a, k] + u * first[k] + v * second[k]
            normals[i, k] = w * vertex_normals[a, k] + u * vertex_normals[b, k] + v * vertex_normals[c, k]
            arriving[i, k] = along[k]
        normal = (normals[i, 0], normals[i, 1], normals[i, 2])
        to_unit = (-1 if _dot(_cross(first, second), along) > 0 else 1) / (
            np.sqrt(_dot(normal, normal)) + 1e-12
        )
        for k in range(3):
            normals[i, k] *= to_unit
        shares[i, 0], shares[i, 1], shares[i, 2] = u, v, to_unit < 0
        for k in range(attributes.shape[1]):
            attributes[i, k] = (
                w * vertex_attributes[a, k] + u * vertex_attributes[b, k] + v * vertex_attributes[c, k]
            )
    return points, arriving, normals, attributes, shares


@compiled()
def between_vertices(values: Array, triangles: Array, hits: Array, shares: Array) -> Array:
    found = np.empty((values.shape[2], len(hits)), np.float32)
    for i in range(len(hits)):
        a, b, c = triangles[hits[i], 0], triangles[hits[i], 1], triangles[hits[i], 2]
        u, v, side = shares[i, 0], shares[i, 1], int(shares[i, 2])
        for k in range(len(found)):
            found[k, i] = (1 - u - v) * values[a, side, k] + u * values[b, side, k] + v * values[c, side, k]
    return found


_Vector = tuple[float, float, float]


@numba.njit(inline="always")
def _between(starts: Array, i: int, ends: Array, j: int) -> _Vector:
    return (
        np.float64(ends[j, 0]) - starts[i, 0],
        np.float64(ends[j, 1]) - starts[i, 1],
        np.float64(ends[j, 2]) - starts[i, 2],
    )


@numba.njit(inline="always")
def _cross(a: _Vector, b: _Vector) -> _Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@numba.njit(inline="always")
def _dot(a: _Vector, b: _Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
