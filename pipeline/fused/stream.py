"""What a stream adds to single captures: where to look for each face, and a steady or predicted pose."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM
from eyeshine.hardware.geometry import gap_across_mm
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.fused.eyes import Eyes
from eyeshine.pipeline.fused.flash_correction import FlashCorrection
from eyeshine.pipeline.fused.following import Follower
from eyeshine.pipeline.fused.sightings import Sighting, find_sightings
from eyeshine.pipeline.fused.steady_head import SteadyHead, SteadyPose
from eyeshine.pipeline.fused.tracking import FORGET_AFTER_S, SAME_FACE_MM
from eyeshine.pipeline.reference import face_box_px, reference_head
from eyeshine.pipeline.results import Face

SEARCH_EVERY_S = 0.25  # the longest that a new face waits for the detector
LONGEST_STEP_S = 0.12  # between captures, for a face to be sought only where it should be
CONFIRMED_FOR_S = 1.0  # a face that the detector has not found for this long is no longer followed
MAX_SPEED_DEG_S, JUMP_DEG = 300.0, 10.0  # beyond these it is another scene, as in a folder of photographs
LONGEST_PREDICTION_S, OK_BEFORE_PREDICTING = 0.6, 3  # the second in captures
PREDICTED = "predicted"


@dataclass(eq=False)
class _Known:
    head: SteadyHead
    follower: Follower
    detected_s: float
    is_plain: bool = False  # it was last seen ok, and clear of other people
    ok_count: int = 0
    correction: FlashCorrection | None = None

    def can_be_predicted(self, time_s: float) -> bool:
        return self.ok_count >= OK_BEFORE_PREDICTING and 0 < time_s - self.head.time_s <= LONGEST_PREDICTION_S


class StreamFilter:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration, self._main = calibration, calibration[calibration.main]
        self._faces: dict[int, _Known] = {}  # by track
        self._searched_s = self._latest_s = -np.inf

    def sightings(self, groups: list[CameraFrames], capture: Capture) -> list[Sighting]:
        """Starts each capture. The detector runs now and then, and when a face is not where it should be."""
        time_s, previous_s = capture.time_s, self._latest_s
        self._latest_s = time_s
        self._faces = {
            track: each
            for track, each in self._faces.items()
            if capture.continues and 0 < time_s - each.head.time_s < FORGET_AFTER_S
        }
        followed = self._followed(groups, previous_s, time_s)
        is_due = time_s - self._searched_s >= SEARCH_EVERY_S or _is_occasional_flash(groups)
        if followed and len(followed) == len(self._faces) and not is_due:
            return list(followed.values())

        self._searched_s, fresh = time_s, []
        for seen in find_sightings(groups, time_s):
            same = [each for each in self._faces.values() if self._is_at(each, seen.start.centre_mm, time_s)]
            for each in same:
                each.detected_s = time_s
                # The search decides which cameras serve a face, and what another person hides of it.
                if each in followed and (seen.is_overlapped or _cameras(seen) != _cameras(followed[each])):
                    del followed[each]
            if not followed.keys() & same:
                fresh.append(seen)
        return [*followed.values(), *fresh]

    def _followed(
        self, groups: list[CameraFrames], previous_s: float, time_s: float
    ) -> dict[_Known, Sighting]:
        if time_s - previous_s > LONGEST_STEP_S:
            return {}
        sought = {
            each: each.follower.sighting(groups, each.head.expected(time_s), time_s)
            for each in self._faces.values()
            if each.is_plain and each.head.time_s == previous_s and time_s - each.detected_s < CONFIRMED_FOR_S
        }
        return {each: seen for each, seen in sought.items() if seen}

    def steadied(self, track: int, face: Face, eyes: Eyes, seen: Sighting, capture: Capture) -> Face | None:
        """Only the pose is filtered; what is tied to the frames stays. None where a prediction is better."""
        fit, time_s, known = eyes.fit, capture.time_s, self._faces.get(track)
        is_in_doubt = not {"uncertain_pose", "poor_fit"}.isdisjoint(face.reasons)
        if known and is_in_doubt and known.can_be_predicted(time_s) and known.head.is_covered_in(fit):
            return None
        if known is None or _has_jumped(known.head, face, time_s):
            head = SteadyHead(fit, time_s, bool(eyes.pupils))
            known = self._faces[track] = _Known(head, Follower(self._calibration), time_s)
        else:
            correction = None if capture.is_whole else known.correction
            offsets = correction.at(face.whole_pose) if correction else np.zeros(6)
            face = _with(known.head.update(fit, time_s, bool(eyes.pupils), offsets), face)
        if capture.is_whole:
            correction = FlashCorrection(self._calibration, fit.head, seen.views, known.correction)
            known.correction = None if face.reasons else correction
        known.is_plain = not (face.reasons or seen.is_overlapped)
        if not face.reasons:
            known.ok_count += 1
            known.follower.note(known.head.expected(time_s), seen, capture.is_whole)
        return face

    def predicted(self, measured: list[Face], time_s: float) -> list[Face]:
        """For the faces that have just vanished, though they should be in view."""
        faces, centres_mm = [], [face.whole_pose.apply(FACE_CENTRE_MM) for face in measured]
        for track, known in self._faces.items():
            if not known.can_be_predicted(time_s):
                continue
            expected = known.head.expected(time_s)
            if any(
                camera.sees(expected.centre_mm) for camera in self._calibration.cameras.values()
            ) and not any(self._is_at(known, centre_mm, time_s) for centre_mm in centres_mm):
                points_mm = expected.pose().apply(expected.shape_mm)
                landmarks_px = self._main.project(points_mm)
                face = Face(
                    expected.pose(),
                    dict(zip(reference_head().names, landmarks_px, strict=True)),
                    points_mm[: len(EYES)],
                    reasons=(PREDICTED,),
                    track=track,
                    box_px=face_box_px(landmarks_px),
                )
                faces.append(_with(known.head.predicted(time_s), face))
        return faces

    def _is_at(self, known: _Known, centre_mm: Array, time_s: float) -> bool:
        expected_mm = known.head.expected(time_s).centre_mm
        return gap_across_mm(expected_mm, centre_mm, self._main.centre_mm) < SAME_FACE_MM


def _with(estimate: SteadyPose, face: Face) -> Face:
    is_in_doubt = not face.reasons and estimate.turn_error.is_too_large
    return replace(
        face,
        rig_from_head=estimate.pose,
        uncertainty_deg=estimate.turn_error.intervals_deg(estimate.pose),
        position_uncertainty_mm=estimate.position_uncertainty_mm,
        reasons=("uncertain_pose",) if is_in_doubt else face.reasons,
    )


def _is_occasional_flash(groups: list[CameraFrames]) -> bool:
    return any(each.is_on_relays for each in groups) and any(each.band == "thermal" for each in groups)


def _cameras(seen: Sighting) -> set[str]:
    return {view.camera for view in seen.views}


def _has_jumped(head: SteadyHead, face: Face, time_s: float) -> bool:
    reach_deg = JUMP_DEG + MAX_SPEED_DEG_S * (time_s - head.time_s)
    return head.estimate.pose.angle_to_deg(face.whole_pose) > reach_deg
