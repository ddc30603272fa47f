"""When a look away or closed eyes have lasted long enough for a warning."""

from collections import deque

from eyeshine.hardware.face.events import DISTRACTED, EYES_NOT_VISIBLE, MICROSLEEP, SLEEP

# Euro NCAP, Driver Engagement (2026).
LONG_GLANCE_S, GLANCES_S, GLANCES_WINDOW_S, RESETTING_S, SLEEP_S = 3.0, 10.0, 30.0, 4.0, 3.0
MICROSLEEP_S = 0.8  # a closure of 1 s is seen for about this long; a blink lasts under 0.5 s
UNSEEN_S = 1.0  # for the notice
# A spell ends once it has been contradicted for the first time, or has gone unseen for the second.
GLANCE_GAPS_S, CLOSURE_GAPS_S = (0.35, 1.0), (0.15, 0.35)
_ROUNDING_S, _SLACK_S = 1e-3, 0.35  # the second is lost at the two ends of a look at the road


class Spell:
    """How long something has held without a break."""

    def __init__(self, gaps_s: tuple[float, float]) -> None:
        self._most_contradicted_s, self._most_unseen_s = gaps_s
        self._length_s: float | None = None
        self._contradicted_s = self._unseen_s = 0.0

    def update(self, holds: bool | None, step_s: float) -> float:
        """`holds` is None where it is not known. A spell grows only when it is seen to go on."""
        if holds:
            self._length_s = (
                _ROUNDING_S if self._length_s is None else self._length_s + self._unseen_s + step_s
            )
            self._contradicted_s = self._unseen_s = 0.0
            return self._length_s
        self._contradicted_s, self._unseen_s = (
            self._contradicted_s + step_s * (holds is False),
            self._unseen_s + step_s,
        )
        if self._contradicted_s > self._most_contradicted_s or self._unseen_s > self._most_unseen_s:
            self._length_s = None
        return self._length_s or 0.0


class Timers:
    def __init__(self, time_s: float) -> None:
        self._away, self._back, self._closed = (
            Spell(GLANCE_GAPS_S),
            Spell(GLANCE_GAPS_S),
            Spell(CLOSURE_GAPS_S),
        )
        self._steps_away: deque[tuple[float, float]] = deque()  # the time and the length of each
        self._time_s = self._eyes_seen_s = time_s

    def states(self, is_off_task: bool | None, eyes_closed: bool | None, time_s: float) -> tuple[str, ...]:
        """Each of the two is None where it is not known."""
        step_s, self._time_s = time_s - self._time_s, time_s
        self._eyes_seen_s = self._eyes_seen_s if eyes_closed is None else time_s
        away_s, closed_s = self._away.update(is_off_task, step_s), self._closed.update(eyes_closed, step_s)
        back_s = self._back.update(None if is_off_task is None else not is_off_task, step_s)
        if back_s >= RESETTING_S - _SLACK_S and not is_off_task:
            self._steps_away.clear()
        if is_off_task:
            self._steps_away.append((time_s, step_s))
        while self._steps_away and self._steps_away[0][0] < time_s - GLANCES_WINDOW_S:
            self._steps_away.popleft()
        adds_up = away_s > 0 and sum(length_s for _, length_s in self._steps_away) >= GLANCES_S - _ROUNDING_S
        raised = {
            DISTRACTED: away_s >= LONG_GLANCE_S or adds_up,
            MICROSLEEP: MICROSLEEP_S <= closed_s < SLEEP_S,
            SLEEP: closed_s >= SLEEP_S,
            EYES_NOT_VISIBLE: time_s - self._eyes_seen_s >= UNSEEN_S,
        }
        return tuple(state for state, is_raised in raised.items() if is_raised)
