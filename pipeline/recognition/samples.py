"""From an image or a capture to the views of each face, or the reasons why it cannot be used."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import NIR_FRAMES, Capture, Frame
from eyeshine.hardware.face import EYES, FACE_CENTRE_MM
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.landmarks import Band, crop_round
from eyeshine.pipeline.fused.method import FusedPipeline
from eyeshine.pipeline.recognition.cascades import detect_faces
from eyeshine.pipeline.recognition.quality import Quality, band_refusals
from eyeshine.pipeline.recognition.relief import relief
from eyeshine.pipeline.recognition.views import ViewKind, aligned_crop, as_stored, band_of
from eyeshine.pipeline.results import Detection, Face
from eyeshine.pipeline.single_image import ImageFace, face_near, find_faces
from eyeshine.pipeline.threads import one_blas_thread

MIN_RELIEF, SURE_RELIEF = 0.4, 0.55  # between these, the pupils' reflex decides
MAX_RELIEF = 2.5
MIN_REFLEX = 0.08
MAX_RANGE_MM = 1600.0  # further off, stereo cannot see a nose
MAX_TURN_DEG = 58.0  # away from the camera; templates have seen little beyond
# Signs of life need every camera to show the same moment.
CAMERA_FAULTS = ("dead_camera", "stale_camera", "cameras_disagree")
MIN_FACE_PX = 30  # across; less is too little detail to tell people apart


@dataclass(frozen=True, eq=False)
class FaceSample:
    face: Face | Detection
    views: dict[ViewKind, Array]  # empty where there are refusals
    refusals: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()  # the signs of life that were tested: warmth, depth and reflex


@dataclass(frozen=True, eq=False)
class _JudgedView:
    kind: ViewKind
    pixels: Array
    refusals: tuple[str, ...]


@one_blas_thread()
def samples_in_image(band: Band, image: Array, wanted: Collection[ViewKind]) -> list[FaceSample]:
    """One camera cannot tell a face from a picture of one."""
    samples = [_of_image_face(face) for face in find_faces(band, image)] if band in wanted else []
    if band == "nir" and "nir_crop" in wanted:
        samples += [_sample_of(face, [_nir_crop(image, face)]) for face in detect_faces(image)]
    return samples


class SampleReader:
    """Serves one stream of captures. Without a calibration, they are those of a rig with one camera."""

    def __init__(self, calibration: Calibration | None, wanted: Collection[ViewKind]) -> None:
        self._calibration, self._wanted = calibration, wanted
        self._pipeline = FusedPipeline(calibration) if calibration else None

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return self._pipeline is not None and self._pipeline.should_flash(earlier, latest)

    @one_blas_thread()
    def samples(self, capture: Capture) -> list[FaceSample]:
        if self._pipeline is None:
            return samples_in_image("nir", capture.frames["nir1_face"].pixels, self._wanted)
        return [self._of_registered(face, capture) for face in self._pipeline.register(capture).faces]

    def _of_registered(self, face: Face, capture: Capture) -> FaceSample:
        assert self._calibration is not None
        if faults := tuple(reason for reason in face.reasons if reason.startswith(CAMERA_FAULTS)):
            return FaceSample(face, {}, faults)
        if face.frontal is None:  # the thermal camera does not show it, so it has no warmth
            return FaceSample(face, {}, ("no_face",), ("warmth",))
        if refusals := _turned_away(face.rig_from_head) or _out_of_reach(capture, face):
            return FaceSample(face, {}, refusals, ("warmth",))  # what has none is never found at all
        seen = _in_nir(self._calibration, capture, face.rig_from_head)
        checked, refusals = _signs_of_life(self._calibration, seen, face)
        if refusals:
            return FaceSample(face, {}, refusals, checked)
        nir, thermal, views = seen["nir1_face"], capture.thermal.pixels, []
        if "thermal" in self._wanted:
            views.append(_judged("thermal", face.frontal, thermal, face.landmarks_px))
        if "thermal_crop" in self._wanted:
            views.append(
                _judged("thermal_crop", aligned_crop(thermal, face.landmarks_px), thermal, face.landmarks_px)
            )
        if "nir" in self._wanted:
            views.append(_judged("nir", nir.frontal(), nir.image, nir.detection.landmarks_px))
        for found in detect_faces(nir.image) if "nir_crop" in self._wanted else []:
            # Only the face whose warmth and depth were checked may be recognised.
            gaps_px = [found.landmarks_px[eye] for eye in EYES] - nir.landmarks.points_px[: len(EYES)]
            if np.abs(gaps_px).max() < 8 * nir.landmarks.crop.step_px:
                views.append(_nir_crop(nir.image, found))
        views = [_on_a_rig(view) for view in views]
        return _sample_of(face, views, checked) if views else FaceSample(face, {}, ("no_nir_face",), checked)


def _out_of_reach(capture: Capture, face: Face) -> tuple[str, ...]:
    faults = {"no_flash": not capture.flashed, "too_far": face.rig_from_head.translation_mm[2] > MAX_RANGE_MM}
    return tuple(name for name, is_found in faults.items() if is_found)


def _in_nir(calibration: Calibration, capture: Capture, pose: Transform) -> dict[str, ImageFace]:
    """The frames that show the face."""
    seen = {}
    for name, frame in capture.nir.items():
        camera = calibration[name.split("_")[0]]
        face = face_near("nir", frame.pixels, camera, crop_round(camera, pose))
        if face and face.landmarks.log_odds > 0 and camera.sees(pose.apply(FACE_CENTRE_MM)):
            seen[name] = face
    return seen


def _signs_of_life(
    calibration: Calibration, seen: dict[str, ImageFace], face: Face
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that were tested, and the refusals."""
    if len(seen) < len(NIR_FRAMES):
        return ("warmth",), ("no_nir_face",)
    found = relief(calibration, face.rig_from_head, {name: each.landmarks for name, each in seen.items()})
    if not MIN_RELIEF <= found <= MAX_RELIEF:
        return ("warmth", "depth"), ("no_depth",)
    if found >= SURE_RELIEF:
        return ("warmth", "depth"), ()
    return ("warmth", "depth", "reflex"), ("no_reflex",) if (face.reflex or 0) < MIN_REFLEX else ()


def _turned_away(pose: Transform) -> tuple[str, ...]:
    facing = pose.rotation[:, 2] @ unit(pose.translation_mm)
    return ("turned_away",) if facing < np.cos(np.radians(MAX_TURN_DEG)) else ()


def _of_image_face(face: ImageFace) -> FaceSample:
    pose, detection = face.start.pose(), face.detection
    refusals = _turned_away(pose)
    if detection.box_px[2] < MIN_FACE_PX:
        refusals += ("too_small",)
    if refusals:
        return FaceSample(detection, {}, refusals)
    return _sample_of(detection, [_judged(face.band, face.frontal(), face.image, detection.landmarks_px)])


def _nir_crop(image: Array, face: Detection) -> _JudgedView:
    return _judged("nir_crop", aligned_crop(image, face.landmarks_px), image, face.landmarks_px)


def _judged(kind: ViewKind, view: Array, image: Array, landmarks_px: dict[str, Array]) -> _JudgedView:
    stored = as_stored(view)
    return _JudgedView(
        kind, stored, Quality.of(image, landmarks_px).refusals(band_of(kind)) or band_refusals(kind, stored)
    )


def _on_a_rig(view: _JudgedView) -> _JudgedView:
    """Its cameras' bands are known, and the classifier errs on some turned faces."""
    return replace(view, refusals=tuple(name for name in view.refusals if name != "wrong_band"))


def _sample_of(face: Face | Detection, views: list[_JudgedView], checked: tuple[str, ...] = ()) -> FaceSample:
    """A poor view is left out. The face is refused when none is left."""
    good = {view.kind: view.pixels for view in views if not view.refusals}
    refusals = () if good else tuple(dict.fromkeys(name for view in views for name in view.refusals))
    return FaceSample(face, good, refusals, checked)
