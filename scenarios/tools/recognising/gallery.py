"""Enrolling, verifying and identifying, from images or any back end."""

import csv
import io
import itertools
import time
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from eyeshine.hardware.camera import Band
from eyeshine.hardware.formats.footage import images_in_band
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import create_private
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.recognition.door import Decision, Probe, open_door
from eyeshine.pipeline.recognition.enrolment import EnrolmentSample, enrol
from eyeshine.pipeline.recognition.gallery import LogEntry, checked_name, open_gallery
from eyeshine.pipeline.recognition.matchers import views_for
from eyeshine.pipeline.recognition.samples import SampleReader, samples_in_image
from eyeshine.pipeline.recognition.views import ViewKind, Views
from eyeshine.scenarios.report.wording import decision_words
from eyeshine.scenarios.running.sources import Source, Taken
from eyeshine.scenarios.tools.detecting import check_method

CAPTURES_PER_ATTEMPT = 5
LIVE_PATIENCE_S = 20.0

Attempt = tuple[str, Iterator[Probe]]  # a label, and each of its captures


@dataclass(frozen=True)
class FaceSource:
    """Where faces come from: image files, each an attempt, or a back end."""

    images: list[Path]
    band: Band | None = None
    black_hot: bool = False
    source: Source | None = None

    def attempts(self, method: Method) -> Generator[Attempt, None, None]:
        views = views_for(method, self.band)
        if self.source:
            yield from _attempts_from(self.source, views)
        elif self.band:
            check_method(self.band, method)
            for name, image in images_in_band(self.images, self.band, self.black_hot):
                if isinstance(image, InputError):
                    raise image
                yield (
                    str(name),
                    iter([Probe(samples_in_image(self.band, image, views), needs_liveness=False)]),
                )


@dataclass(frozen=True)
class Enrolled:
    name: str  # as the gallery spells it
    added: int


@dataclass(frozen=True)
class DecidedAttempt:
    label: str
    decision: Decision

    def as_json(self) -> dict[str, Any]:
        return {"attempt": self.label} | self.decision.as_json()

    def as_text(self) -> str:
        return f"{self.label}: {decision_words(self.decision)}"


@dataclass(frozen=True)
class ListedPerson:
    name: str
    enrolled_at: str
    views: dict[str, int]  # how many of each kind

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        views = ", ".join(f"{count} {kind}" for kind, count in self.views.items())
        return f"{self.enrolled_at}  {self.name} ({views})"


def enroll(
    path: Path, name: str, subjects: FaceSource, method: Method, same_person: bool = False
) -> Enrolled:
    """All or nothing: every image must show the one face. From a back end, the first five usable captures."""
    checked_name(name)
    if path.exists():
        with open_gallery(path):  # a wrong file is found before anyone has posed
            pass
    samples, fault = list[EnrolmentSample](), "no_face"
    with closing(subjects.attempts(method)) as attempts:
        for label, number, probe in (
            (label, *each) for label, probes in attempts for each in enumerate(probes, 1)
        ):
            if probe.refusals:
                fault = ", ".join(probe.refusals)
                if subjects.images:
                    raise InputError(f"{label}: cannot be enrolled ({fault}); nothing was added")
            else:
                place = label if number == 1 else f"{label}, try {number}"
                samples.append(EnrolmentSample(place, views_of(probe)))
            if subjects.source and len(samples) == CAPTURES_PER_ATTEMPT:
                break
    if not samples:
        raise InputError(f"no capture could be enrolled ({fault}); nothing was added")
    return Enrolled(enrol(path, name, samples, same_person), len(samples))


def decide(
    path: Path, claimed: str | None, subjects: FaceSource, method: Method, false_accept_rate: float
) -> Iterator[DecidedAttempt]:
    """Verifies a claimed name, or without one identifies."""
    logs = subjects.source is None or subjects.source.is_present
    with (
        open_door(path, method, false_accept_rate, claimed, logs) as door,
        closing(subjects.attempts(method)) as attempts,
    ):
        for label, probes in attempts:
            yield DecidedAttempt(label, door.decide_attempt(probes))


def people(path: Path) -> list[ListedPerson]:
    with open_gallery(path) as gallery:
        return [ListedPerson(**person) for person in gallery.people()]


def forget(path: Path, name: str) -> None:
    with open_gallery(path) as gallery:
        gallery.forget(name)


def log(path: Path, export_to: Path | None) -> list[LogEntry]:
    with open_gallery(path) as gallery:
        entries = gallery.log()
    if export_to:
        export_log(entries, export_to)
    return entries


def export_log(entries: list[LogEntry], path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("time", "name", "event", "score", "checked"))
    for entry in entries:  # a spreadsheet would run a name that starts like a formula
        name = f"'{entry.name}" if entry.name.startswith(tuple("=+-@")) else entry.name
        writer.writerow((entry.time, name, entry.event, entry.score, entry.checked_words))
    create_private(path, text.getvalue().encode("utf-8-sig"))


def views_of(probe: Probe) -> Views:
    """Of one that has no refusals."""
    return Views(probe.samples[0].views, probe.samples[0].cameras)


def _attempts_from(source: Source, views: Collection[ViewKind]) -> Iterator[Attempt]:
    """An attempt is a run of captures that continue one another; the real rig gives just one."""
    with closing(
        source.captures(lambda calibration: nullcontext(SampleReader(calibration, views)))
    ) as stream:
        starts = itertools.accumulate(
            ((taken.number, taken) for taken in stream),
            lambda before, now: (before[0], now[1]) if now[1].capture.continues else now,
        )
        for first, run in itertools.groupby(starts, lambda pair: pair[0]):
            yield f"capture {first}", _tries((taken for _, taken in run), source.backend == "real")
            if source.backend == "real":
                return


def _tries(run: Iterator[Taken[SampleReader]], is_live: bool) -> Iterator[Probe]:
    """Captures without a face or a flash do not count toward the five."""
    tries, deadline_s = 0, time.monotonic() + LIVE_PATIENCE_S
    for taken in run:
        samples = taken.reader.samples(taken.capture, taken.take.is_rendered)
        if samples and taken.capture.is_whole:
            tries += 1
            yield Probe(samples, needs_liveness=not taken.take.accept_without_liveness)
        if tries == CAPTURES_PER_ATTEMPT or (is_live and time.monotonic() > deadline_s):
            return
