"""What the twin and the pipeline are timed against: plain pyrender, and MediaPipe's Face Mesh."""

import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.geometry import Transform, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.environment import with_variables
from eyeshine.scenarios.running.shots import Shot
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.rasteriser import EGL_VARIABLES, open_context
from eyeshine.twin.rendering.surfaces import vertex_normals
from eyeshine.twin.world import World

_FRAMES = ("nir1_face", "nir2_face", "nir1_eye")


def pyrender_frame(world: World) -> Callable[[], Any]:
    """Draws the same person at 640x480 under one point light; its upload is done already."""
    open_context()
    import pyrender

    vertices_mm, triangles = shapes.joined(
        [(part.vertices_mm, part.triangles) for part in world.posed(0.0)[0].parts]
    )
    vertices_m = (vertices_mm * (1, -1, -1) / 1000).astype(np.float32)
    normals = vertex_normals(vertices_m, triangles)
    camera, scene = world.cameras["nir1"], pyrender.Scene()
    scene.add(pyrender.Mesh([pyrender.Primitive(vertices_m, normals, indices=triangles)]))
    scene.add(pyrender.IntrinsicsCamera(camera.fx_px, camera.fy_px, camera.cx_px, camera.cy_px))
    scene.add(pyrender.PointLight(intensity=3))
    _renderer().render(scene)
    return lambda: _renderer().render(scene)


@cache
@with_variables(EGL_VARIABLES)
def _renderer() -> Any:
    import pyrender

    return pyrender.OffscreenRenderer(640, 480)


def face_mesh_on(shots: list[Shot], python: str) -> tuple[float, list[Array | None]]:
    """The median time for three NIR frames, and the pose errors in the first of them."""
    frames = np.array([[shot.capture.nir[name].pixels for name in _FRAMES] for shot in shots])
    exposed = (
        255 * np.clip(frames / np.percentile(frames, 99.8, (2, 3), keepdims=True), 0, 1) ** 0.7
    ).astype(np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "frames.npy"), exposed)
        subprocess.run(
            [python, Path(__file__).with_name("face_mesh.py"), folder], check=True, capture_output=True
        )
        times_ms, meshes = (np.load(Path(folder, f"{name}.npy")) for name in ("times_ms", "meshes"))
    seen = {
        index: _in_the_rig(shots[index], mesh) for index, mesh in enumerate(meshes) if np.isfinite(mesh).all()
    }
    truths = {index: Transform(shots[index].truth.rig_from_head.rotation) for index in seen}
    # Its mean face in the true head frame takes any constant offset away.
    mean = np.mean([truths[index].inverse().apply(points) for index, points in seen.items()], axis=0)
    errors = {
        i: wrap_deg(Transform.from_matches(mean, points).as_angles() - truths[i].as_angles())
        for i, points in seen.items()
    }
    return float(np.median(times_ms[list(seen)])), [errors.get(index) for index in range(len(shots))]


def _in_the_rig(shot: Shot, mesh_px: Array) -> Array:
    """Face Mesh sees every face as if on the camera's axis, so its points are turned to the face's ray."""
    ray, centred = shot.world.cameras["nir1"].rays(mesh_px[:, :2].mean(0)), mesh_px - mesh_px.mean(0)
    return Rotation.align_vectors([ray], [[0, 0, 1]])[0].apply(centred / centred.std())
