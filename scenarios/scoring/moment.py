"""One capture with its truth and a pipeline's result: all that scoring and pictures are made from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.results import Face, Registration

# A result belongs to a subject if its origin is this near, across the line of sight and along it,
# as the first camera sees them.
MATCH_ACROSS_MM, MATCH_RANGE_RATIO = 80.0, 1.5


@dataclass(frozen=True, eq=False)
class FacePair:
    """One person in a capture."""

    true: FaceTruth | None
    face: Face | None  # the result that counts for them

    @property
    def pose(self) -> Transform | None:
        """The true one. If that has no position, it is put where the face was found."""
        if self.true is None or self.true.has_position:
            return self.true.rig_from_head if self.true else None
        rotation = self.true.rig_from_head.rotation
        return Transform(rotation, self.face.rig_from_head.translation_mm) if self.face else None

    @property
    def visible_shares(self) -> dict[str, float]:
        return self.true.visible_shares if self.true else {}


@dataclass(frozen=True, eq=False)
class Moment:
    case: int
    number: int  # of the capture, in its case or its recording
    time_s: float
    calibration: Calibration  # what the pipeline believes
    capture: Capture | None  # None if the devices failed, or if its frames were not kept
    truth: Truth | None
    result: Registration
    method: Method | None = None  # the built-in one that gave the result
    flashed: bool = False
    continues: bool = False
    fault: str | None = None  # why the devices gave no capture
    error: str | None = None  # what went wrong in the pipeline
    faces_alone: dict[str, list[Face]] = field(default_factory=dict)  # by camera, if each was fitted alone

    @property
    def cameras(self) -> Calibration:
        """The true ones, as far as they are known."""
        return (self.truth and self.truth.calibration) or self.calibration

    @cached_property
    def matched(self) -> list[Face | None]:
        """The result for each true face. With no truth, one person is taken to be there: the nearest."""
        faces, lens_mm = self.result.faces, next(iter(self.cameras.cameras.values())).centre_mm
        if self.truth is None:
            return [
                min(
                    faces,
                    key=lambda each: math.dist(each.rig_from_head.translation_mm, lens_mm),
                    default=None,
                )
            ]
        if all(each.has_position for each in self.truth.faces):
            return _matched(lens_mm, self.truth.faces, faces)
        return [_worst_of(self.truth.faces[0], faces)]

    @property
    def matches(self) -> list[FacePair]:
        trues: Sequence[FaceTruth | None] = self.truth.faces if self.truth else [None]
        return list(map(FacePair, trues, self.matched))

    @property
    def frames(self) -> Capture:
        """For a moment that is known to have them."""
        assert self.capture is not None
        return self.capture

    def as_shown(self, camera: str, points_px: Array) -> Array:
        return self.truth.as_shown(camera, points_px) if self.truth else points_px

    @property
    def false_faces(self) -> list[Face]:
        return [face for face in self.result.faces if face not in self.matched] if self.truth else []


def _matched(lens_mm: Array, truths: Sequence[FaceTruth], faces: list[Face]) -> list[Face | None]:
    """The result for each subject, if any.

    Of several results for one subject the worst counts, an ok one first, so that guessing gains nothing.
    """
    gaps = np.full((len(truths), len(faces)), 1e6)
    for row, column in np.ndindex(gaps.shape):
        true, found = (each.rig_from_head.translation_mm - lens_mm for each in (truths[row], faces[column]))
        if 1 / MATCH_RANGE_RATIO < found[2] / true[2] < MATCH_RANGE_RATIO:
            across_mm = np.linalg.norm(found[:2] * true[2] / found[2] - true[:2])
            gaps[row, column] = across_mm if across_mm < MATCH_ACROSS_MM else 1e6
    assigned = zip(*linear_sum_assignment(gaps), strict=True)
    owners = {column: row for row, column in assigned if gaps[row, column] < 1e6}
    for column in np.flatnonzero((gaps < 1e6).any(0)):
        owners.setdefault(column, gaps[:, column].argmin())
    return [
        _worst_of(truth, [faces[column] for column, owner in owners.items() if owner == row])
        for row, truth in enumerate(truths)
    ]


def _worst_of(truth: FaceTruth, guesses: list[Face]) -> Face | None:
    def badness(face: Face) -> tuple[bool, float, float]:
        found, true = face.rig_from_head, truth.rig_from_head
        gap_mm = float(np.linalg.norm(found.translation_mm - true.translation_mm))
        return face.status == "ok", found.angle_to_deg(true), gap_mm

    return max(guesses, key=badness, default=None)
