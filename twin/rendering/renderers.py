"""The seam between the renderers: all that one does is say which triangle each of a camera's rays meets."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.twin.rendering.ray_fan import MISS_MM, cast_fan, middle_of, rays_toward

RendererName = Literal["raycast", "pyrender"]
_FAN_COSINE = 0.3


class Visibility(Protocol):
    def first_hits(self, camera: Camera, directions: Array) -> Array:
        """The triangle that each ray from the camera's centre meets first, or -1."""


class RayCaster:
    """The default renderer. It also traces the shadow and refracted rays of the shading that both share."""

    def __init__(self, vertices_mm: Array, triangles: Array) -> None:
        self._mesh = _floats(vertices_mm), np.ascontiguousarray(triangles, np.int32)

    def first_hits(self, camera: Camera, directions: Array) -> Array:
        return self.trace(camera.centre_mm, directions)

    def trace(self, origins_mm: Array, directions: Array) -> Array:
        """From one origin, or from one for each ray."""
        if not len(self._mesh[1]) or not len(directions):
            return np.full(len(directions), -1, np.int32)
        if _is_a_fan(origins_mm, directions):
            return cast_fan(origins_mm, _floats(directions), *self._mesh)[0]
        return self._tree.run(_floats(np.broadcast_to(origins_mm, directions.shape)), _floats(directions))

    def distances_mm(self, origins_mm: Array, directions: Array) -> Array:
        """How far each unit ray runs: over 1e30 where it meets nothing."""
        if not len(self._mesh[1]) or not len(directions):
            return np.full(len(directions), MISS_MM, np.float32)
        if _is_a_fan(origins_mm, directions):
            return cast_fan(origins_mm, _floats(directions), *self._mesh)[1]
        return self._tree.run(
            _floats(np.broadcast_to(origins_mm, directions.shape)), _floats(directions), query="DISTANCE"
        )

    @cached_property
    def _tree(self) -> EmbreeScene:
        scene, (vertices, triangles) = EmbreeScene(), self._mesh
        used = np.bincount(triangles.ravel(), minlength=len(vertices)) > 0  # embreex copies each one slowly
        TriangleMesh(scene, vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles])
        return scene

    def is_clear(self, origin_mm: Array, points_mm: Array, tolerance_mm: float) -> Array:
        """Whether nothing stands between an origin and each point."""
        if not len(self._mesh[1]) or not len(points_mm):
            return np.ones(len(points_mm), bool)
        directions, lengths = rays_toward(origin_mm.astype(np.float32), _floats(points_mm))
        return self.distances_mm(origin_mm, directions) > lengths - np.float32(tolerance_mm)


def renderer_named(name: RendererName) -> Callable[[Array, Array], Visibility]:
    if name == "raycast":
        return RayCaster
    if name != "pyrender":
        raise InputError(f"{name}: no such renderer; there are raycast and pyrender")
    from eyeshine.twin.rendering.rasteriser import Rasteriser, open_context  # needs OpenGL

    open_context()
    return Rasteriser


def _is_a_fan(origins_mm: Array, directions: Array) -> bool:
    """A wide lens's rays do not lie on one plane across them, or lie on it too unevenly."""
    if origins_mm.ndim > 1:
        return False
    return bool((directions @ middle_of(directions)).min() > _FAN_COSINE)


def _floats(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float32)
