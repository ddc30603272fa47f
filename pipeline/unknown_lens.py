"""The likely lens of an image that has no calibration, from the perspective of its faces."""

import numpy as np
from scipy.special import softmax

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import LandmarkView, fit_head
from eyeshine.pipeline.fused.landmarks import Landmarks
from eyeshine.pipeline.fused.parameters import HeadState

# Focal lengths over the image's longer side, with their odds. Crops count as long lenses (all assumed).
LENS_ODDS = {0.6: 0.15, 0.85: 0.3, 1.2: 0.25, 1.8: 0.12, 3.0: 0.1, 5.0: 0.08}
SEARCH_FOCAL_PER_SIDE = 1.3  # through which faces are first found
FOCAL_SD = 0.4  # of the estimate, as a share of it
USUAL_RANGE_MM, LOG_RANGE_SD = 1200.0, 0.6  # a face is less likely the nearer it is than this
MAX_FACES = 3  # the largest, which show the most perspective


def assumed_camera(image: Array, focal_per_side: float = SEARCH_FOCAL_PER_SIDE) -> Camera:
    (height, width), focal_px = image.shape, focal_per_side * max(image.shape)
    sizes = {"width_px": width, "height_px": height, "cx_px": width / 2, "cy_px": height / 2}
    return Camera.model_construct(None, **sizes, fx_px=focal_px, fy_px=focal_px)


def likely_camera(image: Array, faces: list[Landmarks]) -> Camera:
    """The direction to a face goes with the inverse of the focal length, so that is what is averaged."""
    largest = sorted(faces, key=lambda marks: -marks.crop.step_px)[:MAX_FACES]
    log_odds = [
        np.log(odds) + sum(_log_likelihood(assumed_camera(image, focal), marks) for marks in largest)
        for focal, odds in LENS_ODDS.items()
    ]
    return assumed_camera(image, 1 / (softmax(log_odds) @ np.reciprocal(list(LENS_ODDS))))


def _log_likelihood(camera: Camera, marks: Landmarks) -> float:
    start = HeadState.from_landmarks(camera, marks)
    if start is None:
        return -1e6  # not infinite, since no lens may place this face
    fit = fit_head({marks.band: camera}, start, [LandmarkView(marks.band, 0.0, marks)])
    nearness = max(np.log(USUAL_RANGE_MM / start.centre_mm[2]), 0) / LOG_RANGE_SD
    return -float(fit.cost + nearness**2) / 2
