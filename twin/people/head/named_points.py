"""Finds the twelve named points on a mesh of any size and orientation, from its geometry alone.

Every bump is tried as the nose, at every scale and roll. The reference face is aligned from the best of those
starts, and then bent to the mesh by the asset's controls, which carry its points with them.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.shape import geometric_masks
from eyeshine.twin.people.head.template import NAMED_POINTS, template
from eyeshine.twin.rendering.surfaces import vertex_normals

_SURFACE_POINTS = 60_000
_LENGTHS_MM = np.geomspace(150, 2200, 13)  # that the whole mesh may have: from a mask to a body
_NOSE_MM, _FACE_MM = 30.0, 60.0  # the radii over which a bump's height and its direction are measured
_BUMPS, _ROLLS = 16, 12  # at each scale
_ROUNDS = ((70, 0, 400), (100, 5, 40), (250, 15, 2))  # the face's points, steps of alignment, starts kept
_FAR_MM = 15.0
_CONTROL_SD = 0.4
_STRAIN_MM = 0.5
_MOUTH_RAISED_MM, _MOUTH_HELD_STEPS = (-4.0, 7.0), 8
_NORMAL_MM = 8.0  # the distance that counts as much as a radian of slope
_TOLERANCES_MM = np.geomspace(12, 2, 14)  # from a stiff face to a supple one


@dataclass(frozen=True, eq=False)
class FoundPoints:
    points: dict[str, Array]  # in the mesh's coordinates
    misfit_mm: float  # the mean gap to the mesh in place and slope, at an adult's size
    strain: float  # the mean square of the controls, in standard deviations

    @property
    def cost(self) -> float:
        return self.misfit_mm + _STRAIN_MM * self.strain


@dataclass(frozen=True, eq=False)
class _Placements:
    """Similarities, each of which puts a point p of the reference head at `linear @ p + shift`."""

    linear: Array
    shift: Array

    @property
    def scales(self) -> Array:
        return np.linalg.norm(self.linear[:, 0], axis=1)

    def apply(self, points_mm: Array) -> Array:
        return points_mm @ self.linear.swapaxes(1, 2) + self.shift[:, None]


def find_named_points(vertices: Array, triangles: Array) -> FoundPoints:
    points, normals = _scattered(vertices, triangles)
    tree, starts = KDTree(points), _starts(points, normals)
    for count, steps, kept in _ROUNDS:
        starts = _aligned(starts, _spread_over_face_mm()[:count], tree, steps, kept)
    fits = [
        (_bent(vertices, triangles, *start, 0.0), start)
        for start in zip(starts.linear, starts.shift, strict=True)
    ]
    best, start = min(fits, key=lambda fit: fit[0].cost)
    # The lips can settle on the wrong crease.
    others = [_bent(vertices, triangles, *start, raised_mm) for raised_mm in _MOUTH_RAISED_MM]
    return min([best, *others], key=lambda fit: fit.cost)


def _scattered(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """Points evenly over a surface, and their normals."""
    rng, corners = np.random.default_rng(0), vertices[triangles]
    crossed = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(crossed, axis=1)
    chosen = np.searchsorted(
        np.cumsum(areas), (np.arange(_SURFACE_POINTS) + 0.5) / _SURFACE_POINTS * areas.sum()
    )
    shares = rng.dirichlet(np.ones(3), _SURFACE_POINTS)
    return np.einsum("ij,ijk->ik", shares, corners[chosen]), crossed[chosen] / areas[chosen, None]


def _thinned(points: Array, spacing: float) -> Array:
    """The index of one point in each cube."""
    cells = ((points - points.min(0)) / spacing).astype(np.int64)
    return np.unique(cells @ (1, 2**20, 2**40), return_index=True)[1]


def _bumps(points: Array, normals: Array, scale: float, count: int) -> list[tuple[Array, Array]]:
    """The tips that stand highest over their surroundings, each with axes whose z points into the surface."""
    kept = _thinned(points, scale * _NOSE_MM / 4)
    points, normals = points[kept], normals[kept]
    bumps: list[tuple[Array, Array]] = []
    tree = KDTree(points)
    pairs = tree.query_pairs(scale * _NOSE_MM, output_type="ndarray")
    own, other = pairs.ravel(), pairs[:, ::-1].ravel()
    sums = np.column_stack([np.bincount(own, values[other], len(points)) for values in points.T])
    offsets = (sums + points) / (np.bincount(own, minlength=len(points))[:, None] + 1) - points
    heights = np.abs((offsets * normals).sum(1))
    while len(bumps) < count and heights.max() > 0:
        tip = heights.argmax()
        heights[tree.query_ball_point(points[tip], 0.7 * scale * _NOSE_MM)] = 0
        around = points[tree.query_ball_point(points[tip], scale * _FACE_MM)]
        z, x, _ = np.linalg.eigh(np.cov(around.T, bias=True))[1].T
        z = z if z @ offsets[tip] > 0 else -z
        bumps.append((points[tip], np.column_stack([x, np.cross(z, x), z])))
    return bumps


def _starts(points: Array, normals: Array) -> _Placements:
    tip_mm, axes = _reference_nose()
    rolls = Rotation.from_rotvec(np.outer(np.arange(_ROLLS), (0, 0, 2 * np.pi / _ROLLS))).as_matrix()
    length, linears, shifts = np.ptp(points @ np.linalg.eigh(np.cov(points.T))[1], axis=0).max(), [], []
    for scale in length / _LENGTHS_MM:
        for tip, own_axes in _bumps(points, normals, scale, _BUMPS):
            linears.append(scale * own_axes @ rolls @ axes.T)
            shifts.append(tip - linears[-1] @ tip_mm)
    if not linears:  # it is flat
        return _Placements(length / _LENGTHS_MM[0] * np.eye(3)[None], points[:1])
    return _Placements(np.vstack(linears), np.vstack(shifts))


def _aligned(starts: _Placements, face_mm: Array, tree: KDTree, steps: int, kept: int) -> _Placements:
    """Iterated closest points for all starts at once, and the best of them."""
    centred_mm, least_scales = face_mm - face_mm.mean(0), 0.85 * starts.scales
    for _ in range(steps):
        nearest = tree.data[tree.query(starts.apply(face_mm), eps=0.3)[1]]
        left, sizes, right = np.linalg.svd(
            (nearest - nearest.mean(1, keepdims=True)).swapaxes(1, 2) @ centred_mm
        )
        left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
        scales = np.maximum(sizes.sum(1) / (centred_mm**2).sum(), least_scales)
        linear = scales[:, None, None] * left @ right
        starts = _Placements(linear, nearest.mean(1) - linear @ face_mm.mean(0))
    gaps_mm = tree.query(starts.apply(face_mm), eps=0.0 if steps else 1.0)[0] / starts.scales[:, None]
    best = np.argsort(np.minimum(gaps_mm, _FAR_MM).mean(1))[:kept]
    return _Placements(starts.linear[best], starts.shift[best])


def _bent(
    vertices: Array, triangles: Array, linear: Array, shift: Array, mouth_raised_mm: float
) -> FoundPoints:
    """Gauss-Newton on the distances along the mesh's normals, with a Gaussian prior on the controls."""
    asset, fitted, controls_mm = template(), _fitted_vertices(), _controls_mm()
    local_mm = (vertices - shift) @ np.linalg.inv(linear).T
    near = np.linalg.norm(local_mm - (0, 40, 20), axis=1) < 140
    if not near[triangles].any():
        return FoundPoints({}, np.inf, np.inf)
    points_mm, normals = _scattered(local_mm, triangles[near[triangles].any(1)])
    own_normals, bases_mm = _reference_normals()[fitted], controls_mm[:, fitted]
    in_front = np.linalg.norm(points_mm - (0, 40, -20), axis=1) < 60
    normals *= -1 if normals[in_front, 2].sum() > 0 else 1
    # Matching by slope as well as by place tells one crease from the next.
    tree = KDTree(np.hstack([points_mm, _NORMAL_MM * normals]), leafsize=32, balanced_tree=False)
    controls, turn, origin_mm = np.zeros(len(controls_mm)), np.eye(3), np.zeros(3)
    prior = np.concatenate([np.full(7, 1e-3), np.full(len(controls), _CONTROL_SD**-2)])
    mouth = len(controls) - 2 - len(asset.mode_names) + asset.mode_names.index("mouth-trans-up")
    controls[mouth] = mouth_raised_mm / np.abs(controls_mm[mouth]).max()
    started = controls.copy()
    for number, tolerance_mm in enumerate(_TOLERANCES_MM):
        strains = controls - started * (number < _MOUTH_HELD_STEPS)
        shape_mm = (asset.mean_mm[fitted] + np.tensordot(controls, bases_mm, 1)) @ turn.T
        turned = own_normals @ turn.T / np.linalg.norm(turn[0])
        apart_mm, nearest = tree.query(np.hstack([shape_mm + origin_mm, _NORMAL_MM * turned]), eps=0.3)
        along, gaps_mm = normals[nearest], np.linalg.norm(points_mm[nearest] - shape_mm - origin_mm, axis=1)
        misses_mm = ((points_mm[nearest] - shape_mm - origin_mm) * along).sum(1)
        agreement = np.maximum((along * turned).sum(1), 0) ** 2
        weights = agreement / (tolerance_mm**2 + gaps_mm**2) / (1 + (gaps_mm / tolerance_mm) ** 2)
        pose = [along, np.cross(shape_mm, along), (shape_mm * along).sum(1)]
        jacobian = np.column_stack([*pose, np.einsum("kij,ij->ik", bases_mm, along @ turn)])
        pull = jacobian.T @ (weights * misses_mm) - prior * np.concatenate([np.zeros(7), strains])
        step = np.linalg.solve(jacobian.T @ (weights[:, None] * jacobian) + np.diag(prior), pull)
        origin_mm, controls = origin_mm + step[:3], controls + step[7:]
        turn = np.exp(np.clip(step[6], -0.04, 0.04)) * Rotation.from_rotvec(step[3:6]).as_matrix() @ turn
    # The points are those of open eyes, so the lids' two controls are left out.
    named_mm = asset.points(asset.mean_mm + np.tensordot(controls[:-2], controls_mm[:-2], 1))
    on_face = np.isin(fitted, _face_vertices())
    return FoundPoints(
        {name: linear @ (turn @ named_mm[name] + origin_mm) + shift for name in NAMED_POINTS},
        float(np.minimum(apart_mm[on_face] / np.linalg.norm(turn[0]), _FAR_MM).mean()),
        float(np.mean(controls**2)) / _CONTROL_SD**2,
    )


@cache
def _controls_mm() -> Array:
    asset = template()
    lids = [asset.actions_mm[f"eyeBlink{side}"] for side in ("Left", "Right")]
    return np.vstack([asset.corners_mm.reshape(-1, *asset.mean_mm.shape), asset.modes_mm, lids])


@cache
def _reference_normals() -> Array:
    return vertex_normals(template().mean_mm.astype(np.float32), template().triangles)


@cache
def _is_outside() -> Array:
    """The skin that a scanner sees."""
    asset = template()
    cavity = geometric_masks(asset.mean_mm, asset.triangles, asset.reference_mm[:2])["cavity"]
    return (cavity < 0.45) & (asset.masks["teeth"] + asset.masks["tongue"] == 0) & _reference_normals().any(1)


@cache
def _face_vertices() -> Array:
    _, y, z = template().mean_mm.T
    return np.flatnonzero(_is_outside() & (y > -45) & (y < 120) & (z < 22))


@cache
def _fitted_vertices() -> Array:
    """The face and the cheeks. Hair may hide the rest."""
    _, y, z = template().mean_mm.T
    return np.flatnonzero(_is_outside() & (y > -55) & (y < 125) & (z < 50))


@cache
def _spread_over_face_mm() -> Array:
    """Points in an order such that any number of the first cover the face evenly."""
    face_mm, chosen = template().mean_mm[_face_vertices()].astype(float), [0]
    gaps_mm = np.full(len(face_mm), np.inf)
    while len(chosen) < _ROUNDS[-1][0]:
        gaps_mm = np.minimum(gaps_mm, np.linalg.norm(face_mm - face_mm[chosen[-1]], axis=1))
        chosen.append(int(gaps_mm.argmax()))
    return face_mm[chosen]


@cache
def _reference_nose() -> tuple[Array, Array]:
    asset = template()
    on_face = np.isin(asset.triangles, _fitted_vertices()).all(1)
    tip_mm = asset.reference_mm[NAMED_POINTS.index("nose_tip")]
    bumps = _bumps(*_scattered(asset.mean_mm, asset.triangles[on_face]), 1.0, _BUMPS)
    return min(bumps, key=lambda bump: float(np.linalg.norm(bump[0] - tip_mm)))
