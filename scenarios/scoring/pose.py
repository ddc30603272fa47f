"""One capture's result against its truth."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from eyeshine.hardware.calibration import NIR_CAMERAS
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face import EYES, LOWER_FACE
from eyeshine.hardware.geometry import wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.recognition.views import aligned_crop
from eyeshine.pipeline.results import Face
from eyeshine.pipeline.stereo import triangulate
from eyeshine.scenarios.scoring.rig_faults import true_faults
from eyeshine.twin.rendering.sensors import COUNTS_PER_K
from eyeshine.twin.truth import FaceTruth, glare_px
from eyeshine.twin.world import World

# A result belongs to a subject if its origin is this near, across the line of sight and along it.
MATCH_ACROSS_MM, MATCH_RANGE_RATIO = 80.0, 1.5
STRAY_PUPIL_MM = 2.5  # a reported pupil further than this from the true one is something else
GLARE_REACH_MM = 4.0


@dataclass(frozen=True)
class FaceScore:
    """One subject in one capture. Errors are None where there is no result to measure."""

    identity: int
    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    distance_mm: float
    status: Literal["ok", "degraded", "missed"] = "missed"
    reasons: list[str] = field(default_factory=list)
    track: int | None = None
    angle_errors_deg: list[float] | None = None
    geodesic_deg: float | None = None
    uncertainty_deg: list[float] | None = None
    position_error_mm: float | None = None
    gaze_error_deg: float | None = None
    pupils: int = 0  # eyes whose pupil was used in at least one view
    stray_pupil: bool = False
    glare_as_pupil: bool = False
    eye_errors_mm: list[float] = field(default_factory=list)
    eye_errors_exact_mm: list[float] = field(default_factory=list)
    eye_errors_thermal_px: list[float] = field(default_factory=list)
    landmark_errors: list[float | None] = field(default_factory=list)  # nose and mouth, over the face's width
    frontal_error_k: float | None = None
    crop_error_k: float | None = None
    true_faults: list[str] | None = None  # the reasons that the rig's real faults call for


@dataclass(frozen=True)
class CaptureScore:
    case: int
    capture: int
    flashed: bool
    false_faces: int
    faces: list[FaceScore]
    fault: str | None = None  # why the devices gave no capture
    error: str | None = None  # what went wrong in the pipeline


def match(truths: list[FaceTruth], faces: list[Face]) -> list[Face | None]:
    """The result for each subject, if any.

    Of several results for one subject the worst counts, an ok one first, so that guessing gains nothing.
    """
    gaps = np.full((len(truths), len(faces)), 1e6)
    for row, column in np.ndindex(gaps.shape):
        true, found = truths[row].rig_from_head.translation_mm, faces[column].rig_from_head.translation_mm
        if 1 / MATCH_RANGE_RATIO < found[2] / true[2] < MATCH_RANGE_RATIO:
            across_mm = np.linalg.norm(found[:2] * true[2] / found[2] - true[:2])
            gaps[row, column] = across_mm if across_mm < MATCH_ACROSS_MM else 1e6
    owners = {
        column: row
        for row, column in zip(*linear_sum_assignment(gaps), strict=True)
        if gaps[row, column] < 1e6
    }
    for column in np.flatnonzero((gaps < 1e6).any(0)):
        owners.setdefault(column, gaps[:, column].argmin())
    return [
        _worst(truth, [faces[column] for column, owner in owners.items() if owner == row])
        for row, truth in enumerate(truths)
    ]


def _worst(truth: FaceTruth, guesses: list[Face]) -> Face | None:
    def badness(face: Face) -> tuple[bool, float, float]:
        found, true = face.rig_from_head, truth.rig_from_head
        gap_mm = float(np.linalg.norm(found.translation_mm - true.translation_mm))
        return face.status == "ok", found.angle_to_deg(true), gap_mm

    return max(guesses, key=badness, default=None)


def score_faces(
    world: World, capture: Capture | None, truths: list[FaceTruth], faces: list[Face]
) -> list[FaceScore]:
    scores = []
    for subject, (truth, face) in enumerate(zip(truths, match(truths, faces), strict=True)):
        yaw, pitch, roll = truth.rig_from_head.as_angles().tolist()
        errors = _errors(world, capture, subject, truth, face) if face and capture else {}
        scores.append(
            FaceScore(
                truth.identity, yaw, pitch, roll, float(truth.rig_from_head.translation_mm[2]), **errors
            )
        )
    return scores


def _errors(world: World, capture: Capture, subject: int, truth: FaceTruth, face: Face) -> dict:
    true_px, true_eyes = truth.landmarks_px["thermal"], np.array([truth.landmarks_mm[eye] for eye in EYES])
    gaps_px = {
        name: float(np.linalg.norm(face.landmarks_px[name] - true_px[name]))
        for name in true_px
        if name in face.landmarks_px
    }
    return {
        "status": face.status,
        "reasons": list(face.reasons),
        "true_faults": true_faults(world.rig),
        "track": face.track,
        "angle_errors_deg": wrap_deg(
            face.rig_from_head.as_angles() - truth.rig_from_head.as_angles()
        ).tolist(),
        "geodesic_deg": face.rig_from_head.angle_to_deg(truth.rig_from_head),
        "uncertainty_deg": None if face.uncertainty_deg is None else face.uncertainty_deg.tolist(),
        "position_error_mm": float(
            np.linalg.norm(face.rig_from_head.translation_mm - truth.rig_from_head.translation_mm)
        ),
        "gaze_error_deg": None
        if face.gaze_deg is None
        else float(np.linalg.norm(face.gaze_deg - truth.gaze_deg)),
        "eye_errors_mm": []
        if face.eyes_mm is None
        else np.linalg.norm(face.eyes_mm - true_eyes, axis=1).tolist(),
        "eye_errors_thermal_px": [gaps_px[eye] for eye in EYES if eye in gaps_px],
        "landmark_errors": [
            gaps_px[name] / truth.face_width_px if name in gaps_px else None for name in LOWER_FACE
        ],
        **_frontal_errors(capture, truth, face),
        **_pupil_errors(world, capture, subject, face),
    }


def _frontal_errors(capture: Capture, truth: FaceTruth, face: Face) -> dict:
    if face.frontal is None:
        return {}
    views = {"frontal_error_k": face.frontal}
    if face.landmarks_px.keys() >= set(EYES):
        views["crop_error_k"] = aligned_crop(capture.thermal.pixels, face.landmarks_px)
    compared = truth.frontal_mask & np.isfinite(face.frontal)
    return {name: _difference_k(view, truth.frontal, compared) for name, view in views.items()}


def _pupil_errors(world: World, capture: Capture, subject: int, face: Face) -> dict:
    """Against the moment of the eye-lit frames, when the pupils were measured."""
    if not face.pupils_px or not capture.flashed:
        return {}
    cameras, time_s = world.rig.cameras, capture.nir["nir1_eye"].time_s
    posed, stray, glare = world.posed(time_s)[subject], False, False
    for name, found in face.pupils_px.items():
        true_px = dict(
            zip(EYES, cameras[name].project(posed.apparent_pupils_mm(cameras[name].centre_mm)), strict=True)
        )
        px_per_mm = cameras[name].fx_px / posed.rig_from_head.translation_mm[2]
        for eye, pixel in found.items():
            if np.linalg.norm(pixel - true_px[eye]) > STRAY_PUPIL_MM * px_per_mm:
                spots = glare_px(posed, cameras[name], world.lamps["eye"])
                stray, glare = (
                    True,
                    glare or bool((np.linalg.norm(spots - pixel, axis=1) < GLARE_REACH_MM * px_per_mm).any()),
                )
    exact = [
        float(
            np.linalg.norm(
                triangulate(cameras, *(face.pupils_px[name][eye][None] for name in NIR_CAMERAS))[0]
                - posed.landmarks_mm[eye]
            )
        )
        for eye in EYES
        if all(eye in face.pupils_px.get(name, {}) for name in NIR_CAMERAS)
    ]
    used = {eye for found in face.pupils_px.values() for eye in found}
    return {"pupils": len(used), "stray_pupil": stray, "glare_as_pupil": glare, "eye_errors_exact_mm": exact}


def _difference_k(view: Array, truth: Array, mask: Array) -> float | None:
    """RMS, less the median: the camera's offset is arbitrary."""
    difference = (view - truth)[mask] / COUNTS_PER_K
    return float(np.sqrt(np.mean((difference - np.median(difference)) ** 2))) if mask.any() else None
