"""A hand that is somewhere in particular, with its fingers as far closed as a grip needs."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head.template import template
from eyeshine.twin.rendering.shapes import Mesh
from eyeshine.twin.rendering.surfaces import Material, Part

SIGNS = (-1, 1)  # of x, for the right and the left
PALM_MM = 105.0  # from the wrist to the middle of a grip
# The asset's hand is a right one: its wrist, the way that its fingers point, and that its palm faces.
_ASSET_MM = np.array([(-88.3, 119.5, 6), (0.463, -0.886, -0.018), (-0.059, -0.011, -0.998)])
_KNUCKLE_MM, _CURL_RADIUS_MM, _CUFF_MM = 108.0, 30.0, -25.0  # along the hand, or of a full grip


@dataclass(frozen=True, eq=False)
class HandPose:
    grip_mm: Array
    fingers: Array  # the way that they point
    palm_faces: Array
    curl: float = 0.0  # 1 closes them round a wheel's rim

    def moved(self, new_from_old: Transform) -> "HandPose":
        turn = new_from_old.rotation
        return HandPose(
            new_from_old.apply(self.grip_mm), turn @ self.fingers, turn @ self.palm_faces, self.curl
        )

    @property
    def axes(self) -> Array:
        return axes_along(self.fingers, self.palm_faces)

    @classmethod
    def blend(cls, poses: list[tuple[float, "HandPose"]]) -> "HandPose":
        """By shares that add up to 1."""
        vectors = sum(
            share * np.array([each.grip_mm, each.fingers, each.palm_faces]) for share, each in poses
        )
        grip_mm, fingers, palm_faces = np.asarray(vectors)
        return cls(grip_mm, fingers, palm_faces, sum(share * each.curl for share, each in poses))

    def part(self, side: int, scale: float, material: Material, with_forearm: bool) -> Part:
        """`side` is 0 for the right hand."""
        vertices_mm, triangles = _curled(round(self.curl, 2), with_forearm)
        own_mm = vertices_mm * (scale, scale, -SIGNS[side] * scale) - (PALM_MM, 0, 0)
        return Part.of(own_mm, triangles, material).moved(Transform(self.axes, self.grip_mm))


def axes_along(first: Array, near_second: Array) -> Array:
    """A rotation whose first column is along one vector, and whose second is as near another as can be."""
    first = unit(first)
    third = unit(np.cross(first, near_second + 1e-6))
    return np.column_stack([first, np.cross(third, first), third])


@cache
def _flat(with_forearm: bool) -> Mesh:
    """From the wrist: x is along the fingers, y out of the palm and z toward the thumb."""
    (vertices_mm, triangles), (wrist_mm, fingers, palm) = template().hand, _ASSET_MM
    own_mm = (vertices_mm - wrist_mm) @ axes_along(fingers, palm)
    own_mm[:, 2] += (12 - own_mm[:, 2]) * 0.27 * smoothstep(own_mm[:, 0], 125, 200)
    if with_forearm:
        return own_mm, triangles
    own_mm[:, 1:] += (4 - own_mm[:, 1:]) * 0.3 * smoothstep(own_mm[:, :1], 15, _CUFF_MM)  # it enters the arm
    used, triangles = np.unique(triangles[own_mm[triangles, 0].min(1) > _CUFF_MM], return_inverse=True)
    return own_mm[used], triangles.reshape(-1, 3)


@lru_cache(8)
def _curled(curl: float, with_forearm: bool) -> Mesh:
    (flat_mm, triangles), radius_mm = _flat(with_forearm), _CURL_RADIUS_MM / max(curl, 1e-3)
    x, y, z = flat_mm.T
    thumb_mm = np.maximum(z - 55, 0) * smoothstep(x, 135, 123) * smoothstep(z - 0.25 * x, 25, 45)
    beyond_mm, reach_mm = np.maximum(x - _KNUCKLE_MM, 0) * (thumb_mm < 8), radius_mm - y.clip(-30, 15)
    bent = np.column_stack([np.sin(beyond_mm / radius_mm), 1 - np.cos(beyond_mm / radius_mm), 0 * z])
    folded_mm = np.outer(thumb_mm, curl * np.array([0.1, 0.65, -0.7]))
    return flat_mm + reach_mm[:, None] * bent - np.outer(beyond_mm, (1, 0, 0)) + folded_mm, triangles
