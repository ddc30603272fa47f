"""Many landmarks, each with an uncertainty, from a crop round a face in either band."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face import FACE_CENTRE_MM
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop, angle_of, pixels_per_mm
from eyeshine.pipeline.networks import run_network

Band = Literal["thermal", "nir"]
CROP_PX, CROP_MM_PER_PX = 96, 2.25


@dataclass(frozen=True, eq=False)
class Landmarks:
    band: Band
    crop: Crop
    points_px: Array  # in the frame, in the reference head's order
    spreads_px: Array  # expected absolute errors, in the crop's pixels and along its axes
    log_odds: float  # that the crop holds a face


def crop_round(camera: Camera, rig_from_head: Transform) -> Crop:
    centre_mm = rig_from_head.apply(FACE_CENTRE_MM)
    down = camera.camera_from_rig.rotation @ rig_from_head.rotation[:, 1]
    step_px = CROP_MM_PER_PX * pixels_per_mm(camera, centre_mm)
    return Crop(camera.project(centre_mm), step_px, angle_of(down) - np.pi / 2, CROP_PX)


def find_landmarks(band: Band, frames: list[Array], crops: list[Crop]) -> list[Landmarks]:
    if not crops:
        return []
    images = np.array([crop.cut(frame) for frame, crop in zip(frames, crops, strict=True)])
    outputs = run_network(f"landmarks_{band}", images[:, None])
    return [
        Landmarks(band, crop, crop.to_frame(points), np.exp(log_spreads), float(logit))
        for crop, points, log_spreads, logit in zip(crops, *outputs, strict=True)
    ]
