"""`eyeshine match`: how alike the faces in image files are. One bad file does not stop the rest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.fused.landmarks import Band
from eyeshine.pipeline.recognition.matchers import matchers_for, templates_of, views_for
from eyeshine.pipeline.recognition.roster import Roster, threshold
from eyeshine.pipeline.recognition.samples import samples_in_image
from eyeshine.scenarios.inputs.image_files import check_method, image_paths, images_in_band

MAX_MATCHED_IMAGES = 2_000


@dataclass(frozen=True)
class PairScores:
    images: list[str]
    scores: list[list[float | None]]  # None where either image has no usable face
    threshold: float
    refusals: list[list[str]]  # by image
    errors: list[str]

    def as_json(self) -> dict[str, Any]:
        return vars(self)

    def as_text(self) -> str:
        lines = []
        for image, row, refusals in zip(self.images, self.scores, self.refusals, strict=True):
            cells = "".join("     -" if score is None else f"{score:6.1f}" for score in row)
            lines.append(f"{cells}  {image} ({', '.join(refusals)})" if refusals else f"{cells}  {image}")
        return "\n".join([*lines, f"From {self.threshold:.1f}, two images are taken for the same person."])


def match(given: list[Path], band: Band, method: Method, black_hot: bool) -> PairScores:
    """Every pair's score, by the largest usable face in each image."""
    check_method(band, method)
    names, found, errors, refusals = [], {}, [], list[list[str]]()
    _check_count(len(image_paths(given)))
    for index, (name, image) in enumerate(images_in_band(given, band, black_hot)):
        _check_count(index + 1)  # a file may hold many
        names.append(str(name))
        refusals.append([])
        if isinstance(image, InputError):
            errors.append(str(image))
            continue
        samples = samples_in_image(band, image, views_for(method, band))
        if usable := [sample for sample in samples if sample.views]:
            largest = max(usable, key=lambda each: np.ptp([*each.face.landmarks_px.values()], axis=0).max())
            found[index] = templates_of(largest.views, matchers_for(method))
        else:
            refusals[index] = sorted({name for each in samples for name in each.refusals}) or ["no_face"]
    roster = Roster((str(index), *each) for index, templates in found.items() for each in templates.items())
    scores = np.full((len(names), len(names)), np.nan)
    for index, templates in found.items():
        scores[index, list(found)] = roster.scores(templates)
    both_ways = ((scores + scores.T) / 2).round(3).tolist()
    rows = [[None if np.isnan(score) else score for score in row] for row in both_ways]
    return PairScores(names, rows, round(threshold(1), 3), refusals, errors)


def _check_count(images: int) -> None:
    if images > MAX_MATCHED_IMAGES:
        raise InputError(f"{images:,} images are past the limit of {MAX_MATCHED_IMAGES:,}; use a gallery")
