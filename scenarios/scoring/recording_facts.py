"""What a result on a recording says beside its metrics. The fields are the keys of its JSON."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.records import CaptureScore
from eyeshine.scenarios.scoring.scorer import camera_gaps_deg

TruthKind = Literal["twin", "file", "none"]
ALIGNMENT_CAVEAT = (
    "The alignment was fitted to this pipeline's own results, so a constant bias in pose, position or time "
    "cannot be seen in these figures."
)
AGREEMENT_CAVEAT = "One person is taken to be there throughout. Cameras that agree may share an error."


@dataclass(frozen=True)
class SolvedTransform:
    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    translation_mm: list[float] | None  # None if the truth has no positions

    @classmethod
    def of(cls, transform: Transform, has_position: bool) -> "SolvedTransform":
        yaw, pitch, roll = transform.as_angles().round(3).tolist()
        return cls(yaw, pitch, roll, transform.translation_mm.round(2).tolist() if has_position else None)

    def __str__(self) -> str:
        turn = f"yaw {self.yaw_deg:.1f}°, pitch {self.pitch_deg:.1f}°, roll {self.roll_deg:.1f}°"
        if self.translation_mm is None:
            return turn
        return f"{turn}, at ({', '.join(f'{each:.0f}' for each in self.translation_mm)}) mm"


@dataclass(frozen=True)
class SolvedAlignment:
    clock_offset_s: float  # the truth's clock less the recording's
    rig_from_tracker: SolvedTransform
    marker_from_head: SolvedTransform
    # How far the pipeline's own results would have turned those frames, and what that suggests.
    turn_deg: float | None = None  # None if nothing could check them
    fault: str | None = None

    def lines(self) -> list[str]:
        side = "ahead of" if self.clock_offset_s >= 0 else "behind"
        return [
            f"Solved: the truth's clock is {1000 * abs(self.clock_offset_s):.1f} ms {side} the recording's.",
            f"Solved: the tracker's frame in the rig's has {self.rig_from_tracker}.",
            f"Solved: the head in the marker's frame has {self.marker_from_head}.",
            ALIGNMENT_CAVEAT,
        ]


@dataclass(frozen=True)
class CameraPair:
    cameras: tuple[str, str]
    captures: int
    disagreement_deg: float
    median_gap_deg: list[float]  # the second's yaw, pitch and roll less the first's

    def __str__(self) -> str:
        steady = ", ".join(f"{each:+.1f}°" for each in self.median_gap_deg)
        return (
            f"{' and '.join(self.cameras)}, each fitted alone, differ by {self.disagreement_deg:.2f}° in "
            f"{self.captures} captures; the median gaps in yaw, pitch and roll are {steady}."
        )


@dataclass(frozen=True)
class RecordingFacts:
    path: str
    fingerprint: str
    command: str
    is_rendered: bool  # whether it holds the twin's truth
    truth: TruthKind
    truth_file: str | None
    captures: int
    unscored: int  # captures for which the truth has no pose
    tracks: int
    alignment: SolvedAlignment | None = None
    camera_pairs: list[CameraPair] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    shortfall: str | None = None  # why it may not be whole
    start_s: float = 0.0  # the time of its first capture
    events_file: str | None = None  # of labels

    def unjudged(self) -> dict[str, str]:
        """What a pass says nothing about, and why."""
        unscored = f"{self.unscored} of {self.captures} captures have no true pose"
        return ({"captures without truth": unscored} if self.unscored else {}) | (
            {"constant bias (--align)": ALIGNMENT_CAVEAT} if self.alignment else {}
        )

    def lines(self) -> list[str]:
        """For a person to read."""
        against = {"twin": "the twin's truth", "file": str(self.truth_file), "none": "no truth"}[self.truth]
        if self.events_file:
            labels = f"the labels in {self.events_file}"
            against = labels if self.truth == "none" else f"{against} and {labels}"
        lines = [
            f"{self.captures - self.unscored} of {self.captures} captures were scored, against {against}."
        ]
        if self.unscored:
            how = "scored for their warnings alone" if self.events_file else "not scored"
            lines.append(f"{self.unscored} were {how}, as they lie outside the truth's span or in its gaps.")
        lines += [f"It is not whole: {self.shortfall}."] if self.shortfall else []
        if self.truth == "none":
            lines += [f"Tracks: {self.tracks}.", *map(str, self.camera_pairs), AGREEMENT_CAVEAT]
        lines += self.alignment.lines() if self.alignment else []
        return lines + [f"Warning: {warning}." for warning in self.warnings]


def camera_pairs(moments: Sequence[Moment]) -> list[CameraPair]:
    gaps_deg = defaultdict(list)
    for each in moments:
        for pair, gap_deg in camera_gaps_deg(each).items():
            gaps_deg[pair].append(gap_deg)
    return [
        CameraPair(pair, len(own), float(np.abs(own).mean()), np.median(own, axis=0).round(3).tolist())
        for pair, own in sorted(gaps_deg.items())
    ]


def in_stretches(captures: Sequence[CaptureScore], start_s: float) -> list[CaptureScore]:
    """One long take as a case for each second, so that there is a sample to pair and to choose from."""
    return [replace(each, case=max(int((each.time_s or 0.0) - start_s + 1e-6), 0)) for each in captures]
