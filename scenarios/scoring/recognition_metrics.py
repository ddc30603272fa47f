"""Scores a recognition scenario: every attempt against everyone who was enrolled."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import ConfigDict, with_config

from eyeshine.hardware.rig.irradiance import Irradiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.recognition.matchers import BASELINES, MATCHERS, Templates
from eyeshine.pipeline.recognition.roster import Roster, threshold
from eyeshine.pipeline.recognition.views import ViewKind
from eyeshine.scenarios.cases.recognition_plan import Role
from eyeshine.scenarios.scoring.exposure import ExposureFault
from eyeshine.scenarios.scoring.eye_safety import IRRADIANCE_METRICS, irradiance_samples
from eyeshine.scenarios.scoring.pose_metrics import (
    Intervals,
    Metrics,
    Samples,
    is_share,
    known,
    reduced,
    wilson,
)

VERIFIED_AT = 0.001
CMC_RANKS = 20

RECOGNITION_METRICS = {
    "cases": "Attempts and enrolment sittings",
    "enrolled_rate": "Share of enrolment sittings that gave a template",
    "usable_rate": "Share of live attempts with a usable face",
    "verified_rate": "Share of clients' attempts that score above 99.9 % of the wrong pairs",
    "rank1_rate": "Share of clients' attempts whose best score is their own",
    "equal_error_rate": "Where the share of clients not identified equals that of strangers accepted",
    "client_accept_rate": "Share of clients' attempts accepted as themselves, at the default threshold",
    "misidentified_rate": "Share of clients' attempts accepted as someone else",
    "stranger_accept_rate": "Share of strangers' attempts accepted",
    "picture_accept_rate": "Share of attempts with a photograph or a screen that are accepted",
    "room_light_share": "Mean share of the light on the face that is not the rig's",
    "rank1_error_ratio_to_crop": "Rank-1 errors over those of a 2D eye-aligned thermal crop",
    **IRRADIANCE_METRICS,
}
NEEDS_CROP = "rank1_error_ratio_to_crop"


@dataclass(frozen=True)
class Participant:
    role: Role
    person: int
    shown_as: str
    age_years: float
    sex: str
    skin_darkness: float

    @property
    def groups(self) -> tuple[str, ...]:
        age = ("18 to 39", "40 to 59", "60 and over")[(self.age_years >= 40) + (self.age_years >= 60)]
        skin = ("light", "medium", "dark")[(self.skin_darkness >= 0.3) + (self.skin_darkness >= 0.6)]
        return f"age {age}", f"sex {self.sex}", f"skin {skin}"


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True)
class Presentation:
    """One case: a person, or a picture of one, comes before the rig to enrol or to make an attempt."""

    case: int
    sitter: Participant
    room_light_share: float
    tries: list[dict[str, bytes]]  # for each usable capture, each matcher's template
    refusals: list[str]
    exposure_faults: dict[str, ExposureFault] = field(default_factory=dict)  # by frame
    irradiance: Irradiance | None = None
    cameras: dict[ViewKind, str] = field(default_factory=dict)

    def templates(self, matchers: Sequence[str]) -> list[Templates]:
        decoded = [
            {name: np.frombuffer(each[name], "<f2") for name in matchers if name in each}
            for each in self.tries
        ]
        return [templates for templates in decoded if templates]


@dataclass(frozen=True)
class AttemptScore:
    case: int
    sitter: Participant
    room_light_share: float
    refusals: list[str]
    own_score: float | None
    other_score: float | None  # the best against anyone else
    rank: int | None
    verified: bool | None  # None without a wrong pair to set the threshold by
    accepted_as: int | None
    irradiance: Irradiance | None = None

    @property
    def is_live(self) -> bool:
        return self.sitter.shown_as == "person"


@dataclass(frozen=True)
class RecognitionScore:
    attempts: list[AttemptScore]
    metrics: Metrics
    roc: list[tuple[float, float]] = field(default_factory=list)  # false accepts and verified, as shares
    cmc: list[float] = field(default_factory=list)
    groups: dict[str, dict[str, float | None]] = field(default_factory=dict)


def score_recognition(
    presentations: list[Presentation], enrolled: int, matchers: Sequence[str]
) -> RecognitionScore:
    enrolment = [each for each in presentations if each.sitter.role == "enrolment"]
    tried = [each for each in presentations if each.sitter.role != "enrolment"]
    scores, decisions = _scores(enrolment, tried, enrolled, matchers)
    is_own = np.array([each.sitter.person for each in tried], int)[:, None] == np.arange(enrolled)
    is_live = np.array([each.sitter.shown_as == "person" for each in tried], bool)
    is_wrong_pair = ~is_own & is_live[:, None] & np.isfinite(scores)
    wrong = np.sort(scores[is_wrong_pair])[::-1]
    own, other = (np.where(mask, scores, -np.inf).max(1) for mask in (is_own, ~is_own))
    bar, enrolled_people = _bar(wrong, VERIFIED_AT), len({each.sitter.person for each in enrolment})
    attempts = [
        AttemptScore(
            each.case,
            each.sitter,
            each.room_light_share,
            each.refusals,
            _finite(own[index]),
            _finite(other[index]),
            int((scores[index] >= own[index]).sum()) if np.isfinite(own[index]) else None,
            bool(own[index] > bar) if enrolled_people > 1 else None,
            decisions[index],
            each.irradiance,
        )
        for index, each in enumerate(tried)
    ]
    clients, strangers = is_own.any(1) & is_live, ~is_own.any(1) & is_live
    metrics = reduced(
        attempt_samples(attempts) | known(enrolled_rate=(bool(e.templates(matchers)) for e in enrolment))
    )
    metrics |= {
        "cases": len(presentations),
        "equal_error_rate": _equal_error(np.where(own > other, own, -np.inf)[clients], other[strangers]),
    }
    metrics = {name: metrics.get(name) for name in RECOGNITION_METRICS}
    if not clients.any() or not len(wrong):
        return RecognitionScore(attempts, metrics)
    roc = [
        (rate, float(np.mean(own[clients] > _bar(wrong, rate))))
        for rate in np.geomspace(1 / len(wrong), 1, 40)
    ]
    ranks = np.array([each.rank or np.inf for each in attempts])[clients]
    cmc = [float(np.mean(ranks <= rank)) for rank in range(1, min(CMC_RANKS, enrolled) + 1)]
    return RecognitionScore(
        attempts, metrics, roc, cmc, _by_group(attempts, enrolment, is_wrong_pair, scores > bar)
    )


def attempt_samples(attempts: Sequence[AttemptScore]) -> Samples:
    live = [each for each in attempts if each.is_live]
    clients = [each for each in live if each.sitter.role == "client"]
    return known(
        usable_rate=((each.own_score, each.other_score) != (None, None) for each in live),
        verified_rate=(each.verified for each in clients),
        rank1_rate=(each.rank == 1 for each in clients),
        client_accept_rate=(each.accepted_as == each.sitter.person for each in clients),
        misidentified_rate=(each.accepted_as not in (None, each.sitter.person) for each in clients),
        stranger_accept_rate=(
            each.accepted_as is not None for each in live if each.sitter.role == "stranger"
        ),
        picture_accept_rate=(each.accepted_as is not None for each in attempts if not each.is_live),
        room_light_share=(each.room_light_share for each in attempts),
        **irradiance_samples(each.irradiance for each in attempts),
    )


def summarise_attempts(attempts: Sequence[AttemptScore]) -> Metrics:
    """Of some of a run's attempts, at the thresholds of the whole run."""
    scores = np.nan_to_num(np.array([(a.own_score, a.other_score) for a in attempts], float), nan=-np.inf)
    roles, (own, other) = np.array([each.sitter.role if each.is_live else "" for each in attempts]), scores.T
    clients, strangers = np.where(own > other, own, -np.inf)[roles == "client"], other[roles == "stranger"]
    metrics = reduced(attempt_samples(attempts))
    metrics |= {"cases": len(attempts), "equal_error_rate": _equal_error(clients, strangers)}
    return {name: metrics.get(name) for name in RECOGNITION_METRICS}


def recognition_intervals(metrics: Metrics, attempts: Sequence[AttemptScore], enrolled: int) -> Intervals:
    """For each rate. They count people, since one person's attempts succeed or fail together."""
    by_person = defaultdict(list)
    for attempt in attempts:
        by_person[attempt.sitter.person].append(attempt)
    people = Counter(
        name for own in by_person.values() for name, values in attempt_samples(own).items() if values
    )
    people["equal_error_rate"] = min(people["rank1_rate"], people["stranger_accept_rate"])
    people["enrolled_rate"] = enrolled
    return {
        name: wilson(value, people[name])
        for name, value in metrics.items()
        if is_share(name) and value is not None and people[name]
    }


def _scores(
    enrolment: list[Presentation], tried: list[Presentation], enrolled: int, matchers: Sequence[str]
) -> tuple[Array, list[int | None]]:
    """Each attempt's best score against each person, and whom its first accepted capture was taken for."""
    views = [
        (str(each.sitter.person), name, template, each.cameras.get(MATCHERS[name].view))
        for each in enrolment
        for templates in each.templates(matchers)
        for name, template in templates.items()
    ]

    def seen_by(matcher: str, camera: str) -> list[tuple[str, Array]]:
        return [
            (person, template) for person, name, template, own in views if (name, own) == (matcher, camera)
        ]

    is_baseline = set(matchers) <= set(BASELINES)  # those are scored as they were published
    roster = Roster((view[:3] for view in views), None if is_baseline else seen_by)
    people, decisions = np.array(roster.names, int), list[int | None]()
    scores = np.full((len(tried), enrolled), -np.inf, np.float32)
    for row, presentation in zip(scores, tried, strict=True):
        tries = np.array(
            [roster.scores(templates, presentation.cameras) for templates in presentation.templates(matchers)]
        )
        if tries.size:
            row[people] = tries.max(0)
        accepted = (each for each in tries if each.max(initial=-np.inf) >= threshold(len(people)))
        decisions.append(next((int(people[each.argmax()]) for each in accepted), None))
    return scores, decisions


def _bar(falling: Array, share: float) -> float:
    """The score that this share of the wrong pairs are above."""
    return float(falling[min(int(share * len(falling)), len(falling) - 1)]) if len(falling) else np.inf


def _equal_error(clients: Array, strangers: Array) -> float | None:
    if not len(clients) or not len(strangers):
        return None
    bars = np.concatenate([clients, strangers])
    rejected = np.searchsorted(np.sort(clients), bars, "right") / len(clients)
    accepted = (len(strangers) - np.searchsorted(np.sort(strangers), bars, "right")) / len(strangers)
    return float(np.maximum(rejected, accepted).min())


def _by_group(
    attempts: list[AttemptScore], enrolment: list[Presentation], is_wrong_pair: Array, is_over: Array
) -> dict[str, dict[str, float | None]]:
    """At the threshold of `verified_rate`: clients missed, and wrong pairs accepted within the group."""
    table: dict[str, dict[str, float | None]] = {}
    for group in sorted({group for each in attempts for group in each.sitter.groups}):
        rows = [index for index, each in enumerate(attempts) if group in each.sitter.groups]
        pairs = np.ix_(
            rows, sorted({each.sitter.person for each in enrolment if group in each.sitter.groups})
        )
        own = [attempts[row] for row in rows]
        if verified := attempt_samples(own)["verified_rate"]:
            people = len(
                {each.sitter.person for each in own if each.is_live and each.sitter.role == "client"}
            )
            missed, wrong = 1 - float(np.mean(verified)), is_over[pairs][is_wrong_pair[pairs]]
            table[group] = {
                "attempts": len(verified),
                "people": people,
                "missed": missed,
                **dict(zip(("missed_low", "missed_high"), wilson(missed, people), strict=True)),
                "false_accepts": float(wrong.mean()) if len(wrong) else None,
            }
    return table


def _finite(score: float) -> float | None:
    return round(float(score), 3) if np.isfinite(score) else None
