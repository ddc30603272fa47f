"""A user's own head mesh or scan. A JSON file beside it may give its named points and its texture."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, create_model
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from eyeshine.hardware.face.orders import CONTOUR_POINTS
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head.contours import contour_weights
from eyeshine.twin.people.head.named_points import find_named_points
from eyeshine.twin.people.head.scanned import MeshHead, OwnSkin
from eyeshine.twin.people.head.shape import geometric_masks, head_from_source
from eyeshine.twin.people.head.template import NAMED_POINTS, template
from eyeshine.twin.rendering.mesh_reading import MeshFile, read_mesh
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.rendering.surfaces import vertex_normals

# Millimetres in a unit, and the eye spacings in mm at which a mesh is taken to be in that unit.
UNITS_MM = {1.0: (40, 90), 10.0: (50, 78), 25.4: (50, 78), 1000.0: (50, 78)}
MAX_POINT_MISFIT_MM = 20.0
MAX_POINT_GAP_MM = 12.0
MAX_FACE_MISFIT_MM = 3.0  # faces are fitted to under 2 mm, and a hand or an egg to over 5 mm

_fields: dict[str, Any] = dict.fromkeys(NAMED_POINTS, (tuple[float, float, float], ...))
_Points = create_model("_Points", __config__=ConfigDict(allow_inf_nan=False), **_fields)


class _Options(BaseModel):
    texture: Path | Literal[False] | None = None
    flip_texture: bool | None = None
    mm_per_unit: float | None = Field(default=None, gt=0, allow_inf_nan=False)


@lru_cache(maxsize=8)
def read_head(path: Path) -> MeshHead:
    beside = path.with_suffix(".json")
    document = Document.read(beside) if beside.exists() else Document(str(beside), {})
    options = document.validate(_Options)
    mesh = read_mesh(path, options.texture and path.parent / options.texture)
    are_given = bool(document.data.keys() - _Options.model_fields.keys())
    points = (
        {name: np.array(point) for name, point in document.validate(_Points)}
        if are_given
        else _found(path, mesh)
    )
    scale = _mm_per_unit(document, points, options.mm_per_unit)
    head_from_file = head_from_source({name: scale * point for name, point in points.items()})
    vertices = head_from_file.apply(scale * mesh.vertices)
    named = head_from_file.apply([scale * points[name] for name in NAMED_POINTS])
    if are_given:
        _check_points(document, named, vertices)
    head = replace(_head_of(vertices, mesh.triangles, named), files=mesh.files)
    if mesh.colours is None:
        return head
    return replace(head, skin=OwnSkin.of(mesh.colours, head, options.flip_texture))


def _found(path: Path, mesh: MeshFile) -> dict[str, Array]:
    found = find_named_points(mesh.vertices, mesh.triangles)
    if not found.misfit_mm <= MAX_FACE_MISFIT_MM:
        remedy = f"crop it to the head, or give the twelve named points in {path.stem}.json"
        raise InputError(f"{path}: no face was found on it; {remedy}")
    return found.points


def _mm_per_unit(document: Document, points: dict[str, Array], given: float | None) -> float:
    """A usual unit if one makes the head an adult's, and otherwise whatever gives it the reference's size."""
    spacing = float(np.linalg.norm(points["left_cornea"] - points["right_cornea"]))
    if not spacing:
        raise document.error(["left_cornea"], "is the same point as right_cornea")
    if given:
        if not UNITS_MM[1][0] <= given * spacing <= UNITS_MM[1][1]:
            raise document.error(["mm_per_unit"], f"puts the eyes {given * spacing:.3g} mm apart")
        return given
    named, reference_mm = np.array([points[name] for name in NAMED_POINTS]), template().reference_mm
    to_reference = float(np.sqrt(reference_mm.var(0).sum() / named.var(0).sum()))
    return next((mm for mm, (low, high) in UNITS_MM.items() if low <= mm * spacing <= high), to_reference)


def _head_of(vertices: Array, triangles: Array, named: Array) -> MeshHead:
    asset = template()
    canonical = vertices + _warp(named, asset.reference_mm)(vertices)
    nearest = KDTree(asset.mean_mm[_outer_skin()]).query(canonical, k=3)[1]
    masks = {name: mask[_outer_skin()][nearest].mean(1) for name, mask in asset.masks.items()}
    masks["head"] = np.maximum(masks["head"], smoothstep(canonical[:, 1], 75, 45))
    # Landmarks beyond the twelve are estimates: the vertices nearest to where the reference head has them.
    tree = KDTree(canonical)
    estimates = {
        name: vertices[tree.query(asset.mean_mm[v])[1]] for name, v in asset.landmark_vertices.items()
    }
    points = estimates | dict(zip(NAMED_POINTS, named, strict=True))
    contours = zip(CONTOUR_POINTS, vertices[tree.query(contour_weights() @ asset.mean_mm)[1]], strict=True)
    triangles = _wound_outward(vertices, triangles)
    return MeshHead(
        vertices_mm=vertices,
        triangles=triangles,
        canonical_mm=canonical.astype(np.float32),
        masks=masks | geometric_masks(vertices, triangles, named[:2]),
        points_mm=points,
        landmark_vertices={},
        contours_mm=np.array([points.get(name, estimate) for name, estimate in contours]),
        actions_mm={},
        cloth_offsets_mm=np.zeros_like(vertices),
        covers_eyes=_covers_eyes(vertices, triangles, named[:2]),
    )


def _covers_eyes(vertices_mm: Array, triangles: Array, corneas_mm: Array) -> bool:
    """Whether there is no opening for the twin's eyeballs to look out of."""
    offsets_mm = np.mgrid[-6:7:2, -5:6, -40:-39].reshape(3, -1).T
    origins_mm = (corneas_mm[:, None] + offsets_mm).reshape(-1, 3)
    ahead = np.tile([0.0, 0.0, 1.0], (len(origins_mm), 1))
    return bool((RayCaster(vertices_mm, triangles).distances_mm(origins_mm, ahead) < 40 + 12).mean() > 0.95)


def _check_points(document: Document, named_mm: Array, vertices_mm: Array) -> None:
    # A mirrored set still fits well, upside in: the nose then points into the head.
    reference, nose = template().reference_mm, NAMED_POINTS.index("nose_tip")
    if named_mm[nose, 2] > named_mm[:2, 2].mean():
        raise document.error(["nose_tip"], "lies behind the eyes; left and right must be the subject's own")
    gaps_mm = KDTree(vertices_mm).query(named_mm)[0]
    misfits_mm = np.linalg.norm(named_mm - reference, axis=1)
    if gaps_mm.max() > MAX_POINT_GAP_MM:
        raise document.error([NAMED_POINTS[gaps_mm.argmax()]], f"is {gaps_mm.max():.0f} mm off the mesh")
    if misfits_mm.max() > MAX_POINT_MISFIT_MM:
        cause = f"is {misfits_mm.max():.0f} mm from where an adult's would be"
        raise document.error([NAMED_POINTS[misfits_mm.argmax()]], cause)


def _warp(source_mm: Array, target_mm: Array) -> RBFInterpolator:
    """Offsets that carry the points onto their targets and level off away from the face."""
    return RBFInterpolator(source_mm, target_mm - source_mm, kernel="linear", degree=0, smoothing=0.5)


def _outer_skin() -> Array:
    masks = template().masks
    return masks["teeth"] + masks["tongue"] == 0


def _wound_outward(vertices_mm: Array, triangles: Array) -> Array:
    normals = vertex_normals(vertices_mm.astype(np.float32), triangles)
    forehead = np.linalg.norm(vertices_mm - (0, -45, -15), axis=1) < 30
    return triangles if normals[forehead, 2].sum() < 0 else triangles[:, ::-1].copy()
