"""A replayed capture against its truth, or with none, its cameras against each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from eyeshine.hardware.face.landmarks import EYES, LOWER_FACE
from eyeshine.hardware.geometry import gap_across_mm, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.scoring.gaze import score_gaze
from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore, match_from, pose_errors, worst_of
from eyeshine.scenarios.scoring.recorded.facts import CameraPair
from eyeshine.scenarios.scoring.recorded.replay import Replayed
from eyeshine.scenarios.scoring.recorded.truth import TrueFace
from eyeshine.scenarios.scoring.temperatures import score_temperatures

STRETCH_S = 1.0


def cases_of(replayed: Sequence[Replayed]) -> list[int]:
    """Each take is a case. One long take is cut into stretches, so that `compare` has a sample to pair."""
    if replayed[-1].take:
        return [each.take for each in replayed]
    return [max(int((each.time_s - replayed[0].time_s) / STRETCH_S + 1e-6), 0) for each in replayed]


def matched_faces(replayed: Replayed, truths: list[TrueFace]) -> list[Face | None]:
    if all(truth.has_position for truth in truths):
        return match_from(_lens_mm(replayed), truths, replayed.faces)
    return [worst_of(truths[0], replayed.faces)]


def against_truth(case: int, replayed: Replayed, truths: list[TrueFace]) -> CaptureScore:
    faces = matched_faces(replayed, truths)
    scores = [_face_score(replayed, truth, face) for truth, face in zip(truths, faces, strict=True)]
    false_faces = len(replayed.faces) - sum(face is not None for face in faces)
    return _capture_score(case, replayed, false_faces, scores)


def without_truth(case: int, replayed: Replayed) -> CaptureScore:
    """One person is taken to be there throughout: the nearest."""
    score = FaceScore(0, 0.0, 0.0, 0.0, 0.0)
    if face := nearest_face(replayed):
        yaw, pitch, roll = face.rig_from_head.as_angles().tolist()
        gaps_deg = [float(np.abs(gap).mean()) for gap in camera_gaps_deg(replayed).values()]
        score = FaceScore(0, yaw, pitch, roll, float(face.rig_from_head.translation_mm[2]), face.status)
        score = replace(score, reasons=list(face.reasons), track=face.track, camera_gaps_deg=gaps_deg)
    return _capture_score(case, replayed, 0, [score])


def _capture_score(case: int, replayed: Replayed, false_faces: int, faces: list[FaceScore]) -> CaptureScore:
    score = CaptureScore(case, replayed.number, replayed.flashed, false_faces, faces, error=replayed.error)
    return replace(score, time_s=replayed.time_s, continues=replayed.continues)


def nearest_face(replayed: Replayed) -> Face | None:
    lens_mm = _lens_mm(replayed)
    return min(
        replayed.faces,
        key=lambda face: float(np.linalg.norm(face.rig_from_head.translation_mm - lens_mm)),
        default=None,
    )


def camera_gaps_deg(replayed: Replayed) -> dict[tuple[str, str], Array]:
    """For each pair of cameras that found the face alone, the second's angles less the first's."""
    if (face := nearest_face(replayed)) is None:
        return {}
    angles_deg, centre_mm = {}, face.rig_from_head.translation_mm
    for name, faces in replayed.faces_alone.items():
        lens_mm = replayed.calibration[name].centre_mm
        if gaps_mm := [
            gap_across_mm(each.rig_from_head.translation_mm, centre_mm, lens_mm) for each in faces
        ]:
            angles_deg[name] = faces[int(np.argmin(gaps_mm))].rig_from_head.as_angles()
    return {(a, b): wrap_deg(angles_deg[b] - angles_deg[a]) for a, b in combinations(angles_deg, 2)}


def camera_pairs(replayed: Sequence[Replayed]) -> list[CameraPair]:
    gaps_deg = defaultdict(list)
    for each in replayed:
        for pair, gap_deg in camera_gaps_deg(each).items():
            gaps_deg[pair].append(gap_deg)
    return [
        CameraPair(pair, len(own), float(np.abs(own).mean()), np.median(own, axis=0).round(3).tolist())
        for pair, own in sorted(gaps_deg.items())
    ]


def _lens_mm(replayed: Replayed) -> Array:
    return next(iter(replayed.calibration.cameras.values())).centre_mm


def _face_score(replayed: Replayed, truth: TrueFace, face: Face | None) -> FaceScore:
    yaw, pitch, roll = truth.rig_from_head.as_angles().tolist()
    score = FaceScore(truth.identity, yaw, pitch, roll, float(truth.rig_from_head.translation_mm[2]))
    score = replace(
        score, visible_share=truth.visible_share, temperatures=score_temperatures(truth.skin, face)
    )
    if face is None:
        return score
    pupils = len({eye for found in face.pupils_px.values() for eye in found})
    score = replace(score, **pose_errors(truth.rig_from_head, face), pupils=pupils)
    if not truth.has_position:
        return replace(
            score,
            distance_mm=float(face.rig_from_head.translation_mm[2]),
            position_error_mm=None,
            range_error_mm=None,
            range_uncertainty_mm=None,
        )
    if truth.gaze_deg is not None:
        gaze = score_gaze(truth.rig_from_head, truth.gaze_deg, truth.eye_openings_mm, face)
        score = replace(score, gaze=gaze)
    if truth.gaze_deg is not None and face.gaze_deg is not None:
        score = replace(score, gaze_error_deg=float(np.linalg.norm(face.gaze_deg - truth.gaze_deg)))
    if truth.eyes_mm is not None and face.eyes_mm is not None:
        score = replace(score, eye_errors_mm=np.linalg.norm(face.eyes_mm - truth.eyes_mm, axis=1).tolist())
    if not truth.face_width_px:
        return score
    gaps_px = {
        name: float(np.linalg.norm(face.landmarks_px[name] - truth.landmarks_px[name]))
        for name in face.landmarks_px.keys() & truth.landmarks_px.keys()
    }
    has_thermal = bool(replayed.calibration.names("thermal"))
    return replace(
        score,
        eye_errors_thermal_px=[gaps_px[eye] for eye in EYES if eye in gaps_px and has_thermal],
        landmark_errors=[
            gaps_px[name] / truth.face_width_px if name in gaps_px else None for name in LOWER_FACE
        ],
    )
