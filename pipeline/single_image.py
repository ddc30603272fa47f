"""Faces in one thermal image from a camera that is not calibrated, by the fused method's own networks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from hardware.camera import Camera
from hardware.face import mirror_order
from hardware.geometry import Array
from pipeline.crops import Crop
from pipeline.fused.detector import propose_faces
from pipeline.fused.landmarks import crop_round, find_landmarks
from pipeline.fused.thermal_faces import thermal_faces
from pipeline.reference import reference_head

ASSUMED_FOCAL_PER_SIDE = 1.3  # it only places the second crop


@dataclass(frozen=True, eq=False)
class Detection:
    box_px: Array  # left, top, width, height
    confidence: float
    landmarks_px: dict[str, Array]


def detect_thermal(image: Array) -> list[Detection]:
    """White-hot, in any unit."""
    if not np.ptp(image):
        return []
    image = (image - image.min()) * (1000 / np.ptp(image))
    (height, width), focal_px = image.shape, ASSUMED_FOCAL_PER_SIDE * max(image.shape)
    camera = Camera.model_construct(
        None,
        width_px=width,
        height_px=height,
        fx_px=focal_px,
        fy_px=focal_px,
        cx_px=width / 2,
        cy_px=height / 2,
    )
    # In a portrait the face is larger than the rig ever sees it, so the image is also shown at half the size.
    margin = np.array([width // 2, height // 2])
    framed = np.pad(image, [(side, side) for side in margin[::-1]], constant_values=np.percentile(image, 10))
    large = [
        (replace(crop, centre_px=crop.centre_px - margin), score) for crop, score in propose_faces(framed)
    ]
    names, detections = reference_head().names, []
    for start, marks in thermal_faces(camera, image, propose_faces(image) + large):
        points_px = _both_ways_round(image, crop_round(camera, start.pose()))
        face = points_px[["_ear_" not in name for name in names]]
        box, confidence = np.concatenate([face.min(0), np.ptp(face, axis=0)]), float(expit(marks.log_odds))
        detections.append(Detection(box, confidence, dict(zip(names, points_px, strict=True))))
    return detections


def _both_ways_round(image: Array, crop: Crop) -> Array:
    """The mean of the landmarks in a crop and in its mirror image, which err differently."""
    flip, shift = np.array([-1, 1]), np.array([image.shape[1] - 1, 0])
    mirrored = replace(crop, centre_px=shift + flip * crop.centre_px, angle_rad=-crop.angle_rad)
    plain, other = find_landmarks("thermal", [image, image[:, ::-1]], [crop, mirrored])
    return (plain.points_px + shift + flip * other.points_px[mirror_order(reference_head().names)]) / 2
