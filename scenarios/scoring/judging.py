"""Writes onto a stream's captures what only the whole stream can tell, so that any part of it is scored."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from eyeshine.scenarios.scoring.events import placed_events
from eyeshine.scenarios.scoring.records import AttentionScore, CaptureScore, EventScore, FaceScore
from eyeshine.scenarios.scoring.series import streams_in

PERCLOS_WINDOW_S = 60.0  # the usual one

FacePlace = tuple[int, int | None]  # of a capture in its stream, and of any face in that


def with_streams_judged(captures: list[CaptureScore]) -> list[CaptureScore]:
    """Those that have been judged stay as they are, and so does a capture that stands alone."""
    if len(captures) < 2 or not any(each.continues and _awaits_judgement(each) for each in captures):
        return captures
    return [
        capture
        for stream in streams_in(captures)
        for capture in (judged_stream(stream) if any(map(_awaits_judgement, stream)) else stream)
    ]


def judged_stream(stream: Sequence[CaptureScore]) -> list[CaptureScore]:
    """The captures are on one clock, and may have breaks between them."""
    if len(stream) < 2:
        return list(stream)
    events, errors = defaultdict[FacePlace, list[EventScore]](list), dict(_perclos_errors(stream))
    for each in placed_events(stream) if stream[0].open_events is not None else ():
        people = len(stream[each.capture].faces)
        subject = 0 if people == 1 else each.subject if (each.subject or 0) < people else None
        events[each.capture, subject].append(each.score)

    def judged(place: FacePlace, face: FaceScore) -> FaceScore:
        if place not in events and place not in errors:
            return face
        attention = face.attention and replace(face.attention, perclos_error=errors.get(place))
        return replace(face, attention=attention, events=tuple(events.get(place, ())))

    return [
        replace(
            capture,
            faces=[judged((at, subject), face) for subject, face in enumerate(capture.faces)],
            shared_events=tuple(events.get((at, None), ())),
            watched_s=0.0 if capture.fault or capture.error else span_s,
        )
        for at, (capture, span_s) in enumerate(zip(stream, _spans_s(stream), strict=True))
    ]


def _awaits_judgement(capture: CaptureScore) -> bool:
    has_truth = capture.open_events is not None or any(map(_knows_lids, capture.faces))
    return has_truth and capture.watched_s is None


def _knows_lids(face: FaceScore) -> bool:
    return face.attention is not None and face.attention.true_eyes_closed is not None


def _spans_s(stream: Sequence[CaptureScore]) -> list[float]:
    """Until the next capture. Before a break and at the end, the usual interval."""
    steps_s = [(later.time_s or 0.0) - (earlier.time_s or 0.0) for earlier, later in pairwise(stream)]
    usual_s = sorted(steps_s)[(len(steps_s) - 1) // 2]
    spans_s = [
        step_s if later.continues else usual_s for step_s, later in zip(steps_s, stream[1:], strict=True)
    ]
    return [*spans_s, usual_s]


def _perclos_errors(stream: Sequence[CaptureScore]) -> Iterator[tuple[FacePlace, float]]:
    """The windows are of one length, so that no short one is left over."""
    first_s, last_s = stream[0].time_s or 0.0, stream[-1].time_s or 0.0
    count = max(math.ceil((last_s - first_s) / PERCLOS_WINDOW_S), 1)
    windows = defaultdict[tuple[int, int], dict[FacePlace, AttentionScore]](dict)
    for at, capture in enumerate(stream):
        window = min(int(count * ((capture.time_s or 0.0) - first_s) / (last_s - first_s)), count - 1)
        for subject, face in enumerate(capture.faces):
            if face.attention and _knows_lids(face):
                windows[window, subject][at, subject] = face.attention
    for moments in windows.values():
        error = _perclos_error(list(moments.values()))
        yield from ((place, error) for place in moments)


def _perclos_error(moments: Sequence[AttentionScore]) -> float:
    """Moments with no answer count whichever way makes it greater, so that silence gains nothing."""
    excess = sum(bool(each.eyes_closed) - bool(each.true_eyes_closed) for each in moments)
    unanswered = sum(each.eyes_closed is None for each in moments)
    return max(abs(excess), abs(excess + unanswered)) / len(moments)
