"""Gaze and the eyes' openings against their truth, and the metrics of that (docs/gaze.md)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from eyeshine.hardware.face.gaze import gaze_angles_deg, gaze_direction, gaze_in_rig_deg
from eyeshine.hardware.geometry import Transform, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.results import Face

# A slope through fewer faces, or through gazes that differ less, is mostly noise.
MIN_FACES_FOR_GAIN, MIN_SD_FOR_GAIN_DEG = 10, 3.0

GAZE_GAINS = ("gaze_yaw_gain", "gaze_pitch_gain")
GAZE_MEDIANS = ("gaze_rig_error_deg", "eye_opening_error_mm")
GAZE_METRICS = {
    "gaze_given_rate": "Share of faces that got a gaze",
    "glint_found_rate": "Share of faces whose gaze rests on glints",
    "gaze_rig_error_deg": "Median angle between the found and the true gaze in the rig frame",
    "gaze_yaw_gain": "Slope of the found against the true yaw of the gaze within the head",
    "gaze_pitch_gain": "Slope of the found against the true pitch of the gaze within the head",
    "gaze_coverage": "Share of gaze angles whose stated 95 % interval holds the truth",
    "eye_opening_given_rate": "Share of eyes that got an opening",
    "eye_opening_error_mm": "Median error of an eye's opening",
}


@dataclass(frozen=True)
class GazeScore:
    """Pairs are yaw and pitch. They are empty where the pipeline gave nothing."""

    true_deg: list[float]  # within the head
    found_deg: list[float] = field(default_factory=list)
    rig_errors_deg: list[float] = field(default_factory=list)
    uncertainty_deg: list[float] = field(default_factory=list)
    rig_angle_deg: float | None = None  # between the two directions
    glints: int = 0
    opening_errors_mm: dict[str, float] = field(default_factory=dict)  # by eye, with their sign
    true_openings: int = 0  # how many eyes' openings the truth has


def score_gaze(
    rig_from_head: Transform, true_deg: Array, openings_mm: Mapping[str, float], face: Face
) -> GazeScore:
    """A pipeline may give its gaze in either frame; its own pose then gives the other."""
    opening_errors_mm = {
        eye: found_mm - openings_mm[eye]
        for eye, found_mm in face.eye_openings_mm.items()
        if eye in openings_mm
    }
    if (found := face.gaze_direction) is None:
        return GazeScore(
            true_deg.tolist(), opening_errors_mm=opening_errors_mm, true_openings=len(openings_mm)
        )
    in_head_deg = (
        gaze_angles_deg(found @ face.rig_from_head.rotation) if face.gaze_deg is None else face.gaze_deg
    )
    in_rig_deg = gaze_in_rig_deg(rig_from_head, true_deg)
    return GazeScore(
        true_deg.tolist(),
        in_head_deg.tolist(),
        wrap_deg(gaze_angles_deg(found) - in_rig_deg).tolist(),
        [] if face.gaze_uncertainty_deg is None else face.gaze_uncertainty_deg.tolist(),
        float(np.degrees(np.arccos(np.clip(found @ gaze_direction(in_rig_deg), -1, 1)))),
        face.glints,
        opening_errors_mm,
        len(openings_mm),
    )


def gaze_samples(scores: Sequence[GazeScore | None]) -> dict[str, Iterable[float | None]]:
    """There is a score for each face; None for one that was missed."""
    known = [score for score in scores if score]
    return {
        "gaze_given_rate": (bool(score and score.found_deg) for score in scores),
        "glint_found_rate": (bool(score and score.glints) for score in scores),
        "gaze_rig_error_deg": (score.rig_angle_deg for score in known),
        "gaze_coverage": (
            abs(error) <= half
            for score in known
            for error, half in zip(score.rig_errors_deg, score.uncertainty_deg, strict=False)
        ),
        "eye_opening_given_rate": (
            bool(score and eye < len(score.opening_errors_mm))
            for score in scores
            for eye in range(score.true_openings if score else 2)
        ),
        "eye_opening_error_mm": (abs(error) for score in known for error in score.opening_errors_mm.values()),
    }


def gaze_gains(scores: Sequence[GazeScore | None]) -> dict[str, float | None]:
    """Within the head, since in the rig frame the head's own turn would hide eyes that seem not to move."""
    pairs = np.array([(score.true_deg, score.found_deg) for score in scores if score and score.found_deg])
    gains: dict[str, float | None] = dict.fromkeys(GAZE_GAINS)
    for name, (true, found) in zip(GAZE_GAINS, pairs.T, strict=False):
        if len(true) >= MIN_FACES_FOR_GAIN and true.std() >= MIN_SD_FOR_GAIN_DEG:
            gains[name] = float(np.mean((true - true.mean()) * found) / true.var())
    return gains
