"""A map of the reference head onto a square, on which fine detail is painted: about 0.9 mm a texel."""

from functools import cache

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin.people.head.template import template
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.rendering.surfaces import Samples

SIZE_PX = 384
_CENTRE_MM = (0.0, 25.0, 78.0)
_REACH = 1.8  # of Lambert's azimuthal projection about the nose; 2 would be the back of the skull


@compiled()
def texels(canonical_mm: Array) -> tuple[Array, Array]:
    """Columns and rows of points on the reference head."""
    columns, rows = np.empty(len(canonical_mm), np.float32), np.empty(len(canonical_mm), np.float32)
    for i in range(len(canonical_mm)):
        x, y = canonical_mm[i, 0] - _CENTRE_MM[0], canonical_mm[i, 1] - _CENTRE_MM[1]
        z = canonical_mm[i, 2] - _CENTRE_MM[2]
        radius = np.sqrt(max(2 + 2 * z / np.sqrt(x * x + y * y + z * z), 0.0))
        scale = min(radius / _REACH, 0.99) / (np.sqrt(x * x + y * y) + 1e-6)
        columns[i], rows[i] = (1 + x * scale) * (SIZE_PX - 1) / 2, (1 + y * scale) * (SIZE_PX - 1) / 2
    return columns, rows


def texels_of(samples: Samples) -> tuple[Array, Array]:
    if "texels" not in samples.known:
        samples.known["texels"] = texels(samples.attributes)
    return samples.known["texels"]


def path_texels(path_mm: tuple[tuple[int, int, int], ...], side: int) -> Array:
    """(points, 2) for a path on the left of the face, or with a side of -1 for its mirror image."""
    return np.column_stack(texels((np.array(path_mm) * (side, 1, 1)).astype(np.float32)))


@cache
def positions_mm() -> Array:
    """(3, rows, columns): the x, y and z of the reference head's skin at each texel."""
    asset = template()
    v, u = np.mgrid[-_REACH : _REACH : SIZE_PX * 1j, -_REACH : _REACH : SIZE_PX * 1j]
    squared = np.minimum(u * u + v * v, 3.9)
    outward = np.stack([u * np.sqrt(1 - squared / 4), v * np.sqrt(1 - squared / 4), squared / 2 - 1], -1)
    outward = (outward / np.linalg.norm(outward, axis=-1, keepdims=True)).reshape(-1, 3)
    on_head = (asset.mean_mm[:, 1] < 165) & (asset.masks["ears"] < 0.3)
    caster = RayCaster(asset.mean_mm, asset.triangles[on_head[asset.triangles].all(1)])
    radii = 250 - caster.distances_mm(_CENTRE_MM + 250 * outward, -outward)
    radii = np.where(radii > 30, radii, np.where(outward[:, 1] > 0.7, 150, 75))  # the neck's and ears' holes
    return np.ascontiguousarray((_CENTRE_MM + radii[:, None] * outward).T.reshape(3, SIZE_PX, SIZE_PX), "f4")
