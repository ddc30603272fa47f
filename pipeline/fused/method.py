"""Thermal faces first; then, where there was a flash, NIR landmarks and pupils; and one fit to them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hardware.calibration import NIR_CAMERAS, Calibration
from hardware.capture import Capture, Frame
from hardware.face import EYES, FACE_CENTRE_MM
from hardware.geometry import Array
from pipeline.crops import Crop, pixels_per_mm
from pipeline.frontal import with_depth_test
from pipeline.fused import pupils
from pipeline.fused.detector import propose_faces
from pipeline.fused.faces import faces_among
from pipeline.fused.fit import GAZE, SHAPE, Fit, LandmarkView, PupilView, fit_head, with_pupils
from pipeline.fused.landmarks import CROP_MM_PER_PX, crop_round, find_landmarks
from pipeline.fused.surface import fitted_surface_mm
from pipeline.fused.tracking import Track, Tracker
from pipeline.fused.verdict import reasons_for_doubt, uncertainty_deg
from pipeline.reference import reference_head
from pipeline.results import Face, Registration
from pipeline.threads import one_blas_thread

# A thermal face this clear stands even if the NIR frames show none.
SURE_LOG_ODDS, SURE_SPREAD_PX = 0.99, 1.2
RECROP_MM = 7.0
MAX_PUPIL_MISFIT = 4.0
SWAPPED_REFLEX = -0.1  # every pupil this much darker in the eye-lit frame means that the lamps are swapped


@dataclass(frozen=True, eq=False)
class _Sighting:
    fit: Fit
    views: list[LandmarkView]  # the thermal one first
    pupils: list[PupilView]
    reflexes: tuple[float, ...] = ()  # for each eye in each camera

    @property
    def flashes_swapped(self) -> bool:
        return len(self.reflexes) == 4 and max(self.reflexes) < SWAPPED_REFLEX

    @property
    def centre_mm(self) -> Array:
        return self.fit.pose().apply(FACE_CENTRE_MM)


class FusedPipeline:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration, self._tracker = calibration, Tracker()

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        """Only for a face that is new, in doubt, or not flashed for a while."""
        return self._tracker.needs_flash(
            [seen.centre_mm for seen in self._thermal_faces(latest)], latest.time_s
        )

    @one_blas_thread()
    def register(self, capture: Capture) -> Registration:
        if not capture.continues:
            self._tracker.reset()
        sightings, faces = self._thermal_faces(capture.thermal), []
        tracks = self._tracker.follow([seen.centre_mm for seen in sightings], capture.time_s)
        for seen, track in zip(sightings, tracks, strict=True):
            if capture.flashed:
                seen = self._with_pupils(self._with_nir_landmarks(seen, capture), capture)
                track.flashed_s, track.refuted = capture.time_s, len(seen.views) == 1 and not _is_sure(seen)
            else:
                seen = _Sighting(
                    fit_head(self._calibration, seen.fit, seen.views, track.shape), seen.views, []
                )
            if not track.refuted:
                faces.append(self._face(seen, track, capture))
        # A fit that neither agrees with the landmarks nor settles on a pose may be anywhere.
        return Registration(
            [face for face in faces if not {"uncertain_pose", "poor_fit"} <= set(face.reasons)]
        )

    def landmark_views(self, capture: Capture) -> list[list[LandmarkView]]:
        """For each face, its landmarks as each frame shows them; the thermal frame's come first."""
        return [
            self._with_nir_landmarks(seen, capture).views for seen in self._thermal_faces(capture.thermal)
        ]

    def _thermal_faces(self, thermal: Frame) -> list[_Sighting]:
        faces = faces_among(
            "thermal", self._calibration.thermal, thermal.pixels, propose_faces("thermal", thermal.pixels)
        )
        return [_Sighting(start, [LandmarkView("thermal", 0.0, marks)], []) for start, marks in faces]

    def _with_nir_landmarks(self, seen: _Sighting, capture: Capture) -> _Sighting:
        calibration, fit, thermal = self._calibration, seen.fit, seen.views[0]
        for _ in range(2):
            frames = {
                name: (name.split("_")[0], frame.time_s - capture.time_s)
                for name, frame in capture.nir.items()
            }
            frames = {name: at for name, at in frames.items() if calibration[at[0]].sees(seen.centre_mm)}
            crops = [
                crop_round(calibration[at[0]], fit.as_seen_by(calibration[at[0]], *at))
                for at in frames.values()
            ]
            found = find_landmarks("nir", [capture.nir[name].pixels for name in frames], crops)
            views = [LandmarkView(*at, marks) for at, marks in zip(frames.values(), found, strict=True)]
            views = [view for view in views if view.landmarks.log_odds > 0]
            fit = fit_head(calibration, fit, [thermal, *views])
            if all(self._off_centre_mm(fit, view) < RECROP_MM for view in views):
                break
        return _Sighting(fit, [thermal, *views], [])

    def _off_centre_mm(self, fit: Fit, view: LandmarkView) -> float:
        used = view.landmarks.crop
        wanted = crop_round(
            self._calibration[view.camera],
            fit.as_seen_by(self._calibration[view.camera], view.camera, view.age_s),
        )
        return float(np.linalg.norm(wanted.centre_px - used.centre_px) / used.step_px * CROP_MM_PER_PX)

    def _with_pupils(self, seen: _Sighting, capture: Capture) -> _Sighting:
        """Pupils that the other view and the rest of the face contradict are glare, and are left out."""
        cameras = [name for name in NIR_CAMERAS if any(view.camera == name for view in seen.views)]
        shots = {
            (name, eye): shot for name in cameras for eye, shot in self._eyes_in(name, seen.fit, capture)
        }
        eyes = pupils.inspect_eyes(list(shots.values()))
        seen = replace(seen, reflexes=tuple(reflex for _, reflex in eyes))
        found = [
            PupilView(name, capture.nir[f"{name}_eye"].time_s - capture.time_s, eye, pupil)
            for (name, eye), (pupil, _) in zip(shots, eyes, strict=True)
            if pupil and not seen.flashes_swapped
        ]
        while found:
            fit = with_pupils(self._calibration, seen.fit, found)
            if max(fit.pupil_misfits) < MAX_PUPIL_MISFIT:
                return replace(seen, fit=fit, pupils=found)
            found.pop(int(np.argmax(fit.pupil_misfits)))
        return seen

    def _eyes_in(self, name: str, fit: Fit, capture: Capture) -> Iterator[tuple[int, pupils.EyeShot]]:
        camera = self._calibration[name]
        eye_lit, face_lit = (capture.nir[f"{name}_{lighting}"] for lighting in ("eye", "face"))
        poses = [fit.as_seen_by(camera, name, frame.time_s - capture.time_s) for frame in (eye_lit, face_lit)]
        angle_rad = crop_round(camera, poses[0]).angle_rad
        places_mm = np.array([pose.apply(fit.shape_mm[: len(EYES)]) for pose in poses])
        now_px, before_px = camera.project(places_mm)
        for eye in np.flatnonzero(camera.sees(places_mm[0], 4)).tolist():
            step_px = pupils.CROP_MM_PER_PX * pixels_per_mm(camera, places_mm[0, eye])
            crop = Crop(now_px[eye], step_px, angle_rad, pupils.CROP_PX)
            yield eye, pupils.EyeShot(eye_lit.pixels, face_lit.pixels, crop, before_px[eye] - now_px[eye])

    def _face(self, seen: _Sighting, track: Track, capture: Capture) -> Face:
        fit, camera, shape_mm = seen.fit, self._calibration.thermal, seen.fit.shape_mm
        reasons = reasons_for_doubt(fit)
        if capture.flashed and len(seen.views) == 1:
            reasons.append("no_nir_face")
        if seen.flashes_swapped:
            reasons.append("flashes_swapped")
        if capture.flashed and not reasons:
            track.shape = fit.values[SHAPE]
        if track.shape is None and not capture.flashed:
            reasons.append("unconfirmed")
        track.in_doubt = bool(reasons)
        in_thermal = fit.as_seen_by(camera, "thermal")
        pupils_px: dict[str, dict[str, Array]] = {}
        for view in seen.pupils:
            pupils_px.setdefault(view.camera, {})[EYES[view.eye]] = view.pupil.point_px
        return Face(
            rig_from_head=fit.pose(),
            landmarks_px=dict(
                zip(reference_head().names, camera.project(in_thermal.apply(shape_mm)), strict=True)
            ),
            eyes_mm=fit.pose().apply(shape_mm[: len(EYES)]),
            frontal=with_depth_test(capture.thermal.pixels, camera, in_thermal, fitted_surface_mm(shape_mm)),
            reasons=tuple(reasons),
            pupils_px=pupils_px,
            uncertainty_deg=uncertainty_deg(fit),
            gaze_deg=np.degrees(fit.values[GAZE]) if seen.pupils else None,
            track=track.number,
            reflex=float(np.median(seen.reflexes)) if seen.reflexes else None,
        )


def _is_sure(seen: _Sighting) -> bool:
    marks = seen.views[0].landmarks
    return marks.log_odds > SURE_LOG_ODDS and marks.spreads_px.mean() < SURE_SPREAD_PX
