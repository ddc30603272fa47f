"""How alike the faces in image files are. One bad file does not stop the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.formats.footage import image_paths, images_in_band
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.recognition.matchers import MATCHERS, matchers_for, templates_of, views_for
from eyeshine.pipeline.recognition.roster import Roster, rule_for, rule_words, threshold
from eyeshine.pipeline.recognition.samples import samples_in_image
from eyeshine.pipeline.recognition.views import Views
from eyeshine.scenarios.tools.detecting import check_method
from eyeshine.scenarios.tools.recognising.cohort import strangers_in
from eyeshine.scenarios.tools.recognising.gallery import FaceSource

MAX_MATCHED_IMAGES = 2_000


@dataclass(frozen=True)
class PairScores:
    images: list[str]
    scores: list[list[float | None]]  # None where either image has no usable face
    threshold: float
    rule: str
    cohort: int  # the fewest people on whom any image's strangers were measured
    refusals: list[list[str]]  # by image
    errors: list[str]

    def as_json(self) -> dict[str, Any]:
        return vars(self)

    def as_text(self) -> str:
        lines = []
        for image, row, refusals in zip(self.images, self.scores, self.refusals, strict=True):
            cells = "".join("     -" if score is None else f"{score:6.1f}" for score in row)
            lines.append(f"{cells}  {image} ({', '.join(refusals)})" if refusals else f"{cells}  {image}")
        rule = f"From {self.threshold:.1f}, {rule_words(self.cohort)}, two images are taken for one person."
        return "\n".join([*lines, rule])


def match(
    given: list[Path], band: Band, method: Method, black_hot: bool, strangers: Path | None = None
) -> PairScores:
    """Every pair's score, by the largest usable face in each image."""
    check_method(band, method)
    names, found, errors, refusals = [], {}, [], list[list[str]]()
    _check_count(len(image_paths(given)))
    others = strangers_in(FaceSource([strangers], band, black_hot), method) if strangers else []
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
            found[index] = templates_of(largest.views, matchers_for(method)), largest.cameras
        else:
            refusals[index] = sorted({name for each in samples for name in each.refusals}) or ["no_face"]
    roster = Roster(
        ((str(index), *each) for index, (templates, _) in found.items() for each in templates.items()),
        partial(_seen_by, others),
    )
    scores = np.full((len(names), len(names)), np.nan)
    for index, probe in found.items():
        scores[index, list(found)] = roster.scores(*probe)
    cohort = min((roster.cohort_size(*probe) for probe in found.values()), default=0)
    both_ways = ((scores + scores.T) / 2).round(3).tolist()
    rows = [[None if np.isnan(score) else score for score in row] for row in both_ways]
    return PairScores(names, rows, round(threshold(1), 3), rule_for(cohort), cohort, refusals, errors)


def _seen_by(people: list[list[Views]], name: str, camera: str) -> Iterator[tuple[str, Array]]:
    matcher = MATCHERS[name]
    for number, own in enumerate(people):
        for views in (each for each in own if each.cameras.get(matcher.view) == camera):
            yield f"stranger {number}", matcher.template(views.pixels[matcher.view])


def _check_count(images: int) -> None:
    if images > MAX_MATCHED_IMAGES:
        raise InputError(f"{images:,} images are past the limit of {MAX_MATCHED_IMAGES:,}; use a gallery")
