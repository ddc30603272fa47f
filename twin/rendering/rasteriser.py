"""The second renderer: pyrender draws triangle numbers, as an independent check on the ray caster."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.environment import with_variables
from eyeshine.hardware.support.errors import ResourceError

OVERSAMPLING = 4  # OpenGL draws only pinhole images, in which each distorted ray looks up its nearest pixel
MAX_SIDE_PX = 4096
MIN_PINHOLE_COSINE = 0.4  # a lens with rays further from its axis is drawn on the faces of a cube
_CUBE_FACES = [
    Transform.from_angles((yaw_deg, pitch_deg, 0))
    for yaw_deg, pitch_deg in ((0, 0), (90, 0), (-90, 0), (180, 0), (0, 90), (0, -90))
]
EGL_VARIABLES = {"PYOPENGL_PLATFORM": "egl", "EGL_PLATFORM": "surfaceless"}
_OPENGL_FROM_OPENCV = np.diag([1.0, -1.0, -1.0, 1.0])


@cache
@with_variables({name: os.environ.get(name, value) for name, value in EGL_VARIABLES.items()})
def open_context() -> Any:
    try:
        import pyrender

        context = pyrender.OffscreenRenderer(1, 1)
    except Exception as error:  # each of OpenGL's loaders fails in its own way
        raise ResourceError(
            f"the pyrender renderer needs OpenGL through EGL, which did not start ({error!r:.120}). "
            "On Debian or Ubuntu: apt-get install libegl1 libgl1 libgl1-mesa-dri libglu1-mesa. "
            "The default renderer needs no OpenGL."
        ) from error
    # pyrender has no public way to replace a shader.
    context._renderer._program_cache.shader_dir = str(Path(__file__).parent / "shaders")
    return context


class Rasteriser:
    def __init__(self, vertices_mm: Array, triangles: Array) -> None:
        self._context = open_context()
        import pyrender  # only once the platform is chosen

        self._pyrender, self._scene = pyrender, pyrender.Scene()
        self._lens = pyrender.IntrinsicsCamera(1, 1, 0, 0, znear=100, zfar=20_000)
        self._eye = self._scene.add(self._lens)
        self._colours = {}
        if len(triangles):
            # The segmentation pass always culls back faces, so each triangle is drawn both ways round.
            both_ways = np.hstack([triangles, triangles[:, ::-1]]).reshape(-1, 3)
            primitive = pyrender.Primitive(vertices_mm, indices=both_ways)
            self._colours = {self._scene.add(pyrender.Mesh([primitive])): 255}

    def first_hits(self, camera: Camera, directions: Array) -> Array:
        if (directions @ camera.camera_from_rig.rotation[2]).min() > MIN_PINHOLE_COSINE:
            return self._drawn(camera.camera_from_rig, camera.focal_px, directions)
        views = [face @ camera.camera_from_rig for face in _CUBE_FACES]
        nearest = np.argmax([directions @ view.rotation[2] for view in views], axis=0)
        hits = np.empty(len(directions), np.int32)
        for index in np.unique(nearest):
            hits[nearest == index] = self._drawn(views[index], camera.focal_px, directions[nearest == index])
        return hits

    def _drawn(self, camera_from_rig: Transform, focal_px: Array, directions: Array) -> Array:
        local = directions @ camera_from_rig.rotation.T
        plane = local[:, :2] / local[:, 2:]
        low, span = plane.min(0), np.ptp(plane, axis=0)
        focal = np.minimum(focal_px * OVERSAMPLING, (MAX_SIDE_PX - 2) / np.maximum(span, 1e-9))
        columns, rows = np.rint((plane - low) * focal).astype(int).T
        self._context.viewport_width, self._context.viewport_height = columns.max() + 1, rows.max() + 1
        self._lens.fx, self._lens.fy = focal
        self._lens.cx, self._lens.cy = 0.5 - low * focal  # OpenGL's pixel centres lie at halves

        pose, rig_from_camera = np.eye(4), camera_from_rig.inverse()
        pose[:3, :3], pose[:3, 3] = rig_from_camera.rotation, rig_from_camera.translation_mm
        self._scene.set_pose(self._eye, pose @ _OPENGL_FROM_OPENCV)
        colours = self._context.render(self._scene, self._pyrender.RenderFlags.SEG, self._colours)[0]
        return (colours[rows, columns].astype(np.int32) @ np.array([1, 1 << 8, 1 << 16], np.int32) - 1) // 2
