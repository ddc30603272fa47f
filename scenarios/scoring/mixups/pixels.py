"""Boxes and landmarks that would be on the faces if they were read in another way."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from eyeshine.hardware.face.landmarks import mirrored_name
from eyeshine.hardware.face.truth import FaceTruth
from eyeshine.hardware.geometry import box_round
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.scoring.image_errors import true_box_px
from eyeshine.scenarios.scoring.matching import overlap
from eyeshine.scenarios.scoring.moment import Moment

# Misfits are scaled so that 1 is the most that a sound result has (assumed).
_SOUND_SHARE_OF_FACE, _SOUND_OVERLAP = 0.08, 0.4
_CLEAR_GAIN = 0.7
_Way = tuple[tuple[str, ...], float]  # of reading, in words, and the misfit that it leaves


def pixel_mixups(moment: Moment) -> tuple[str, ...]:
    people = [each for each in moment.truth.faces if each.landmarks_px] if moment.truth else []
    found: dict[str, None] = {}
    for face in moment.result.faces if people else ():
        for ways in (_ways_of_box(moment, people, face), _ways_of_landmarks(moment, people, face)):
            if (as_given := next(ways, ((), 0.0))[1]) > 1:
                fitting = [way for way in ways if way[1] < min(1, _CLEAR_GAIN * as_given)]
                found |= dict.fromkeys(
                    min(fitting, key=lambda way: (len(way[0]), way[1]), default=((), 0.0))[0]
                )
    return tuple(found)


def _ways_of_box(moment: Moment, people: list[FaceTruth], face: Face) -> Iterator[_Way]:
    """The first is as it was given."""
    if face.box_px is None:
        return
    start_px, size_px = face.box_px.reshape(2, 2)
    forms = {
        (): [start_px, start_px + size_px],
        ("box_px holds two corners, and not left, top, width and height",): [start_px, size_px],
        ("box_px starts with its centre, and not its left and top",): [
            start_px - size_px / 2,
            start_px + size_px / 2,
        ],
    }
    for form, given_px in forms.items():
        for words, camera, corners_px in _in_other_images(moment, face, np.array(given_px)):
            box_px = box_round(corners_px)
            boxes_px = (true_box_px(each, camera, None) for each in people)
            most = max((overlap(box_px, each) for each in boxes_px if each is not None), default=0.0)
            yield (*form, *words), (1 - most) / (1 - _SOUND_OVERLAP)


def _ways_of_landmarks(moment: Moment, people: list[FaceTruth], face: Face) -> Iterator[_Way]:
    known = people[0].points_in(moment.cameras.main)[0]
    if not (names := [name for name in face.landmarks_px if name in known]):
        return
    given_px = np.array([face.landmarks_px[name] for name in names])
    sides = {
        (): names,
        ("its landmarks have left and right swapped, which are the person's own",): list(
            map(mirrored_name, names)
        ),
    }
    for side, meant in sides.items():
        for words, camera, points_px in _in_other_images(moment, face, given_px):
            yield (*side, *words), min(_misfit(each, camera, meant, points_px) for each in people)


def _misfit(true: FaceTruth, camera: str, names: list[str], points_px: Array) -> float:
    true_px, box_px = true.points_in(camera)[0], true_box_px(true, camera, None)
    if box_px is None or not true_px.keys() >= set(names):
        return np.inf
    gaps_px = np.linalg.norm(points_px - [true_px[name] for name in names], axis=1)
    return float(gaps_px.mean() / box_px[2:].mean() / _SOUND_SHARE_OF_FACE)


def _in_other_images(
    moment: Moment, face: Face, points_px: Array
) -> Iterator[tuple[tuple[str, ...], str, Array]]:
    """Each way in words, with the camera and the pixels that it makes of them."""
    named = face.camera or moment.cameras.main
    for name, are_shares in product(dict.fromkeys([named, *moment.cameras.cameras]), (False, True)):
        if are_shares and np.abs(points_px).max() > 2:
            continue
        size_px = np.array(moment.cameras[name].shape[::-1])
        words = [
            f'its pixels are in the image of {name}, and not of {named}; say so with the key "camera"'
        ] * (name != named)
        words += ["its pixels are shares of the image's width and height"] * are_shares
        scale = size_px if are_shares else 1
        yield tuple(words), name, points_px * scale
        yield (*words, "its pixels have x and y swapped"), name, points_px[:, ::-1] * scale
        yield (
            (*words, "its pixels have y up, from the bottom of the image"),
            name,
            points_px * scale * (1, -1) + (0, size_px[1] - 1),
        )
        yield (
            (*words, "its pixels are of a mirrored image"),
            name,
            points_px * scale * (-1, 1) + (size_px[0] - 1, 0),
        )
