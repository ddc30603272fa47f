"""How often real strangers and real members are accepted, by the fixed margin and with cohorts of each size.

python -m benchmarks.margins nir FOLDER       # a folder of images for each person; also thermal
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.formats.footage import Footage
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.threads import one_thread
from eyeshine.pipeline.recognition.enrolment import SAME_PERSON_SCORE
from eyeshine.pipeline.recognition.matchers import MATCHERS
from eyeshine.pipeline.recognition.roster import Roster, threshold
from eyeshine.pipeline.recognition.samples import samples_in_image
from eyeshine.pipeline.recognition.views import ViewKind
from eyeshine.scenarios.running.recognition import unambiguous_views

MATCHERS_BY_BAND = {"nir": ("nir", "boosted"), "thermal": ("thermal",)}
ENROLLED_VIEWS, COHORT_SIZES, DRAWS = (1, 3), (0, 5, 10, 20), 40
LEAST_TRIED = 3  # people who are outside the cohort

Person = list[Array]  # the templates of their images


@dataclass
class Attempts:
    """Each is against a gallery of one person."""

    strangers: list[float] = field(default_factory=list)
    own: list[float] = field(default_factory=list)

    @property
    def false_accept_rate(self) -> float:
        return float(np.mean(np.array(self.strangers) >= threshold(1)))

    @property
    def passing_at_enrolment(self) -> float:
        return float(np.mean(np.array(self.strangers) >= SAME_PERSON_SCORE))

    @property
    def accept_rate(self) -> float:
        return float(np.mean(np.array(self.own) >= threshold(1)))

    def __str__(self) -> str:
        return f"{self.false_accept_rate:.3%} | {self.passing_at_enrolment:.1%} | {self.accept_rate:.0%}"


def attempts(
    matcher: str, people: list[Person], views: int, cohort_size: int, draws: int = DRAWS
) -> Attempts:
    """Each draw has another cohort and other enrolled views. Nobody in the cohort makes an attempt."""
    rng, found = np.random.default_rng(0), Attempts()
    for _ in range(draws):
        drawn = [
            [people[n][at] for at in rng.permutation(len(people[n]))] for n in rng.permutation(len(people))
        ]
        cohort = [(f"cohort {number}", own[0]) for number, own in enumerate(drawn[:cohort_size])]
        try_everybody(matcher, drawn[cohort_size:], views, cohort, found)
    return found


def try_everybody(
    matcher: str, people: list[Person], views: int, cohort: list[tuple[str, Array]], found: Attempts
) -> None:
    enrolled = ((str(number), matcher, each) for number, own in enumerate(people) for each in own[:views])
    roster = Roster(enrolled, lambda *_: cohort)
    for number, own in enumerate(people):
        for template in own[views:]:
            scores = roster.scores({matcher: template}, {MATCHERS[matcher].view: "the camera"})
            found.own.append(scores[number])
            found.strangers.extend(np.delete(scores, number))


def templates_in(folder: Path, band: Band) -> dict[str, list[Person]]:
    """By matcher, of the people who have a usable image."""
    people = [_views_in(own, band) for own in sorted(folder.glob("*/"))]
    templates = {}
    for name in MATCHERS_BY_BAND[band]:
        matcher = MATCHERS[name]
        usable = ([matcher.template(v[matcher.view]) for v in own if matcher.view in v] for own in people)
        templates[name] = list(filter(None, usable))
    return templates


def _views_in(folder: Path, band: Band) -> list[dict[ViewKind, Array]]:
    wanted = {MATCHERS[name].view for name in MATCHERS_BY_BAND[band]}
    images = (frame.grey(band).astype(np.float32) for frame in Footage.at(folder).frames())
    return [unambiguous_views(samples_in_image(band, image, wanted)) for image in images]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("band", choices=MATCHERS_BY_BAND)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    print("| Matcher | Cohort | Views | Strangers accepted | Passing at enrolment | Own accepted |")
    print("|---|---|---|---|---|---|")
    for name, people in templates_in(arguments.folder, arguments.band).items():
        for size in (size for size in COHORT_SIZES if size + LEAST_TRIED <= len(people)):
            for views in ENROLLED_VIEWS:
                print(f"| {name} | {size} | {views} | {attempts(name, people, views, size)} |", flush=True)


if __name__ == "__main__":
    with one_thread:
        main()
