"""From an image or a capture to the views of each face, or the reasons why it cannot be used."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Capture, Frame, FrameSource, pupil_frame
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.threads import one_blas_thread
from eyeshine.pipeline.camera_frames import has_pupil_pair
from eyeshine.pipeline.fused.landmarks import crop_round
from eyeshine.pipeline.fused.method import FusedPipeline
from eyeshine.pipeline.fused.verdict import turn_from_deg
from eyeshine.pipeline.recognition.cascades import detect_faces
from eyeshine.pipeline.recognition.liveness import signs_of_life
from eyeshine.pipeline.recognition.quality import Quality, band_refusals
from eyeshine.pipeline.recognition.views import (
    CamerasOfViews,
    ViewKind,
    aligned_crop,
    as_stored,
    band_of,
    camera_label,
)
from eyeshine.pipeline.results import Detection, Face
from eyeshine.pipeline.single_image import ImageFace, face_near, find_faces
from eyeshine.pipeline.temperatures.thermometer import Thermogram, in_single_image

MAX_TURN_DEG = 58.0  # away from the camera; templates have seen little beyond
# Signs of life need every camera to show the same moment.
CAMERA_FAULTS = ("dead_camera", "stale_camera", "cameras_disagree")
SAME_TURN_DEG = 15.0
MIN_FACE_PX = 30  # across; less is too little detail to tell people apart


@dataclass(frozen=True, eq=False)
class FaceSample:
    face: Face | Detection
    views: dict[ViewKind, Array]  # empty where there are refusals
    refusals: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()  # the signs of life that were tested: warmth, depth and reflex
    cameras: CamerasOfViews = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _JudgedView:
    kind: ViewKind
    pixels: Array
    refusals: tuple[str, ...]
    camera: str


@one_blas_thread
def samples_in_image(
    band: Band, image: Array, wanted: Collection[ViewKind], thermogram: Thermogram | None = None
) -> list[FaceSample]:
    """One camera cannot tell a face from a picture of one."""
    samples = [_of_image_face(face, thermogram) for face in find_faces(band, image)] if band in wanted else []
    if band == "nir" and "nir_crop" in wanted:
        samples += [_sample_of(face, [_nir_crop(image, face)]) for face in detect_faces(image)]
    return samples


class SampleReader:
    """Serves one stream of captures. Without a calibration, they are those of one NIR camera."""

    def __init__(self, calibration: Calibration | None, wanted: Collection[ViewKind]) -> None:
        self._calibration, self._wanted = calibration, wanted
        self._pipeline = FusedPipeline(calibration, is_filtered=False) if calibration else None

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return self._pipeline is not None and self._pipeline.should_flash(earlier, latest)

    @one_blas_thread
    def samples(self, capture: Capture, is_rendered: bool = False) -> list[FaceSample]:
        """A twin's people tell nothing of its real rig's strangers, so its cameras count as others."""
        suffix = " rendered" if is_rendered else ""
        return [
            replace(each, cameras={kind: label + suffix for kind, label in each.cameras.items()})
            for each in self._samples(capture)
        ]

    def _samples(self, capture: Capture) -> list[FaceSample]:
        calibration = self._calibration
        if self._pipeline is None or calibration is None or is_one_plain_camera(calibration, capture.sources):
            source = capture.sources[next(iter(capture.frames))]
            frame = capture.frames[pupil_frame(capture.sources, source.camera)]
            thermogram = Thermogram.of(frame.pixels, source.radiometry, None) if source.radiometry else None
            return samples_in_image(source.band, frame.pixels, self._wanted, thermogram)
        return [
            self._of_registered(calibration, face, capture) for face in self._pipeline.register(capture).faces
        ]

    def _of_registered(self, calibration: Calibration, face: Face, capture: Capture) -> FaceSample:
        if faults := tuple(reason for reason in face.reasons if reason.startswith(CAMERA_FAULTS)):
            return FaceSample(face, {}, faults)
        pose, warmth = face.whole_pose, ("warmth",) if calibration.names("thermal") else ()
        if min(turn_from_deg(pose, calibration[name]) for name in face.cameras) > MAX_TURN_DEG:
            return FaceSample(face, {}, ("turned_away",), warmth)
        if calibration.names("nir") and not capture.nir:
            return FaceSample(face, {}, ("no_flash",), warmth)
        seen = _in_nir(calibration, capture, pose)
        liveness = signs_of_life(calibration, capture, face, seen)
        if liveness.refusals:
            return FaceSample(face, {}, liveness.refusals, liveness.checked)
        views = [*self._thermal_views(calibration, face, capture), *self._nir_views(pose, seen)]
        if not views:
            return FaceSample(face, {}, ("no_nir_face",), liveness.checked)
        return _sample_of(face, [_on_a_rig(view) for view in views], liveness.checked)

    def _thermal_views(self, calibration: Calibration, face: Face, capture: Capture) -> Iterator[_JudgedView]:
        if not calibration.names("thermal") or face.frontal is None:
            return
        thermal = capture.thermal.pixels
        if "thermal" in self._wanted:
            yield _judged("thermal", face.frontal, thermal, face.landmarks_px)
        if "thermal_crop" in self._wanted:
            yield _judged(
                "thermal_crop", aligned_crop(thermal, face.landmarks_px), thermal, face.landmarks_px
            )

    def _nir_views(self, pose: Transform, seen: dict[str, ImageFace]) -> Iterator[_JudgedView]:
        """From the first frame, unless the face is turned much more toward another's camera."""
        if not seen:
            return
        nir = min(seen.values(), key=lambda each: turn_from_deg(pose, each.camera))
        first = next(iter(seen.values()))
        if turn_from_deg(pose, first.camera) < turn_from_deg(pose, nir.camera) + SAME_TURN_DEG:
            nir = first
        if "nir" in self._wanted:
            yield _judged("nir", nir.frontal(), nir.image, nir.detection.landmarks_px)
        for found in detect_faces(nir.image) if "nir_crop" in self._wanted else []:
            # Only the face whose signs of life were checked may be recognised.
            gaps_px = [found.landmarks_px[eye] for eye in EYES] - nir.landmarks.points_px[: len(EYES)]
            if np.abs(gaps_px).max() < 8 * nir.landmarks.crop.step_px:
                yield _nir_crop(nir.image, found)


def is_one_plain_camera(calibration: Calibration, sources: Mapping[str, FrameSource]) -> bool:
    """It can test no sign of life and needs no straightening, so its frames are read as single images."""
    name, camera = calibration.main, calibration[calibration.main]
    is_upright = camera.camera_from_rig.rotation[1, 1] > 0.95 and camera.field_deg[0] < 70
    return calibration.is_one_nir_camera and is_upright and not has_pupil_pair(sources, name)


def _in_nir(calibration: Calibration, capture: Capture, pose: Transform) -> dict[str, ImageFace]:
    """The frames that show the face."""
    seen = {}
    for name, frame in capture.nir.items():
        camera = calibration[capture.sources[name].camera]
        if camera.sees(pose.apply(FACE_CENTRE_MM)):
            face = face_near("nir", frame.pixels, camera, crop_round(camera, pose))
            if face and face.landmarks.log_odds > 0:
                seen[name] = face
    return seen


def _of_image_face(face: ImageFace, thermogram: Thermogram | None) -> FaceSample:
    pose, detection = face.start.pose(), face.detection
    if thermogram:
        detection = in_single_image(detection, face, thermogram)
    refusals: tuple[str, ...] = ("turned_away",) if turn_from_deg(pose, face.camera) > MAX_TURN_DEG else ()
    if detection.box_px[2] < MIN_FACE_PX:
        refusals += ("too_small",)
    if refusals:
        return FaceSample(detection, {}, refusals)
    return _sample_of(detection, [_judged(face.band, face.frontal(), face.image, detection.landmarks_px)])


def _nir_crop(image: Array, face: Detection) -> _JudgedView:
    return _judged("nir_crop", aligned_crop(image, face.landmarks_px), image, face.landmarks_px)


def _judged(kind: ViewKind, view: Array, image: Array, landmarks_px: dict[str, Array]) -> _JudgedView:
    stored = as_stored(view)
    refusals = Quality.of(image, landmarks_px).refusals(band_of(kind)) or band_refusals(kind, stored)
    return _JudgedView(kind, stored, refusals, camera_label(image))


def _on_a_rig(view: _JudgedView) -> _JudgedView:
    """Its cameras' bands are known, and the classifier errs on some turned faces."""
    return replace(view, refusals=tuple(name for name in view.refusals if name != "wrong_band"))


def _sample_of(face: Face | Detection, views: list[_JudgedView], checked: tuple[str, ...] = ()) -> FaceSample:
    """A poor view is left out. The face is refused when none is left."""
    good = {view.kind: view.pixels for view in views if not view.refusals}
    refusals = () if good else tuple(dict.fromkeys(name for view in views for name in view.refusals))
    return FaceSample(
        face, good, refusals, checked, {view.kind: view.camera for view in views if view.kind in good}
    )
