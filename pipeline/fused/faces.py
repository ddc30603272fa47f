"""From the detector's proposals to faces: a first look places each crop, and a second finds the landmarks."""

from dataclasses import replace

from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.geometry import gap_across_mm
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.detector import Proposal, verified
from eyeshine.pipeline.fused.landmarks import Landmarks, crop_round, find_landmarks
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.fused.tracking import SAME_FACE_MM

LOOKS = 2
PRIOR_LOG_ODDS = {"thermal": 0.0, "nir": -4.0}  # in NIR no verifier has spoken, and the network is generous
LOG_ODDS_PER_SPREAD_PX = 1.5  # on something that is no face, the network cannot say where the landmarks are
TILT_RAD, MIN_TILTED_LOG_ODDS = 0.75, 5.0
VAGUE_SPREAD_PX, NECK_MM = 2.5, 170.0  # a vague face this near a clearer one is that one's neck or hair

FoundHeads = list[tuple[HeadState, Landmarks]]


def faces_among(band: Band, camera: Camera, pixels: Array, proposals: list[Proposal]) -> FoundHeads:
    """Each with the mean head's pose, the clearest first."""
    faces = _judged(band, camera, pixels, proposals, 0.0)
    if not faces:  # the networks know upright faces best
        tilted = [
            (replace(crop, angle_rad=crop.angle_rad + a), score)
            for crop, score in proposals
            for a in (-TILT_RAD, TILT_RAD)
        ]
        faces = _judged(band, camera, pixels, tilted, MIN_TILTED_LOG_ODDS)
    distinct: FoundHeads = []
    for start, marks in sorted(faces, key=lambda face: face[1].spreads_px.mean()):
        centre_mm = start.centre_mm
        apart_mm = NECK_MM if marks.spreads_px.mean() > VAGUE_SPREAD_PX else SAME_FACE_MM
        if all(
            gap_across_mm(centre_mm, other.centre_mm, camera.centre_mm) > apart_mm for other, _ in distinct
        ):
            distinct.append((start, marks))
    return distinct


def _judged(
    band: Band, camera: Camera, pixels: Array, proposals: list[Proposal], least_log_odds: float
) -> FoundHeads:
    proposals = verified(band, pixels, proposals)
    for _ in range(LOOKS):
        found = find_landmarks(band, [pixels] * len(proposals), [crop for crop, _ in proposals])
        starts = [HeadState.from_landmarks(camera, marks) for marks in found]
        looks = [(s, marks, odds) for s, marks, (_, odds) in zip(starts, found, proposals, strict=True) if s]
        proposals = [(crop_round(camera, start.pose()), odds) for start, _, odds in looks]
    faces = []
    for start, marks, odds in looks:
        odds += (
            PRIOR_LOG_ODDS[band] + marks.log_odds - LOG_ODDS_PER_SPREAD_PX * float(marks.spreads_px.mean())
        )
        if odds > least_log_odds:
            faces.append((start, replace(marks, log_odds=odds)))
    return faces
