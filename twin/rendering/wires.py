"""Spectacle frames are thinner than the spacing of the rays, which would break them into beads.

In NIR the rays pass through them, and they are laid over the image by the share of each pixel covered.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Material, Part

_STEP_PX = 0.5
_STRIPS = (10, 40)  # across a wire: the fewest resolve its highlight
_FINEST_STEP_MM = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class Wire(Material):
    radius_mm: float
    continues: Array  # whether each ring of vertices is joined to the next


def wire_part(paths_mm: list[Array], radius_mm: float, **material: Any) -> Part:
    continues = np.concatenate([np.arange(len(path))[::-1] > 0 for path in paths_mm])
    mesh = shapes.joined([shapes.tube(path, radius_mm) for path in paths_mm])
    return Part.of(*mesh, Wire(radius_mm=radius_mm, continues=continues, **material))


def facets(
    wire: Wire, vertices_mm: Array, camera_mm: Array, footprint_mm: float
) -> tuple[Array, Array, Array]:
    """Points and normals on the side that a camera sees, as (steps, strips, 3), and each step's facets' area
    across the view in mm²."""
    rings_mm, starts = vertices_mm.reshape(len(wire.continues), -1, 3).mean(1), np.flatnonzero(wire.continues)
    spans_mm, step_mm = rings_mm[starts + 1] - rings_mm[starts], max(_STEP_PX * footprint_mm, _FINEST_STEP_MM)
    counts = (np.linalg.norm(spans_mm, axis=1) / step_mm).astype(int) + 1
    steps_mm = np.repeat(spans_mm / counts[:, None], counts, 0)
    taken = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 0.5
    centres_mm = np.repeat(rings_mm[starts], counts, 0) + taken[:, None] * steps_mm
    across = np.cross(steps_mm, unit(camera_mm - centres_mm))
    lengths_mm = np.linalg.norm(across, axis=1)
    across /= lengths_mm[:, None] + 1e-12
    strips = int(np.clip(2 * wire.radius_mm / step_mm, *_STRIPS))
    sines = ((2 * np.arange(strips) + 1) / strips - 1)[:, None]
    normals = sines * across[:, None] + np.sqrt(1 - sines**2) * np.cross(across, unit(steps_mm))[:, None]
    points_mm = centres_mm[:, None] + wire.radius_mm * normals
    return points_mm.astype(np.float32), normals.astype(np.float32), lengths_mm * 2 * wire.radius_mm / strips
