"""The people on whom a gallery measures what strangers score."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from eyeshine.hardware.formats.footage import files_in
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.recognition.cohort import MAX_PEOPLE, MIN_PEOPLE
from eyeshine.pipeline.recognition.gallery import CohortSize, open_gallery
from eyeshine.pipeline.recognition.views import Views
from eyeshine.scenarios.tools.recognising.gallery import CAPTURES_PER_ATTEMPT, FaceSource, views_of


@dataclass(frozen=True)
class Cohorts:
    added: int
    forgotten: int
    cohorts: list[CohortSize]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        changes = {"Added": self.added, "Forgot": self.forgotten}
        lines = [f"{verb} {count} strangers." for verb, count in changes.items() if count]
        for each in self.cohorts:
            few = (
                "" if each.members + each.strangers >= MIN_PEOPLE else f"; a cohort needs {MIN_PEOPLE} people"
            )
            lines.append(
                f"{each.view}, {each.camera}: {each.members} members and {each.strangers} strangers{few}"
            )
        return "\n".join(lines) or "There is no cohort, so decisions use the fixed margin."


def cohort(path: Path, strangers: FaceSource | None, method: Method, forgets: bool) -> Cohorts:
    """With `forgets`, any new strangers take the place of the earlier ones."""
    people = strangers_in(strangers, method) if strangers else []
    with open_gallery(path, create=bool(people)) as gallery:
        forgotten = gallery.forget_strangers() if forgets else 0
        added = sum(map(gallery.add_stranger, people))
        return Cohorts(added, forgotten, gallery.cohorts())


def strangers_in(subjects: FaceSource, method: Method) -> list[list[Views]]:
    """Each person's usable views. Poor images are passed over, and so are people beyond a cohort's size."""
    with closing(_people(subjects, method)) as found:
        people = list(islice(filter(None, found), MAX_PEOPLE))
    if not people:
        raise InputError(
            f"{', '.join(map(str, subjects.images)) or 'the captures'}: no stranger's face is usable"
        )
    return people


def _people(subjects: FaceSource, method: Method) -> Generator[list[Views], None, None]:
    """A folder within a given one holds one person. Any other image or attempt is a person of its own."""
    folders = [own for path in subjects.images for own in sorted(path.glob("[!.]*")) if own.is_dir()]
    for folder in folders:
        views = (
            each for attempt in _attempts(replace(subjects, images=[folder]), method) for each in attempt
        )
        yield list(islice(views, CAPTURES_PER_ATTEMPT))
    loose = [
        path for path in subjects.images if files_in(path) or not any(own.parent == path for own in folders)
    ]
    yield from _attempts(replace(subjects, images=loose), method)


def _attempts(subjects: FaceSource, method: Method) -> Iterator[list[Views]]:
    with closing(subjects.attempts(method)) as attempts:
        for _, probes in attempts:
            yield [views_of(probe) for probe in probes if not probe.refusals]
