"""The truth as the page draws it: over the frames, and as a mesh for the 3D view."""

from dataclasses import replace

import numpy as np

from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import EYES, LOWER_FACE
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.tools.page.messages import packed
from eyeshine.scenarios.tools.page.overlays import Shape, axes_mm, gaze_mm, line_shapes
from eyeshine.scenarios.tools.page.space import PackedMesh
from eyeshine.twin.rendering.surfaces import Part, Samples, vertex_normals
from eyeshine.twin.truth.faces import FaceTruth, glare_px, in_frames, posed_in_frame
from eyeshine.twin.world import World

TRUTH = "truth"
_SKIN_RGB, _OTHER_RGB = np.array([255, 222, 200]), np.array([150, 175, 215])


def truth_shapes(world: World, capture: Capture, person: int, truth: FaceTruth) -> list[Shape]:
    """Points are at each frame's own time. Pose and gaze are at the capture's, as a result's are."""
    eyes_mm = np.array([truth.landmarks_mm[eye] for eye in EYES])
    rays_mm = gaze_mm(truth.rig_from_head, eyes_mm, truth.gaze_deg)
    shapes = line_shapes(TRUTH, "pose", axes_mm(truth.rig_from_head), capture, world.cameras)
    shapes += line_shapes(TRUTH, "gaze", rays_mm, capture, world.cameras)
    specs = {frame: world.rig.cameras[source.camera] for frame, source in capture.sources.items()}
    shapes = [replace(each, points_px=specs[each.frame].as_shown(each.points_px)) for each in shapes]
    for frame, points_px in in_frames(world, capture, person).items():
        source = capture.sources[frame]
        marked = LOWER_FACE if source.band == "nir" else (*EYES, *LOWER_FACE)
        shapes.append(Shape(TRUTH, frame, "landmarks", np.array([points_px[name] for name in marked])))
        if source.band == "nir":
            shapes.append(Shape(TRUTH, frame, "pupils", np.array([points_px[eye] for eye in EYES])))
            posed, lamps = (
                posed_in_frame(world, capture, frame, person),
                world.lamps_on(source.camera, source.lights),
            )
            if len(spots_px := glare_px(posed, world.cameras[source.camera], lamps)):
                shapes.append(Shape(TRUTH, frame, "glare", specs[frame].as_shown(spots_px)))
    return shapes


def mesh_of(world: World, time_s: float) -> PackedMesh | None:
    """The people, whole and dressed, and the room's things."""
    people = world.posed(time_s)
    parts = [*(part for person in people for part in person.parts), *world.things]
    if not parts:
        return None
    starts = np.cumsum([0, *(len(part.vertices_mm) for part in parts)])
    colours = [_colours(part, any(part is person.parts[0] for person in people)) for part in parts]
    return PackedMesh(
        packed(np.vstack([part.vertices_mm for part in parts]).astype(np.float32)),
        packed(
            np.vstack([part.triangles + at for part, at in zip(parts, starts, strict=False)]).astype(
                np.uint32
            )
        ),
        packed(np.vstack(colours).astype(np.uint8)),
    )


def _colours(part: Part, is_body: bool) -> Array:
    """Each vertex is as bright as in NIR. Skin, which unlike cloth has a gloss, is tinted apart."""
    vertices_mm = part.vertices_mm.astype(np.float32)
    normals, count = vertex_normals(vertices_mm, part.triangles), len(vertices_mm)
    samples = Samples(np.arange(count), vertices_mm, -normals, normals, part.attributes, 5.0, np.zeros(3))
    albedo = np.broadcast_to(part.material.albedo(samples), count)
    is_skin = np.broadcast_to(is_body and np.greater(part.material.glossiness(samples), 0), count)
    return np.where(is_skin[:, None], _SKIN_RGB, _OTHER_RGB) * np.clip(0.3 + 1.3 * albedo, 0, 1)[:, None]
