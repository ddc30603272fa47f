"""The cards of a recognition scenario: who was let in or turned away wrongly, and at which stage."""

from dataclasses import replace
from functools import partial

import numpy as np

from eyeshine.hardware.capture import Capture
from eyeshine.pipeline.recognition.samples import FaceSample
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.cards import LISTED_IN_GROUP, SHOWN_IN_GROUP, Card, CardGroup, Tone
from eyeshine.scenarios.report.commands import replay_from_anywhere
from eyeshine.scenarios.report.exhibits import Exhibit
from eyeshine.scenarios.report.figures import Picture, PictureRow, whole_frames
from eyeshine.scenarios.report.overlays import found_overlays, joined
from eyeshine.scenarios.report.pose_cards import Replay
from eyeshine.scenarios.report.reasons import blames_the_rig
from eyeshine.scenarios.report.stages import Stage
from eyeshine.scenarios.running.presentation import face_samples_of, unambiguous_views
from eyeshine.scenarios.running.runner import Options, Outcome
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.limits import shown
from eyeshine.scenarios.scoring.recognition_evaluator import RecognitionEvaluator
from eyeshine.scenarios.scoring.recognition_metrics import AttemptScore

# The refusals of each stage, from the last stage back. Any other is of the image's quality.
_STAGES = {
    "Signs of life": {"no_depth", "no_reflex", "no_warmth", "too_far"},
    "Pose": {"turned_away"},
    "Detection": {"no_face", "several_faces", "no_nir_face"},
    "Flash": {"no_flash"},
}


def attempt_groups(outcome: Outcome, workers: Workers) -> list[CardGroup]:
    attempts = outcome.systems[outcome.options.method].attempts
    by_own = sorted(filter(_is_client, attempts), key=lambda each: _score(each.own_score))
    by_best = sorted(attempts, key=lambda each: (-_best_score(each), "no_face" in each.refusals))
    let_in = [each for each in by_best if each.accepted_as is not None and not _is_right(each)]
    turned_away = [each for each in by_own if each.accepted_as is None]
    impostors = [each for each in by_best if not _is_client(each) and _is_right(each)]
    accepted = list(filter(_is_right, by_own))
    chosen = (
        ("accepted", "Wrongly accepted", len(let_in), let_in[:LISTED_IN_GROUP]),
        ("refused", "Clients turned away", len(turned_away), turned_away[:LISTED_IN_GROUP]),
        ("impostors", "Nearest impostors", None, impostors[:2]),
        ("typical", "A typical case", None, accepted[len(accepted) // 2 :][:1]),
    )
    pictured = [each for *_, own in chosen for each in own[:SHOWN_IN_GROUP]]
    replay = Replay(outcome.scenario, outcome.options, workers.isolation)
    played = workers.in_order(partial(_exhibit, replay), pictured)
    exhibits = {each.case: exhibit for each, exhibit in zip(pictured, played, strict=True)}
    groups = []
    for name, title, count, own in chosen:
        if cards := [_card(outcome, each, exhibits.get(each.case, Exhibit())) for each in own]:
            groups.append(CardGroup(name, title, count, cards[:SHOWN_IN_GROUP], cards[SHOWN_IN_GROUP:]))
    return groups


def _is_client(attempt: AttemptScore) -> bool:
    return attempt.is_live and attempt.sitter.role == "client"


def _is_right(attempt: AttemptScore) -> bool:
    return attempt.accepted_as == (attempt.sitter.person if _is_client(attempt) else None)


def _score(score: float | None) -> float:
    return -np.inf if score is None else score


def _best_score(attempt: AttemptScore) -> float:
    return max(_score(attempt.own_score), _score(attempt.other_score))


def _card(outcome: Outcome, attempt: AttemptScore, exhibit: Exhibit) -> Card:
    sitter, is_accepted = attempt.sitter, attempt.accepted_as is not None
    who = f"person {sitter.person}, a {sitter.role}"
    facts = (
        f"This is {who}." if attempt.is_live else f"This is a {sitter.shown_as.replace('_', ' ')} of {who}."
    )
    if np.isfinite(_best_score(attempt)):
        own = "" if attempt.own_score is None else f"{shown(attempt.own_score)} against themselves and "
        facts += f" The score is {own}{shown(attempt.other_score)} at best against anyone else."
    tone: Tone = "pass" if _is_right(attempt) else "fail"
    return Card(
        f"Case {attempt.case}",
        tone,
        f"{'Rightly' if _is_right(attempt) else 'Wrongly'} {'accepted' if is_accepted else 'turned away'}",
        facts,
        f"accepted as person {attempt.accepted_as}" if is_accepted else "unknown",
        () if is_accepted else attempt.refusals,
        replace(exhibit, stage=attempt_stage(attempt)),
        {"Replay": replay_from_anywhere(outcome.scenario, outcome.options, attempt.case)},
    )


def attempt_stage(attempt: AttemptScore) -> Stage | None:
    if _is_right(attempt):
        return None
    if not attempt.is_live:
        return Stage("Signs of life", "No test that this rig can make told the picture from a person.")
    if attempt.accepted_as is not None:
        return Stage("Matching", f"The score against person {attempt.accepted_as} reached the threshold.")
    if attempt.own_score is not None:
        return Stage("Matching", "The face was usable, but its score stayed under the threshold.")
    if attempt.other_score is not None or not attempt.refusals:
        return Stage(
            "Enrolment", "This person's enrolment gave no template that the attempt can be held against."
        )
    refusals = set(attempt.refusals)
    if any(map(blames_the_rig, refusals)):
        name = "Rig"
    elif refusals.difference(*_STAGES.values()):
        name = "Image quality"
    else:
        name = next(name for name, own in _STAGES.items() if own & refusals)
    return Stage(name, "No capture of the attempt got past this stage, so nothing was matched.")


def _exhibit(replay: Replay, attempt: AttemptScore) -> Exhibit:
    return replay.guarded(partial(_sittings, replay.scenario, replay.options, attempt))


def _sittings(scenario: Scenario, options: Options, attempt: AttemptScore) -> Exhibit:
    """The attempt, and the enrolment of the person who was accepted, or who should have been."""
    assert scenario.recognition is not None
    sittings, plan = {"Attempt": attempt.case}, scenario.recognition
    person = attempt.sitter.person if attempt.accepted_as is None else attempt.accepted_as
    if person < plan.enrolled:
        sittings[f"Enrolment of person {person}"] = len(scenario) - plan.templates * (plan.enrolled - person)
    return Exhibit(
        rows=[PictureRow(title, _pictures(scenario, options, case)) for title, case in sittings.items()]
    )


def _pictures(scenario: Scenario, options: Options, index: int) -> list[Picture]:
    """Of the first capture that can be matched, or else of the first."""
    evaluator = RecognitionEvaluator(scenario, options.method, options.yardstick)
    case, matchers = scenario.case(index), evaluator.systems_under_test()[options.method]
    believed, chosen = options.believed_calibration(case), list[tuple[Capture, list[FaceSample]]]()
    for capture, samples in face_samples_of(case, case.world(options.renderer), believed, matchers):
        if unambiguous_views(samples):
            chosen = [(capture, samples)]
            break
        chosen = chosen or [(capture, samples)]
    for capture, samples in chosen:
        overlays = joined(found_overlays(capture, believed, each.face, "") for each in samples)
        views = [
            Picture.of(f"{kind.replace('_', ' ')} view", "stretched", view)
            for kind, view in unambiguous_views(samples).items()
        ]
        return views + whole_frames(capture, overlays)
    return []
