"""The recognition margins, chosen on half of some real people and tried on the other half, both ways round.

python -m benchmarks.margins nir FOLDER       # a folder of images for each person; also thermal
"""

import argparse
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.recognition.enrolment import SAME_PERSON_SCORE
from eyeshine.pipeline.recognition.matchers import MATCHERS, Matcher
from eyeshine.pipeline.recognition.roster import threshold
from eyeshine.pipeline.recognition.samples import samples_in_image
from eyeshine.pipeline.recognition.views import ViewKind
from eyeshine.scenarios.execution.isolation import use_one_thread
from eyeshine.scenarios.execution.presentation import unambiguous_views
from eyeshine.scenarios.inputs.image_files import image_paths, read_in_band

MATCHERS_BY_BAND = {"nir": ("nir", "boosted"), "thermal": ("thermal",)}
ENROLLED_VIEWS = (1, 3, 5)

Person = list[Array]  # the templates of their images


@dataclass(frozen=True)
class Margins:
    shift: float
    widening: float
    pooled_shift: float  # for each unit of an enrolment's variety

    def __str__(self) -> str:
        return f"{self.shift:.2f}, {self.widening:.2f}, {self.pooled_shift:.2f}"


@dataclass(frozen=True, eq=False)
class Attempts:
    scores: Array
    is_own: Array
    variety: Array
    is_single: Array  # whether one view was enrolled

    def __str__(self) -> str:
        strangers, own = self.scores[~self.is_own], self.scores[self.is_own]
        accepted = f"{(strangers >= threshold(1)).sum()} of {len(strangers)}"
        enrolled = np.mean(strangers >= SAME_PERSON_SCORE)
        return f"{accepted} | {enrolled:.1%} | {np.mean(own >= threshold(1)):.1%} of {len(own)}"


def attempts(matcher: Matcher, people: list[Person], pooled_shift: float | None) -> Attempts:
    """Each image against every enrolment that does not hold it. The default shift is the matcher's."""
    enrolments = list(_enrolments(people))
    views = [np.array([people[person][index] for index in held], np.float32) for person, held in enrolments]
    pooled = matcher.pooled(np.array([own.mean(0) for own in views]))
    variety = np.array([matcher.variety(len(own), float(own.var(0).sum())) for own in views])
    rows = []
    for person, templates in enumerate(people):
        for index, template in enumerate(templates):
            if pooled_shift is None:
                scores = matcher.scores(template, pooled, variety)
            else:
                scores = matcher.scores(template, pooled) - pooled_shift * variety
            rows += [
                (score, person == owner, own_variety, len(held) == 1)
                for score, own_variety, (owner, held) in zip(scores, variety, enrolments, strict=True)
                if person != owner or index not in held
            ]
    return Attempts(*map(np.array, zip(*rows, strict=True)))


def _enrolments(people: list[Person]) -> Iterator[tuple[int, list[int]]]:
    """Every run of a person's consecutive images."""
    for (person, templates), count in itertools.product(enumerate(people), ENROLLED_VIEWS):
        for first in range(len(templates) if count < len(templates) else 0):
            yield person, [(first + step) % len(templates) for step in range(count)]


def chosen_margins(matcher: Matcher, people: list[Person]) -> Margins:
    """They give strangers a mean of 0 at any variety, and a spread of at most 1."""
    raw = attempts(replace(matcher, real_shift=0.0, real_widening=1.0), people, 0.0)
    singles = raw.scores[~raw.is_own & raw.is_single]
    shift, widening = float(singles.mean()), max(float(singles.std()), 1.0)
    rises, variety = (raw.scores[~raw.is_own] - shift) / widening, raw.variety[~raw.is_own]
    return Margins(shift, widening, max(float(rises @ variety / (variety @ variety + 1e-9)), 0.0))


def print_table(name: str, people: list[list[dict[ViewKind, Array]]]) -> None:
    matcher = MATCHERS[name]
    templates = [[matcher.template(v[matcher.view]) for v in own if matcher.view in v] for own in people]
    halves = {"first": templates[::2], "second": templates[1::2]}
    for (_, choosing), (half, tried) in itertools.permutations(halves.items()):
        margins = chosen_margins(matcher, choosing)
        refitted = replace(matcher, real_shift=margins.shift, real_widening=margins.widening)
        print(f"| {name} | {half} | {margins} | {attempts(refitted, tried, margins.pooled_shift)} |")
        print(f"| {name} | {half} | shipped | {attempts(matcher, tried, None)} |", flush=True)


def views_in(folder: Path, band: Band) -> list[dict[ViewKind, Array]]:
    wanted = {MATCHERS[name].view for name in MATCHERS_BY_BAND[band]}
    images = (read_in_band(path, band, False) for path in image_paths([folder]))
    return [unambiguous_views(samples_in_image(band, image, wanted)) for image in images]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("band", choices=MATCHERS_BY_BAND)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folders = sorted(arguments.folder.glob("*/"))
    if len(folders) < 4:
        parser.error(f"{arguments.folder}: needs a folder of images for each of at least four people")
    people = [views_in(folder, arguments.band) for folder in folders]
    print("| Matcher | Half tried | Margins | Strangers accepted | Passing at enrolment | Own accepted |")
    print("|---|---|---|---|---|---|")
    for name in MATCHERS_BY_BAND[arguments.band]:
        print_table(name, people)


if __name__ == "__main__":
    use_one_thread()
    main()
