"""Whether a face has depth: a picture of one, flat or bent, lies on a smooth sheet in stereo."""

import numpy as np

from eyeshine.hardware.calibration import NIR_CAMERAS, Calibration
from eyeshine.hardware.devices import LIGHTINGS
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.landmarks import Landmarks
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.stereo import triangulate

MAX_DEPTH_MM = 60.0  # of the landmarks used, behind the eyes


def relief(calibration: Calibration, rig_from_head: Transform, landmarks: dict[str, Landmarks]) -> float:
    """The share of the mean head's relief, beyond any quadric's, that the four NIR frames show."""
    head = reference_head()
    used = head.mean_mm[:, 2] < MAX_DEPTH_MM
    expected_mm, shares = rig_from_head.apply(head.points_mm(head.names)[used])[:, 2], []
    for lighting in LIGHTINGS:
        pair = [landmarks[f"{name}_{lighting}"] for name in NIR_CAMERAS]
        found_mm = triangulate(calibration, *(marks.points_px[used] for marks in pair))[0]
        weights = 1 / np.hypot(*(marks.spreads_px[used, 0] for marks in pair))
        terms = np.column_stack([expected_mm - expected_mm.mean(), _quadric(found_mm)])
        shares.append(np.linalg.lstsq(terms * weights[:, None], found_mm[:, 2] * weights)[0][0])
    return float(np.mean(shares))


def _quadric(points_mm: Array) -> Array:
    """Of the directions to the points, which an error in depth does not change."""
    plane = points_mm[:, :2] / points_mm[:, 2:]
    x, y = ((plane - plane.mean(0)) / plane.std(0)).T
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
