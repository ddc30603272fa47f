"""The `gallery` commands."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE
from eyeshine.scenarios.commands.common import options as shared
from eyeshine.scenarios.commands.common.exit_status import LIMIT_MISSED
from eyeshine.scenarios.commands.common.printing import print_mapping, print_result

if TYPE_CHECKING:
    from eyeshine.scenarios.tools.recognising.gallery import DecidedAttempt, FaceSource

AnyImages = Annotated[list[Path] | None, typer.Argument(help="Images, or folders of them.")]
AnyBackend = Annotated[
    shared.BackendName | None, typer.Option(case_sensitive=False, help="In place of images.")
]
GalleryFile = Annotated[
    Path, typer.Option("--gallery", envvar="EYESHINE_GALLERY", help="The gallery's file.")
]


@dataclass(frozen=True, kw_only=True)
class FaceOptions:
    images: AnyImages = None
    band: shared.AnyBand = None
    black_hot: shared.BlackHot = False
    backend: AnyBackend = None
    source: shared.SourceOptions
    method: shared.MethodOption = "fused"

    def subjects(self) -> "FaceSource":
        from eyeshine.scenarios.tools.recognising.gallery import FaceSource

        backend = self.backend or ("replay" if self.source.recording else None)
        if bool(self.images) == bool(backend):
            raise InputError("give either images, or --backend or --recording")
        if self.images and not self.band:
            raise InputError("images need --band nir or --band thermal")
        return FaceSource(self.images or [], self.band, self.black_hot, backend and self.source.on(backend))


def enroll(
    *,
    name: str,
    file: GalleryFile,
    faces: FaceOptions,
    same_person: Annotated[
        bool, typer.Option("--same-person", help="Do not compare these with the views that the name has.")
    ] = False,
    as_json: shared.Json = False,
) -> None:
    """Add a person, or more views of one, from images or up to five captures."""
    from eyeshine.scenarios.tools.recognising import gallery as command

    print_mapping(asdict(command.enroll(file, name, faces.subjects(), faces.method, same_person)), as_json)


def verify(
    *,
    name: str,
    file: GalleryFile,
    faces: FaceOptions,
    false_accept_rate: shared.FalseAccepts = FALSE_ACCEPT_RATE,
    as_json: shared.Json = False,
) -> None:
    """Is this the person named? Exits 1 unless every attempt is accepted."""
    from eyeshine.scenarios.tools.recognising import gallery as command

    accepted = _decisions(
        command.decide(file, name, faces.subjects(), faces.method, false_accept_rate), as_json
    )
    raise typer.Exit(0 if accepted and all(accepted) else LIMIT_MISSED)


def identify(
    *,
    file: GalleryFile,
    faces: FaceOptions,
    false_accept_rate: shared.FalseAccepts = FALSE_ACCEPT_RATE,
    as_json: shared.Json = False,
) -> None:
    """Who is this? A stranger is `unknown`."""
    from eyeshine.scenarios.tools.recognising import gallery as command

    _decisions(command.decide(file, None, faces.subjects(), faces.method, false_accept_rate), as_json)


def cohort(
    *,
    file: GalleryFile,
    faces: FaceOptions,
    forget: Annotated[
        bool, typer.Option("--forget", help="Erase the strangers that were added before.")
    ] = False,
    as_json: shared.Json = False,
) -> None:
    """Add other people from the same camera, to measure what strangers score. With none, list the cohorts."""
    from eyeshine.scenarios.tools.recognising.cohort import cohort

    is_given = faces.images or faces.backend or faces.source.recording
    print_result(cohort(file, faces.subjects() if is_given else None, faces.method, forget), as_json)


def people(file: GalleryFile, as_json: shared.Json = False) -> None:
    """List the enrolled people."""
    from eyeshine.scenarios.tools.recognising import gallery as command

    for person in command.people(file):
        print_result(person, as_json)


def forget(name: str, file: GalleryFile, as_json: shared.Json = False) -> None:
    """Erase a person's name, views, templates and log entries from the file."""
    from eyeshine.scenarios.tools.recognising import gallery as command

    command.forget(file, name)
    print_mapping({"forgotten": name}, as_json)


def log(
    file: GalleryFile,
    csv: Annotated[Path | None, typer.Option(help="Export it to this new file.")] = None,
    as_json: shared.Json = False,
) -> None:
    """Show who was recognised, and when."""
    from eyeshine.scenarios.tools.recognising import gallery as command

    entries = command.log(file, csv)
    for entry in entries if as_json or not csv else []:
        words = (
            f"{entry.time}  {entry.name}, {entry.event}, score {entry.score}, checked: {entry.checked_words}"
        )
        typer.echo(json.dumps(asdict(entry)) if as_json else words)


def _decisions(attempts: Iterable["DecidedAttempt"], as_json: bool) -> list[bool]:
    accepted = []
    for attempt in attempts:
        print_result(attempt, as_json)
        accepted.append(attempt.decision.accepted)
    return accepted
