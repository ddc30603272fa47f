"""The working of those metrics that take more than a line of the table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from eyeshine.hardware.rig.faults import names_a_fault
from eyeshine.scenarios.scoring.records import FaceScore
from eyeshine.scenarios.scoring.scores import Scores

# A slope through fewer faces, or through gazes that differ less, is mostly noise.
MIN_FACES_FOR_GAIN, MIN_SD_FOR_GAIN_DEG = 10, 3.0
FRONTAL_YAW_BANDS_DEG = (15, 22.5, 30, 45, 180)
_MIN_FACES_IN_BAND = 5
NO_ANSWER = "no answer"


def covered(errors: Sequence[float] | None, half_widths: Sequence[float] | None) -> Iterator[bool]:
    return (abs(error) <= half for error, half in zip(errors or (), half_widths or (), strict=False))


def gaze_gain(scores: Scores, axis: int) -> float | None:
    """Within the head, since in the rig frame the head's own turn would hide eyes that seem not to move."""
    pairs = [(each.true_deg[axis], each.found_deg[axis]) for each in scores.gazes if each.found_deg]
    true, found = np.reshape(pairs, (-1, 2)).T
    if len(true) < MIN_FACES_FOR_GAIN or true.std() < MIN_SD_FOR_GAIN_DEG:
        return None
    return float(np.mean((true - true.mean()) * found) / true.var())


def openings_given(scores: Scores) -> Iterator[bool]:
    for gaze in (face.gaze for face in scores.faces):
        yield from (
            (eye < len(gaze.opening_errors_mm) for eye in range(gaze.true_openings)) if gaze else [False] * 2
        )


def lids_found(scores: Scores, are_closed: bool) -> list[bool]:
    return [
        each.eyes_closed == are_closed for each in scores.attentions if each.true_eyes_closed == are_closed
    ]


def closed_eye_accuracy(scores: Scores) -> float | None:
    """Eyes are seldom closed, so a plain share would favour a pipeline that always says open."""
    closed, opened = lids_found(scores, True), lids_found(scores, False)
    return float(np.mean(closed) + np.mean(opened)) / 2 if closed and opened else None


def zone_confusion(scores: Scores) -> dict[str, dict[str, int]]:
    """Counts of faces by the true zone, and then by the answer."""
    counts = defaultdict[str, Counter[str]](Counter)
    for each in scores.attentions:
        if each.true_zone:
            counts[each.true_zone][each.zone or NO_ANSWER] += 1
    return {zone: dict(counts[zone].most_common()) for zone in sorted(counts)}


def ratio_to_paper(scores: Scores) -> float | None:
    pairs = zip(scores.faces, (face for capture in scores.yardstick for face in capture.faces), strict=False)
    errors = ((own.angle_errors_deg, paper.angle_errors_deg) for own, paper in pairs)
    both = [(own, paper) for own, paper in errors if own and paper]
    return float(np.divide(*np.abs(both).mean((0, 2)))) if both else None


def frontal_ratio(scores: Scores) -> float | None:
    ratios = []
    for low, high in pairwise(FRONTAL_YAW_BANDS_DEG):
        in_band = (face for face in scores.faces if low <= abs(face.yaw_deg) < high)
        errors = [(face.frontal_error_k, face.crop_error_k) for face in in_band if face.crop_error_k]
        if len(errors) >= _MIN_FACES_IN_BAND:
            ratios.append(float(np.divide(*np.array(errors).mean(0))))
    return max(ratios, default=None)


def is_false_alarm(face: FaceScore) -> bool | None:
    if face.true_faults is None:
        return None
    return any(names_a_fault(reason) and reason not in face.true_faults for reason in face.reasons)


def errors_k(scores: Scores, *regions: str) -> list[float]:
    return [
        abs(each.errors_k[name]) for each in scores.temperatures for name in regions if name in each.errors_k
    ]


def temperatures_given(scores: Scores, *regions: str) -> list[bool]:
    return [
        name in each.errors_k for each in scores.temperatures for name in regions if name in each.in_sight
    ]


def equal_error(scores: Scores) -> float | None:
    if not scores.clients or not scores.strangers:
        return None
    own, other = np.nan_to_num(
        np.array([(a.own_score, a.other_score) for a in scores.clients], float), nan=-np.inf
    ).T
    clients = np.sort(np.where(own > other, own, -np.inf))
    strangers = np.sort(
        [-np.inf if each.other_score is None else each.other_score for each in scores.strangers]
    )
    bars = np.concatenate([clients, strangers])
    rejected = np.searchsorted(clients, bars, "right") / len(clients)
    accepted = (len(strangers) - np.searchsorted(strangers, bars, "right")) / len(strangers)
    return float(np.maximum(rejected, accepted).min())
