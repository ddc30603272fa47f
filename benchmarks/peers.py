"""What the twin and the pipeline are held against: plain pyrender, and MediaPipe's Face Mesh."""

import shlex
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.environment import with_variables
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.rasteriser import EGL_VARIABLES, open_context
from eyeshine.twin.rendering.surfaces import vertex_normals
from eyeshine.twin.world import World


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


def face_mesh(python: str | Path) -> str:
    """The example's command, for --program."""
    return shlex.join([str(python), str(Path(__file__).parents[1] / "examples/mediapipe_face_mesh.py")])


def face_mesh_ms(captures: list[list[Array]], python: str, mode: Literal["stills", "video"]) -> float:
    """Its median time for each capture's 8-bit frames. For a video, that is processor time."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "frames.npy"), captures)
        command = [python, str(Path(__file__).with_name("face_mesh_timer.py")), str(path), mode]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)
