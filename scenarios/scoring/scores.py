"""A run's scores, or a part of them, whichever kind of run they come from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property
from itertools import zip_longest
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from eyeshine.hardware.rig.irradiance import Irradiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.cases.limits import Within
from eyeshine.scenarios.scoring import records
from eyeshine.scenarios.scoring.bias import LandmarkErrors, PoseBias, landmark_errors, pose_bias
from eyeshine.scenarios.scoring.judging import with_streams_judged
from eyeshine.scenarios.scoring.series import Series, series_in

Metrics = dict[str, float | None]
Intervals = dict[str, tuple[float, float]]
PartName = TypeVar("PartName", bound=Hashable)


class Need(Flag):
    """What a run must have for a metric to mean anything."""

    NOTHING = 0
    POSES = auto()  # true ones
    POSITIONS = auto()
    CLOCK = auto()  # that of the truth, not fitted to the results
    FACES = auto()  # the twin's eyes, landmarks and skin
    RIG = auto()  # the twin's true cameras, and what their frames show
    DEVICES = auto()
    NO_TRUTH = auto()
    RECORDING = auto()
    EVENTS = auto()  # those that call for warnings
    ZONES = auto()
    LIDS = auto()  # whether the eyes are closed
    TWIN = POSES | POSITIONS | CLOCK | FACES | RIG | DEVICES | EVENTS | ZONES | LIDS


@dataclass(frozen=True)
class Seen:
    """One face in one capture, one attempt at recognition, or a capture with nobody in it."""

    case: int
    face: records.FaceScore | None = None
    participant: records.Participant | None = None
    has_truth: bool = True

    @property
    def identity(self) -> int | None:
        return self.face.identity if self.face else self.participant.person if self.participant else None


@dataclass(frozen=True, eq=False)
class Scores:
    captures: list[records.CaptureScore] = field(default_factory=list)
    yardstick: list[records.CaptureScore] = field(
        default_factory=list
    )  # the paper method's, of the same captures
    attempts: list[records.AttemptScore] = field(default_factory=list)
    enrolments: list[records.EnrolmentScore] = field(default_factory=list)
    enrolled: int | None = None  # the people in a recognition run's gallery, which all its parts share
    has: Need = Need.TWIN
    given: Metrics = field(default_factory=dict)  # of the whole run, and of no part of it

    def __post_init__(self) -> None:
        """Streams are judged before anything can cut them, since a cut would look like a warning's rise."""
        object.__setattr__(self, "captures", with_streams_judged(self.captures))

    def __iter__(self) -> Iterator[Seen]:
        for capture in self.captures:
            yield from _seen_in(capture)
        yield from (Seen(each.case, participant=each.participant) for each in self.attempts)

    def split(self, part_of: Callable[[Seen], PartName | None]) -> dict[PartName, "Scores"]:
        """What is of no part is left out. A capture whose faces differ is in each part, with those faces."""
        parts: dict[PartName | None, Scores] = defaultdict(self.part)
        for capture, yardstick in zip_longest(self.captures, self.yardstick):
            owners = [part_of(seen) for seen in _seen_in(capture)]
            for part in dict.fromkeys(owners):
                is_own = [owner == part for owner in owners]
                parts[part].captures.append(_with_faces(capture, is_own))
                if yardstick:
                    parts[part].yardstick.append(_with_faces(yardstick, is_own))
        for attempt in self.attempts:
            parts[part_of(Seen(attempt.case, participant=attempt.participant))].attempts.append(attempt)
        return {part: own for part, own in parts.items() if part is not None}

    def part(self, **own: Any) -> "Scores":
        return Scores(**own, enrolled=self.enrolled, has=self.has)

    def of_cases(self, is_kept: Callable[[int], bool]) -> "Scores":
        lists = ("captures", "yardstick", "attempts", "enrolments")
        return self.part(
            **{name: [each for each in getattr(self, name) if is_kept(each.case)] for name in lists}
        )

    def within(self, angles: Within | None) -> "Scores":
        if angles is None:
            return self

        def narrowed(captures: list[records.CaptureScore]) -> list[records.CaptureScore]:
            return [_with_faces(c, [angles.holds(f.yaw_deg, f.pitch_deg) for f in c.faces]) for c in captures]

        return replace(self, captures=narrowed(self.captures), yardstick=narrowed(self.yardstick))

    @cached_property
    def by_case(self) -> dict[int, "Scores"]:
        return self.split(attrgetter("case")) | {
            each.case: self.part(enrolments=[each]) for each in self.enrolments
        }

    @cached_property
    def people(self) -> set[int]:
        enrolling = {each.participant.person for each in self.enrolments}
        return enrolling | {seen.identity for seen in self if seen.identity is not None}

    # What the rows of the metric table draw on.

    @cached_property
    def faces(self) -> list[records.FaceScore]:
        return [face for capture in self.captures for face in capture.faces]

    @cached_property
    def found(self) -> list[records.FaceScore]:
        return [face for face in self.faces if face.status != "missed"]

    @cached_property
    def parts_given(self) -> set[records.AnswerPart]:
        return {part for given in {face.given for face in self.found} for part in given}

    def lacks(self, part: records.AnswerPart) -> bool:
        """Whether the pipeline found faces, and gave that for none of them."""
        return bool(self.found) and part not in self.parts_given

    @cached_property
    def pose_bias(self) -> PoseBias | None:
        return pose_bias(self.faces)

    @cached_property
    def landmarks(self) -> LandmarkErrors:
        return landmark_errors([face.offsets for face in self.faces if face.offsets])

    @cached_property
    def angle_errors_deg(self) -> Array:
        """Without their signs."""
        return np.abs([face.angle_errors_deg for face in self.faces if face.angle_errors_deg]).reshape(-1, 3)

    @cached_property
    def gazes(self) -> list[records.GazeScore]:
        return [face.gaze for face in self.faces if face.gaze]

    @cached_property
    def signals(self) -> list[records.FaceSignal]:
        return [face.signal for face in self.faces if face.signal]

    @cached_property
    def pupils(self) -> list[records.PupilScore]:
        return [pupil for signal in self.signals for pupil in signal.pupils.values()]

    @cached_property
    def temperatures(self) -> list[records.TemperatureScore]:
        return [face.temperatures for face in self.faces if face.temperatures]

    @cached_property
    def streams(self) -> list[Series]:
        """Those in which a face had a pose at some time."""
        return [series for series in series_in(self.captures) if series.has_pose.any()]

    @cached_property
    def attentions(self) -> list[records.AttentionScore]:
        return [face.attention for face in self.faces if face.attention]

    @cached_property
    def events(self) -> list[records.EventScore]:
        """Those that called for a warning."""
        return [each for capture in self.captures for each in capture.all_events if not each.is_false]

    @cached_property
    def false_events(self) -> list[records.EventScore]:
        return [each for capture in self.captures for each in capture.all_events if each.is_false]

    @cached_property
    def watched_s(self) -> float:
        """The time in which a false event could have been seen."""
        return sum(each.watched_s or 0.0 for each in self.captures if each.open_events is not None)

    @cached_property
    def irradiances(self) -> list[Irradiance]:
        scores: list[records.CaptureScore | records.AttemptScore] = [*self.captures, *self.attempts]
        return [each.irradiance for each in scores if each.irradiance]

    @cached_property
    def clients(self) -> list[records.AttemptScore]:
        return [each for each in self.attempts if each.is_client]

    @cached_property
    def strangers(self) -> list[records.AttemptScore]:
        return [each for each in self.attempts if each.is_live and not each.is_client]


def _seen_in(capture: records.CaptureScore) -> list[Seen]:
    return [Seen(capture.case, face) for face in capture.faces] or [
        Seen(capture.case, has_truth=capture.has_truth)
    ]


def _with_faces(capture: records.CaptureScore, is_kept: list[bool]) -> records.CaptureScore:
    if all(is_kept):
        return capture
    if not any(is_kept):
        return replace(capture, faces=[], shared_events=(), watched_s=capture.watched_s and 0.0)
    return replace(capture, faces=[face for face, kept in zip(capture.faces, is_kept, strict=True) if kept])
