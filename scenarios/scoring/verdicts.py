"""Whether a run keeps its limits. To pass, the pipeline must have run, with something to measure."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from eyeshine.hardware.support.documents import unknown_key
from eyeshine.scenarios.cases.limits import Bounds, Limit
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.scoring.bias import MIN_FACES_FOR_BIAS
from eyeshine.scenarios.scoring.metric import Metric
from eyeshine.scenarios.scoring.metrics import ERROR_RATE, METRICS, interval_of, metrics_for
from eyeshine.scenarios.scoring.scores import Need, Scores
from eyeshine.scenarios.scoring.studies.factors import UnknownName
from eyeshine.scenarios.scoring.studies.study import Study

_WHY_NOT = {
    Need.POSES: "there is no truth",
    Need.RECORDING: "this is not a recording",
    Need.NO_TRUTH: "there is a truth",
    Need.CLOCK: "--align absorbs it",
    Need.DEVICES: "a recording cannot give it",
    Need.EVENTS: "no events are labelled; add --events FILE",
    Need.ZONES: "no zones are labelled",
    Need.LIDS: "no closed eyes are labelled",
}


@dataclass(frozen=True)
class Verdict:
    limit: Limit
    value: float | None
    passed: bool
    interval: tuple[float, float] | None = None
    why_unmeasured: str = ""
    cause: str = ""  # of a miss, where it is known

    @property
    def measured(self) -> str:
        if self.value is None:
            return f"not measured: {why}" if (why := self.why_unmeasured or self.cause) else "not measured"
        return shown(self.value, self.interval) + (f", as {self.cause}" if self.cause else "")


def shown(value: float | None, interval: tuple[float, float] | None = None) -> str:
    text = "-" if value is None else f"{value:.4g}"
    return f"{text} ({interval[0]:.3g} to {interval[1]:.3g})" if interval else text


def check_limits(scenario: Scenario) -> None:
    """That they, and the scenario's `by`, name what there is."""
    document, known = scenario.document, [each.name for each in metrics_for(bool(scenario.recognition))]
    for limit in chain(scenario.limits, *scenario.method_limits.values()):
        if limit.metric not in known:
            raise document.error(
                limit.key[: limit.key.index(limit.metric, 1) + 1], unknown_key(limit.metric, known)
            )
        if METRICS[limit.metric].is_share and max(limit.bounds.min or 0, limit.bounds.max or 0) > 1:
            raise document.error(limit.key, "is a share from 0 to 1, not a percentage")
        if scenario.recognition and limit.bounds.within:
            raise document.error([*limit.key, "within"], "is for pose scenarios")


def held_to_one_case(limits: Sequence[Limit]) -> list[Limit]:
    """Less those that only a population can keep or miss."""
    return [
        replace(each, bounds=each.bounds.model_copy(update={"each": None}))
        for each in limits
        if not METRICS[each.metric].is_of_many
    ]


def limits_on_one_case(limits: Sequence[Limit]) -> dict[str, Any]:
    """As a file holds them."""
    written = defaultdict(list)
    for limit in held_to_one_case(limits):
        written[limit.metric].append(limit.bounds.model_dump(exclude_defaults=True))
    return {name: own if len(own) > 1 else own[0] for name, own in written.items()}


def value_for(limit: Limit, scores: Scores) -> float | None:
    return METRICS[limit.metric].of(scores.within(limit.bounds.within))


def verdicts_on(limits: Sequence[Limit], study: Study, error_rate: float | None = None) -> list[Verdict]:
    """A limit with `each` gives one for each part. No error is allowed, unless a limit says so."""
    verdicts, error_rate = [], error_rate or METRICS[ERROR_RATE].of(study.scores)
    if error_rate and not any(each.metric == ERROR_RATE and each.bounds.max is not None for each in limits):
        verdicts.append(Verdict(Limit(ERROR_RATE, Bounds(max=0)), error_rate, False))
    for limit in limits:
        if why := _why_not(limit, study):
            verdicts.append(Verdict(limit, None, False, why_unmeasured=why))
            continue
        for arm, part in study.parts_for(limit).items():
            limited = {each.metric for each in limits if not arm or each.bounds.each == limit.bounds.each}
            verdicts.append(_verdict(replace(limit, arm=arm), part, limited))
    return verdicts


def on_one_case(verdicts: list[Verdict], scores: Scores) -> tuple[list[Verdict], list[Verdict]]:
    """Those that stand, and those to which a single case cannot speak."""
    # An attempt has only the metrics of its role. A face that has none of its metrics has missed them.
    has_any = scores.enrolled is not None or any(each.value is not None for each in verdicts)

    def is_skipped(each: Verdict) -> bool:
        is_beyond = METRICS[each.limit.metric].is_of_many or (each.value is None and has_any)
        return is_beyond and not each.why_unmeasured

    return [each for each in verdicts if not is_skipped(each)], list(filter(is_skipped, verdicts))


def _verdict(limit: Limit, whole: Scores, limited: Collection[str]) -> Verdict:
    """A metric that could not be measured misses its limit."""
    metric, scores = METRICS[limit.metric], whole.within(limit.bounds.within)
    value = metric.of(scores)
    is_missed = value is not None and limit.bounds.side_missed(value) != 0
    if not is_missed and metric.judges_results and (why := _why_empty(metric, scores, limited)):
        return Verdict(limit, None, False, why_unmeasured=why)
    passed, interval = value is not None and not is_missed, interval_of(metric, scores, value)
    cause = (
        why_unmeasured(metric, scores) if value is None else "" if passed else _why_lacking(metric, scores)
    )
    return Verdict(limit, value, passed, interval, cause=cause)


def why_unmeasured(metric: Metric, scores: Scores) -> str:
    """For one that has no value."""
    why = (
        _why_beyond(metric.needs, scores.has)
        or _why_empty(metric, scores, ())
        or _why_lacking(metric, scores)
        or _why_nothing_happened(metric, scores)
    )
    if not why and metric.basis and 0 < len(scores.found) < MIN_FACES_FOR_BIAS:
        return "it takes more faces"
    return why or "no result or truth in this run has what it takes"


def _why_nothing_happened(metric: Metric, scores: Scores) -> str:
    if metric.needs == Need.EVENTS:
        if scores.events:
            return "no event was warned of"
        return (
            "no event calls for a warning" if scores.watched_s else "it takes a stream whose events are known"
        )
    if metric.needs == Need.ZONES:
        return "no gaze has a true zone; the rig names the zones"
    if (
        metric.needs == Need.LIDS
        and len(states := {each.true_eyes_closed for each in scores.attentions}) == 1
    ):
        is_pooled = metric.name != "perclos_error" and None not in states
        return f"the eyes are never {'open' if True in states else 'closed'}" if is_pooled else ""
    return ""


def _why_lacking(metric: Metric, scores: Scores) -> str:
    return f"the pipeline gives no {metric.takes}" if metric.takes and scores.lacks(metric.takes) else ""


def _why_beyond(needs: Need, has: Need) -> str | None:
    if not (lacking := needs & ~has):
        return None
    otherwise = _WHY_NOT[Need.POSES] if Need.NO_TRUTH in has else "this truth cannot give it"
    return next((why for need, why in _WHY_NOT.items() if need in lacking), otherwise)


def _why_not(limit: Limit, study: Study) -> str | None:
    """Why this run could not have measured it."""
    bounds = limit.bounds
    needs = METRICS[limit.metric].needs | (Need.POSES if bounds.within or bounds.each else Need.NOTHING)
    if why := _why_beyond(needs, study.scores.has):
        return why
    try:
        study.parts_for(limit)
    except UnknownName:  # a recording may have borrowed a scenario's limits
        return f"nothing here is split by {', '.join(bounds.each or ())}"
    return None


def _why_empty(metric: Metric, scores: Scores, limited: Collection[str]) -> str | None:
    """A pipeline that finds nothing is never wrong. A scenario can expect that, by a limit that shows it."""
    if scores.enrolled == 0:
        return None if "enrolled_rate" in limited else "nobody was enrolled"
    if scores.captures and all(capture.error for capture in scores.captures):
        return "the pipeline always failed"
    if scores.captures and all(capture.fault or capture.error for capture in scores.captures):
        return None if "device_fault_rate" in limited else "no capture was taken"
    if metric.needs == Need.EVENTS and (
        "event_detected_rate" in limited or any(capture.shared_states for capture in scores.captures)
    ):
        return None  # a pipeline may give warnings and no faces
    if scores.faces and not scores.found and metric.name != "flash_rate":
        are_astray = any(capture.false_faces for capture in scores.captures)
        why = "faces were given, but none on a person" if are_astray else "no face was registered"
        return None if {"registered_rate", "detected_rate"} & set(limited) else why
    return None


def limit_words(verdicts: Sequence[Verdict]) -> str:
    """Of one case."""
    missed = [
        f"{each.limit.name} is {replace(each, interval=None).measured} ({each.limit.wanted})"
        for each in verdicts
        if not each.passed
    ]
    if missed:
        return f"The case misses the scenario's limits: {'; '.join(missed)}."
    return "The case keeps the scenario's limits." if verdicts else ""


def skipped_words(skipped: Sequence[Verdict]) -> str:
    return ", ".join(
        each.limit.name + ("" if each.value is None else f" ({shown(each.value)})") for each in skipped
    )
