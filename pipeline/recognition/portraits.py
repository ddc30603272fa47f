"""From an image or a capture to the views of each face, or the reasons why it cannot be used."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hardware.calibration import Calibration
from hardware.capture import Capture, Frame
from hardware.face import EYES
from hardware.geometry import Array
from pipeline.fused.landmarks import Band, crop_round
from pipeline.fused.method import FusedPipeline
from pipeline.recognition.cascades import detect_faces
from pipeline.recognition.views import View, aligned_crop, as_stored
from pipeline.results import Detection, Face
from pipeline.single_image import ImageFace, face_near, find_faces

MIN_RELIEF, SURE_RELIEF = 0.4, 0.6  # between these, the pupils' reflex decides
MIN_REFLEX = 0.03
MAX_TURN_DEG = 58.0  # away from the camera; templates have seen little beyond
MIN_FACE_PX = 30  # across; less is too little detail to tell people apart


@dataclass(frozen=True, eq=False)
class Portrait:
    face: Face | Detection
    views: dict[View, Array]  # empty where there are refusals
    refusals: tuple[str, ...] = ()


def portraits_in_image(band: Band, image: Array, wanted: Collection[View]) -> list[Portrait]:
    """One camera cannot tell a face from a picture of one."""
    portraits = [_of_image_face(face) for face in find_faces(band, image)] if band in wanted else []
    if band == "nir" and "nir_crop" in wanted:
        portraits += [Portrait(face, _nir_crop(image, face)) for face in detect_faces(image)]
    return portraits


class Portraitist:
    """Serves one stream of captures. Without a calibration, they are those of a rig with one camera."""

    def __init__(self, calibration: Calibration | None, wanted: Collection[View]) -> None:
        self._calibration, self._wanted = calibration, wanted
        self._pipeline = FusedPipeline(calibration) if calibration else None

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return self._pipeline is not None and self._pipeline.should_flash(earlier, latest)

    def portraits(self, capture: Capture) -> list[Portrait]:
        if self._pipeline is None:
            return portraits_in_image("nir", capture.frames["nir1_face"].pixels, self._wanted)
        return [self._of_registered(face, capture) for face in self._pipeline.register(capture).faces]

    def _of_registered(self, face: Face, capture: Capture) -> Portrait:
        assert self._calibration is not None and face.frontal is not None
        refusals = _signs_of_a_picture(face) if capture.flashed else ("no_flash",)
        if refusals := refusals + _turned_away(
            face.rig_from_head.rotation, face.rig_from_head.translation_mm
        ):
            return Portrait(face, {}, refusals)
        camera, image = self._calibration.nir1, capture.frames["nir1_face"].pixels
        crop, views = crop_round(camera, face.rig_from_head), dict[View, Array]()
        if "thermal" in self._wanted:
            views["thermal"] = as_stored(face.frontal)
        if "thermal_crop" in self._wanted:
            views["thermal_crop"] = as_stored(aligned_crop(capture.thermal.pixels, face.landmarks_px))
        if "nir" in self._wanted and (seen := face_near("nir", image, camera, crop)):
            views["nir"] = as_stored(seen.frontal())
        for found in detect_faces(image) if "nir_crop" in self._wanted else []:
            # Only the face whose warmth and depth were checked may be recognised.
            between_eyes = np.mean([found.landmarks_px[eye] for eye in EYES], 0)
            if (
                np.linalg.norm(camera.project(face.rig_from_head.translation_mm) - between_eyes)
                < 10 * crop.step_px
            ):
                views |= _nir_crop(image, found)
        return Portrait(face, views, () if views else ("no_nir_face",))


def _signs_of_a_picture(face: Face) -> tuple[str, ...]:
    """What has no warmth is never found at all."""
    if face.relief is None or face.relief < MIN_RELIEF:
        return ("no_depth",)
    return ("no_reflex",) if face.relief < SURE_RELIEF and (face.reflex or 0) < MIN_REFLEX else ()


def _turned_away(rotation: Array, position_mm: Array) -> tuple[str, ...]:
    facing = rotation[:, 2] @ position_mm / np.linalg.norm(position_mm)
    return ("turned_away",) if facing < np.cos(np.radians(MAX_TURN_DEG)) else ()


def _of_image_face(face: ImageFace) -> Portrait:
    pose, detection = face.start.pose(), face.detection
    refusals = _turned_away(pose.rotation, pose.translation_mm)
    refusals += ("too_small",) * bool(detection.box_px[2] < MIN_FACE_PX)
    return Portrait(detection, {} if refusals else {face.band: as_stored(face.frontal())}, refusals)


def _nir_crop(image: Array, face: Detection) -> dict[View, Array]:
    return {"nir_crop": as_stored(aligned_crop(image, face.landmarks_px))}
