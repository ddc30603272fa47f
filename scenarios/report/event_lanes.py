"""A stream's script, truth, answers and warnings on one time line, from its first capture on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eyeshine.scenarios.report.event_words import VERDICT_WORDS
from eyeshine.scenarios.report.lanes import Bar, BarKind, Lane, Timeline
from eyeshine.scenarios.scoring.events import events_in
from eyeshine.scenarios.scoring.records import AttentionScore, CaptureScore, EventScore

MAX_PEOPLE_SHOWN, MAX_WARNINGS_SHOWN = 4, 12
_COLUMNS = 600  # of a lane, each of which shows at most one short bar of a kind
_DETAILED_BELOW_MS = 400  # a column; in wider ones, the marks round an event would hide its verdict
_LEAST_SPAN_S = 1e-3
Look = tuple[BarKind, str] | None  # of a moment: its kind of bar and its label, if it has one
_UNKNOWN = AttentionScore()


def tells_of_attention(stream: Sequence[CaptureScore]) -> bool:
    """Blinks alone are in every stream, and are not worth a time line."""
    return any(
        each.open_events or each.all_states or any(own.step or own.true_zone for own in _attentions(each))
        for each in stream
    )


def event_timeline(
    stream: Sequence[CaptureScore], unplayed_s: float = 0.0, now_s: float | None = None
) -> Timeline:
    """The captures have been judged. `unplayed_s` is what is yet to come of their case."""
    drawn, people = _Stream.of(stream), max(len(each.faces) for each in stream)
    rows = [
        replace(lane, name=f"person {subject}: {lane.name}") if people > 1 else lane
        for subject in range(min(people, MAX_PEOPLE_SHOWN))
        for lane in drawn.person_lanes(subject)
    ]
    warnings = drawn.warning_lanes(people > 1, is_whole=not unplayed_s)
    rows += [lane for own in list(warnings.values())[:MAX_WARNINGS_SHOWN] for lane in own]
    if now_s is not None:
        now = Bar("now", drawn.ms(now_s), drawn.ms(now_s))
        rows = [Lane(each.name, [*each.bars, now]) for each in rows]
    counts = {"people": people - MAX_PEOPLE_SHOWN, "warnings": len(warnings) - MAX_WARNINGS_SHOWN}
    notes = [f"{count} more {noun} are left out." for noun, count in counts.items() if count > 0]
    return Timeline(0.0, drawn.edges_ms[-1] + 1000 * unplayed_s, rows, notes)


def as_drawn(timeline: Timeline, start_ms: float | None = None, end_ms: float | None = None) -> Timeline:
    """All of it or a part, with no more bars than can be told apart, however long it is."""
    start_ms = timeline.start_ms if start_ms is None else max(start_ms, timeline.start_ms)
    end_ms = timeline.end_ms if end_ms is None else min(end_ms, timeline.end_ms)
    rows = [Lane(each.name, list(_thinned(each.bars, start_ms, end_ms))) for each in timeline.rows]
    return Timeline(start_ms, end_ms, rows, timeline.notes)


def _thinned(bars: Iterable[Bar], start_ms: float, end_ms: float) -> Iterator[Bar]:
    column_ms, taken = (end_ms - start_ms) / _COLUMNS, set[tuple[BarKind, float]]()
    for bar in (each for each in bars if each.end_ms >= start_ms and each.start_ms <= end_ms):
        if bar.kind in ("deadline", "allowed") and column_ms > _DETAILED_BELOW_MS:
            continue
        place = bar.kind, bar.start_ms // column_ms
        if bar.end_ms - bar.start_ms > column_ms or place not in taken:
            taken.add(place)
            yield replace(bar, start_ms=max(bar.start_ms, start_ms), end_ms=min(bar.end_ms, end_ms))


@dataclass(frozen=True)
class _Stream:
    captures: Sequence[CaptureScore]
    zero_s: float
    edges_ms: list[float]  # each capture's time, and then the end of the last

    @classmethod
    def of(cls, captures: Sequence[CaptureScore]) -> "_Stream":
        times_s = [each.time_s or 0.0 for each in captures]
        times_s.append(times_s[-1] + max(times_s[-1] - times_s[-2:][0], _LEAST_SPAN_S))
        return cls(captures, times_s[0], [1000 * (each - times_s[0]) for each in times_s])

    def ms(self, time_s: float) -> float:
        return 1000 * (time_s - self.zero_s)

    def bars(self, looks: Iterable[Look]) -> list[Bar]:
        """From a look for each capture."""
        bars, first = [], 0
        for look, own in groupby(looks):
            last = first + sum(1 for _ in own)
            if look:
                bars.append(Bar(look[0], self.edges_ms[first], self.edges_ms[last], look[1]))
            first = last
        return bars

    def person_lanes(self, subject: int) -> Iterator[Lane]:
        own = [(_attentions(each)[subject:] or [_UNKNOWN])[0] for each in self.captures]
        for name, look_of in _LOOKS.items():
            if bars := self.bars(map(look_of, own)):
                yield Lane(name, bars)

    def warning_lanes(self, is_crowd: bool, is_whole: bool) -> dict[str, list[Lane]]:
        """By name: when each was called for, above when it was raised."""
        called, false = defaultdict[str, list[Bar]](list), defaultdict[str, list[Bar]](list)
        raised = dict.fromkeys(name for each in self.captures for name in sorted(each.all_states))
        for event in events_in(self.captures):
            if event.within_s is not None or event.warning in raised:
                called[event.warning].append(Bar("allowed", self.ms(event.start_s), self.ms(event.closes_s)))
        for capture in self.captures:
            owners = [("", capture.shared_events)]
            owners += [(f"person {at}: " * is_crowd, face.events) for at, face in enumerate(capture.faces)]
            for whose, events in owners:
                for each in events:
                    (false if each.is_false else called)[each.warning] += self._of_event(
                        each, whose, is_whole
                    )
        names = sorted({*called, *raised}, key=lambda name: (name not in called, name))
        lanes: dict[str, list[Lane]] = {name: [] for name in names}
        for name in names[:MAX_WARNINGS_SHOWN]:
            looks: Iterator[Look] = (
                ("raised", "") if name in each.all_states else None for each in self.captures
            )
            lanes[name] += [Lane(f"{name} called for", called[name])] if name in called else []
            lanes[name].append(Lane(f"{name} raised", self.bars(looks) + false[name]))
        return lanes

    def _of_event(self, event: EventScore, whose: str, is_whole: bool) -> list[Bar]:
        start_ms, end_ms, words = (
            self.ms(event.start_s),
            self.ms(event.end_s),
            VERDICT_WORDS[event.verdict].lower(),
        )
        if event.verdict in ("false", "lingering"):
            return [Bar("false", start_ms, end_ms, whose + words)]
        kind: BarKind = "missed" if event.verdict == "cut_off" else event.verdict
        due_ms = start_ms + 1000 * (event.within_s or 0.0)
        if event.latency_s is not None:
            words += f", after {event.latency_s:.2f} s"
        elif event.verdict == "cut_off" and not is_whole:
            kind, words = "pending", ""
        return [Bar(kind, start_ms, end_ms, whose + words), Bar("deadline", due_ms, due_ms)]


def _attentions(capture: CaptureScore) -> list[AttentionScore]:
    return [face.attention or _UNKNOWN for face in capture.faces]


def _found_zone(own: AttentionScore) -> Look:
    if own.zone is None:
        return ("unanswered", "") if own.true_zone else None
    return (
        "step" if own.true_zone is None else "sound" if own.zone == own.true_zone else "mistaken"
    ), own.zone


def _found_closed(own: AttentionScore) -> Look:
    if own.true_eyes_closed is None:
        return ("step", "closed") if own.eyes_closed else None
    if own.eyes_closed is None:
        return "unanswered", ""
    if own.eyes_closed != own.true_eyes_closed:
        return "mistaken", "closed" if own.eyes_closed else "open"
    return ("sound", "closed") if own.eyes_closed else None


_LOOKS: dict[str, Callable[[AttentionScore], Look]] = {
    "script": lambda own: ("step", own.step) if own.step else None,
    "true zone": lambda own: ("true", own.true_zone) if own.true_zone else None,
    "found zone": _found_zone,
    "true lids": lambda own: ("true", "closed") if own.true_eyes_closed else None,
    "found lids": _found_closed,
}
