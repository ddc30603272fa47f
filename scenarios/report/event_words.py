"""Events, gaze zones and closed eyes in words."""

from collections import Counter

from eyeshine.scenarios.scoring.records import AttentionScore, EventScore, EventVerdict
from eyeshine.scenarios.scoring.scores import Scores

VERDICT_WORDS: dict[EventVerdict, str] = {
    "in_time": "In time",
    "late": "Late",
    "missed": "Missed",
    "cut_off": "Cut off",
    "false": "False",
    "lingering": "Left raised",
}
_LIDS = {True: "eyes closed", False: "eyes open", None: ""}


def event_words(event: EventScore) -> str:
    """A sentence without its full stop."""
    name, lasted = f"The warning {event.warning}", f"{event.end_s - event.start_s:.2f} s"
    if event.is_false:
        why = "with no event that calls for it" if event.verdict == "false" else "after its event had closed"
        return f"{name} was raised for {lasted} {why}"
    due = f"{name} was due within {event.within_s:.4g} s"
    if event.latency_s is not None:
        return f"{due}, and rose after {event.latency_s:.2f} s"
    return f"{due}, and " + ("the stream ended first" if event.verdict == "cut_off" else "did not rise")


def tally_words(scores: Scores) -> str:
    counts, watched_s = Counter(each.verdict for each in scores.events), scores.watched_s
    parts = [
        f"{counts['in_time']} of {counts.total()} warned of in time" if counts else "none calls for a warning"
    ]
    parts += [
        f"{counts[each]} {VERDICT_WORDS[each].lower()}"
        for each in ("late", "missed", "cut_off")
        if counts[each]
    ]
    watched = f"{watched_s:.1f} s" if watched_s < 120 else f"{watched_s / 60:.1f} min"
    return f"{', '.join(parts)}; {len(scores.false_events)} false in {watched}"


def true_attention_words(attention: AttentionScore) -> str:
    return _words(attention.true_zone, attention.true_eyes_closed)


def found_attention_words(attention: AttentionScore) -> str:
    return _words(attention.zone, attention.eyes_closed)


def _words(zone: str | None, are_closed: bool | None) -> str:
    return ", ".join(filter(None, [zone and f"zone {zone}", _LIDS[are_closed]]))
