"""Adding views to a gallery, so that one name is never given to two people."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.recognition.gallery import checked_name, open_gallery
from eyeshine.pipeline.recognition.matchers import MATCHERS, Templates
from eyeshine.pipeline.recognition.roster import Roster, SeenBy, rule_words, threshold
from eyeshine.pipeline.recognition.views import CamerasOfViews, ViewKind, Views, as_stored, band_of
from eyeshine.pipeline.single_image import find_faces

# Lower than a door's, since whoever enrols says that it is one person, and views are meant to differ.
SAME_PERSON_SCORE = threshold(1, 0.02)
CROP_BORDER_PX = 60  # the detector expects room round a face


@dataclass(frozen=True, eq=False)
class EnrolmentSample:
    label: str  # the image or capture that it is from
    views: Views


@dataclass(frozen=True, eq=False)
class _Described:
    label: str
    templates: Templates
    cameras: CamerasOfViews


def enrol(path: Path, name: str, samples: Sequence[EnrolmentSample], same_person: bool = False) -> str:
    """Adds all the samples or none, and returns the name as the gallery spells it.

    With `same_person` they are compared with one another, but not with the views that the name has.
    """
    new = [_Described(each.label, _templates(each.views.pixels), each.views.cameras) for each in samples]
    if not path.exists():  # then a refusal leaves no file
        _check_one_person(new, None)
    with open_gallery(path, create=True) as gallery, gallery.writing():
        known = [] if same_person else [_templates({kind: view}) for kind, view in gallery.views_of(name)]
        seen_by = cache(partial(gallery.seen_by, but=checked_name(name)))
        if known:
            _check_against(known, new, name, seen_by)
        else:
            _check_one_person(new, seen_by)
        return gallery.enroll(name, [each.views for each in samples])


def _check_against(known: list[Templates], new: list[_Described], name: str, seen_by: SeenBy) -> None:
    way_out = "If this is the same person, add --same-person; if not, choose another name"
    bands = {band for templates in known for band in templates}
    if not any(bands & each.templates.keys() for each in new):
        raise InputError(
            f"{name} is enrolled in {' and '.join(sorted(bands))} only, so these faces cannot be compared"
            f" with theirs; nothing was added. {way_out}"
        )
    if apart := _unmatched(new, known, seen_by):
        raise InputError(
            f"{', '.join(apart)}: does not match the face that is enrolled as {name} (names ignore case),"
            f" {_rule(new, seen_by)}; nothing was added. {way_out}"
        )


def _check_one_person(new: list[_Described], seen_by: SeenBy | None) -> None:
    if apart := _unmatched(new[1:], [new[0].templates], seen_by):
        raise InputError(
            f"{', '.join(apart)}: does not match the face in {new[0].label}, {_rule(new, seen_by)};"
            " nothing was added. If this is the same person, enrol the rest first, and then each of these"
            " with --same-person"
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


def _unmatched(new: list[_Described], known: list[Templates], seen_by: SeenBy | None) -> list[str]:
    """A sample that matches joins the known ones, so that views may lead step by step to an unusual one."""
    while new:
        roster = _roster(known, seen_by)
        matched = [
            each for each in new if roster.scores(each.templates, each.cameras)[0] >= SAME_PERSON_SCORE
        ]
        if not matched:
            break
        known = known + [each.templates for each in matched]
        new = [each for each in new if each not in matched]
    return [each.label for each in new]


def _roster(known: list[Templates], seen_by: SeenBy | None) -> Roster:
    return Roster((("", *each) for templates in known for each in templates.items()), seen_by)


def _rule(new: list[_Described], seen_by: SeenBy | None) -> str:
    return rule_words(_roster([new[0].templates], seen_by).cohort_size(new[0].templates, new[0].cameras))
