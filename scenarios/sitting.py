"""Plays one case of a recognition scenario, as far as its templates."""

import base64
from collections.abc import Iterator, Sequence

import numpy as np

from hardware.calibration import Calibration
from hardware.capture import Capture
from hardware.geometry import Array
from pipeline.recognition.matchers import MATCHERS, templates_of
from pipeline.recognition.portraits import Portrait, Portraitist
from pipeline.recognition.views import View
from scenarios.playing import captures_of
from scenarios.scenario import Case
from scenarios.trial_metrics import Sitter, Sitting
from twin.traits import Traits
from twin.world import World


def sit(case: Case, world: World, calibration: Calibration | None, matchers: Sequence[str]) -> Sitting:
    assert case.turn is not None
    (subject,), tries, refusals = case.scene.subjects, [], set[str]()
    for _, portraits in portraits_of(case, world, calibration, matchers):
        refusals.update(*(each.refusals for each in portraits), () if portraits else ("no_face",))
        if templates := templates_of(unambiguous_views(portraits), matchers):
            tries.append(
                {name: base64.b64encode(each.tobytes()).decode() for name, each in templates.items()}
            )
    traits = Traits.of("evaluation", subject.identity or 0, subject)
    sex = "female" if traits.femininity > 0.5 else "male"
    sitter = Sitter(
        case.turn.role, case.turn.person, subject.shown_as, traits.age_years, sex, traits.skin_darkness
    )
    return Sitting(
        case.index,
        sitter,
        world.room_light_share(np.array([0, 0, subject.distance_mm])),
        tries,
        sorted(refusals),
    )


def portraits_of(
    case: Case, world: World, calibration: Calibration | None, matchers: Sequence[str]
) -> Iterator[tuple[Capture, list[Portrait]]]:
    portraitist = Portraitist(calibration, {MATCHERS[name].view for name in matchers})
    for _, taken in captures_of(case, world, portraitist.should_flash):
        if isinstance(taken, Capture):
            yield taken, portraitist.portraits(taken)


def unambiguous_views(portraits: list[Portrait]) -> dict[View, Array]:
    """As at a door, a capture in which one method finds two faces is of no use to that method."""
    kinds = [kind for each in portraits for kind in each.views]
    return {kind: view for each in portraits for kind, view in each.views.items() if kinds.count(kind) == 1}
