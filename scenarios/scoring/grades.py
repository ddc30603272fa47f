"""How one face fared against its truth, in a word and as a rank."""

from typing import Literal

from eyeshine.scenarios.scoring.records import FaceScore

WRONG_DEG, ACCURATE_DEG = 15.0, 5.0  # assumed
ACCURATE_SHARE_OF_DISTANCE = 0.1  # assumed
Grade = Literal["right", "inaccurate", "wrong", "missed", "unknown"]


def is_wrong(face: FaceScore) -> bool:
    """And yet reported ok."""
    return face.status == "ok" and (face.geodesic_deg or 0) > WRONG_DEG


def inaccuracy(face: FaceScore) -> float:
    """Above 1 if its angles or its position are inaccurate. With no truth, by the gap between its cameras."""
    error_deg = max(face.camera_gaps_deg, default=0.0) if face.geodesic_deg is None else face.geodesic_deg
    reach_mm = ACCURATE_SHARE_OF_DISTANCE * abs(face.distance_mm)
    return max(error_deg / ACCURATE_DEG, (face.position_error_mm or 0.0) / reach_mm if reach_mm else 0.0)


def graded(face: FaceScore) -> tuple[Grade, str]:
    if face.status == "missed":
        return "missed", "Missed"
    if (error_deg := face.geodesic_deg) is None:
        gap_deg = max(face.camera_gaps_deg, default=None)
        return "unknown", "Found" if gap_deg is None else f"Cameras differ by {gap_deg:.1f}°"
    if error_deg > WRONG_DEG:
        return "wrong", f"Wrong: {error_deg:.1f}° off"
    if error_deg > ACCURATE_DEG:
        return "inaccurate", f"Inaccurate: {error_deg:.1f}° off"
    if inaccuracy(face) > 1:
        return "inaccurate", f"Inaccurate: {face.position_error_mm:.0f} mm off"
    return "right", f"Right: {error_deg:.1f}° off"
