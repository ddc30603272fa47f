"""One capture's result against its truth. It scores whatever parts the two have in common."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.gaze import gaze_angles_deg, gaze_direction, gaze_in_rig_deg
from eyeshine.hardware.face.landmarks import EYES, FIVE_POINTS, LOWER_FACE
from eyeshine.hardware.face.truth import FaceTruth, SkinTruth, Truth
from eyeshine.hardware.geometry import Transform, gap_across_mm, wrap_deg
from eyeshine.hardware.radiometry import COUNTS_PER_K
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.recognition.views import aligned_crop
from eyeshine.pipeline.results import Face
from eyeshine.pipeline.stereo import triangulate
from eyeshine.scenarios.scoring import records
from eyeshine.scenarios.scoring.moment import Moment

STRAY_PUPIL_MM = 2.5  # a reported pupil further than this from the true one is something else
GLARE_REACH_MM = 4.0


def score_of(moment: Moment) -> records.CaptureScore:
    if (truth := moment.truth) is None:
        faces, truth = [_without_truth(moment)], Truth([])
    else:
        faces = [_face_score(moment, truth, *pair) for pair in zip(truth.faces, moment.matched, strict=True)]
    return records.CaptureScore(
        moment.case,
        moment.number,
        moment.flashed,
        len(moment.false_faces),
        faces,
        moment.fault,
        moment.error,
        truth.exposure_faults,
        float(moment.time_s),
        moment.continues,
        truth.irradiance,
        list(moment.result.faults),
    )


def camera_gaps_deg(moment: Moment) -> dict[tuple[str, str], Array]:
    """For each pair of cameras that found the face alone, the second's angles less the first's."""
    angles_deg, (face,) = {}, moment.matched
    for name, faces in moment.faces_alone.items():
        if face and faces:
            places = (face.rig_from_head.translation_mm, moment.calibration[name].centre_mm)
            gaps_mm = [gap_across_mm(each.rig_from_head.translation_mm, *places) for each in faces]
            angles_deg[name] = faces[int(np.argmin(gaps_mm))].rig_from_head.as_angles()
    return {(a, b): wrap_deg(angles_deg[b] - angles_deg[a]) for a, b in combinations(angles_deg, 2)}


def _without_truth(moment: Moment) -> records.FaceScore:
    """The found pose stands in place of the true one."""
    if (face := moment.matched[0]) is None:
        return records.FaceScore(0, 0.0, 0.0, 0.0, 0.0)
    gaps_deg = [float(np.abs(gap).mean()) for gap in camera_gaps_deg(moment).values()]
    return records.FaceScore(0, **_placed(face.rig_from_head), **_claims(face), camera_gaps_deg=gaps_deg)


def _face_score(moment: Moment, truth: Truth, true: FaceTruth, face: Face | None) -> records.FaceScore:
    known: dict[str, Any] = _placed(true.rig_from_head) | {
        "traits": true.traits,
        "visible_share": max(true.visible_shares.values(), default=None),
        "temperatures": _temperatures(true.skin, face) if true.skin else None,
        "signal": _signal(moment.cameras, truth, true, face) if true.traits and not moment.fault else None,
    }
    if face:
        known |= _claims(face) | _pose_errors(true, face) | _eye_errors(true, face)
        known |= _landmark_errors(moment.cameras, true, face) | {"true_faults": truth.faults}
        known |= _pupil_errors(moment.cameras, truth, true, face)
        known |= _frontal_errors(moment.capture, true, face) if moment.capture else {}
    return records.FaceScore(true.identity, **known)


def _placed(pose: Transform) -> dict[str, Any]:
    (yaw, pitch, roll), distance_mm = pose.as_angles().tolist(), float(pose.translation_mm[2])
    return {"yaw_deg": yaw, "pitch_deg": pitch, "roll_deg": roll, "distance_mm": distance_mm}


def _claims(face: Face) -> dict[str, Any]:
    used = {eye for found in face.pupils_px.values() for eye in found}
    return {"status": face.status, "reasons": list(face.reasons), "track": face.track, "pupils": len(used)}


def _pose_errors(true: FaceTruth, face: Face) -> dict[str, Any]:
    found, pose, spread_mm = face.rig_from_head, true.rig_from_head, face.position_uncertainty_mm
    errors = {
        "angle_errors_deg": wrap_deg(found.as_angles() - pose.as_angles()).tolist(),
        "geodesic_deg": found.angle_to_deg(pose),
        "uncertainty_deg": None if face.uncertainty_deg is None else face.uncertainty_deg.tolist(),
    }
    if not true.has_position:
        return errors | {"distance_mm": float(found.translation_mm[2])}
    return errors | {
        "position_error_mm": float(np.linalg.norm(found.translation_mm - pose.translation_mm)),
        "range_error_mm": float(found.translation_mm[2] - pose.translation_mm[2]),
        "range_uncertainty_mm": None if spread_mm is None else float(spread_mm[2]),
    }


def _eye_errors(true: FaceTruth, face: Face) -> dict[str, Any]:
    errors: dict[str, Any] = {}
    if true.gaze_deg is not None:
        errors["gaze"] = score_gaze(true.rig_from_head, true.gaze_deg, true.eye_openings_mm, face)
    if true.gaze_deg is not None and face.gaze_deg is not None:
        errors["gaze_error_deg"] = float(np.linalg.norm(face.gaze_deg - true.gaze_deg))
    if true.eyes_mm is not None and face.eyes_mm is not None:
        errors["eye_errors_mm"] = np.linalg.norm(face.eyes_mm - true.eyes_mm, axis=1).tolist()
    return errors


def score_gaze(
    rig_from_head: Transform, true_deg: Array, openings_mm: Mapping[str, float], face: Face
) -> records.GazeScore:
    """A pipeline may give its gaze in either frame; its own pose then gives the other."""
    found_mm = face.eye_openings_mm
    opening_errors_mm = {eye: found_mm[eye] - openings_mm[eye] for eye in found_mm if eye in openings_mm}
    if (found := face.gaze_direction) is None:
        return records.GazeScore(
            true_deg.tolist(), opening_errors_mm=opening_errors_mm, true_openings=len(openings_mm)
        )
    in_head_deg = (
        gaze_angles_deg(found @ face.rig_from_head.rotation) if face.gaze_deg is None else face.gaze_deg
    )
    in_rig_deg = gaze_in_rig_deg(rig_from_head, true_deg)
    return records.GazeScore(
        true_deg.tolist(),
        in_head_deg.tolist(),
        wrap_deg(gaze_angles_deg(found) - in_rig_deg).tolist(),
        [] if face.gaze_uncertainty_deg is None else face.gaze_uncertainty_deg.tolist(),
        float(np.degrees(np.arccos(np.clip(found @ gaze_direction(in_rig_deg), -1, 1)))),
        face.glints,
        opening_errors_mm,
        len(openings_mm),
    )


def _landmark_errors(cameras: Calibration, true: FaceTruth, face: Face) -> dict[str, Any]:
    if not true.face_width_px:
        return {}
    true_px = true.landmarks_px.get(cameras.main, {})
    given = (name for name in FIVE_POINTS if name in true_px and name in face.landmarks_px)
    gaps_px = {name: float(np.linalg.norm(face.landmarks_px[name] - true_px[name])) for name in given}
    gaps_px = {name: gap_px for name, gap_px in gaps_px.items() if np.isfinite(gap_px)}
    of_eyes_px = [gaps_px[eye] for eye in EYES if eye in gaps_px and cameras.names("thermal")]
    shares = [gaps_px[name] / true.face_width_px if name in gaps_px else None for name in LOWER_FACE]
    return {"eye_errors_thermal_px": of_eyes_px, "landmark_errors": shares}


def _pupil_errors(cameras: Calibration, truth: Truth, true: FaceTruth, face: Face) -> dict[str, Any]:
    """Against the moment of the frames in which the pupils were measured."""
    stray, glare, exact_mm = False, False, []
    found_px = {name: found for name, found in face.pupils_px.items() if name in true.nir}
    for name, found in found_px.items():
        camera, seen = cameras[name], true.nir[name]
        true_px = truth.as_shown(name, camera.project(seen.apparent_pupils_mm))
        spots_px = true.glare_px.get(seen.frame, np.empty((0, 2)))
        px_per_mm = pixels_per_mm(camera, seen.origin_mm)
        for eye, pixel in found.items():
            if np.linalg.norm(pixel - true_px[EYES.index(eye)]) > STRAY_PUPIL_MM * px_per_mm:
                stray = True
                glare |= bool((np.linalg.norm(spots_px - pixel, axis=1) < GLARE_REACH_MM * px_per_mm).any())
    for index, eye in enumerate(EYES):
        views = [(cameras[name], found[eye][None]) for name, found in found_px.items() if eye in found]
        if len(views) > 1:
            exact_mm.append(float(np.linalg.norm(triangulate(*views)[0] - seen.pupils_mm[index])))
    return {"stray_pupil": stray, "glare_as_pupil": glare, "eye_errors_exact_mm": exact_mm}


def _signal(cameras: Calibration, truth: Truth, true: FaceTruth, face: Face | None) -> records.FaceSignal:
    pupils = {}
    for name, seen in true.nir.items():
        for eye, signal in seen.pupils.items():
            error_px, error_mm, at_mm = None, None, seen.apparent_pupils_mm[EYES.index(eye)]
            if face and (found_px := face.pupils_px.get(name, {}).get(eye)) is not None:
                error_px = round(math.dist(truth.as_shown(name, found_px), cameras[name].project(at_mm)), 4)
                error_mm = round(error_px / pixels_per_mm(cameras[name], at_mm), 4)
            pupils[f"{name}.{eye}"] = records.PupilScore(**vars(signal), error_px=error_px, error_mm=error_mm)
    snrs = {name: seen.skin_snr for name, seen in true.nir.items() if seen.skin_snr is not None}
    return records.FaceSignal(pupils, snrs, true.thermal_snr)


def _temperatures(true: SkinTruth, face: Face | None) -> records.TemperatureScore:
    given_c, true_c = (face.temperatures_c if face else None) or {}, true.temperatures_c
    return records.TemperatureScore(
        {name: value - true_c[name] for name in true_c if (value := given_c.get(name)) is not None},
        [name for name in true_c if name not in true.hidden],
        list(true.hidden),
    )


def _frontal_errors(capture: Capture, true: FaceTruth, face: Face) -> dict[str, Any]:
    if true.frontal is None or true.frontal_mask is None or face.frontal is None:
        return {}
    if capture.thermal.pixels.dtype == np.uint8:  # automatic gain has taken the kelvins away
        return {}
    views = {"frontal_error_k": face.frontal}
    if face.landmarks_px.keys() >= set(EYES):
        views["crop_error_k"] = aligned_crop(capture.thermal.pixels, face.landmarks_px)
    compared = true.frontal_mask & np.isfinite(face.frontal)
    return {name: _difference_k(view, true.frontal, compared) for name, view in views.items()}


def _difference_k(view: Array, truth: Array, mask: Array) -> float | None:
    """RMS, less the median: the camera's offset is arbitrary."""
    difference = (view - truth)[mask] / COUNTS_PER_K
    return float(np.sqrt(np.mean((difference - np.median(difference)) ** 2))) if mask.any() else None
