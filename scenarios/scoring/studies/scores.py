"""A run's scores, or a part of them, whichever kind of scenario they come from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TypeVar

from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.pose_metrics import Metrics, Samples, samples_of, summarise
from eyeshine.scenarios.scoring.recognition_metrics import (
    AttemptScore,
    Participant,
    attempt_samples,
    summarise_attempts,
)

COUNTS = ("cases", "faces")  # metrics that say how much was measured, and not how well

PartName = TypeVar("PartName", bound=Hashable)


@dataclass(frozen=True)
class Seen:
    """One face in one capture, one attempt at recognition, or a capture with nobody in it."""

    case: int
    face: FaceScore | None = None
    sitter: Participant | None = None

    @property
    def identity(self) -> int | None:
        return self.face.identity if self.face else self.sitter.person if self.sitter else None


@dataclass(frozen=True)
class Scores:
    captures: list[CaptureScore] = field(default_factory=list)
    yardstick: list[CaptureScore] = field(default_factory=list)  # of the same captures, if at all
    attempts: list[AttemptScore] = field(default_factory=list)

    def __iter__(self) -> Iterator[Seen]:
        for capture in self.captures:
            yield from _seen_in(capture)
        yield from (Seen(each.case, sitter=each.sitter) for each in self.attempts)

    def metrics(self) -> Metrics:
        return (
            summarise_attempts(self.attempts) if self.attempts else summarise(self.captures, self.yardstick)
        )

    def samples(self) -> Samples:
        return attempt_samples(self.attempts) if self.attempts else samples_of(self.captures)

    def split(self, part_of: Callable[[Seen], PartName | None]) -> dict[PartName, "Scores"]:
        """What is of no part is left out. A capture whose faces differ is in each part, with those faces."""
        parts: dict[PartName | None, Scores] = defaultdict(Scores)
        for capture, yardstick in zip_longest(self.captures, self.yardstick):
            owners = [part_of(seen) for seen in _seen_in(capture)]
            for part in dict.fromkeys(owners):
                is_own = [owner == part for owner in owners]
                parts[part].captures.append(_with_faces(capture, is_own))
                if yardstick:
                    parts[part].yardstick.append(_with_faces(yardstick, is_own))
        for attempt in self.attempts:
            parts[part_of(Seen(attempt.case, sitter=attempt.sitter))].attempts.append(attempt)
        return {part: own for part, own in parts.items() if part is not None}

    def of_cases(self, is_kept: Callable[[int], bool]) -> "Scores":
        return Scores(
            [each for each in self.captures if is_kept(each.case)],
            [each for each in self.yardstick if is_kept(each.case)],
            [each for each in self.attempts if is_kept(each.case)],
        )


def _seen_in(capture: CaptureScore) -> list[Seen]:
    return [Seen(capture.case, face) for face in capture.faces] or [Seen(capture.case)]


def _with_faces(capture: CaptureScore, is_kept: list[bool]) -> CaptureScore:
    if all(is_kept):
        return capture
    return replace(capture, faces=[face for face, kept in zip(capture.faces, is_kept, strict=True) if kept])
