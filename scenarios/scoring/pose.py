"""One capture's result against its truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment

from eyeshine.hardware.capture import Capture, pupil_frame
from eyeshine.hardware.face.landmarks import EYES, LOWER_FACE
from eyeshine.hardware.geometry import Transform, wrap_deg
from eyeshine.hardware.rig.irradiance import Irradiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.recognition.views import aligned_crop
from eyeshine.pipeline.results import Face
from eyeshine.pipeline.stereo import triangulate
from eyeshine.scenarios.scoring.exposure import ExposureFault
from eyeshine.scenarios.scoring.gaze import GazeScore, score_gaze
from eyeshine.scenarios.scoring.person_traits import PersonTraits
from eyeshine.scenarios.scoring.rig_faults import true_faults
from eyeshine.scenarios.scoring.signal import FaceSignal, face_signal
from eyeshine.scenarios.scoring.temperatures import TemperatureScore, score_temperatures
from eyeshine.twin.rendering.sensors import COUNTS_PER_K
from eyeshine.twin.truth.faces import FaceTruth, glare_px, posed_in_frame
from eyeshine.twin.world import World

# A result belongs to a subject if its origin is this near, across the line of sight and along it,
# as the first camera sees them.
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
    traits: PersonTraits | None = None
    signal: FaceSignal | None = None
    pupils: int = 0  # eyes whose pupil was used in at least one view
    stray_pupil: bool = False
    glare_as_pupil: bool = False
    eye_errors_mm: list[float] = field(default_factory=list)
    eye_errors_exact_mm: list[float] = field(default_factory=list)
    eye_errors_thermal_px: list[float] = field(default_factory=list)
    landmark_errors: list[float | None] = field(default_factory=list)  # nose and mouth, over the face's width
    frontal_error_k: float | None = None
    crop_error_k: float | None = None
    range_error_mm: float | None = None  # of z, with its sign
    range_uncertainty_mm: float | None = None
    true_faults: list[str] | None = None  # the reasons that the rig's real faults call for
    camera_gaps_deg: list[float] = field(default_factory=list)  # for each pair of cameras, each fitted alone
    visible_share: float | None = None  # of its landmarks, in the camera that sees most of them
    temperatures: TemperatureScore | None = None  # with a radiometric camera
    gaze: GazeScore | None = None


@dataclass(frozen=True)
class CaptureScore:
    case: int
    capture: int
    flashed: bool
    false_faces: int
    faces: list[FaceScore]
    fault: str | None = None  # why the devices gave no capture
    error: str | None = None  # what went wrong in the pipeline
    exposure_faults: dict[str, ExposureFault] = field(default_factory=dict)  # by frame
    time_s: float | None = None
    continues: bool = False  # whether it is a moment after the capture before it
    irradiance: Irradiance | None = None  # of its rig, at the worst place


class HasPose(Protocol):
    @property
    def rig_from_head(self) -> Transform: ...


def match(world: World, truths: list[FaceTruth], faces: list[Face]) -> list[Face | None]:
    return match_from(next(iter(world.cameras.cameras.values())).centre_mm, truths, faces)


def match_from(lens_mm: Array, truths: Sequence[HasPose], faces: list[Face]) -> list[Face | None]:
    """The result for each subject, if any.

    Of several results for one subject the worst counts, an ok one first, so that guessing gains nothing.
    """
    gaps = np.full((len(truths), len(faces)), 1e6)
    for row, column in np.ndindex(gaps.shape):
        true, found = (each.rig_from_head.translation_mm - lens_mm for each in (truths[row], faces[column]))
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
        worst_of(truth, [faces[column] for column, owner in owners.items() if owner == row])
        for row, truth in enumerate(truths)
    ]


def worst_of(truth: HasPose, guesses: list[Face]) -> Face | None:
    def badness(face: Face) -> tuple[bool, float, float]:
        found, true = face.rig_from_head, truth.rig_from_head
        gap_mm = float(np.linalg.norm(found.translation_mm - true.translation_mm))
        return face.status == "ok", found.angle_to_deg(true), gap_mm

    return max(guesses, key=badness, default=None)


def score_faces(
    world: World, capture: Capture | None, truths: list[FaceTruth], faces: list[Face]
) -> list[FaceScore]:
    scores = []
    for subject, (truth, face) in enumerate(zip(truths, match(world, truths, faces), strict=True)):
        yaw, pitch, roll = truth.rig_from_head.as_angles().tolist()
        errors = _errors(world, capture, subject, truth, face) if face and capture else {}
        errors["visible_share"] = visible_share(truth.visible)
        errors["temperatures"] = score_temperatures(truth.skin, face)
        scores.append(
            FaceScore(
                truth.identity, yaw, pitch, roll, float(truth.rig_from_head.translation_mm[2]), **errors
            )
        )
        signal = face_signal(world, capture, subject, truth, face) if capture else None
        scores[-1] = replace(scores[-1], traits=PersonTraits.of(world.people[subject]), signal=signal)
    return scores


def visible_share(visible: Mapping[str, Mapping[str, bool]]) -> float | None:
    """`visible` is by camera, and then by landmark."""
    return max((sum(own.values()) / len(own) for own in visible.values() if own), default=None)


def pose_errors(true: Transform, face: Face) -> dict:
    """The fields of a FaceScore that need only the true pose."""
    return {
        "status": face.status,
        "reasons": list(face.reasons),
        "track": face.track,
        "angle_errors_deg": wrap_deg(face.rig_from_head.as_angles() - true.as_angles()).tolist(),
        "geodesic_deg": face.rig_from_head.angle_to_deg(true),
        "uncertainty_deg": None if face.uncertainty_deg is None else face.uncertainty_deg.tolist(),
        "position_error_mm": float(np.linalg.norm(face.rig_from_head.translation_mm - true.translation_mm)),
        "range_error_mm": float(face.rig_from_head.translation_mm[2] - true.translation_mm[2]),
        "range_uncertainty_mm": None
        if face.position_uncertainty_mm is None
        else float(face.position_uncertainty_mm[2]),
    }


def _errors(world: World, capture: Capture, subject: int, truth: FaceTruth, face: Face) -> dict:
    true_px, true_eyes = (
        truth.landmarks_px[world.cameras.main],
        np.array([truth.landmarks_mm[eye] for eye in EYES]),
    )
    gaps_px = {
        name: float(np.linalg.norm(face.landmarks_px[name] - true_px[name]))
        for name in true_px
        if name in face.landmarks_px
    }
    return {
        **pose_errors(truth.rig_from_head, face),
        "true_faults": true_faults(world.rig),
        "gaze_error_deg": None
        if face.gaze_deg is None
        else float(np.linalg.norm(face.gaze_deg - truth.gaze_deg)),
        "gaze": score_gaze(truth.rig_from_head, truth.gaze_deg, truth.eye_openings_mm, face),
        "eye_errors_mm": []
        if face.eyes_mm is None
        else np.linalg.norm(face.eyes_mm - true_eyes, axis=1).tolist(),
        "eye_errors_thermal_px": [
            gaps_px[eye] for eye in EYES if eye in gaps_px and world.cameras.names("thermal")
        ],
        "landmark_errors": [
            gaps_px[name] / truth.face_width_px if name in gaps_px else None for name in LOWER_FACE
        ],
        **_frontal_errors(world, capture, truth, face),
        **_pupil_errors(world, capture, subject, face),
    }


def _frontal_errors(world: World, capture: Capture, truth: FaceTruth, face: Face) -> dict:
    has_kelvins = world.rig.cameras[world.cameras.main].bit_depth > 8  # and no automatic gain
    if face.frontal is None or truth.frontal is None or truth.frontal_mask is None or not has_kelvins:
        return {}
    views = {"frontal_error_k": face.frontal}
    if face.landmarks_px.keys() >= set(EYES):
        views["crop_error_k"] = aligned_crop(capture.thermal.pixels, face.landmarks_px)
    compared = truth.frontal_mask & np.isfinite(face.frontal)
    return {name: _difference_k(view, truth.frontal, compared) for name, view in views.items()}


def _pupil_errors(world: World, capture: Capture, subject: int, face: Face) -> dict:
    """Against the moment of the frames in which the pupils were measured."""
    if not face.pupils_px or not capture.nir:
        return {}
    stray, glare, exact = False, False, []
    for name, found in face.pupils_px.items():
        camera, frame = world.cameras[name], pupil_frame(capture.sources, name)
        posed = posed_in_frame(world, capture, frame, subject)
        true_px = dict(zip(EYES, camera.project(posed.apparent_pupils_mm(camera.centre_mm)), strict=True))
        px_per_mm = pixels_per_mm(camera, posed.rig_from_head.translation_mm)
        for eye, shown_px in found.items():
            pixel = world.rig.cameras[name].as_shown(shown_px)
            if np.linalg.norm(pixel - true_px[eye]) > STRAY_PUPIL_MM * px_per_mm:
                spots = glare_px(posed, camera, world.lamps_on(name, capture.sources[frame].lights))
                stray = True
                glare |= bool((np.linalg.norm(spots - pixel, axis=1) < GLARE_REACH_MM * px_per_mm).any())
    for eye in EYES:
        views = [
            (world.cameras[name], found[eye][None]) for name, found in face.pupils_px.items() if eye in found
        ]
        if len(views) > 1:
            exact.append(float(np.linalg.norm(triangulate(*views)[0] - posed.landmarks_mm[eye])))
    used = {eye for found in face.pupils_px.values() for eye in found}
    return {"pupils": len(used), "stray_pupil": stray, "glare_as_pupil": glare, "eye_errors_exact_mm": exact}


def _difference_k(view: Array, truth: Array, mask: Array) -> float | None:
    """RMS, less the median: the camera's offset is arbitrary."""
    difference = (view - truth)[mask] / COUNTS_PER_K
    return float(np.sqrt(np.mean((difference - np.median(difference)) ** 2))) if mask.any() else None
