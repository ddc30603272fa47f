"""From the detector's proposals to faces: a first look places each crop, and a second finds the landmarks."""

from dataclasses import replace

from hardware.camera import Camera
from hardware.face import FACE_CENTRE_MM
from hardware.geometry import Array
from pipeline.fused.detector import Proposal, verified
from pipeline.fused.fit import Fit
from pipeline.fused.landmarks import Landmarks, crop_round, find_landmarks
from pipeline.fused.tracking import SAME_FACE_MM, gap_mm

LOOKS = 2


def thermal_faces(camera: Camera, pixels: Array, proposals: list[Proposal]) -> list[tuple[Fit, Landmarks]]:
    """Each with the mean head's pose, the clearest first."""
    proposals = verified(pixels, proposals)
    for _ in range(LOOKS):
        found = find_landmarks("thermal", [pixels] * len(proposals), [crop for crop, _ in proposals])
        found = [replace(marks, confidence=sure) for marks, (_, sure) in zip(found, proposals, strict=True)]
        faces = [(start, marks) for marks in found if (start := Fit.from_landmarks(camera, marks))]
        proposals = [(crop_round(camera, start.pose()), marks.confidence) for start, marks in faces]
    distinct: list[tuple[Fit, Landmarks]] = []
    for start, marks in sorted(faces, key=lambda face: face[1].spreads_px.mean()):
        centre_mm = start.pose().apply(FACE_CENTRE_MM)
        if all(gap_mm(centre_mm, other.pose().apply(FACE_CENTRE_MM)) > SAME_FACE_MM for other, _ in distinct):
            distinct.append((start, marks))
    return distinct
