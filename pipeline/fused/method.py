"""The `fused` method: landmarks in every frame and pupils where they show, and one fit to them all."""

from dataclasses import replace

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.face import EYES
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import by_camera
from eyeshine.pipeline.frontal import with_depth_test
from eyeshine.pipeline.fused.diagnosis import fit_and_diagnose
from eyeshine.pipeline.fused.eyes import Eyes, fit_eyes
from eyeshine.pipeline.fused.fit import LandmarkView
from eyeshine.pipeline.fused.parameters import GAZE
from eyeshine.pipeline.fused.sightings import Sighting, find_sightings
from eyeshine.pipeline.fused.surface import fitted_surface_mm
from eyeshine.pipeline.fused.tracking import Track, Tracker
from eyeshine.pipeline.fused.verdict import has_drifted, reasons_for_doubt, turn_error
from eyeshine.pipeline.health import LAMPS_LATE, LAMPS_LATE_OR_WEAK, Health, HealthMonitor
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.results import Face, Registration
from eyeshine.pipeline.threads import one_blas_thread

# A thermal face this clear stands even if the NIR frames show none.
SURE_LOG_ODDS, SURE_SPREAD_PX = 0.99, 1.2


class FusedPipeline:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration, self._tracker, self._monitor = calibration, Tracker(), HealthMonitor()

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        """Only for a face that is new, in doubt, or not flashed for a while."""
        sightings = find_sightings(by_camera(self._calibration, Capture({"thermal": latest})), latest.time_s)
        return self._tracker.needs_flash([seen.start.centre_mm for seen in sightings], latest.time_s)

    @one_blas_thread()
    def register(self, capture: Capture) -> Registration:
        if not capture.continues:
            self._tracker.reset()
        health = self._monitor.check(by_camera(self._calibration, capture), capture.time_s)
        sightings = find_sightings(health.usable, capture.time_s)
        tracks = self._tracker.follow([seen.start.centre_mm for seen in sightings], capture.time_s)
        faces = [self._registered(*each, health, capture) for each in zip(sightings, tracks, strict=True)]
        return Registration([face for face in faces if face], health.faults)

    def landmark_views(self, capture: Capture) -> list[list[LandmarkView]]:
        """For each face, its landmarks as each frame shows them; the thermal frame's come first."""
        return [seen.views for seen in find_sightings(by_camera(self._calibration, capture), capture.time_s)]

    def _registered(self, seen: Sighting, track: Track, health: Health, capture: Capture) -> Face | None:
        lacks_nir = capture.flashed and all(view.landmarks.band != "nir" for view in seen.views)
        if capture.flashed:
            track.flashed_s, track.refuted = capture.time_s, lacks_nir and not _is_sure(seen)
        if track.refuted:
            return None
        known_shape = None if capture.flashed else track.shape
        diagnosis = fit_and_diagnose(self._calibration, seen.start, seen.views, known_shape)
        eyes = fit_eyes(health.usable, diagnosis.fit, capture.time_s)

        disagreements = [*diagnosis.reasons, *(["calibration_drift"] if has_drifted(eyes.fit) else [])]
        # Landmarks at the edge of another person's head err differently in each camera.
        is_hidden = seen.is_hidden or (seen.is_overlapped and bool(disagreements))
        faults = health.faults_at(eyes.fit.head.centre_mm) + ([] if is_hidden else disagreements)
        if eyes.flashes_swapped and not {LAMPS_LATE, LAMPS_LATE_OR_WEAK} & set(faults):
            faults.append("flashes_swapped")
        if capture.flashed:
            track.rig_faults = faults  # they hold until a flash shows otherwise
        reasons = [*reasons_for_doubt(eyes.fit), *dict.fromkeys(track.rig_faults + faults)]
        if is_hidden:
            reasons.append("partly_hidden")
        elif lacks_nir:
            reasons.append("no_nir_face")
        if capture.flashed and not reasons:
            track.shape = eyes.fit.head.values[eyes.fit.head.shape]
        if track.shape is None and not capture.flashed:
            reasons.append("unconfirmed")
        track.in_doubt = bool(reasons)
        if {"uncertain_pose", "poor_fit"} <= set(reasons):  # such a fit may be anywhere
            return None
        return replace(self._face(eyes, capture), reasons=tuple(reasons), track=track.number)

    def _face(self, eyes: Eyes, capture: Capture) -> Face:
        head, camera = eyes.fit.head, self._calibration.thermal
        in_thermal, shape_mm = head.as_seen_by(camera, "thermal"), head.shape_mm
        pupils_px: dict[str, dict[str, Array]] = {}
        for view in eyes.pupils:
            pupils_px.setdefault(view.camera, {})[EYES[view.eye]] = view.pupil.point_px
        frontal = None
        if "thermal" in head.cameras:
            frontal = with_depth_test(capture.thermal.pixels, camera, in_thermal, fitted_surface_mm(shape_mm))
        return Face(
            rig_from_head=head.pose(),
            landmarks_px=dict(
                zip(reference_head().names, camera.project(in_thermal.apply(shape_mm)), strict=True)
            ),
            eyes_mm=head.pose().apply(shape_mm[: len(EYES)]),
            frontal=frontal,
            pupils_px=pupils_px,
            uncertainty_deg=turn_error(eyes.fit).intervals_deg(head.pose()),
            gaze_deg=np.degrees(head.values[GAZE]) if eyes.pupils else None,
            reflex=float(np.median(eyes.reflexes)) if eyes.reflexes else None,
        )


def _is_sure(seen: Sighting) -> bool:
    marks = seen.views[0].landmarks
    return marks.log_odds > SURE_LOG_ODDS and marks.spreads_px.mean() < SURE_SPREAD_PX
