"""Light from a wide source, summed over directions at each vertex, with a depth map for each direction."""

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled

_MAP_PX, _CELL_MM = 144, 3.5  # a depth map covers the head and the shoulders
_LIFT_MM, _BIAS_MM = 2.5, 2.0  # along the normal and along the light, so that no surface shades itself
_GOLDEN_ANGLE_RAD = np.pi * (3 - 5**0.5)


def cone(axis: Array, half_angle_deg: float, count: int) -> Array:
    """Unit directions spread evenly round a unit axis; 180° is the whole sphere."""
    return cones(axis[None], half_angle_deg, count)[0]


def cones(axes: Array, half_angle_deg: float, count: int) -> Array:
    heights = 1 - (1 - np.cos(np.radians(half_angle_deg))) * (np.arange(count) + 0.5) / count
    turns, radii = _GOLDEN_ANGLE_RAD * np.arange(count), np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights]) @ _axes(axes)


def irradiance(
    vertices_mm: Array, normals: Array, triangles: Array, centre_mm: Array, toward: Array, weights: Array
) -> Array:
    """(vertices, 2, sources): on the side that the normal leaves, and on the other.

    `weights` is each source's irradiance from each direction. The triangles near `centre_mm` cast shadows.
    """
    offsets_mm = (vertices_mm - centre_mm).astype(np.float32)
    near = np.einsum("ij,ij->i", offsets_mm, offsets_mm) < (0.6 * _MAP_PX * _CELL_MM) ** 2
    return _summed(
        np.ascontiguousarray(offsets_mm.T),
        np.ascontiguousarray(normals.T),
        triangles[near[triangles[:, 0]]].astype(np.uint32),
        _axes(toward).astype(np.float32),
        weights.astype(np.float32),
    )


def _axes(ahead: Array) -> Array:
    across = np.cross(ahead, np.where(np.abs(ahead[:, :1]) < 0.9, (1.0, 0, 0), (0, 1.0, 0)))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(ahead, across), ahead], 1)


@compiled(error_model="numpy")
def _summed(points: Array, normals: Array, triangles: Array, axes: Array, weights: Array) -> Array:
    count, one = points.shape[1], np.float32(1)
    sums = np.zeros((count, 2, weights.shape[1]), np.float32)
    at, facing = np.empty((3, count), np.float32), np.empty((3, count), np.float32)
    heights = np.empty((_MAP_PX, _MAP_PX), np.float32)
    for d in range(len(axes)):
        for k in range(3):  # across the light in cells, and toward it in mm
            scale, middle = np.float32(1 / _CELL_MM if k < 2 else 1), np.float32(_MAP_PX / 2 if k < 2 else 0)
            a, b, c = axes[d, k, 0] * scale, axes[d, k, 1] * scale, axes[d, k, 2] * scale
            for v in range(count):
                at[k, v] = a * points[0, v] + b * points[1, v] + c * points[2, v] + middle
                facing[k, v] = a * normals[0, v] + b * normals[1, v] + c * normals[2, v]
        _draw_heights(heights, at[0], at[1], at[2], triangles)
        for v in range(count):
            lift, lit = np.copysign(np.float32(_LIFT_MM), facing[2, v]), abs(facing[2, v])
            x, y = at[0, v] + lift * facing[0, v], at[1, v] + lift * facing[1, v]
            if min(x, y) >= 0 and max(x, y) < _MAP_PX - 1:
                z, i, j = at[2, v] + lift * facing[2, v] + np.float32(_BIAS_MM), int(y), int(x)
                x, y = x - np.float32(j), y - np.float32(i)
                upper = (one - x) * (heights[i, j] < z) + x * (heights[i, j + 1] < z)
                lower = (one - x) * (heights[i + 1, j] < z) + x * (heights[i + 1, j + 1] < z)
                lit *= upper + y * (lower - upper)
            for source in range(weights.shape[1]):
                sums[v, int(lift < 0), source] += lit * weights[d, source]
    return sums


@compiled(error_model="numpy")
def _draw_heights(heights: Array, xs: Array, ys: Array, zs: Array, triangles: Array) -> None:
    heights[:] = -1e9
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        left, right = int(max(min(xs[a], xs[b], xs[c]) + 1, 0)), int(max(xs[a], xs[b], xs[c]))
        top, bottom = int(max(min(ys[a], ys[b], ys[c]) + 1, 0)), int(max(ys[a], ys[b], ys[c]))
        if (left > right) | (top > bottom):
            continue
        bx, by, cx, cy = xs[b] - xs[a], ys[b] - ys[a], xs[c] - xs[a], ys[c] - ys[a]
        if bx * cy == cx * by:
            continue
        per_area = np.float32(1) / (bx * cy - cx * by)
        for row in range(top, min(bottom + 1, _MAP_PX)):
            for column in range(left, min(right + 1, _MAP_PX)):
                x, y = np.float32(column) - xs[a], np.float32(row) - ys[a]
                u, v = (x * cy - y * cx) * per_area, (y * bx - x * by) * per_area
                z = zs[a] + u * (zs[b] - zs[a]) + v * (zs[c] - zs[a])
                is_top = (min(u, v, np.float32(1) - u - v) >= 0) & (z > heights[row, column])
                heights[row, column] = z if is_top else heights[row, column]
