"""The part of a report that shows each landmark's error on a face."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from eyeshine.hardware.face.contours import CONTOUR_PLACES_MM
from eyeshine.hardware.face.orders import CONTOUR_POINTS
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.reference import reference_head
from eyeshine.scenarios.report.html import rendered
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.bias import LandmarkError

# Of the 68: the outline, brows, nose, eyes and lips.
_OPEN_LINES = ((0, 17), (17, 22), (22, 27), (27, 31), (31, 36))
_CLOSED_LINES = ((36, 42), (42, 48), (48, 60), (60, 68))
_LONGEST_MM = 40.0  # of a mark, beyond which it would hide the face


@dataclass(frozen=True)
class LandmarkMark:
    """In millimetres on the reference head, as seen from the front."""

    name: str
    error: LandmarkError
    at: list[float]
    bias_end: list[float] | None
    radius: float


def landmarks_html(outcome: Outcome) -> str:
    """Empty unless landmarks were compared."""
    errors, places_mm, marks = outcome.study.scores.landmarks.by_name, reference_points_mm(), []
    for name, error in sorted(errors.items(), key=lambda each: -each[1].error_mm):
        if (at_mm := places_mm.get(name)) is not None:
            shift_mm = np.array((error.bias_mm or [0, 0])[:2])
            end_mm = at_mm + shift_mm * _LONGEST_MM / max(np.linalg.norm(shift_mm), _LONGEST_MM)
            radius_mm = error.error_mm if error.unbiased_error_mm is None else error.unbiased_error_mm
            end = None if error.bias_mm is None else end_mm.round(1).tolist()
            marks.append(
                LandmarkMark(name, error, at_mm.round(1).tolist(), end, round(min(radius_mm, _LONGEST_MM), 1))
            )
    return rendered("landmarks.html", marks=marks, sketch=face_sketch()) if marks else ""


@cache
def reference_points_mm() -> dict[str, Array]:
    """Every named point's x and y, with Eyeshine's own first and in their order."""
    own = dict(zip(reference_head().names, reference_head().mean_mm[:, :2], strict=True))
    return {name: np.array(at, float) for name, at in (own | CONTOUR_PLACES_MM).items()}


def face_sketch() -> str:
    """An SVG path."""
    places_mm = reference_points_mm()
    points = ["{:.1f} {:.1f}".format(*places_mm[name]) for name in CONTOUR_POINTS]
    lines = [
        ("M" + "L".join(points[slice(*ends)]), ends in _CLOSED_LINES) for ends in _OPEN_LINES + _CLOSED_LINES
    ]
    return (
        "".join(line + "Z" * is_closed for line, is_closed in lines)
        + f"M{points[0]}C-78 -105 78 -105 {points[16]}"
    )
