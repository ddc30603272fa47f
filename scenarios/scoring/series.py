"""Each subject's scores in the order of time, for the figures and plots that need that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.scoring.records import CaptureScore, FaceScore

HIDDEN_BELOW = 0.75  # of the share of its landmarks that a face usually shows


@dataclass(frozen=True, eq=False)
class Series:
    """One subject in an unbroken run of captures. Angles are (captures, 3), and do not wrap round."""

    case: int
    times_s: Array
    faces: list[FaceScore]

    @cached_property
    def has_truth(self) -> bool:
        return all(face.angle_errors_deg or not face.has_pose for face in self.faces)

    @cached_property
    def has_pose(self) -> Array:
        return np.array([face.has_pose for face in self.faces])

    @cached_property
    def is_ok(self) -> Array:
        return np.array([face.status == "ok" for face in self.faces])

    @cached_property
    def is_hidden(self) -> Array:
        """All false unless the truth is the twin's."""
        shares = np.array([1.0 if face.visible_share is None else face.visible_share for face in self.faces])
        return shares < HIDDEN_BELOW * np.percentile(shares, 90)

    @cached_property
    def true_deg(self) -> Array:
        """With no truth, a score holds the found angles in their place."""
        return np.unwrap([(f.yaw_deg, f.pitch_deg, f.roll_deg) for f in self.faces], period=360, axis=0)

    @cached_property
    def errors_deg(self) -> Array:
        """NaN where there is no pose."""
        errors_deg = np.array([face.angle_errors_deg or (0.0, 0.0, 0.0) for face in self.faces])
        return np.where(self.has_pose[:, None], errors_deg, np.nan)

    @property
    def found_deg(self) -> Array:
        return self.true_deg + self.errors_deg


def series_in(captures: Sequence[CaptureScore]) -> list[Series]:
    """Those of two captures or more. A limit's `within` may have taken faces out, which breaks a series."""
    runs: list[list[tuple[CaptureScore, FaceScore]]] = []
    open_runs: dict[tuple[int, int], list[tuple[CaptureScore, FaceScore]]] = {}
    for before, capture in zip([None, *captures], captures, strict=False):
        earlier, open_runs, twins = open_runs if _follows(before, capture) else {}, {}, Counter[int]()
        for face in capture.faces:
            twins[face.identity] += 1
            key = (face.identity, twins[face.identity])
            open_runs[key] = earlier.get(key, [])
            if not open_runs[key]:
                runs.append(open_runs[key])
            open_runs[key].append((capture, face))
    return [
        Series(run[0][0].case, np.array([capture.time_s for capture, _ in run]), [face for _, face in run])
        for run in runs
        if len(run) > 1
    ]


def streams_in(captures: Sequence[CaptureScore]) -> list[list[CaptureScore]]:
    """The unbroken runs of captures, whoever is in them. One may run on from case to case."""
    streams: list[list[CaptureScore]] = []
    for capture in captures:
        if not streams or not _follows(streams[-1][-1], capture):
            streams.append([])
        streams[-1].append(capture)
    return streams


def _follows(before: CaptureScore | None, capture: CaptureScore) -> bool:
    if before is None or before.time_s is None or capture.time_s is None:
        return False
    return capture.continues and capture.capture == before.capture + 1 and capture.time_s > before.time_s
