"""`eyeshine gallery`: enrolling, verifying and identifying, from images or any back end."""

import csv
import io
import itertools
import time
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hardware.errors import InputError
from hardware.files import create_private
from pipeline.api import Method
from pipeline.fused.landmarks import Band
from pipeline.recognition.gallery import UNKNOWN, Gallery, checked_name, open_gallery
from pipeline.recognition.matchers import matchers_for, templates_of, views_for
from pipeline.recognition.portraits import Portrait, Portraitist, portraits_in_image
from pipeline.recognition.roster import Roster
from pipeline.recognition.views import View
from scenarios.image_files import check_method, image_paths, read_in_band
from scenarios.sources import Backend, Source, Taken

CAPTURES_PER_ATTEMPT = 5
LIVE_PATIENCE_S = 20.0

Line = dict[str, Any]
Attempt = tuple[str, Iterator[list[Portrait]]]  # a label, and the faces in each of its captures


@dataclass(frozen=True)
class Subjects:
    """Where faces come from: image files, each an attempt, or a back end."""

    images: list[Path]
    band: Band | None = None
    black_hot: bool = False
    source: Source | None = None

    @classmethod
    def of(
        cls,
        images: list[Path] | None,
        band: Band | None,
        black_hot: bool,
        backend: Backend | None,
        scenario: str | None,
        rig: Path | None,
        recording: Path | None,
        case: int | None,
        seed: int | None,
    ) -> "Subjects":
        backend = backend or ("replay" if recording else None)
        if bool(images) == bool(backend):
            raise InputError("give either images, or --backend or --recording")
        if images and not band:
            raise InputError("images need --band nir or --band thermal")
        return cls(
            images or [], band, black_hot, backend and Source(backend, scenario, rig, recording, case, seed)
        )

    def attempts(self, method: Method) -> Generator[Attempt, None, None]:
        views = views_for(method, self.band)
        if self.source:
            yield from _attempts_from(self.source, views)
        elif self.band:
            check_method(self.band, method)
            for path in image_paths(self.images):
                image = read_in_band(path, self.band, self.black_hot)
                yield str(path), iter([portraits_in_image(self.band, image, views)])


class Doorkeeper:
    """Decides on faces and logs those that it accepts. It follows what other processes do to the gallery."""

    def __init__(
        self, gallery: Gallery, method: Method, false_accept_rate: float, claimed: str | None
    ) -> None:
        self._gallery, self._matchers, self._rate, self._claimed = (
            gallery,
            matchers_for(method),
            false_accept_rate,
            claimed,
        )
        self._revision, self._roster = gallery.revision, gallery.roster(self._matchers, claimed)

    def decide(self, portrait: Portrait) -> Line:
        decision = self._current().decide(templates_of(portrait.views, self._matchers), self._rate)
        if decision.person is not None and decision.score is not None:
            self._gallery.note(decision.person, "verified" if self._claimed else "identified", decision.score)
        unmatched = ("not_enrolled_this_way",) * (decision.score is None and not portrait.refusals)
        return {
            "person": decision.person or UNKNOWN,
            "accepted": decision.person is not None,
            "score": decision.score and round(decision.score, 2),
            "threshold": round(decision.threshold, 2),
            "refusals": list(portrait.refusals + unmatched),
        }

    def attend(self, captures: Iterable[list[Portrait]]) -> Line:
        """The first acceptance in an attempt, or else its best try."""
        best: Line = {
            "person": UNKNOWN,
            "accepted": False,
            "score": None,
            "threshold": None,
            "refusals": ["no_face"],
        }
        for portrait in map(_only_face, captures):
            line = best | {"refusals": [portrait]} if isinstance(portrait, str) else self.decide(portrait)
            if line["accepted"]:
                return line
            if best["score"] is None or (not line["refusals"] and line["score"] > best["score"]):
                best = line
        return best

    def _current(self) -> Roster:
        if (revision := self._gallery.revision) != self._revision:
            self._revision, self._roster = revision, self._gallery.roster(self._matchers, self._claimed)
        return self._roster


@contextmanager
def open_door(
    path: Path, method: Method, false_accept_rate: float, claimed: str | None = None
) -> Iterator[Doorkeeper]:
    with open_gallery(path) as gallery:
        yield Doorkeeper(gallery, method, false_accept_rate, claimed)


def enroll(path: Path, name: str, subjects: Subjects, method: Method) -> Line:
    """All or nothing: every image must show the one face. From a back end, the first five usable captures."""
    checked_name(name)
    if path.exists():
        with open_gallery(path):  # a wrong file is found before anyone has posed
            pass
    sittings, fault = [], "no_face"
    with closing(subjects.attempts(method)) as attempts:
        for label, portrait in (
            (label, _only_face(each)) for label, captures in attempts for each in captures
        ):
            if isinstance(portrait, str) or portrait.refusals:
                fault = portrait if isinstance(portrait, str) else ", ".join(portrait.refusals)
                if subjects.images:
                    raise InputError(f"{label}: cannot be enrolled ({fault}); nothing was added")
            else:
                sittings.append(portrait.views)
            if subjects.source and len(sittings) == CAPTURES_PER_ATTEMPT:
                break
    if not sittings:
        raise InputError(f"no capture could be enrolled ({fault}); nothing was added")
    with open_gallery(path, create=True) as gallery:
        return {"name": gallery.enroll(name, sittings), "added": len(sittings)}


def decide(
    path: Path, claimed: str | None, subjects: Subjects, method: Method, false_accept_rate: float
) -> Iterator[Line]:
    """Verifies a claimed name, or without one identifies."""
    with (
        open_door(path, method, false_accept_rate, claimed) as door,
        closing(subjects.attempts(method)) as attempts,
    ):
        for label, captures in attempts:
            yield {"attempt": label} | door.attend(captures)


def export_log(entries: list[Line], path: Path) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, ("time", "name", "event", "score"))
    writer.writeheader()
    for entry in entries:  # a spreadsheet would run a name that starts like a formula
        writer.writerow(entry | {"name": "'" * entry["name"].startswith(tuple("=+-@")) + entry["name"]})
    create_private(path, text.getvalue().encode("utf-8-sig"))


def _only_face(portraits: list[Portrait]) -> Portrait | str:
    """Or why there is none. With several, it is unclear whose attempt this is."""
    return portraits[0] if len(portraits) == 1 else "several_faces" if portraits else "no_face"


def _attempts_from(source: Source, views: Collection[View]) -> Iterator[Attempt]:
    """An attempt is a run of captures that continue one another; the real rig gives just one."""
    with closing(source.captures(partial(Portraitist, wanted=views))) as stream:
        starts = itertools.accumulate(
            ((taken.number, taken) for taken in stream),
            lambda before, now: (before[0], now[1]) if now[1].capture.continues else now,
        )
        for first, run in itertools.groupby(starts, lambda pair: pair[0]):
            yield f"capture {first}", _tries((taken for _, taken in run), source.backend == "real")
            if source.backend == "real":
                return


def _tries(run: Iterator[Taken[Portraitist]], is_live: bool) -> Iterator[list[Portrait]]:
    """Captures without a face or a flash do not count toward the five."""
    tries, deadline_s = 0, time.monotonic() + LIVE_PATIENCE_S
    for taken in run:
        portraits = taken.reader.portraits(taken.capture)
        if portraits and (taken.capture.flashed or taken.calibration is None):
            tries += 1
            yield portraits
        if tries == CAPTURES_PER_ATTEMPT or (is_live and time.monotonic() > deadline_s):
            return
