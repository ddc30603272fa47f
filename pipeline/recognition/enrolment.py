"""Adding views to a gallery, so that one name is never given to two people."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.recognition.gallery import open_gallery
from eyeshine.pipeline.recognition.matchers import MATCHERS, Templates
from eyeshine.pipeline.recognition.roster import Roster, threshold
from eyeshine.pipeline.recognition.views import ViewKind, as_stored, band_of
from eyeshine.pipeline.single_image import find_faces

# Lower than a door's, since whoever enrols says that it is one person, and views are meant to differ.
SAME_PERSON_SCORE = threshold(1, 0.02)
CROP_BORDER_PX = 60  # the detector expects room round a face


@dataclass(frozen=True, eq=False)
class EnrolmentSample:
    label: str  # the image or capture that it is from
    views: dict[ViewKind, Array]


def enrol(path: Path, name: str, samples: Sequence[EnrolmentSample], same_person: bool = False) -> str:
    """Adds all the samples or none, and returns the name as the gallery spells it.

    With `same_person` they are compared with one another, but not with the views that the name has.
    """
    new = [(sample.label, _templates(sample.views)) for sample in samples]
    apart = _unmatched(new[1:], [new[0][1]])
    if apart and not path.exists():
        raise _several_people(new[0][0], apart)
    with open_gallery(path, create=True) as gallery, gallery.writing():
        known = [] if same_person else [_templates({kind: view}) for kind, view in gallery.views_of(name)]
        if known:
            _check_against(known, new, name)
        elif apart:
            raise _several_people(new[0][0], apart)
        return gallery.enroll(name, [sample.views for sample in samples])


def _check_against(known: list[Templates], new: list[tuple[str, Templates]], name: str) -> None:
    way_out = "If this is the same person, add --same-person; if not, choose another name"
    bands = {band for templates in known for band in templates}
    if not any(bands & templates.keys() for _, templates in new):
        raise InputError(
            f"{name} is enrolled in {' and '.join(sorted(bands))} only, so these faces cannot be compared"
            f" with theirs; nothing was added. {way_out}"
        )
    if apart := _unmatched(new, known):
        raise InputError(
            f"{', '.join(apart)}: does not match the face that is enrolled as {name} (names ignore case);"
            f" nothing was added. {way_out}"
        )


def _several_people(first: str, apart: list[str]) -> InputError:
    return InputError(
        f"{', '.join(apart)}: does not match the face in {first}; nothing was added."
        " If this is the same person, enrol the rest first, and then each of these with --same-person"
    )


def _templates(views: dict[ViewKind, Array]) -> Templates:
    """By the default matchers, which tell people apart best."""
    return {
        band_of(kind): MATCHERS[band_of(kind)].template(_frontal(kind, view)) for kind, view in views.items()
    }


def _frontal(kind: ViewKind, view: Array) -> Array:
    """A crop is searched like any image. Failing that it will do as it is, having the same layout."""
    if kind == band_of(kind):
        return view
    faces = find_faces(band_of(kind), np.pad(view, CROP_BORDER_PX, mode="edge"))
    return as_stored(faces[0].frontal()) if faces else view


def _unmatched(new: list[tuple[str, Templates]], known: list[Templates]) -> list[str]:
    """A sample that matches joins the known ones, so that views may lead step by step to an unusual one."""
    while new:
        roster = Roster(("", *each) for templates in known for each in templates.items())
        scores = [roster.scores(templates)[0] for _, templates in new]
        if max(scores) < SAME_PERSON_SCORE:
            break
        known = known + [
            each[1] for each, score in zip(new, scores, strict=True) if score >= SAME_PERSON_SCORE
        ]
        new = [each for each, score in zip(new, scores, strict=True) if score < SAME_PERSON_SCORE]
    return [label for label, _ in new]
