"""Whether a face has depth: a picture of one, flat or bent, lies on a smooth sheet in stereo."""

import numpy as np

from hardware.calibration import NIR_CAMERAS, Calibration
from hardware.geometry import Array
from pipeline.fused.fit import Fit, LandmarkView
from pipeline.reference import reference_head
from pipeline.stereo import triangulate

MAX_DEPTH_MM = 25.0  # of the landmarks used, behind the eyes; those on the outline slide with the view


def relief(calibration: Calibration, fit: Fit, views: list[LandmarkView]) -> float | None:
    """The share of the mean head's relief, beyond any quadric's, that stereo finds. Needs four frames."""
    first, second = (
        sorted((v for v in views if v.camera == name), key=lambda v: v.age_s) for name in NIR_CAMERAS
    )
    if len(first) + len(second) < 4:
        return None
    head = reference_head()
    used = head.mean_mm[:, 2] < MAX_DEPTH_MM
    expected_mm, shares = fit.pose().apply(head.points_mm(head.names)[used]), []
    for pair in zip(first, second, strict=True):
        found_mm = triangulate(calibration, *(view.landmarks.points_px[used] for view in pair))[0]
        weights = 1 / np.hypot(*(view.landmarks.spreads_px[used, 0] for view in pair))
        terms = np.column_stack([expected_mm[:, 2] - expected_mm[:, 2].mean(), _quadric(found_mm)])
        shares.append(np.linalg.lstsq(terms * weights[:, None], found_mm[:, 2] * weights)[0][0])
    return float(np.mean(shares))


def _quadric(points_mm: Array) -> Array:
    """Of the directions to the points, which an error in depth does not change."""
    plane = points_mm[:, :2] / points_mm[:, 2:]
    x, y = ((plane - plane.mean(0)) / plane.std()).T
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
