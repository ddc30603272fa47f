"""Many landmarks, each with an uncertainty, from a crop round a face in either band."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop, crop_facing
from eyeshine.pipeline.networks import run_network

CROP_PX, CROP_MM_PER_PX = 96, 2.25


@dataclass(frozen=True, eq=False)
class Landmarks:
    band: Band
    crop: Crop
    points_px: Array  # in the frame, in the reference head's order
    spreads_px: Array  # expected absolute errors, in the crop's pixels and along its axes
    log_odds: float  # that the crop holds a face


def crop_round(camera: Camera, rig_from_head: Transform) -> Crop:
    centre_mm, down = rig_from_head.apply(FACE_CENTRE_MM), rig_from_head.rotation[:, 1]
    return crop_facing(camera, centre_mm, down, CROP_MM_PER_PX, CROP_PX)


def find_landmarks(band: Band, frames: list[Array], crops: list[Crop]) -> list[Landmarks]:
    if not crops:
        return []
    images = np.array([crop.cut(frame) for frame, crop in zip(frames, crops, strict=True)])
    outputs = run_network(f"landmarks_{band}", images[:, None])
    return [
        Landmarks(band, crop, crop.to_frame(points), np.exp(log_spreads), float(logit))
        for crop, points, log_spreads, logit in zip(crops, *outputs, strict=True)
    ]
