"""Plays one case of a recognition scenario, as far as its templates."""

from collections.abc import Iterator, Sequence

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.rig.irradiance import worst_irradiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.recognition.matchers import MATCHERS, templates_of
from eyeshine.pipeline.recognition.samples import FaceSample, SampleReader
from eyeshine.pipeline.recognition.views import ViewKind
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.scenarios.running.playing import captures_of
from eyeshine.scenarios.scoring.exposure import ExposureFault, exposure_faults
from eyeshine.scenarios.scoring.recognition_metrics import Participant, Presentation
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.world import World


def present(case: Case, world: World, calibration: Calibration, matchers: Sequence[str]) -> Presentation:
    assert case.turn is not None
    (subject,), tries, refusals = case.scene.subjects, [], set[str]()
    faults: dict[str, ExposureFault] = {}
    cameras: dict[ViewKind, str] = {}
    for capture, samples in face_samples_of(case, world, calibration, matchers):
        faults |= exposure_faults(world, capture)
        refusals.update(*(each.refusals for each in samples), () if samples else ("no_face",))
        cameras |= {kind: camera for each in samples for kind, camera in each.cameras.items()}
        if templates := templates_of(unambiguous_views(samples), matchers):
            tries.append({name: template.tobytes() for name, template in templates.items()})
    traits = Traits.of("evaluation", subject.identity or 0, subject)
    sex = "female" if traits.femininity > 0.5 else "male"
    participant = Participant(
        case.turn.role, case.turn.person, subject.shown_as, traits.age_years, sex, traits.skin_darkness
    )
    return Presentation(
        case.index,
        participant,
        world.room_light_share(np.array([0, 0, subject.distance_mm])),
        tries,
        sorted(refusals),
        exposure_faults=faults,
        irradiance=worst_irradiance(case.rig),
        cameras=cameras,
    )


def face_samples_of(
    case: Case, world: World, calibration: Calibration, matchers: Sequence[str]
) -> Iterator[tuple[Capture, list[FaceSample]]]:
    reader = SampleReader(calibration, {MATCHERS[name].view for name in matchers})
    for _, taken in captures_of(case, world, reader.should_flash):
        if isinstance(taken, Capture):
            yield taken, reader.samples(taken)


def unambiguous_views(samples: list[FaceSample]) -> dict[ViewKind, Array]:
    """As at a door, a capture in which one method finds two faces is of no use to that method."""
    kinds = [kind for each in samples for kind in each.views]
    return {kind: view for each in samples for kind, view in each.views.items() if kinds.count(kind) == 1}
