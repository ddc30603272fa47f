"""From the detector's proposals to faces: a first look places each crop, and a second finds the landmarks."""

from dataclasses import replace

from hardware.camera import Camera
from hardware.face import FACE_CENTRE_MM
from hardware.geometry import Array
from pipeline.fused.detector import Proposal, verified
from pipeline.fused.fit import Fit
from pipeline.fused.landmarks import Band, Landmarks, crop_round, find_landmarks
from pipeline.fused.tracking import SAME_FACE_MM, gap_mm

LOOKS = 2
PRIOR_LOG_ODDS = {"thermal": 0.0, "nir": -7.0}  # in NIR no verifier has spoken, and the network is generous
LOG_ODDS_PER_SPREAD_PX = 1.5  # on something that is no face, the network cannot say where the landmarks are


def faces_among(
    band: Band, camera: Camera, pixels: Array, proposals: list[Proposal]
) -> list[tuple[Fit, Landmarks]]:
    """Each with the mean head's pose, the clearest first."""
    proposals = verified(band, pixels, proposals)
    for _ in range(LOOKS):
        found = find_landmarks(band, [pixels] * len(proposals), [crop for crop, _ in proposals])
        starts = [Fit.from_landmarks(camera, marks) for marks in found]
        looks = [(s, marks, odds) for s, marks, (_, odds) in zip(starts, found, proposals, strict=True) if s]
        proposals = [(crop_round(camera, start.pose()), odds) for start, _, odds in looks]
    judged = [
        (
            start,
            replace(
                marks,
                log_odds=PRIOR_LOG_ODDS[band]
                + odds
                + marks.log_odds
                - LOG_ODDS_PER_SPREAD_PX * marks.spreads_px.mean(),
            ),
        )
        for start, marks, odds in looks
    ]
    faces = [(start, marks) for start, marks in judged if marks.log_odds > 0]
    distinct: list[tuple[Fit, Landmarks]] = []
    for start, marks in sorted(faces, key=lambda face: face[1].spreads_px.mean()):
        centre_mm = start.pose().apply(FACE_CENTRE_MM)
        if all(gap_mm(centre_mm, other.pose().apply(FACE_CENTRE_MM)) > SAME_FACE_MM for other, _ in distinct):
            distinct.append((start, marks))
    return distinct
