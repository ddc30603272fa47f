"""From an image or a capture to the views of each face, or the reasons why it cannot be used."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hardware.calibration import Calibration
from hardware.capture import NIR_FRAMES, Capture, Frame
from hardware.face import EYES, FACE_CENTRE_MM
from hardware.geometry import Array, Transform, unit
from pipeline.fused.landmarks import Band, crop_round
from pipeline.fused.method import FusedPipeline
from pipeline.recognition.cascades import detect_faces
from pipeline.recognition.relief import relief
from pipeline.recognition.views import View, aligned_crop, as_stored
from pipeline.results import Detection, Face
from pipeline.single_image import ImageFace, face_near, find_faces
from pipeline.threads import one_blas_thread

MIN_RELIEF, SURE_RELIEF = 0.4, 0.55  # between these, the pupils' reflex decides
MAX_RELIEF = 2.5
MIN_REFLEX = 0.08
MAX_RANGE_MM = 1600.0  # further off, stereo cannot see a nose
MAX_TURN_DEG = 58.0  # away from the camera; templates have seen little beyond
MIN_FACE_PX = 30  # across; less is too little detail to tell people apart


@dataclass(frozen=True, eq=False)
class Portrait:
    face: Face | Detection
    views: dict[View, Array]  # empty where there are refusals
    refusals: tuple[str, ...] = ()


@one_blas_thread()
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

    @one_blas_thread()
    def portraits(self, capture: Capture) -> list[Portrait]:
        if self._pipeline is None:
            return portraits_in_image("nir", capture.frames["nir1_face"].pixels, self._wanted)
        return [self._of_registered(face, capture) for face in self._pipeline.register(capture).faces]

    def _of_registered(self, face: Face, capture: Capture) -> Portrait:
        assert self._calibration is not None and face.frontal is not None
        if refusals := _turned_away(face.rig_from_head) or _out_of_reach(capture, face):
            return Portrait(face, {}, refusals)
        seen = _in_nir(self._calibration, capture, face.rig_from_head)
        if refusals := _signs_of_a_picture(self._calibration, seen, face):
            return Portrait(face, {}, refusals)
        nir, views = seen["nir1_face"], dict[View, Array]()
        if "thermal" in self._wanted:
            views["thermal"] = as_stored(face.frontal)
        if "thermal_crop" in self._wanted:
            views["thermal_crop"] = as_stored(aligned_crop(capture.thermal.pixels, face.landmarks_px))
        if "nir" in self._wanted:
            views["nir"] = as_stored(nir.frontal())
        for found in detect_faces(nir.image) if "nir_crop" in self._wanted else []:
            # Only the face whose warmth and depth were checked may be recognised.
            gaps_px = [found.landmarks_px[eye] for eye in EYES] - nir.landmarks.points_px[: len(EYES)]
            if np.abs(gaps_px).max() < 8 * nir.landmarks.crop.step_px:
                views |= _nir_crop(nir.image, found)
        return Portrait(face, views, () if views else ("no_nir_face",))


def _out_of_reach(capture: Capture, face: Face) -> tuple[str, ...]:
    is_far = bool(face.rig_from_head.translation_mm[2] > MAX_RANGE_MM)
    return ("no_flash",) * (not capture.flashed) + ("too_far",) * is_far


def _in_nir(calibration: Calibration, capture: Capture, pose: Transform) -> dict[str, ImageFace]:
    """The frames that show the face."""
    seen = {}
    for name, frame in capture.nir.items():
        camera = calibration[name.split("_")[0]]
        face = face_near("nir", frame.pixels, camera, crop_round(camera, pose))
        if face and face.landmarks.log_odds > 0 and camera.sees(pose.apply(FACE_CENTRE_MM)):
            seen[name] = face
    return seen


def _signs_of_a_picture(calibration: Calibration, seen: dict[str, ImageFace], face: Face) -> tuple[str, ...]:
    """What has no warmth is never found at all."""
    if len(seen) < len(NIR_FRAMES):
        return ("no_nir_face",)
    found = relief(calibration, face.rig_from_head, {name: each.landmarks for name, each in seen.items()})
    if not MIN_RELIEF <= found <= MAX_RELIEF:
        return ("no_depth",)
    return ("no_reflex",) if found < SURE_RELIEF and (face.reflex or 0) < MIN_REFLEX else ()


def _turned_away(pose: Transform) -> tuple[str, ...]:
    facing = pose.rotation[:, 2] @ unit(pose.translation_mm)
    return ("turned_away",) if facing < np.cos(np.radians(MAX_TURN_DEG)) else ()


def _of_image_face(face: ImageFace) -> Portrait:
    pose, detection = face.start.pose(), face.detection
    refusals = _turned_away(pose)
    refusals += ("too_small",) * bool(detection.box_px[2] < MIN_FACE_PX)
    return Portrait(detection, {} if refusals else {face.band: as_stored(face.frontal())}, refusals)


def _nir_crop(image: Array, face: Detection) -> dict[View, Array]:
    return {"nir_crop": as_stored(aligned_crop(image, face.landmarks_px))}
