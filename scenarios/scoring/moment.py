"""One capture with its truth and a pipeline's result: all that scoring and pictures are made from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.formats.labels import Labelled
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.results import Face, Registration
from eyeshine.scenarios.scoring.matching import matched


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
        origin_mm = self.face.origin_mm if self.face else None
        return None if origin_mm is None else Transform(self.true.rig_from_head.rotation, origin_mm)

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
    labels: Labelled | None = None  # of the first person, in place of the truth's zones, lids and events

    @property
    def cameras(self) -> Calibration:
        """The true ones, as far as they are known."""
        return (self.truth and self.truth.calibration) or self.calibration

    @cached_property
    def matched(self) -> list[Face | None]:
        """The result for each true face. With no truth, one person is taken to be there: the nearest."""
        if self.truth:
            return matched(self.truth, self.cameras, self.result.faces)
        lens_mm = next(iter(self.cameras.cameras.values())).centre_mm

        def distance_mm(face: Face) -> float:
            return math.inf if face.origin_mm is None else math.dist(face.origin_mm, lens_mm)

        return [min(self.result.faces, key=distance_mm, default=None)]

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
