"""A world as a mesh, for the page's 3D view."""

from dataclasses import replace

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.tools.page.messages import packed
from eyeshine.scenarios.tools.page.space import PackedMesh
from eyeshine.twin.rendering.surfaces import Part, Samples, vertex_normals
from eyeshine.twin.world import World

_SKIN_RGB, _OTHER_RGB = np.array([255, 222, 200]), np.array([150, 175, 215])
_SILL_Y_MM = 150.0  # a cabin is cut off here, or its roof and pillars would hide the people


def mesh_of(world: World, time_s: float) -> PackedMesh | None:
    """The people, whole and dressed, the place's things, and the lower part of any cabin."""
    people = world.posed(time_s)
    parts = [
        *(part for person in people for part in person.parts),
        *world.things_at(time_s, people),
        *world.scenery.props,
        *filter(None, map(_below_the_sill, world.scenery.backdrop.parts if world.scenery.backdrop else ())),
    ]
    if not parts:
        return None
    starts = np.cumsum([0, *(len(part.vertices_mm) for part in parts)])
    colours = [_colours(part, any(part is person.skin for person in people)) for part in parts]
    vertices_mm = np.vstack([part.vertices_mm for part in parts]).astype(np.float32)
    triangles = np.vstack([part.triangles + at for part, at in zip(parts, starts, strict=False)])
    shades = np.vstack(colours).astype(np.uint8)
    return PackedMesh(packed(vertices_mm), packed(triangles.astype(np.uint32)), packed(shades))


def _below_the_sill(part: Part) -> Part | None:
    triangles = part.triangles[(part.vertices_mm[part.triangles, 1] > _SILL_Y_MM).all(1)]
    return replace(part, triangles=triangles) if len(triangles) else None


def _colours(part: Part, is_body: bool) -> Array:
    """Each vertex is as bright as in NIR. Skin, which unlike cloth has a gloss, is tinted apart."""
    vertices_mm = part.vertices_mm.astype(np.float32)
    normals, count = vertex_normals(vertices_mm, part.triangles), len(vertices_mm)
    samples = Samples(np.arange(count), vertices_mm, -normals, normals, part.attributes, 5.0, np.zeros(3))
    albedo = np.broadcast_to(part.material.albedo(samples), count)
    is_skin = np.broadcast_to(is_body and np.greater(part.material.glossiness(samples), 0), count)
    return np.where(is_skin[:, None], _SKIN_RGB, _OTHER_RGB) * np.clip(0.3 + 1.3 * albedo, 0, 1)[:, None]
