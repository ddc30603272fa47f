"""The `fused` method: landmarks in every frame and pupils where they show, and one fit to them all."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.rig.faults import LAMPS_LATE, LAMPS_LATE_OR_WEAK
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.threads import one_blas_thread
from eyeshine.pipeline.attention.monitor import AttentionMonitor
from eyeshine.pipeline.camera_frames import CameraFrames, by_camera
from eyeshine.pipeline.fused.diagnosis import fit_and_diagnose
from eyeshine.pipeline.fused.eyes import Eyes, fit_eyes
from eyeshine.pipeline.fused.fit import LandmarkView
from eyeshine.pipeline.fused.gaze import find_gaze
from eyeshine.pipeline.fused.lids import read_lids
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.fused.sightings import Sighting, find_sightings
from eyeshine.pipeline.fused.stream import StreamFilter
from eyeshine.pipeline.fused.surface import frontal_later
from eyeshine.pipeline.fused.tracking import Track, Tracker
from eyeshine.pipeline.fused.verdict import (
    has_drifted,
    position_uncertainty_mm,
    reasons_for_doubt,
    turn_error,
)
from eyeshine.pipeline.health import Health, HealthMonitor, is_blank
from eyeshine.pipeline.reference import face_box_px, reference_head
from eyeshine.pipeline.results import Face, Registration
from eyeshine.pipeline.temperatures.thermometer import with_temperatures

# A thermal face this clear stands even if the NIR frames show none.
SURE_LOG_ODDS, SURE_SPREAD_PX = 0.99, 1.2
SURE_LOG_ODDS_ALONE = 5.0  # where no NIR camera could have shown it


class FusedPipeline:
    def __init__(self, calibration: Calibration, is_filtered: bool = True) -> None:
        """Unfiltered, it searches every capture anew, and no pose rests on an earlier one."""
        self._filter = StreamFilter(calibration) if is_filtered else None
        self._attention = AttentionMonitor(calibration) if is_filtered else None
        self._calibration, self._main = calibration, calibration[calibration.main]
        self._tracker, self._monitor = Tracker(self._main.centre_mm), HealthMonitor()

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        """For a face that is new, in doubt or not flashed for a while, and if this camera is blind."""
        if is_blank(latest.pixels, self._main.band):
            return True
        sightings = find_sightings(
            [CameraFrames(self._calibration.main, self._main, (latest,))], latest.time_s
        )
        return self._tracker.needs_flash([seen.start.centre_mm for seen in sightings], latest.time_s)

    @one_blas_thread
    def register(self, capture: Capture) -> Registration:
        if not capture.continues:
            self._tracker.reset()
        health = self._monitor.check(by_camera(self._calibration, capture), capture.time_s)
        if self._filter:
            sightings = self._filter.sightings(health.usable, capture)
        else:
            sightings = find_sightings(health.usable, capture.time_s)
        tracks = self._tracker.follow([seen.start.centre_mm for seen in sightings], capture.time_s)
        found = [self._registered(*each, health, capture) for each in zip(sightings, tracks, strict=True)]
        measured = dict(each for each in found if each)
        predicted = self._filter.predicted(list(measured), capture.time_s) if self._filter else []
        result = Registration([*measured, *predicted], health.faults)
        result = with_temperatures(result, self._calibration, capture)
        result = self._attention.added_to(result, capture) if self._attention else result
        # This comes last, since to copy a face is to ask for its frontal view.
        with_frontals = [
            replace(face, frontal=self._frontal(head, health, capture))
            for face, head in zip(result.faces, measured.values(), strict=False)
        ]
        return replace(result, faces=with_frontals + result.faces[len(measured) :])

    def landmark_views(self, capture: Capture) -> list[list[LandmarkView]]:
        """For each face, its landmarks as each frame shows them."""
        return [seen.views for seen in find_sightings(by_camera(self._calibration, capture), capture.time_s)]

    def _registered(
        self, seen: Sighting, track: Track, health: Health, capture: Capture
    ) -> tuple[Face, HeadState] | None:
        is_whole = bool(capture.nir) or not self._calibration.names("nir")  # and not taken between flashes
        lacks_nir = bool(capture.nir) and all(view.landmarks.band != "nir" for view in seen.views)
        if is_whole:
            track.flashed_s, track.refuted = capture.time_s, lacks_nir and _is_refuted(seen, health)
        if track.refuted:
            return None
        diagnosis = fit_and_diagnose(
            self._calibration, seen.start, seen.views, None if is_whole else track.shape
        )
        eyes = fit_eyes(health.usable, diagnosis.fit, capture.time_s)

        disagreements = [*diagnosis.reasons, *(["calibration_drift"] if has_drifted(eyes.fit) else [])]
        # Landmarks at the edge of another person's head err differently in each camera.
        is_hidden = seen.is_hidden or (seen.is_overlapped and bool(disagreements))
        faults = health.faults_at(eyes.fit.head.centre_mm) + ([] if is_hidden else disagreements)
        if eyes.flashes_swapped and not {LAMPS_LATE, LAMPS_LATE_OR_WEAK} & set(faults):
            faults.append("flashes_swapped")
        if is_whole:
            track.rig_faults = faults  # they hold until a flash shows otherwise
        reasons = [*reasons_for_doubt(eyes.fit, self._calibration), *dict.fromkeys(track.rig_faults + faults)]
        if is_hidden:
            reasons.append("partly_hidden")
        elif lacks_nir:
            reasons.append("no_nir_face")
        if is_whole and not reasons:
            track.shape = eyes.fit.head.values[eyes.fit.head.shape]
        if track.shape is None and not is_whole:
            reasons.append("unconfirmed")
        track.in_doubt = bool(reasons)
        if {"uncertain_pose", "poor_fit"} <= set(reasons):  # such a fit may be anywhere
            return None
        log_odds = seen.views[0].landmarks.log_odds
        if is_hidden and "uncertain_pose" in reasons and log_odds < SURE_LOG_ODDS_ALONE:  # a neighbour's hair
            return None
        openings_mm, eyes_closed = read_lids(self._calibration, diagnosis.views, eyes)
        face = replace(
            self._face(eyes),
            reasons=tuple(reasons),
            track=track.number,
            confidence=float(expit(log_odds)),
            eye_openings_mm=openings_mm,
            eyes_closed=eyes_closed,
        )
        if gaze := find_gaze(health.usable, diagnosis.fit.head, eyes):
            face = gaze.added_to(face)
        steady = self._filter.steadied(track.number, face, eyes, seen, capture) if self._filter else face
        return (steady, eyes.fit.head) if steady else None

    def _frontal(self, head: HeadState, health: Health, capture: Capture) -> Callable[[], Array] | None:
        for group in health.usable:
            if group.name == self._calibration.main in head.cameras:
                frame = group.frames[0]
                pose = head.as_seen_by(self._main, group.name, frame.time_s - capture.time_s)
                return frontal_later(frame.pixels, self._main, pose, head.shape_mm)
        return None

    def _face(self, eyes: Eyes) -> Face:
        head, shape_mm = eyes.fit.head, eyes.fit.head.shape_mm
        landmarks_px = self._main.project(head.as_seen_by(self._main, self._calibration.main).apply(shape_mm))
        pupils_px: dict[str, dict[str, Array]] = {}
        for view in eyes.pupils:
            pupils_px.setdefault(view.camera, {})[EYES[view.eye]] = view.pupil.point_px
        return Face(
            rig_from_head=head.pose(),
            landmarks_px=dict(zip(reference_head().names, landmarks_px, strict=True)),
            eyes_mm=head.pose().apply(shape_mm[: len(EYES)]),
            pupils_px=pupils_px,
            uncertainty_deg=turn_error(eyes.fit).intervals_deg(head.pose()),
            reflex=float(np.median(eyes.reflexes)) if eyes.reflexes else None,
            position_uncertainty_mm=position_uncertainty_mm(eyes.fit),
            cameras=head.cameras,
            box_px=face_box_px(landmarks_px),
        )


def _is_refuted(seen: Sighting, health: Health) -> bool:
    """For a thermal face that no NIR frame shows."""
    marks = seen.views[0].landmarks
    is_sure = marks.log_odds > SURE_LOG_ODDS and marks.spreads_px.mean() < SURE_SPREAD_PX
    is_blind = not any(group.band == "nir" for group in health.usable)
    return not is_sure and not (is_blind and marks.log_odds > SURE_LOG_ODDS_ALONE)
