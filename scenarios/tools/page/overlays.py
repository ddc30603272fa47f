"""What is drawn over the frames, in their pixels, and the parts of them that the page zooms to."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, pupil_frame
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM, FIVE_POINTS
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.results import Detection, Face

_AXES_MM = 70.0 * np.array([[1, 0, 0], [0, -1, 0], [0, 0, -1]])  # to the left ear, the crown and the nose
_GAZE_MM = 120.0
_FACE_REACH_MM, _EYE_REACH_MM = 130.0, 22.0

Layer = Literal["pose", "landmarks", "pupils", "gaze", "glare", "labels"]


@dataclass(frozen=True)
class Shape:
    owner: str  # a method, or "truth"
    frame: str
    layer: Layer
    points_px: Array  # for pose and gaze, the two ends of each line in turn
    text: str = ""


@dataclass(frozen=True)
class ZoomRegion:
    """A face and its eyes in one camera, each as left, top, width and height."""

    face_px: Array
    eyes_px: Array


def found_shapes(
    owner: str, face: Face | Detection, capture: Capture, calibration: Calibration | None
) -> list[Shape]:
    points_px = np.array([face.landmarks_px[name] for name in FIVE_POINTS if name in face.landmarks_px])
    shapes = (
        [Shape(owner, main_frame(capture, calibration), "landmarks", points_px)] if len(points_px) else []
    )
    if isinstance(face, Detection) or calibration is None:
        return shapes
    for camera, pupils in face.pupils_px.items():
        if pupils:
            shapes.append(
                Shape(owner, pupil_frame(capture.sources, camera), "pupils", np.array([*pupils.values()]))
            )
    shapes += line_shapes(owner, "pose", axes_mm(face.rig_from_head), capture, calibration)
    if face.eyes_mm is not None and face.gaze_deg is not None:
        rays_mm = gaze_mm(face.rig_from_head, face.eyes_mm, face.gaze_deg)
        shapes += line_shapes(owner, "gaze", rays_mm, capture, calibration)
    return shapes


def main_frame(capture: Capture, calibration: Calibration | None) -> str:
    """The one that a result's landmarks are in."""
    camera = calibration.main if calibration else next(iter(capture.sources.values())).camera
    return pupil_frame(capture.sources, camera)


def axes_mm(rig_from_head: Transform) -> Array:
    return np.array([[rig_from_head.translation_mm, tip] for tip in rig_from_head.apply(_AXES_MM)])


def gaze_mm(rig_from_head: Transform, eyes_mm: Array, gaze_deg: Array) -> Array:
    forward = (rig_from_head @ Transform.from_angles((*gaze_deg, 0))).rotation @ [0, 0, -_GAZE_MM]
    return np.array([[eye, eye + forward] for eye in eyes_mm])


def line_shapes(
    owner: str, layer: Layer, lines_mm: Array, capture: Capture, calibration: Calibration
) -> list[Shape]:
    return [
        Shape(owner, frame, layer, camera.project(lines_mm.reshape(-1, 3)))
        for frame, camera in _cameras_that_see(lines_mm[0, 0], capture, calibration).items()
    ]


def label_shapes(
    owner: str, text: str, rig_from_head: Transform, capture: Capture, calibration: Calibration
) -> list[Shape]:
    """Above a head."""
    point_mm = rig_from_head.apply([0, -90, 30])
    return [
        Shape(owner, frame, "labels", camera.project([point_mm]), text)
        for frame, camera in _cameras_that_see(rig_from_head.translation_mm, capture, calibration).items()
    ]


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


def _cameras_that_see(point_mm: Array, capture: Capture, calibration: Calibration) -> dict[str, Camera]:
    """By frame."""
    cameras = {frame: calibration[capture.sources[frame].camera] for frame in capture.frames}
    return {
        frame: camera for frame, camera in cameras.items() if camera.sees(point_mm, -0.1 * camera.width_px)
    }
