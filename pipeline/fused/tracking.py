"""Following faces from capture to capture, and knowing when one needs a flash."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from eyeshine.hardware.geometry import gap_across_mm
from eyeshine.hardware.support.arrays import Array

SAME_FACE_MM = 70.0  # across the line of sight
MAX_SPEED_MM_S = 1500.0
FORGET_AFTER_S = 1.0
REFRESH_AFTER_S = 3.0  # the mechanical relays' rated pace
RETRY_AFTER_S = 1.0  # for a face in doubt, or a thermal face that the flash did not confirm


@dataclass
class Track:
    number: int
    centre_mm: Array
    seen_s: float
    flashed_s: float = -np.inf
    shape: Array | None = None  # from the latest flash that gave a sound fit
    rig_faults: list[str] = field(default_factory=list)  # that the latest flash showed
    in_doubt: bool = True
    refuted: bool = False  # the latest flash showed no face there


class Tracker:
    def __init__(self, viewpoint_mm: ArrayLike = (0, 0, 0)) -> None:
        self._viewpoint_mm = np.array(viewpoint_mm, float)
        self._tracks: list[Track] = []
        self._numbers = itertools.count()

    def reset(self) -> None:
        self._tracks, self._numbers = [], itertools.count()

    def needs_flash(self, centres_mm: list[Array], time_s: float) -> bool:
        return any(
            track is None or time_s - track.flashed_s > (RETRY_AFTER_S if track.in_doubt else REFRESH_AFTER_S)
            for track in self._matched(centres_mm, time_s)
        )

    def follow(self, centres_mm: list[Array], time_s: float) -> list[Track]:
        """A track for each face, new where none was near."""
        tracks = []
        for centre, track in zip(centres_mm, self._matched(centres_mm, time_s), strict=True):
            track = track or Track(next(self._numbers), centre, time_s)
            track.centre_mm, track.seen_s = centre, time_s
            tracks.append(track)
        self._tracks = tracks + [t for t in self._recent(time_s) if all(t is not track for track in tracks)]
        return tracks

    def _recent(self, time_s: float) -> list[Track]:
        return [track for track in self._tracks if 0 <= time_s - track.seen_s < FORGET_AFTER_S]

    def _matched(self, centres_mm: list[Array], time_s: float) -> list[Track | None]:
        matched: list[Track | None] = [None] * len(centres_mm)
        pairs = [
            (gap_across_mm(c, t.centre_mm, self._viewpoint_mm), i, t)
            for i, c in enumerate(centres_mm)
            for t in self._recent(time_s)
        ]
        for gap, index, track in sorted(pairs, key=lambda pair: pair[0]):
            reach_mm = SAME_FACE_MM + MAX_SPEED_MM_S * min(time_s - track.seen_s, 0.15)
            ranges_mm = np.linalg.norm([centres_mm[index], track.centre_mm] - self._viewpoint_mm, axis=1)
            same_range = abs(np.log(ranges_mm[0] / ranges_mm[1])) < 0.25
            if (
                gap < reach_mm
                and same_range
                and matched[index] is None
                and all(track is not t for t in matched)
            ):
                matched[index] = track
        return matched
