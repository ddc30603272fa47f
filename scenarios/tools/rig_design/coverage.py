"""The space that a rig's cameras see, and the place in it for a face."""

import numpy as np

from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array

REACH = 2.0  # a wide lens is followed this many working distances to each side
_STEPS = 241
_FARTHEST_MM, _LINE_STEPS = 20_000.0, 20_001
# The corners of an adult's face and 20 mm more, from the head's origin (docs/conventions.md).
_FACE_MM = np.array([[x, y, 0.0] for x in (-90, 90) for y in (-80, 135)])


def seen_by(rig: Rig, points_mm: Array) -> Array:
    """For each camera, whether it sees each point."""
    return np.array([camera.sees(points_mm) for camera in rig.calibration.cameras.values()])


def aim_mm(rig: Rig, distance_mm: float) -> Array:
    """The mean of the points at which the cameras' axes reach a distance."""
    cameras = rig.calibration.cameras.values()
    rays = [(camera.centre_mm, camera.camera_from_rig.rotation[2]) for camera in cameras]
    return np.mean([start + axis * (distance_mm - start[2]) / axis[2] for start, axis in rays], axis=0)


def cross_section_mm(rig: Rig, distance_mm: float) -> Array:
    """A grid (y, x, 3) at a distance, which holds what the cameras see there."""
    middle = aim_mm(rig, distance_mm)
    spread_mm = max(
        float(np.abs(each.centre_mm - middle)[:2].max()) for each in rig.calibration.cameras.values()
    )
    half_mm = REACH * distance_mm + spread_mm
    coarse = _grid(middle[:2] - half_mm, middle[:2] + half_mm, distance_mm)
    counts = seen_by(rig, coarse).sum(0)
    any_mm, most_mm = (np.vstack([coarse[counts >= least], middle])[:, :2] for least in (1, counts.max()))
    # One wide lens should not dwarf what the others see.
    room_mm, margin_mm = max(np.ptp(most_mm, axis=0).max(), distance_mm / 2), 4 * half_mm / _STEPS
    low_mm = np.maximum(any_mm.min(0), most_mm.min(0) - room_mm) - margin_mm
    return _grid(low_mm, np.minimum(any_mm.max(0), most_mm.max(0) + room_mm) + margin_mm, distance_mm)


def shared_size_mm(rig: Rig, place_mm: Array) -> tuple[float, float] | None:
    """The width and the height of what every camera sees, along the lines through a place."""
    if not seen_by(rig, place_mm).all():
        return None
    offsets_mm, step_mm = np.linspace(-_FARTHEST_MM, _FARTHEST_MM, _LINE_STEPS, retstep=True)
    lines_mm = place_mm + np.eye(3)[:2, None] * offsets_mm[:, None]
    width_mm, height_mm = (seen_by(rig, lines_mm).all(0).sum(1) * step_mm).tolist()
    return width_mm, height_mm


def face_place_mm(rig: Rig, distance_mm: float) -> Array:
    """Where the cameras aim, or else the nearest place from which the most of them see a whole face."""
    middle = aim_mm(rig, distance_mm)
    places = np.vstack([middle, cross_section_mm(rig, distance_mm)[::2, ::2].reshape(-1, 3)])
    corners = seen_by(rig, places[:, None] + _FACE_MM)
    merits = corners.all(-1).sum(0) + seen_by(rig, places).sum(0)
    best = places[merits == merits.max()]
    return best[np.linalg.norm(best - middle, axis=1).argmin()]


def _grid(low_mm: Array, high_mm: Array, z_mm: float) -> Array:
    x, y = np.meshgrid(*np.linspace(low_mm, high_mm, _STEPS).T)
    return np.stack([x, y, np.full_like(x, z_mm)], -1)
