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
    """Points, normals and areas in mm² across the view, by step and strip, on the side that a camera sees."""
    rings_mm, starts = vertices_mm.reshape(len(wire.continues), -1, 3).mean(1), np.flatnonzero(wire.continues)
    spans_mm, step_mm = rings_mm[starts + 1] - rings_mm[starts], max(_STEP_PX * footprint_mm, _FINEST_STEP_MM)
    tangents = np.zeros_like(rings_mm)  # shared by both spans at a ring, so that a bend opens no gap
    tangents[starts] += unit(spans_mm)
    tangents[starts + 1] += unit(spans_mm)
    counts = (np.linalg.norm(spans_mm, axis=1) / step_mm).astype(int) + 1
    rings, widths = np.repeat(starts, counts), np.repeat(1 / counts, counts)[:, None]
    shares = (np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 0.5)[:, None] * widths
    steps_mm, tangents = widths * (rings_mm[rings + 1] - rings_mm[rings]), unit(tangents)
    centres_mm, bends = rings_mm[rings] + shares / widths * steps_mm, tangents[rings + 1] - tangents[rings]
    along, toward = unit(tangents[rings] + shares * bends), unit(camera_mm - centres_mm)
    across = unit(np.cross(along, toward))
    strips = int(np.clip(2 * wire.radius_mm / step_mm, *_STRIPS))
    sines = ((2 * np.arange(strips) + 1) / strips - 1)[:, None]
    normals = sines * across[:, None] + np.sqrt(1 - sines**2) * np.cross(across, along)[:, None]
    points_mm = centres_mm[:, None] + wire.radius_mm * normals
    # The outside of a bend is longer.
    lengths_mm = np.linalg.norm(np.cross(steps_mm, toward), axis=1, keepdims=True)
    lengths_mm = lengths_mm - wire.radius_mm * widths * (bends * across).sum(1, keepdims=True) * sines.T
    areas_mm2 = np.abs(lengths_mm) * 2 * wire.radius_mm / strips
    return points_mm.astype(np.float32), normals.astype(np.float32), areas_mm2
