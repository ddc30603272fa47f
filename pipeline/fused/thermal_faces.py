"""From the detector's proposals to faces: a first look places each crop, and a second finds the landmarks."""

from hardware.camera import Camera
from hardware.face import FACE_CENTRE_MM
from hardware.geometry import Array
from pipeline.crops import Crop
from pipeline.fused.fit import Fit
from pipeline.fused.landmarks import Landmarks, crop_round, find_landmarks
from pipeline.fused.tracking import SAME_FACE_MM, gap_mm

FIRST_LOOK_CONFIDENCE, FACE_CONFIDENCE = 0.1, 0.5


def thermal_faces(camera: Camera, pixels: Array, crops: list[Crop]) -> list[tuple[Fit, Landmarks]]:
    """Each with the mean head's pose, the clearest first."""
    for least_confidence in (FIRST_LOOK_CONFIDENCE, FACE_CONFIDENCE):
        found = find_landmarks("thermal", [pixels] * len(crops), crops)
        likely = [marks for marks in found if marks.confidence > least_confidence]
        faces = [(start, marks) for marks in likely if (start := Fit.from_landmarks(camera, marks))]
        crops = [crop_round(camera, start.pose()) for start, _ in faces]
    distinct: list[tuple[Fit, Landmarks]] = []
    for start, marks in sorted(faces, key=lambda face: face[1].spreads_px.mean()):
        centre_mm = start.pose().apply(FACE_CENTRE_MM)
        if all(gap_mm(centre_mm, other.pose().apply(FACE_CENTRE_MM)) > SAME_FACE_MM for other, _ in distinct):
            distinct.append((start, marks))
    return distinct
