"""Figures over many captures. A figure is None where nothing was there to measure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from eyeshine.scenarios.scoring.eye_safety import IRRADIANCE_METRICS, irradiance_samples
from eyeshine.scenarios.scoring.gaze import GAZE_GAINS, GAZE_MEDIANS, GAZE_METRICS, gaze_gains, gaze_samples
from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.rig_faults import names_a_fault
from eyeshine.scenarios.scoring.signal import SIGNAL_MEDIANS, SIGNAL_METRICS, signal_samples
from eyeshine.scenarios.scoring.temperatures import TEMPERATURE_METRICS, temperature_samples
from eyeshine.scenarios.scoring.tracking_metrics import TRACKING_METRICS, tracking_samples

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
    "pipeline_error_rate": "Share of captures in which a pipeline of your own raised an exception or crashed",
    "pose_mae_deg": "Mean absolute error over yaw, pitch and roll",
    "yaw_mae_deg": "Mean absolute error of yaw",
    "pitch_mae_deg": "Mean absolute error of pitch",
    "roll_mae_deg": "Mean absolute error of roll",
    "pose_geodesic_deg": "Mean angle between the found and the true rotation",
    "pose_mae_ratio_to_paper": "pose_mae_deg over the paper method's, on the faces that both register",
    "interval_coverage": "Share of angles whose stated 95 % interval holds the truth",
    "range_coverage": "Share of faces whose stated 95 % interval of z holds the truth",
    "position_error_mm": "Median error of the head's origin",
    "gaze_error_deg": "Median error of the gaze within the head",
    **GAZE_METRICS,
    "eye_error_mm": "Median 3D error of an eye",
    "eye_error_exact_mm": "Median 3D error of a found pupil, triangulated with the exact calibration",
    "eye_error_thermal_px": "Median error of an eye in the thermal image",
    "landmark_error": "Mean error of nose tip and mouth corners over the true face width",
    "landmark_failure_rate": "Share of nose tips and mouth corners that are missing or over 5 % off",
    "frontal_error_k": "Mean RMS difference from the true frontal view",
    "frontal_error_ratio": "frontal_error_k over a 2D eye-aligned crop's, in the worst band of yaw from 15°",
    "two_pupil_rate": "Share of faces of which both pupils were used",
    "stray_pupil_rate": "Share of faces with a pupil reported over 2.5 mm from the true one",
    "glare_as_pupil_rate": "Share of faces with a pupil reported on a spectacle reflection",
    **SIGNAL_METRICS,
    "drift_reported_rate": "Share of registered faces with the reason calibration_drift",
    "fault_reported_rate": "Share of registered faces, on a rig with a fault, whose reasons name that fault",
    "false_alarm_rate": "Share of registered faces whose reasons name a fault that the rig does not have",
    "track_switch_rate": "Share of a face's successive results that change its track",
    **TRACKING_METRICS,
    "camera_disagreement_deg": "With no truth: mean gap in angles between two cameras, each fitted alone",
    "scored_rate": "Share of a recording's captures that were scored",
    "alignment_turn_deg": "With --align: how far the pipeline's frames are turned from Eyeshine's",
    **TEMPERATURE_METRICS,
    **IRRADIANCE_METRICS,
}
NEEDS_YARDSTICK = "pose_mae_ratio_to_paper"
OF_A_WHOLE_RECORDING = SCORED_RATE, ALIGNMENT_TURN = "scored_rate", "alignment_turn_deg"
OF_MANY_CASES = (
    "cases",
    "faces",
    "interval_coverage",
    "range_coverage",
    "gaze_coverage",
    *GAZE_GAINS,
    "frontal_error_ratio",
    NEEDS_YARDSTICK,
)
_MEDIANS = (
    "position_error_mm",
    "gaze_error_deg",
    *GAZE_MEDIANS,
    "eye_error_mm",
    "eye_error_exact_mm",
    "eye_error_thermal_px",
    *SIGNAL_MEDIANS,
)

Metrics = dict[str, float | None]
Samples = dict[str, list[float]]  # the values of which each metric is the mean, median or greatest
Intervals = dict[str, tuple[float, float]]


def summarise(captures: list[CaptureScore], yardstick: list[CaptureScore] | None = None) -> Metrics:
    """`yardstick` is the paper method's score of the same captures."""
    faces = [face for capture in captures for face in capture.faces]
    metrics = reduced(samples_of(captures)) | {
        "cases": len({capture.case for capture in captures}),
        "faces": len(faces),
        **dict.fromkeys(OF_A_WHOLE_RECORDING),
        NEEDS_YARDSTICK: _ratio_to(faces, yardstick) if yardstick else None,
        "frontal_error_ratio": _frontal_ratio(faces),
        **gaze_gains([face.gaze for face in faces]),
    }
    return {name: metrics[name] for name in METRICS}


def samples_of(captures: Sequence[CaptureScore]) -> Samples:
    faces = [face for capture in captures for face in capture.faces]
    found = [face for face in faces if face.angle_errors_deg is not None]
    angles = np.abs([face.angle_errors_deg or [] for face in found]).reshape(-1, 3)
    landmarks = [error for face in found for error in face.landmark_errors]
    stated = [face for face in found if face.uncertainty_deg is not None]
    return known(
        registered_rate=(face.status != "missed" for face in faces),
        ok_rate=(face.status == "ok" for face in faces),
        wrong_rate=(is_wrong(face) for face in faces),
        # Where there is nobody to miss, this is how an exception fails its case.
        false_face_rate=(c.false_faces > 0 or bool(c.error and not c.faces) for c in captures),
        flash_rate=(capture.flashed for capture in captures),
        device_fault_rate=(capture.fault is not None for capture in captures),
        pipeline_error_rate=(capture.error is not None for capture in captures),
        pose_mae_deg=angles.ravel(),
        **{f"{name}_mae_deg": angles[:, axis] for axis, name in enumerate(("yaw", "pitch", "roll"))},
        pose_geodesic_deg=(face.geodesic_deg for face in found),
        interval_coverage=(
            abs(error) <= half
            for face in stated
            for error, half in zip(face.angle_errors_deg or [], face.uncertainty_deg or [], strict=True)
        ),
        range_coverage=(
            abs(face.range_error_mm or 0) <= face.range_uncertainty_mm
            for face in found
            if face.range_uncertainty_mm
        ),
        position_error_mm=(face.position_error_mm for face in found),
        gaze_error_deg=(face.gaze_error_deg for face in found),
        **gaze_samples([face.gaze for face in faces]),
        eye_error_mm=(error for face in found for error in face.eye_errors_mm),
        eye_error_exact_mm=(error for face in found for error in face.eye_errors_exact_mm),
        eye_error_thermal_px=(error for face in found for error in face.eye_errors_thermal_px),
        landmark_error=landmarks,
        landmark_failure_rate=(error is None or error > LANDMARK_FAILURE for error in landmarks),
        frontal_error_k=(face.frontal_error_k for face in found),
        two_pupil_rate=(face.pupils == 2 for face in faces),
        stray_pupil_rate=(face.stray_pupil for face in faces),
        glare_as_pupil_rate=(face.glare_as_pupil for face in faces),
        **signal_samples([face.signal for face in faces]),
        drift_reported_rate=("calibration_drift" in face.reasons for face in found),
        fault_reported_rate=(
            bool({*face.true_faults} & {*face.reasons}) for face in found if face.true_faults
        ),
        false_alarm_rate=(
            any(names_a_fault(reason) and reason not in face.true_faults for reason in face.reasons)
            for face in found
            if face.true_faults is not None
        ),
        track_switch_rate=_track_switches(captures),
        **tracking_samples(captures),
        camera_disagreement_deg=(gap for face in faces for gap in face.camera_gaps_deg),
        **temperature_samples([face.temperatures for face in faces]),
        **irradiance_samples(capture.irradiance for capture in captures),
    )


def known(**values: Iterable[float | None]) -> Samples:
    return {name: [float(value) for value in own if value is not None] for name, own in values.items()}


def reduced(samples: Samples) -> Metrics:
    return {name: float(_reduction(name)(values)) if values else None for name, values in samples.items()}


def _reduction(name: str) -> Callable[[list[float]], Any]:
    return max if name in IRRADIANCE_METRICS else np.median if name in _MEDIANS else np.mean


def by_case(scores: Sequence[Any], sample: Callable[[Any], Samples]) -> dict[str, dict[int, float]]:
    """Each metric's mean in each case that has it."""
    cases, means = defaultdict(list), defaultdict[str, dict[int, float]](dict)
    for score in scores:
        cases[score.case].append(score)
    for case, own in cases.items():
        for name, values in sample(own).items():
            if values:
                means[name][case] = sum(values) / len(values)
    return dict(means)


def is_share(metric: str) -> bool:
    return metric.endswith(("_rate", "_coverage"))


def pose_intervals(metrics: Metrics, captures: Sequence[CaptureScore]) -> Intervals:
    """For each rate. They count cases, whose faces and captures go together, or people if those are fewer."""
    people: dict[int, set[int]] = defaultdict(set)
    for capture in captures:
        people[capture.case].update(face.identity for face in capture.faces)
    counts = {
        name: min(len(cases), len({each for case in cases for each in people[case] or [("nobody", case)]}))
        for name, cases in by_case(captures, samples_of).items()
    }
    return {
        name: wilson(value, counts[name])
        for name, value in metrics.items()
        if is_share(name) and value is not None and name in counts
    }


def wilson(share: float, count: int) -> tuple[float, float]:
    """The 95 % interval. Where a person has several cases, the share is not a whole count of people."""
    from scipy.stats import binomtest  # slow to import, and only a judgement needs it

    test = binomtest(0, count)
    test.k = share * count  # the test takes only whole counts, but its interval takes any
    low, high = test.proportion_ci(method="wilson")
    return float(low), float(high)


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


def _frontal_ratio(faces: list[FaceScore]) -> float | None:
    ratios = []
    for low, high in pairwise(FRONTAL_YAW_BANDS_DEG):
        errors = [
            (f.frontal_error_k, f.crop_error_k)
            for f in faces
            if low <= abs(f.yaw_deg) < high and f.crop_error_k
        ]
        if len(errors) >= _MIN_FACES_IN_BAND:
            ratios.append(float(np.divide(*np.array(errors).mean(0))))
    return max(ratios, default=None)


def _track_switches(captures: Sequence[CaptureScore]) -> Iterable[bool]:
    latest: dict[tuple[int, int], int] = {}
    for capture in captures:
        for subject, face in enumerate(capture.faces):
            if face.track is not None:
                if (capture.case, subject) in latest:
                    yield latest[capture.case, subject] != face.track
                latest[capture.case, subject] = face.track
