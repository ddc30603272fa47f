"""The pipeline's own idea of a head: mean landmarks, how they vary, and a surface for the frontal view."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from eyeshine.hardware.face.landmarks import EYES, PUPIL_REACH_MM
from eyeshine.hardware.geometry import box_round
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.networks import read_arrays


@dataclass(frozen=True, eq=False)
class ReferenceHead:
    names: list[str]  # the eyes come first
    mean_mm: Array  # (landmarks, 3) in the head frame; the eyes' entries are their rotation centres
    modes_mm: Array  # (landmarks, 3, modes): one standard deviation along each
    surface_mm: Array  # the point at each pixel of the frontal view; NaN beside the head

    def points_mm(self, names: tuple[str, ...] | list[str]) -> Array:
        """Mean landmarks, with the eyes as pupils that look straight ahead."""
        ahead = np.array([[0, 0, -PUPIL_REACH_MM * (name in EYES)] for name in names])
        return self.mean_mm[[self.names.index(name) for name in names]] + ahead

    @cached_property
    def facing_mm(self) -> Array:
        """`points_mm` of all the landmarks."""
        return self.points_mm(self.names)


@cache
def reference_head() -> ReferenceHead:
    arrays = read_arrays("reference_head")
    return ReferenceHead(
        arrays.pop("names").tolist(), **{key: value.astype(float) for key, value in arrays.items()}
    )


def face_box_px(landmarks_px: Array) -> Array:
    """Left, top, width and height round all the reference head's landmarks but the ears."""
    return box_round(landmarks_px[["_ear_" not in name for name in reference_head().names]])
