"""The seam between the renderers: all that one does is say which triangle each of a camera's rays meets."""

from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from hardware.camera import Camera
from hardware.geometry import Array

RendererName = Literal["raycast", "pyrender"]


class Visibility(Protocol):
    def first_hits(self, camera: Camera, directions: Array) -> Array:
        """The triangle that each ray from the camera's centre meets first, or -1."""


class RayCaster:
    """The default renderer. It also traces the shadow and refracted rays of the shading that both share."""

    def __init__(self, vertices_mm: Array, triangles: Array) -> None:
        self._scene = EmbreeScene()
        self._is_empty = not len(triangles)
        if not self._is_empty:
            TriangleMesh(self._scene, _floats(vertices_mm), np.ascontiguousarray(triangles, np.int32))

    def first_hits(self, camera: Camera, directions: Array) -> Array:
        return self.trace(camera.centre_mm, directions)

    def trace(self, origins_mm: Array, directions: Array) -> Array:
        if self._is_empty or not len(directions):
            return np.full(len(directions), -1, np.int32)
        return self._scene.run(_for_each(origins_mm, directions), _floats(directions))

    def distances_mm(self, origins_mm: Array, directions: Array) -> Array:
        """How far each unit ray runs: over 1e30 where it meets nothing."""
        if self._is_empty or not len(directions):
            return np.full(len(directions), 1e37, np.float32)
        origins = _for_each(origins_mm, directions)
        return self._scene.run(origins, _floats(directions), query="DISTANCE")

    def is_clear(self, origin_mm: Array, points_mm: Array, tolerance_mm: float) -> Array:
        """Whether nothing stands between an origin and each point."""
        offsets = points_mm - origin_mm.astype(points_mm.dtype)
        lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        return self.distances_mm(origin_mm, offsets / lengths[:, None]) > lengths - tolerance_mm


def renderer_named(name: RendererName) -> Callable[[Array, Array], Visibility]:
    if name == "raycast":
        return RayCaster
    from twin.rasteriser import Rasteriser, open_context  # needs OpenGL

    open_context()
    return Rasteriser


def _for_each(origins_mm: Array, directions: Array) -> Array:
    return np.tile(_floats(origins_mm), (len(directions), 1)) if origins_mm.ndim == 1 else _floats(origins_mm)


def _floats(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float32)
