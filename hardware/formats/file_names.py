"""What the numbers in files' names say: their order, which are missing, and which belong together."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import combinations
from pathlib import Path

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

Label = tuple[Decimal, ...]  # the numbers that tell a file from the others in its folder

_WHOLE, _DECIMAL = r"\d+", r"(?<!\d)(?<!\d\.)\d+\.\d+(?!\.?\d)"
# Numbers count frames if this share of their steps lie this near to the usual one (assumed).
_REGULAR_SHARE, _STEP_TOLERANCE = 0.6, 0.25


def in_order(files: Sequence[Path]) -> list[Path]:
    """2.png comes before 10.png, and 10.05.png before 10.1.png."""
    return [file for _, _, file in sorted((parts, file.name, file) for parts, file in _parsed(files))]


def labels_of(files: Sequence[Path]) -> list[Label] | None:
    """None unless the names differ in their numbers alone."""
    names = [parts for parts, _ in _parsed(files)]
    if len({tuple(parts[::2]) for parts in names}) != 1:
        return None
    varied = [
        column for column in zip(*(parts[1::2] for parts in names), strict=True) if len(set(column)) > 1
    ]
    labels = list(zip(*varied, strict=True))
    return labels if len(set(labels)) == len(files) else None


def places_of(labels: Sequence[Label]) -> Array:
    """Each frame's place in its sequence, from 0. A gap in a regular numbering is frames that were lost."""
    if len(labels) > 2 and len(labels[0]) == 1:
        steps = np.diff([float(label[0] - labels[0][0]) for label in labels])
        steps = steps / np.quantile(steps, 0.5, method="lower")
        if np.mean(np.abs(steps - 1) < _STEP_TOLERANCE) >= _REGULAR_SHARE:
            return np.concatenate([[0], np.rint(steps).clip(1).cumsum()])
    return np.arange(len(labels), dtype=float)


def are_alike(first: Sequence[Label], second: Sequence[Label]) -> bool:
    """Whether most of two folders' files share their numbers."""
    return 2 * len({*first} & {*second}) > min(len(first), len(second))


def shared_places(labels: Mapping[str, Sequence[Label]]) -> dict[str, Array]:
    """For folders that are alike: files with the same numbers get the same place."""
    for (a, first), (b, second) in combinations(labels.items(), 2):
        if (
            first[0] != second[0]
            and (first[0] < second[0]) == (first[-1] < second[-1])
            and first[-1] != second[-1]
        ):
            raise InputError(
                f"the files of {a} are numbered {_span(first)}, and those of {b} {_span(second)}, so it is"
                " unclear which belong together; give --times, or --rate with an --offset-s, which may be 0"
            )
    every = sorted({label for own in labels.values() for label in own})
    places = dict(zip(every, places_of(every), strict=True))
    return {name: np.array([places[label] for label in own]) for name, own in labels.items()}


def check_in_step(files: Mapping[str, Sequence[Path]]) -> None:
    """For cameras whose nth files are taken to belong together."""
    labels = {name: own for name, each in files.items() if (own := labels_of(each))}
    for a, b in combinations(labels, 2):
        if (
            are_alike(labels[a], labels[b])
            and (odd := np.flatnonzero(_steps(labels[a]) != _steps(labels[b]))).size
        ):
            raise InputError(
                f"{files[a][odd[0]]} and {files[b][odd[0]]} would be taken for one moment, but a file seems"
                " to be missing before one of them; remove the files that have no partner"
            )


def _steps(labels: Sequence[Label]) -> Array:
    return np.array([label[-1] - labels[0][-1] for label in labels])


def _span(labels: Sequence[Label]) -> str:
    return " to ".join("_".join(map(str, label)) for label in (labels[0], labels[-1]))


def _parsed(files: Sequence[Path]) -> list[tuple[list, Path]]:
    """Each name as text and numbers in turn."""
    fractions = [each.partition(".")[2] for file in files for each in re.findall(_DECIMAL, file.stem)]
    long = [each for each in fractions if len(each) > 1]
    # No program writes a time as both 1.9 and 1.10, so there the second number counts on its own.
    is_counter = (
        len({len(each) for each in fractions}) > 1
        and any(each.endswith("0") for each in long)
        and not any(each.startswith("0") for each in long)
    )
    number = re.compile(f"({_WHOLE})" if is_counter else f"({_DECIMAL}|{_WHOLE})")
    return [
        (
            [
                Decimal(part) if odd % 2 else part.casefold()
                for odd, part in enumerate(number.split(file.stem))
            ],
            file,
        )
        for file in files
    ]
