"""Whether a face has depth: a picture of one, flat or bent, lies on a smooth sheet in stereo."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.landmarks import Landmarks
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.stereo import triangulate

MAX_DEPTH_MM = 60.0  # of the landmarks used, behind the eyes


StereoPair = tuple[tuple[Camera, Landmarks], tuple[Camera, Landmarks]]  # two cameras' views of one moment


def relief(rig_from_head: Transform, pairs: list[StereoPair]) -> float:
    """The share of the mean head's relief, beyond any quadric's, that the views show."""
    head, shares = reference_head(), []
    used = head.mean_mm[:, 2] < MAX_DEPTH_MM
    for pair in pairs:
        camera_from_rig = pair[0][0].camera_from_rig
        expected_mm = (camera_from_rig @ rig_from_head).apply(head.points_mm(head.names)[used])[:, 2]
        found_mm = camera_from_rig.apply(
            triangulate(*((camera, marks.points_px[used]) for camera, marks in pair))[0]
        )
        weights = 1 / np.hypot(*(marks.spreads_px[used, 0] for _, marks in pair))
        terms = np.column_stack([expected_mm - expected_mm.mean(), _quadric(found_mm)])
        shares.append(np.linalg.lstsq(terms * weights[:, None], found_mm[:, 2] * weights)[0][0])
    return float(np.mean(shares))


def _quadric(points_mm: Array) -> Array:
    """Of the directions to the points, which an error in depth does not change."""
    plane = points_mm[:, :2] / points_mm[:, 2:]
    x, y = ((plane - plane.mean(0)) / plane.std(0)).T
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
