"""The paper's Figure 1."""

from collections.abc import Mapping

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame, FrameSource
from eyeshine.hardware.face.landmarks import EYES, FIVE_POINTS
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.threads import one_blas_thread
from eyeshine.pipeline.camera_frames import CameraFrames, by_camera, has_pupil_pair
from eyeshine.pipeline.crops import Crop, pixels_per_mm
from eyeshine.pipeline.frontal import with_soft_symmetry
from eyeshine.pipeline.health import Health, HealthMonitor
from eyeshine.pipeline.paper.eyes import EyePair, pair_eyes
from eyeshine.pipeline.paper.face_box import expected_box, tighten
from eyeshine.pipeline.paper.landmarks import EYE_ASSISTED
from eyeshine.pipeline.paper.pose import pose_from_five_points, pose_from_two_eyes, turn_error
from eyeshine.pipeline.paper.pupils import Spot, find_pupils
from eyeshine.pipeline.results import Face, Registration
from eyeshine.pipeline.temperatures.thermometer import with_temperatures
from eyeshine.pipeline.uncertainty import is_extreme
from eyeshine.pipeline.wake import shows_warm_or_moving_target

MAX_LIKELY_ERROR_DEG = 8.0
MIN_WARMTH = 0.6  # of the way from the frame's cold end to the warm end of the face's surroundings


def check_rig(calibration: Calibration, sources: Mapping[str, FrameSource] | None = None) -> None:
    """Says what a rig lacks. With the sources of its frames, its lights are checked too."""
    nir = calibration.names("nir")
    needs = {"two NIR cameras": len(nir) >= 2, "a thermal camera": bool(calibration.names("thermal"))}
    if sources is not None:
        has_pairs = sum(has_pupil_pair(sources, name) for name in nir) >= min(max(len(nir), 1), 2)
        needs["frames lit in turn from beside each lens and from off its axis"] = has_pairs
    if lacking := [need for need, is_met in needs.items() if not is_met]:
        raise InputError(
            f"the paper's method needs {' and '.join(lacking)}, which this rig lacks; use --method fused"
        )


class PaperPipeline:
    def __init__(self, calibration: Calibration) -> None:
        check_rig(calibration)
        self._calibration, self._monitor = calibration, HealthMonitor()

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return shows_warm_or_moving_target(earlier, latest)

    @one_blas_thread
    def register(self, capture: Capture) -> Registration:
        groups = by_camera(self._calibration, capture)
        health = self._monitor.check(groups, capture.time_s)
        if not capture.nir:
            return Registration([], health.faults)
        stereo = [group for group in groups if group.has_pupil_pair][:2]
        if len(stereo) < 2:  # a calibration says nothing of the lights, so this shows only now
            check_rig(self._calibration, capture.sources)
        cameras, pupils = {group.name: group.camera for group in stereo}, map(_pupils_in, stereo)
        faces = [self._face_at(pair, capture.thermal.pixels, health) for pair in pair_eyes(cameras, *pupils)]
        registration = Registration([face for face in faces if face], health.faults)
        return with_temperatures(registration, self._calibration, capture)

    def _face_at(self, pair: EyePair, thermal: Array, health: Health) -> Face | None:
        camera = self._calibration.thermal
        eyes_px = camera.project(pair.eyes_mm)
        expected = expected_box(eyes_px, pixels_per_mm(camera, pair.eyes_mm.mean(0)))
        box = tighten(thermal, expected)
        if box is None and not _is_warm(thermal, expected):
            return None
        points_px = np.vstack([eyes_px, EYE_ASSISTED.find(thermal, box)]) if box else eyes_px
        pose = pose_from_five_points(camera, points_px, pair.eyes_mm) if box else None
        if pose is None:
            pose, uncertainty_deg = pose_from_two_eyes(camera, pair.eyes_mm), None
            reasons = ["landmarks_disagree" if box else "no_thermal_face", "two_eye_pose"]
        else:
            error = turn_error(camera, pose, points_px, pair.eyes_mm)
            uncertainty_deg = error.intervals_deg(pose)
            reasons = ["uncertain_pose"] if error.is_too_large else []
            if np.degrees(np.linalg.norm(error.mean)) > MAX_LIKELY_ERROR_DEG or not pair.is_usually_spaced:
                reasons.append("unusual_face")
            if is_extreme(pose, camera):  # three stray points often fit a head that is seen end on
                reasons.append("extreme_pose")
        return Face(
            rig_from_head=pose,
            landmarks_px=dict(zip(FIVE_POINTS if box else EYES, points_px, strict=True)),
            eyes_mm=pair.eyes_mm,
            frontal=with_soft_symmetry(thermal, camera, pose),
            reasons=(*reasons, *health.faults_at(pair.eyes_mm.mean(0))),
            pupils_px=pair.pupils_px,
            uncertainty_deg=uncertainty_deg,
        )


def _pupils_in(group: CameraFrames) -> list[Spot]:
    return find_pupils(group.frames[0].as_share_of_full_scale(), group.frames[-1].as_share_of_full_scale())


def _is_warm(thermal: Array, box: Crop) -> bool:
    """Two reflectors in front of a cold wall are not a face that the detector missed."""
    face, background = box.cut(thermal), np.percentile(thermal[::4, ::4], 15)
    span = np.percentile(thermal[::4, ::4], 99.8) - background
    return bool(np.median(face[5:-5, 5:-5]) > background + MIN_WARMTH * span)
