"""The decisions at a door: who a probe is, whether to accept them, and the log of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.pipeline.recognition.gallery import UNKNOWN, Gallery, open_gallery
from eyeshine.pipeline.recognition.matchers import matchers_for, templates_of
from eyeshine.pipeline.recognition.roster import Roster, rule_for, threshold
from eyeshine.pipeline.recognition.samples import FaceSample

NO_LIVENESS_CHECK = "no_liveness_check"


@dataclass(frozen=True)
class Decision:
    person: str | None = None  # None unless the probe is accepted
    score: float | None = None  # of the likeliest person
    threshold: float | None = None
    refusals: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()  # the signs of life that were tested
    cohort: int = 0  # the people on whom strangers' scores were measured

    @property
    def accepted(self) -> bool:
        return self.person is not None

    @property
    def rule(self) -> str | None:
        return None if self.score is None else rule_for(self.cohort)

    def as_json(self) -> dict[str, Any]:
        return {
            "person": self.person or UNKNOWN,
            "accepted": self.accepted,
            "score": None if self.score is None else round(self.score, 2),
            "threshold": None if self.threshold is None else round(self.threshold, 2),
            "rule": self.rule,
            "cohort": self.cohort,
            "refusals": list(self.refusals),
            "checked": list(self.checked),
        }


@dataclass(frozen=True)
class Probe:
    """The faces in one image or capture."""

    samples: list[FaceSample]
    needs_liveness: bool = True  # false for image files, and for a rig whose file waives it

    @property
    def refusals(self) -> tuple[str, ...]:
        """With several faces, it is unclear whose attempt this is."""
        if len(self.samples) == 1:
            return self.samples[0].refusals
        return ("several_faces",) if self.samples else ("no_face",)


class Door:
    """Verifies a claimed name, or identifies. It follows what other processes do to the gallery."""

    def __init__(
        self, gallery: Gallery, method: str, false_accept_rate: float, claimed: str | None, logs: bool
    ) -> None:
        self._gallery, self._claimed, self._logs = gallery, claimed, logs
        self._matchers, self._false_accept_rate = matchers_for(method), false_accept_rate
        self._revision, self._roster = gallery.revision, gallery.roster(self._matchers, claimed)

    def decide(self, sample: FaceSample, needs_liveness: bool = True) -> Decision:
        roster, refusals = self._current_roster(), sample.refusals
        needed = threshold(len(roster.names), self._false_accept_rate)
        if needs_liveness and not sample.checked and not refusals:
            refusals = (NO_LIVENESS_CHECK,)
        if refusals:
            return Decision(None, None, needed, refusals, sample.checked)
        match = roster.best_match(templates_of(sample.views, self._matchers), sample.cameras)
        if match is None:
            return Decision(None, None, needed, ("not_enrolled_this_way",), sample.checked)
        person = match.person if match.score >= needed else None
        if person and self._logs:
            self._gallery.note(
                person, "verified" if self._claimed else "identified", match.score, sample.checked
            )
        return Decision(person, match.score, needed, (), sample.checked, match.cohort)

    def decide_attempt(self, probes: Iterable[Probe]) -> Decision:
        """The first acceptance in an attempt, or else its best try."""
        best = Decision(refusals=("no_face",))
        for probe in probes:
            if len(probe.samples) == 1:
                decision = self.decide(probe.samples[0], probe.needs_liveness)
            else:
                decision = Decision(refusals=probe.refusals)
            if decision.accepted:
                return decision
            if best.score is None or (decision.score is not None and decision.score > best.score):
                best = decision
        return best

    def _current_roster(self) -> Roster:
        if (revision := self._gallery.revision) != self._revision:
            self._revision, self._roster = revision, self._gallery.roster(self._matchers, self._claimed)
        return self._roster


@contextmanager
def open_door(
    path: Path,
    method: str,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    claimed: str | None = None,
    logs: bool = True,
) -> Iterator[Door]:
    """With `logs`, each acceptance counts as attendance at that moment."""
    with open_gallery(path) as gallery:
        yield Door(gallery, method, false_accept_rate, claimed, logs)
