"""The iBUG 68 and the lids' contours, as points on the asset's mesh, so that they move with the skin."""

from functools import cache

import numpy as np
from scipy import sparse

from eyeshine.hardware.face.contours import CONTOUR_PLACES_MM
from eyeshine.hardware.face.orders import CONTOUR_POINTS
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.lids import OUTER_COLUMN
from eyeshine.twin.people.head.template import MARGIN_RING, template
from eyeshine.twin.rendering.renderers import RayCaster

# Where the outline runs along the side of the head, it is found from the side, at these z.
_DEPTHS_MM = {
    "outline_3": 16,
    "outline_4": 29,
    "outline_5": 37,
    "outline_6": 41,
    "outline_7": 44,
    "outline_8": 44,
}
_OUTSIDE_MM = 150.0


@cache
def contour_weights() -> sparse.csr_array:
    """(CONTOUR_POINTS, the asset's vertices): each point is a weighted mean of up to three."""
    asset = template()
    caster = RayCaster(asset.mean_mm, asset.triangles)
    weights = sparse.lil_array((len(CONTOUR_POINTS), len(asset.mean_mm)), dtype=np.float32)
    for row, name in enumerate(CONTOUR_POINTS):
        if name in asset.landmark_vertices:
            weights[row, asset.landmark_vertices[name]] = 1
            continue
        if "_lid_" in name:
            vertices, shares = _on_margin(name)
            weights[row, vertices] = shares
            continue
        origin_mm, direction = _ray_to(name)
        corners = asset.triangles[caster.trace(origin_mm[None], direction[None])[0]]
        across = direction == 0
        in_plane = np.vstack([asset.mean_mm[corners].T[across], np.ones(3)])
        weights[row, corners] = np.linalg.solve(in_plane, [*origin_mm[across], 1])
    return weights.tocsr()


def _on_margin(name: str) -> tuple[Array, Array]:
    """The two vertices of a lid's edge that a point lies between, and their weights."""
    ring = template().lid_grids[int(name.startswith("left")), MARGIN_RING]
    lid = ring[: OUTER_COLUMN + 1] if "upper" in name else ring[: OUTER_COLUMN - 1 : -1]
    place = np.interp(
        abs(CONTOUR_PLACES_MM[name][0]), np.abs(template().mean_mm[lid, 0]), np.arange(len(lid))
    )
    return lid[int(place) : int(place) + 2], np.array([1 - place % 1, place % 1])


def _ray_to(name: str) -> tuple[Array, Array]:
    x_mm, y_mm = CONTOUR_PLACES_MM[name]
    if (z_mm := _DEPTHS_MM.get(name.partition("_")[2])) is None:
        return np.array([x_mm, y_mm, -_OUTSIDE_MM]), np.array([0.0, 0.0, 1.0])
    return np.array([np.sign(x_mm) * _OUTSIDE_MM, y_mm, z_mm]), np.array([-np.sign(x_mm), 0.0, 0.0])
