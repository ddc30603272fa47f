"""A face's box and landmarks against the true ones, in the image that they are given in."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES, LOWER_FACE
from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.reference import face_box_px, reference_head
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.scoring.matching import overlap
from eyeshine.scenarios.scoring.records import LandmarkOffsets

OUTER_CORNERS = ("right_eye_outer", "left_eye_outer")
_shared = lru_cache(4096)(lambda names: names)  # a long run holds each list of names once


def image_errors(truth: Truth, cameras: Calibration, true: FaceTruth, face: Face) -> dict[str, Any]:
    """Fields of its score. There are none unless the truth is the twin's."""
    name, origin_mm = face.camera or cameras.main, true.rig_from_head.translation_mm
    true_px, visible = true.points_in(name, face.frame)
    if not true.face_width_px or not true_px.keys() >= set(OUTER_CORNERS):
        return {}
    offsets_px = {each: at - true_px[each] for each, at in face.landmarks_px.items() if each in true_px}
    gaps_px = {each: gap for each, offset in offsets_px.items() if math.isfinite(gap := math.hypot(*offset))}
    px_per_mm = pixels_per_mm(cameras[name], origin_mm)
    width_px = true.face_width_px * px_per_mm / pixels_per_mm(cameras[cameras.main], origin_mm)
    is_main_thermal = name in cameras.names("thermal")[:1]
    errors: dict[str, Any] = {
        "eye_errors_thermal_px": [gaps_px[eye] for eye in EYES if eye in gaps_px and is_main_thermal],
        "landmark_errors": [gaps_px[each] / width_px if each in gaps_px else None for each in LOWER_FACE],
    }
    if face.box_px is not None and (box_px := true_box_px(true, name, face.frame)) is not None:
        errors["box_iou"] = overlap(_in_image(cameras[name], face.box_px), _in_image(cameras[name], box_px))
    span_px = math.dist(*(true_px[each] for each in OUTER_CORNERS))
    if span_px > 0 and (names := tuple(each for each in gaps_px if visible.get(each))):
        errors["landmark_nme"] = sum(gaps_px[each] for each in names) / len(names) / span_px
        errors["offsets"] = LandmarkOffsets(
            _shared(names),
            (np.array([offsets_px[each] for each in names]) / px_per_mm).astype("<f4").tobytes(),
            span_px / px_per_mm,
            (_image_from_head(truth, cameras, name, true) / px_per_mm).ravel().round(3).tolist(),
        )
    return errors


def true_box_px(true: FaceTruth, camera: str, frame: str | None) -> Array | None:
    """As the built-in methods would give it, if their landmarks were true."""
    own_px = true.frames_px.get(frame or "", true.landmarks_px.get(camera, {}))
    points_px = np.array([own_px.get(name, (np.nan, np.nan)) for name in reference_head().names])
    return face_box_px(points_px) if np.isfinite(points_px).all() else None


def _in_image(camera: Camera, box_px: Array) -> Array:
    corners_px = np.clip([box_px[:2], box_px[:2] + box_px[2:]], -0.5, np.subtract(camera.shape[::-1], 0.5))
    return np.concatenate([corners_px[0], corners_px[1] - corners_px[0]])


def _image_from_head(truth: Truth, cameras: Calibration, name: str, true: FaceTruth) -> Array:
    points_px = truth.as_shown(name, cameras[name].project(true.rig_from_head.apply(np.eye(4, 3))))
    return (points_px[:3] - points_px[3]).T
