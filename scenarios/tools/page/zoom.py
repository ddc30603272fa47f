"""The parts of the frames that the page zooms to."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.results import Detection

_FACE_REACH_MM, _EYE_REACH_MM = 130.0, 22.0


@dataclass(frozen=True)
class ZoomRegion:
    """A face and its eyes in one camera, each as left, top, width and height."""

    face_px: Array
    eyes_px: Array


def regions_round(rig_from_head: Transform, calibration: Calibration) -> dict[str, ZoomRegion]:
    """By camera."""
    regions = {}
    for name, camera in calibration.cameras.items():
        if camera.sees(rig_from_head.translation_mm):
            px_per_mm = pixels_per_mm(camera, rig_from_head.translation_mm)
            eyes_px = camera.project(rig_from_head.apply([[-32, 0, 0], [32, 0, 0]]))
            regions[name] = ZoomRegion(
                _box_px(camera.project(rig_from_head.apply([FACE_CENTRE_MM])), px_per_mm * _FACE_REACH_MM),
                _box_px(eyes_px, px_per_mm * _EYE_REACH_MM),
            )
    return regions


def region_of(face: Detection) -> ZoomRegion:
    (left, top, width, height), eyes_px = face.box_px, np.array([face.landmarks_px[eye] for eye in EYES])
    middle_px = np.array([[left + width / 2, top + height / 2]])
    return ZoomRegion(_box_px(middle_px, 0.8 * max(width, height)), _box_px(eyes_px, 0.15 * width))


def _box_px(points_px: Array, reach_px: float) -> Array:
    corner_px = points_px.min(0) - reach_px
    return np.array([*corner_px, *(points_px.max(0) + reach_px - corner_px)])
