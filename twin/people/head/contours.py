"""The iBUG 68 and the lids' contours, as points on the asset's mesh, so that they move with the skin."""

from functools import cache

import numpy as np
from scipy import sparse

from eyeshine.hardware.face.orders import CONTOUR_POINTS
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.template import template
from eyeshine.twin.rendering.renderers import RayCaster

# Where those that are not among the asset's own landmarks lie on the reference head's left side, in mm:
# (x, y) as seen from the front, or (z, y) as seen from the side.
_FROM_FRONT = {
    "outline_1": (15, 111),
    "outline_2": (30, 104),
    "brow_1": (11, -16),
    "brow_2": (22, -18.5),
    "brow_4": (45, -18),
    "brow_5": (54, -15),
    "nose_1": (0, 0),
    "nose_2": (0, 12),
    "nose_3": (0, 24),
    "nose_base_1": (6, 49.5),
    "nose_base_2": (13, 48),
    "upper_lid_1": (22.2, -1.2),
    "upper_lid_2": (26.7, -3.5),
    "upper_lid_4": (35.7, -4.0),
    "upper_lid_5": (40.2, -2.6),
    "lower_lid_1": (22.2, 4.8),
    "lower_lid_2": (26.7, 5.7),
    "lower_lid_4": (35.7, 5.9),
    "lower_lid_5": (40.2, 4.9),
    "upper_lip_1": (6, 64.5),
    "upper_lip_2": (16, 67),
    "lower_lip_1": (9, 83.5),
    "lower_lip_2": (18, 80),
    "upper_lip_inner_1": (8, 71.4),
    "lower_lip_inner_1": (8, 74.2),
    "mouth_inner": (22, 72),
}
_FROM_SIDE = {
    "outline_3": (16, 95),
    "outline_4": (29, 80),
    "outline_5": (37, 60),
    "outline_6": (41, 39),
    "outline_7": (44, 18),
    "outline_8": (44, -3),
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
        origin_mm, direction = _ray_to(name)
        corners = asset.triangles[caster.trace(origin_mm[None], direction[None])[0]]
        across = direction == 0
        in_plane = np.vstack([asset.mean_mm[corners].T[across], np.ones(3)])
        weights[row, corners] = np.linalg.solve(in_plane, [*origin_mm[across], 1])
    return weights.tocsr()


def _ray_to(name: str) -> tuple[Array, Array]:
    side, own = -1 if name.startswith("right") else 1, name.removeprefix("right_").removeprefix("left_")
    if own in _FROM_FRONT:
        x_mm, y_mm = _FROM_FRONT[own]
        return np.array([side * x_mm, y_mm, -_OUTSIDE_MM]), np.array([0.0, 0.0, 1.0])
    z_mm, y_mm = _FROM_SIDE[own]
    return np.array([side * _OUTSIDE_MM, y_mm, z_mm]), np.array([-side, 0.0, 0.0])
