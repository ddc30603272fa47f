"""The part of a report on events and gaze zones: what failed, the time lines and the confusion table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eyeshine.scenarios.report.event_lanes import as_drawn, event_timeline, tells_of_attention
from eyeshine.scenarios.report.event_words import VERDICT_WORDS, event_words, tally_words
from eyeshine.scenarios.report.html import rendered
from eyeshine.scenarios.report.lanes import Timeline
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.measures import NO_ANSWER, zone_confusion
from eyeshine.scenarios.scoring.records import CaptureScore, EventScore
from eyeshine.scenarios.scoring.series import streams_in

STREAMS_SHOWN, FAILURES_SHOWN, FAILURES_LISTED, MAX_ZONES_SHOWN = 6, 10, 200, 40
CLOSE_UPS, CLOSE_UP_S, LONG_STREAM_S = 3, 30.0, 90.0
_LEAD_S = 8.0  # of a close-up, before its event

ScoredStream = Sequence[CaptureScore]


@dataclass(frozen=True)
class FailedEvent:
    stream: str  # its title
    at_s: float  # from the stream's first capture
    verdict: str
    words: str


def events_html(outcome: Outcome) -> str:
    """Empty unless there is a script, a zone, an event or a warning."""
    scores, is_labelled = outcome.study.scores, bool(outcome.recording and outcome.recording.events_file)
    streams = [scores.captures] if is_labelled else streams_in(scores.captures)
    told = [each for each in streams if len(each) > 1 and (is_labelled or tells_of_attention(each))]
    told.sort(key=_badness, reverse=True)
    confusion = zone_confusion(scores)
    if not told and not confusion:
        return ""
    failures = [
        FailedEvent(
            _title(outcome, each), _since_s(each, event), VERDICT_WORDS[event.verdict], event_words(event)
        )
        for each in told
        for event in _failed_in(each)
    ]
    shown = [each for each in told[:STREAMS_SHOWN] if _failed_in(each)] or told[:2]
    listed = failures[:FAILURES_LISTED]
    return rendered(
        "events.html",
        tally=tally_words(scores) if told and scores.watched_s else "",
        failures=(listed[:FAILURES_SHOWN], listed[FAILURES_SHOWN:]),
        failure_count=len(failures),
        streams=[(_title(outcome, each), list(_timelines(each))) for each in shown],
        stream_count=len(told),
        confusion=dict(list(confusion.items())[:MAX_ZONES_SHOWN]),
        answers=_answers(confusion),
    )


def _failed_in(stream: ScoredStream) -> list[EventScore]:
    failed = (event for capture in stream for event in capture.all_events if event.verdict != "in_time")
    return sorted(failed, key=lambda event: event.start_s)


def _badness(stream: ScoredStream) -> tuple[int, bool, float]:
    """By its failed events, and then by its wrong zones."""
    own = [face.attention for capture in stream for face in capture.faces if face.attention]
    wrong = sum(bool(each.true_zone) and each.zone != each.true_zone for each in own)
    return len(_failed_in(stream)), any(each.all_events for each in stream), wrong / len(stream)


def _title(outcome: Outcome, stream: ScoredStream) -> str:
    if outcome.recording:
        return f"Captures {stream[0].capture} to {stream[-1].capture}"
    arm = outcome.study.arm_of(stream[0].case)
    return f"Case {stream[0].case}" + (f" ({arm})" if arm else "")


def _since_s(stream: ScoredStream, event: EventScore) -> float:
    return event.start_s - (stream[0].time_s or 0.0)


def _timelines(stream: ScoredStream) -> Iterator[Timeline]:
    """The whole, and if that is too long to read, close-ups of its first failures."""
    yield as_drawn(whole := event_timeline(stream))
    starts_s: list[float] = []
    for event in _failed_in(stream) if whole.end_ms > 1000 * LONG_STREAM_S else ():
        if not starts_s or _since_s(stream, event) > starts_s[-1] + CLOSE_UP_S - _LEAD_S:
            starts_s.append(max(_since_s(stream, event) - _LEAD_S, 0.0))
    yield from (as_drawn(whole, 1000 * each, 1000 * (each + CLOSE_UP_S)) for each in starts_s[:CLOSE_UPS])


def _answers(confusion: dict[str, dict[str, int]]) -> list[str]:
    """The columns: the true zones, so that what is right lies on the diagonal, and then the commonest."""
    counts = sum(map(Counter, confusion.values()), Counter[str]())
    others = [name for name, _ in counts.most_common() if name != NO_ANSWER]
    return [
        *list(dict.fromkeys([*confusion, *others]))[:MAX_ZONES_SHOWN],
        *[NO_ANSWER] * (NO_ANSWER in counts),
    ]
