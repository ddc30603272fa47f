"""Turns the loops of MakeHuman's mesh round each eye into a finer grid, and drops the socket behind them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.template import MARGIN_RING, SIDES
from eyeshine.twin.rendering import shapes

_RINGS_OUTSIDE_MARGIN = 8  # the last is the rim, which stays as it is
_FOUR_POINT_RULE = {-1: -1 / 16, 0: 9 / 16, 1: 9 / 16, 2: -1 / 16}  # Dyn et al. 1987


@dataclass(frozen=True, eq=False)
class RefinedMesh:
    new_from_old: sparse.csr_array
    triangles: Array
    lid_grids: Array
    landmarks: dict[str, int]


def refined_round_eyes(
    points: Array, quads: Array, triangles: Array, landmarks: dict[str, int]
) -> RefinedMesh:
    landmarks, rows, grids, patches = dict(landmarks), [sparse.eye_array(len(points))], [], []
    for side in SIDES:
        loops = _loops(points, quads, landmarks[f"{side}_eye_inner"], landmarks[f"{side}_eye_outer"])
        triangles = triangles[~np.isin(triangles, loops[:-1]).any(1)]
        inner = loops[:-1]
        middles = sum(row.shape[0] for row in rows) + np.arange(inner.size).reshape(inner.shape)
        rows.append(
            sum(
                weight * rows[0].tocsr()[np.roll(inner, -step, 1).ravel()]
                for step, weight in _FOUR_POINT_RULE.items()
            )
        )
        # Each vertex of the rim comes twice, so half the triangles beside it have no area and are dropped.
        grid = np.vstack([np.stack([inner, middles], -1).reshape(len(inner), -1), loops[-1].repeat(2)])
        patch = grid.ravel()[shapes.sheet(np.zeros((*grid.shape, 3)), closed=True)[1]]
        patch = patch[(patch != np.roll(patch, 1, 1)).all(1)]
        patches.append(patch[:, ::-1] if side == "right" else patch)
        grids.append(grid)
        for name in (f"{side}_upper_lid", f"{side}_lower_lid"):
            landmarks[name] = loops[MARGIN_RING, np.argwhere(loops == landmarks[name])[0, 1]]
    triangles = np.vstack([triangles, *patches])
    used, triangles = np.unique(_without_sockets(points, triangles), return_inverse=True)
    return RefinedMesh(
        sparse.vstack(rows).tocsr()[used],
        triangles.reshape(-1, 3),
        np.searchsorted(used, grids),
        {name: int(np.searchsorted(used, vertex)) for name, vertex in landmarks.items()},
    )


def _loops(points: Array, quads: Array, inner_corner: int, outer_corner: int) -> Array:
    """(rings, columns) from the inside out. Each starts at the inner corner and goes over the upper lid."""
    across = {(q[k - 3], q[k - 2]): (q[k], q[k - 1]) for q in quads.tolist() for k in range(4)}

    def strip(first: tuple[int, int]) -> list[int]:
        """The loop that a row of quads has along one side."""
        edges = [first]
        while len(edges) < 50 and across.get(edges[-1], first) != first:
            edges.append(across[edges[-1]])
        return [start for start, _ in edges]

    def beside(loop: list[int]) -> list[int]:
        return [across[edge][0] for edge in pairwise([*loop, loop[0]])]

    loops = [strip(edge) for edge in across if edge[0] == inner_corner]
    margin = next(loop for loop in loops if outer_corner in loop and len(loop) < 50)
    one_way, other_way = [margin], [margin[::-1]]
    for _ in range(_RINGS_OUTSIDE_MARGIN):
        one_way.append(beside(one_way[-1]))
        other_way.append(beside(other_way[-1]))
    inward, outward = sorted(
        [np.array(one_way), np.array(other_way)[:, ::-1]], key=lambda way: -points[way, 2].sum()
    )
    rings = np.vstack([inward[MARGIN_RING:0:-1], outward])
    is_upper_first = points[margin[len(margin) // 4], 1] < points[inner_corner, 1]
    return rings if is_upper_first else np.roll(rings[:, ::-1], 1, 1)


def _without_sockets(points: Array, triangles: Array) -> Array:
    """They have come loose, and are the only pieces that lie wholly above the nostrils."""
    count = triangles.max() + 1
    edges = sparse.coo_array(
        (np.ones(triangles.size), (triangles.ravel(), np.roll(triangles, 1, 1).ravel())), (count, count)
    )
    pieces = connected_components(edges, directed=False)[1]
    return triangles[np.isin(pieces[triangles[:, 0]], pieces[: len(points)][points[:, 1] > 30])]
