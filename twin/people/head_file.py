"""A user's own head mesh, with the twelve named points in a JSON file beside it."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from pydantic import ConfigDict, create_model
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from eyeshine.hardware.documents import Document
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head import Head, geometric_masks, head_from_source
from eyeshine.twin.people.template import NAMED_POINTS, template
from eyeshine.twin.rendering.surfaces import vertex_normals

MAX_MESH_BYTES = 100_000_000
MAX_TRIANGLES = 500_000
EYE_SPACING_RANGE_MM = (40, 90)
MAX_POINT_MISFIT_MM = 20.0
MAX_POINT_GAP_MM = 12.0

_fields: dict[str, Any] = dict.fromkeys(NAMED_POINTS, (tuple[float, float, float], ...))
_PointsFile = create_model("_PointsFile", __config__=ConfigDict(allow_inf_nan=False), **_fields)


@lru_cache(maxsize=8)
def read_head(path: Path) -> Head:
    vertices, triangles = _read_mesh(path)
    document = Document.read(path.with_suffix(".json"))
    given = {name: np.array(point) for name, point in document.validate(_PointsFile)}
    spacing = np.linalg.norm(given["left_cornea"] - given["right_cornea"])
    if not EYE_SPACING_RANGE_MM[0] <= spacing <= EYE_SPACING_RANGE_MM[1]:
        raise document.error(
            ["left_cornea"], f"is {spacing:.3g} from right_cornea; heads must be in millimetres"
        )
    head_from_file = head_from_source(given)
    vertices = head_from_file.apply(vertices)
    named = head_from_file.apply([given[name] for name in NAMED_POINTS])
    _check_points(document, named, vertices)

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
    triangles = _wound_outward(vertices, triangles)
    return Head(
        vertices_mm=vertices,
        triangles=triangles,
        canonical_mm=canonical.astype(np.float32),
        masks=masks | geometric_masks(vertices, triangles, named[:2]),
        points_mm=estimates | dict(zip(NAMED_POINTS, named, strict=True)),
        landmark_vertices={},
        actions_mm={},
        cloth_offsets_mm=np.zeros_like(vertices),
    )


def _read_mesh(path: Path) -> tuple[Array, Array]:
    if not path.is_file():
        raise InputError(f"{path}: no such mesh file")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_MESH_BYTES:,} bytes")
    try:
        mesh = trimesh.load_mesh(path, skip_materials=True)
        mesh.merge_vertices(merge_tex=True, merge_norm=True)
    except Exception as error:  # each of trimesh's readers fails in its own way
        raise InputError(f"{path}: not a mesh that trimesh reads: {error}") from error
    if not 0 < len(mesh.faces) <= MAX_TRIANGLES:
        raise InputError(f"{path}: has {len(mesh.faces):,} triangles; 1 to {MAX_TRIANGLES:,} are accepted")
    return np.asarray(mesh.vertices), np.asarray(mesh.faces, np.int32)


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
