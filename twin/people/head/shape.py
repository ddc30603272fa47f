"""A person's neutral shape in the head frame, whatever its source."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import ndimage

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head.contours import contour_weights
from eyeshine.twin.people.head.template import NAMED_POINTS, eye_centres_mm, template
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.rendering.surfaces import vertex_normals

FEATURE_SD = 0.33  # of each of the asset's controls, whose range is ±1
# Controls that measured faces vary less or more in than the rest.
_OWN_SD = {
    "head-scale": 0.2,
    "ear-trans": 0.2,
    "mouth-trans-out": 0.15,
    "nose-trans-out": 0.25,
    "eye-trans-out": 0.3,
    "body-": 0.6,
}
SCALE_SD = 0.025
WARP_SD_MM = 1.1  # of a smooth random field that takes faces outside the span of the asset's controls
ASYMMETRY_SD_MM = 0.5
# Scanned faces are flatter than the asset's, its Europeans most of all, and their features are milder.
# One stream of training people is drawn so. The others keep their shapes, which galleries have stored.
MILD_SPREAD = 0.7
_TOWARD_SCANS = {
    "head-scale-depth-incr": -0.7,
    "head-fat-incr": 0.2,
    "head-age-incr": -0.2,
    "forehead-temple-incr": 0.4,
    "cheek-volume-incr": 0.2,
    "nose-base-up": 0.3,
    "chin-prognathism-incr": 0.3,
    "chin-prominent-incr": 0.1,
}


@dataclass(frozen=True, eq=False)
class Head:
    vertices_mm: Array
    triangles: Array
    canonical_mm: Array  # where each vertex lies on the reference head; textures are functions of this
    masks: dict[str, Array]  # head, arm, lips, ears, teeth, tongue, cavity, lashes: 0 to 1 for each vertex
    points_mm: dict[str, Array]  # landmarks and corneas
    landmark_vertices: dict[str, int]  # the landmarks that follow facial actions
    contours_mm: Array  # of CONTOUR_POINTS
    actions_mm: dict[str, Array]
    cloth_offsets_mm: Array
    covers_eyes: bool = False  # as a scan with closed lids does

    def offsets_mm(self, strengths: dict[str, float]) -> Array:
        """How far some facial actions move each vertex."""
        offsets = np.zeros(self.vertices_mm.shape, np.float32)
        for action, strength in strengths.items():
            if strength > 0 and action in self.actions_mm:
                offsets += np.float32(strength) * self.actions_mm[action]
        return offsets

    @property
    def eye_centres_mm(self) -> Array:
        return eye_centres_mm(np.array([self.points_mm["right_cornea"], self.points_mm["left_cornea"]]))

    @property
    def face_width_mm(self) -> float:
        """Between the cheek arches."""
        return float(np.linalg.norm(self.points_mm["left_zygoma"] - self.points_mm["right_zygoma"]))


def head_from_source(points_mm: dict[str, Array]) -> Transform:
    """Defines the head frame: a rigid fit of the twelve named points to the reference head's."""
    named = np.array([points_mm[name] for name in NAMED_POINTS])
    rotation = Transform.from_matches(named, template().reference_mm).rotation
    return Transform(rotation, -eye_centres_mm(named[:2] @ rotation.T).mean(0))


@lru_cache(4)
def parametric_head(traits: Traits) -> Head:
    asset, rng = template(), traits.rng("shape")
    aged = np.clip((traits.age_years - 25) / 65, 0, 1)
    corners = np.einsum(
        "i,j,k", traits.ancestry, (1 - traits.femininity, traits.femininity), (1 - aged, aged)
    )
    spreads = [
        next((sd for key, sd in _OWN_SD.items() if n.startswith(key)), FEATURE_SD) for n in asset.mode_names
    ]
    controls = np.clip(rng.normal(0, spreads), -1, 1)
    if traits.stream == "mild training":
        toward_scans = np.array([_TOWARD_SCANS.get(name, 0.0) for name in asset.mode_names])
        controls = MILD_SPREAD * controls + toward_scans * (1 + traits.ancestry[2]) / 2
    vertices = asset.mean_mm + np.tensordot(corners.astype(np.float32), asset.corners_mm, 3)
    vertices += np.tensordot(controls.astype(np.float32), asset.modes_mm, 1)
    vertices = (vertices + _random_warp(rng) + _gum_clearance_mm()) * rng.normal(1, SCALE_SD)
    points = asset.points(vertices)
    head_from_asset = head_from_source(points)
    return Head(
        vertices_mm=head_from_asset.apply(vertices),
        triangles=asset.triangles,
        canonical_mm=asset.mean_mm,
        masks=_template_masks(),
        points_mm={name: head_from_asset.apply(point) for name, point in points.items()},
        landmark_vertices=asset.landmark_vertices,
        contours_mm=head_from_asset.apply(contour_weights() @ vertices),
        actions_mm=asset.actions_mm,
        cloth_offsets_mm=asset.cloth_offsets_mm,
    )


def geometric_masks(vertices_mm: Array, triangles: Array, corneas_mm: Array) -> dict[str, Array]:
    """How enclosed each vertex is (mouth, nostrils, creases), and how near the edge of a lid."""
    caster = RayCaster(vertices_mm, triangles)
    normals = vertex_normals(vertices_mm.astype(np.float32), triangles)
    scatter = unit(np.random.default_rng(0).normal(size=(48, 3)))
    starts = vertices_mm + 0.15 * normals
    cavity = np.mean([caster.distances_mm(starts, unit(normals + 0.95 * way)) < 60 for way in scatter], 0)

    lashes, step_mm = np.zeros(len(vertices_mm)), 0.25
    grid = np.moveaxis(np.mgrid[-20:20:step_mm, -20:20:step_mm], 0, -1).reshape(-1, 2)
    for cornea in corneas_mm:
        origins = cornea + np.column_stack([grid, np.full(len(grid), -60)])
        behind_mm = caster.distances_mm(origins, np.tile([0.0, 0.0, 1.0], (len(grid), 1))) - 60
        opening = (behind_mm > 14).reshape(160, 160) & (np.abs(grid[:, 0]) < 14).reshape(160, 160)
        offsets = vertices_mm - cornea
        gaps_mm = ndimage.distance_transform_edt(~opening) * step_mm
        gap_mm = ndimage.map_coordinates(gaps_mm, (offsets[:, :2].T + 20) / step_mm, order=1, cval=20)
        upper = 0.45 + 0.55 * smoothstep(offsets[:, 1], 3, 0)
        lashes += np.exp(-((gap_mm / 1.5) ** 2)) * upper * smoothstep(np.abs(offsets[:, 2]), 10, 6)
    return {"cavity": cavity.astype(np.float32), "lashes": lashes.astype(np.float32)}


@cache
def _template_masks() -> dict[str, Array]:
    asset = template()
    return asset.masks | geometric_masks(asset.mean_mm, asset.triangles, asset.reference_mm[:2])


@cache
def _gum_clearance_mm() -> Array:
    """Moves the roots of the gums back, or they would break through a receding chin."""
    asset = template()
    below_mm = asset.mean_mm[:, 1] - asset.reference_mm[NAMED_POINTS.index("mouth_left"), 1]
    inside = (_template_masks()["cavity"] > 0.9) & (np.abs(asset.mean_mm[:, 0]) < 35) & (below_mm < 45)
    return (inside * smoothstep(below_mm, 6, 15))[:, None] * np.array([0, 0, 6], np.float32)


@cache
def _warp_bases() -> tuple[Array, Array]:
    """Gaussian bumps over the left of the face and their mirror images, scaled to unit variance."""
    asset = template()
    centres = np.array(
        [asset.mean_mm[v] for name, v in asset.landmark_vertices.items() if "right" not in name]
    )
    left, right = (
        np.exp(-((asset.mean_mm[:, None] - centres * (sign, 1, 1)) ** 2).sum(-1) / (2 * 22.0**2))
        for sign in (1, -1)
    )
    size = np.sqrt((left**2 + right**2).sum(1, keepdims=True) + 0.5)
    return (left / size).astype(np.float32), (right / size).astype(np.float32)


def _random_warp(rng: np.random.Generator) -> Array:
    left, right = _warp_bases()
    shared, own = rng.normal(size=(2, left.shape[1], 3)).astype(np.float32)
    shared *= WARP_SD_MM * np.array([0.7, 1, 1.3], np.float32)
    return left @ (shared + ASYMMETRY_SD_MM * own) + right @ (shared * np.array([-1, 1, 1], np.float32))
