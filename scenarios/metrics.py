"""Figures over many captures. A figure is None where nothing was there to measure."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from scenarios.scoring import CaptureScore, FaceScore

WRONG_DEG = 15.0
LANDMARK_FAILURE = 0.05  # Zhou et al., Eq. 10
FRONTAL_YAW_BANDS_DEG = (15, 22.5, 30, 45, 180)
_MIN_FACES_IN_BAND = 5

METRICS = {
    "cases": "Cases run",
    "faces": "Subjects, counted in every capture",
    "registered_rate": "Share of faces that got a pose",
    "ok_rate": "Share of faces reported ok",
    "wrong_rate": "Share of faces reported ok and more than 15° off",
    "false_face_rate": "Share of captures with a result that is nobody",
    "flash_rate": "Share of captures with a flash",
    "device_fault_rate": "Share of captures that the sequencer gave up on",
    "pose_mae_deg": "Mean absolute error over yaw, pitch and roll",
    "yaw_mae_deg": "Mean absolute error of yaw",
    "pitch_mae_deg": "Mean absolute error of pitch",
    "roll_mae_deg": "Mean absolute error of roll",
    "pose_geodesic_deg": "Mean angle between the found and the true rotation",
    "pose_mae_ratio_to_paper": "pose_mae_deg over the paper method's, on the faces that both register",
    "interval_coverage": "Share of angles whose stated 95 % interval holds the truth",
    "position_error_mm": "Median error of the head's origin",
    "gaze_error_deg": "Median error of the gaze within the head",
    "eye_error_mm": "Median 3D error of an eye",
    "eye_error_exact_mm": "The same for the found pupils, triangulated with the exact calibration",
    "eye_error_thermal_px": "Median error of an eye in the thermal image",
    "landmark_error": "Mean error of nose tip and mouth corners over the true face width",
    "landmark_failure_rate": "Share of those points that are missing or over 5 % off",
    "frontal_error_k": "Mean RMS difference from the true frontal view",
    "frontal_error_ratio": "That over a 2D eye-aligned crop's, in the worst band of yaw from 15° on",
    "two_pupil_rate": "Share of faces of which both pupils were used",
    "stray_pupil_rate": "Share of faces with a pupil reported over 2.5 mm from the true one",
    "glare_as_pupil_rate": "Share of faces with such a pupil on a spectacle reflection",
    "drift_reported_rate": "Share of registered faces with the reason calibration_drift",
    "track_switch_rate": "Share of a face's successive results that change its track",
}
NEEDS_YARDSTICK = "pose_mae_ratio_to_paper"

Metrics = dict[str, float | None]


def summarise(captures: list[CaptureScore], yardstick: list[CaptureScore] | None = None) -> Metrics:
    """`yardstick` is the paper method's score of the same captures."""
    faces = [face for capture in captures for face in capture.faces]
    found = [face for face in faces if face.angle_errors_deg is not None]
    angles = np.abs([face.angle_errors_deg or [] for face in found]).reshape(-1, 3)
    landmarks = [error for face in found for error in face.landmark_errors]
    stated = [face for face in found if face.uncertainty_deg is not None]
    return {
        "cases": len({capture.case for capture in captures}),
        "faces": len(faces),
        "registered_rate": _mean(face.status != "missed" for face in faces),
        "ok_rate": _mean(face.status == "ok" for face in faces),
        "wrong_rate": _mean(is_wrong(face) for face in faces),
        "false_face_rate": _mean(capture.false_faces > 0 for capture in captures),
        "flash_rate": _mean(capture.flashed for capture in captures),
        "device_fault_rate": _mean(capture.fault is not None for capture in captures),
        "pose_mae_deg": _mean(angles.ravel()),
        **{f"{name}_mae_deg": _mean(angles[:, axis]) for axis, name in enumerate(("yaw", "pitch", "roll"))},
        "pose_geodesic_deg": _mean(face.geodesic_deg for face in found),
        NEEDS_YARDSTICK: _ratio_to(faces, yardstick) if yardstick else None,
        "interval_coverage": _mean(
            abs(error) <= half
            for face in stated
            for error, half in zip(face.angle_errors_deg or [], face.uncertainty_deg or [], strict=True)
        ),
        "position_error_mm": _median(face.position_error_mm for face in found),
        "gaze_error_deg": _median(face.gaze_error_deg for face in found),
        "eye_error_mm": _median(error for face in found for error in face.eye_errors_mm),
        "eye_error_exact_mm": _median(error for face in found for error in face.eye_errors_exact_mm),
        "eye_error_thermal_px": _median(error for face in found for error in face.eye_errors_thermal_px),
        "landmark_error": _mean(landmarks),
        "landmark_failure_rate": _mean(error is None or error > LANDMARK_FAILURE for error in landmarks),
        "frontal_error_k": _mean(face.frontal_error_k for face in found),
        "frontal_error_ratio": _frontal_ratio(found),
        "two_pupil_rate": _mean(face.pupils == 2 for face in faces),
        "stray_pupil_rate": _mean(face.stray_pupil for face in faces),
        "glare_as_pupil_rate": _mean(face.glare_as_pupil for face in faces),
        "drift_reported_rate": _mean("calibration_drift" in face.reasons for face in found),
        "track_switch_rate": _mean(_track_switches(captures)),
    }


def is_wrong(face: FaceScore) -> bool:
    return face.status == "ok" and (face.geodesic_deg or 0) > WRONG_DEG


def _ratio_to(faces: list[FaceScore], yardstick: list[CaptureScore]) -> float | None:
    pairs = zip(faces, (face for capture in yardstick for face in capture.faces), strict=True)
    both = [
        (a.angle_errors_deg, b.angle_errors_deg)
        for a, b in pairs
        if a.angle_errors_deg and b.angle_errors_deg
    ]
    return float(np.divide(*np.abs(both).mean((0, 2)))) if both else None


def _frontal_ratio(found: list[FaceScore]) -> float | None:
    ratios = []
    for low, high in pairwise(FRONTAL_YAW_BANDS_DEG):
        errors = [
            (f.frontal_error_k, f.crop_error_k)
            for f in found
            if low <= abs(f.yaw_deg) < high and f.crop_error_k
        ]
        if len(errors) >= _MIN_FACES_IN_BAND:
            ratios.append(float(np.divide(*np.array(errors).mean(0))))
    return max(ratios, default=None)


def _track_switches(captures: list[CaptureScore]) -> Iterable[bool]:
    latest: dict[tuple[int, int], int] = {}
    for capture in captures:
        for subject, face in enumerate(capture.faces):
            if face.track is not None:
                if (capture.case, subject) in latest:
                    yield latest[capture.case, subject] != face.track
                latest[capture.case, subject] = face.track


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None
