"""A recognition scenario: each case gives templates, which are matched once everyone is enrolled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import cast

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.truth import ExposureFault
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.api import Pipeline
from eyeshine.pipeline.recognition.matchers import BASELINES, MATCHERS, Templates, matchers_for, templates_of
from eyeshine.pipeline.recognition.samples import FaceSample, SampleReader
from eyeshine.pipeline.recognition.views import ViewKind
from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.pipelines import BuiltInMethod
from eyeshine.scenarios.running.twin_take import TwinTake
from eyeshine.scenarios.running.under_test import PipelineUnderTest
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.recognition import (
    EMBEDDING,
    Presentation,
    RecognitionScore,
    score_recognition,
)
from eyeshine.scenarios.scoring.records import Participant
from eyeshine.twin.people.traits import Traits

CROP, NEEDS_CROP = "2D crop", "rank1_error_ratio_to_crop"


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampled(Registration):
    samples: list[FaceSample]
    views: dict[ViewKind, Array]
    templates: Templates


class _Sampler:
    def __init__(self, calibration: Calibration, matchers: Sequence[str]) -> None:
        self._reader = SampleReader(calibration, {MATCHERS[name].view for name in matchers})
        self._matchers = matchers
        self.should_flash = self._reader.should_flash

    def register(self, capture: Capture) -> Sampled:
        samples = self._reader.samples(capture)
        views = unambiguous_views(samples)
        return Sampled([], samples=samples, views=views, templates=templates_of(views, self._matchers))


@dataclass(frozen=True)
class Recogniser(BuiltInMethod):
    matchers: Sequence[str] = ()

    def create(self, calibration: Calibration) -> Pipeline:
        return _Sampler(calibration, self.matchers)


def unambiguous_views(samples: list[FaceSample]) -> dict[ViewKind, Array]:
    """As at a door, a capture in which one method finds two faces is of no use to that method."""
    kinds = [kind for each in samples for kind in each.views]
    return {kind: view for each in samples for kind, view in each.views.items() if kinds.count(kind) == 1}


def _is_of(bands: set[str], matcher: str) -> bool:
    return bool(bands) if matcher == EMBEDDING else MATCHERS[matcher].view.split("_")[0] in bands


def systems_under_test(
    scenario: Scenario, tested: PipelineUnderTest, yardstick: bool
) -> dict[str, list[str]]:
    """The matchers whose scores each system fuses. The chosen method comes first."""
    assert scenario.recognition is not None
    band, method = scenario.recognition.band, tested.method
    bands = {"nir", "thermal"} if band == "both" else {str(band)}
    bands &= {camera.band for rig in scenario.rigs for camera in rig.cameras.values()}
    systems: dict[str, list[str]] = {tested.name: matchers_for(method) if method else [EMBEDDING]}
    if yardstick:
        systems |= {"paper": matchers_for("paper")} | {name: [name] for name in BASELINES}
        if len(bands) > 1:
            systems |= {f"{name} alone": [name] for name in matchers_for("fused")}
    if any(limit.metric == NEEDS_CROP for limit in scenario.limits_for(method)) or (
        yardstick and band == "thermal"
    ):
        systems[CROP] = ["thermal_crop"]
    in_bands = {system: [name for name in own if _is_of(bands, name)] for system, own in systems.items()}
    if not in_bands[tested.name]:
        cause = "needs a camera in that band; thermal also needs --method fused"
        raise scenario.document.error(["recognition", "band"], cause)
    return {system: own for system, own in in_bands.items() if own}


def refusals_of(result: Registration) -> tuple[str, ...]:
    """Why a user's result cannot be matched. As at a door, it must be one face that the pipeline trusts."""
    if len(result.faces) != 1:
        return ("several_faces" if result.faces else "no_face",)
    return result.faces[0].reasons or (("no_embedding",) if result.faces[0].embedding is None else ())


def joined(own: Presentation, other: Presentation) -> Presentation:
    """A user's tries, with the built-in matchers' on the same case."""
    return replace(own, tries=[*own.tries, *other.tries], cameras=other.cameras)


def misfits(presentations: Sequence[Presentation]) -> dict[int, str]:
    """By case: embeddings that cannot be compared with most of the others."""
    lengths = [
        (each.case, len(own[EMBEDDING]) // 4)
        for each in presentations
        for own in each.tries
        if EMBEDDING in own
    ]
    usual = mode([length for _, length in lengths] or [0])
    return {
        case: f"an embedding has {own} numbers, and others have {usual}"
        for case, own in lengths
        if own != usual
    }


def presentation_of(take: TwinTake, moments: Iterable[Moment]) -> Presentation:
    assert take.case.turn is not None
    (subject,), turn, tries, refusals = take.case.scene.subjects, take.case.turn, [], set[str]()
    faults, cameras = dict[str, ExposureFault](), dict[ViewKind, str]()
    for moment in moments:
        if isinstance(result := moment.result, Sampled) and moment.truth:
            faults |= moment.truth.exposure_faults
            refusals.update(
                *(each.refusals for each in result.samples), () if result.samples else ("no_face",)
            )
            cameras |= {kind: camera for each in result.samples for kind, camera in each.cameras.items()}
            tries += (
                [{name: own.tobytes() for name, own in result.templates.items()}] if result.templates else []
            )
        elif moment.capture and moment.truth:
            faults |= moment.truth.exposure_faults
            refusals.update(why_not := refusals_of(result))
            if not why_not:
                tries.append(
                    {EMBEDDING: unit(cast(Array, result.faces[0].embedding)).astype("<f4").tobytes()}
                )
    traits = Traits.of("evaluation", subject.identity or 0, subject)
    who = Participant(
        turn.role, turn.person, subject.shown_as, traits.age_years, traits.sex, traits.skin_darkness
    )
    share = take.world.room_light_share(np.array([0, 0, subject.distance_mm]))
    return Presentation(
        take.number, who, share, tries, sorted(refusals), faults, take.world.irradiance, cameras
    )


def scored_systems(
    scenario: Scenario,
    systems: dict[str, list[str]],
    presentations: list[Presentation],
    is_whole: bool,
    cosine: float | None,
) -> dict[str, RecognitionScore]:
    assert scenario.recognition is not None
    scored = {
        name: score_recognition(presentations, scenario.recognition.enrolled, own, is_whole, cosine)
        for name, own in systems.items()
    }
    chosen, rank1 = next(iter(scored.values())).scores, METRICS["rank1_rate"]
    if CROP in scored and (by_crop := rank1.of(scored[CROP].scores) or 0) < 1:
        chosen.given[NEEDS_CROP] = (1 - (rank1.of(chosen) or 0)) / (1 - by_crop)
    return scored
