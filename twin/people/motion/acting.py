"""A script as functions of time. The lengths of movements are assumed, unless a source is named."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.face.gaze import gaze_angles_deg, gaze_direction
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.hardware.zones import Zone
from eyeshine.twin.people.motion.aiming import FAR_MM, Aim, Aiming
from eyeshine.twin.people.motion.channel import Channel
from eyeshine.twin.people.motion.natural import SHORTEST_TURN_S, speech
from eyeshine.twin.scene import Subject
from eyeshine.twin.script import AT_THE_HEAD, ScriptStep, timed_steps

SACCADE_S, SACCADE_S_PER_DEG = 0.021, 0.0022  # Carpenter 1988
HEAD_DELAY_S, HEAD_DEG_S = 0.04, 180.0  # a turn of 60° then peaks at 190°/s
LEAN_S, LEAN_DEG_S = 0.5, 45.0
CLOSING_S, OPENING_S = 0.15, 0.25
REACH_S, STEER_S, STEER_DEG_S = 0.7, 0.4, 200.0
TALK_ONSET_S, TALK_STRENGTH = 0.2, 0.9
WANDER_SHARE, WIDEST_WANDER_DEG = 0.4, 12.0  # of a zone's size, each way from its middle
READINESS = (0.55, 0.9)  # people differ in how much of a turn the head makes
YAWN = {"jawOpen": 0.9, "mouthFunnel": 0.2, "browInnerUp": 0.5, "eyeSquintLeft": 0.5, "eyeSquintRight": 0.5}
YAWN_CLOSES_LIDS = 0.45


@dataclass(frozen=True, eq=False)
class Holding:
    """How far the free hand has gone toward each place. The shares add up to 1 at most."""

    at_head: dict[str, float]
    away: float
    toward_mm: Array  # where it is held away from the head, in the rig frame
    has_phone: bool

    @property
    def share(self) -> float:
        return self.away + sum(self.at_head.values())


class Acting:
    """The first step is already under way at time zero."""

    def __init__(self, subject: Subject, origin_mm: Array, zones: Mapping[str, Zone], seed: int) -> None:
        self._subject, self._origin_mm, self._zones, self._seed = subject, origin_mm, zones, seed
        self._timed = timed_steps(subject.script)
        self._steps = steps = [*(each.step for each in self._timed), ScriptStep(for_s=1)]  # and then nothing
        self._ends_s = ends_s = [each.end_s for each in self._timed]
        self._aiming = Aiming(subject, origin_mm, zones, random_stream(seed, "readiness").uniform(*READINESS))
        aims = list(self._aiming.aims(steps))

        turns_deg, leans_rad = (np.array([getattr(a, key) for a in aims]) for key in ("turn_deg", "lean_rad"))
        turns_s = SHORTEST_TURN_S + _sizes(turns_deg) / HEAD_DEG_S
        self.turn_deg = Channel(np.add(ends_s, HEAD_DELAY_S), turns_s, turns_deg)
        self.lean_rad = Channel(ends_s, LEAN_S + np.degrees(_sizes(leans_rad)) / LEAN_DEG_S, leans_rad)
        steers_deg = np.array([[step.steer_deg or 0.0] for step in steps])
        self.steer_deg = Channel(ends_s, STEER_S + _sizes(steers_deg) / STEER_DEG_S, steers_deg)
        self._sight = self._sight_channel(aims) if aims[-1].target_mm is not None else None
        self._lids = self._lids_channel()
        self._talk = Channel(ends_s, TALK_ONSET_S, [[step.mouth == "talk"] for step in steps])
        self._hand = Channel(ends_s, REACH_S, list(map(self._held, steps)))

    @property
    def directs_gaze(self) -> bool:
        return self._sight is not None

    def step_at(self, time_s: float) -> ScriptStep | None:
        index = bisect_right(self._ends_s, time_s)
        return self._steps[index] if index < len(self._timed) else None

    def fixation_mm(self, time_s: float, wander: Array) -> Array:
        """In the rig frame. `wander` says where in a zone, from -1 to 1 along each axis."""
        assert self._sight is not None
        yaw_deg, pitch_deg, per_mm, *spread_rad = self._sight.at(time_s)
        return self._origin_mm + (gaze_direction((yaw_deg, pitch_deg)) + wander * spread_rad) / per_mm

    def lids_closed(self, time_s: float) -> float:
        closed = float(self._lids.at(time_s).clip(0, 1)[0])
        return closed + (1 - closed) * YAWN_CLOSES_LIDS * self._yawn(time_s) ** 2

    def mouth_actions(self, time_s: float) -> dict[str, float]:
        actions = speech(TALK_STRENGTH * float(self._talk.at(time_s)[0]), self._seed, time_s)
        if yawn := self._yawn(time_s):
            actions |= {name: max(yawn * most, actions.get(name, 0.0)) for name, most in YAWN.items()}
        return actions

    def holding(self, time_s: float) -> Holding:
        *at_head, away, phone, x, y, z = self._hand.at(time_s).tolist()
        shares = dict(zip(AT_THE_HEAD, at_head, strict=True))
        return Holding(shares, away, np.array([x, y, z]) / max(away, 1e-6), phone > 0.01)

    def _yawn(self, time_s: float) -> float:
        """It opens for two fifths of its step, holds, and closes in the last quarter."""
        if (step := self.step_at(time_s)) is None or step.mouth != "yawn":
            return 0.0
        timed = self._timed[bisect_right(self._ends_s, time_s)]
        share = (time_s - timed.start_s) / (timed.end_s - timed.start_s)
        return float(np.sin(np.pi / 2 * np.clip(min(share / 0.4, (1 - share) / 0.25), 0, 1)) ** 2)

    def _sight_channel(self, aims: list[Aim]) -> Channel:
        """Yaw, pitch and nearness from the resting head, and how far the gaze may wander along each axis."""
        subject, rows, size_mm = self._subject, [], np.zeros(3)
        rest = Transform.from_angles((subject.yaw_deg, subject.pitch_deg, subject.roll_deg))
        ahead_mm = FAR_MM * rest.apply(gaze_direction((subject.gaze_yaw_deg, subject.gaze_pitch_deg)))
        for step, aim in zip(self._steps, aims, strict=True):
            if step.look_at:
                size_mm = np.array(
                    self._zones[step.look_at].size_mm if isinstance(step.look_at, str) else [0] * 3
                )
            offset_mm = ahead_mm if aim.target_mm is None else aim.target_mm - self._origin_mm
            range_mm = max(float(np.linalg.norm(offset_mm)), 1.0)
            spread_rad = np.minimum(WANDER_SHARE * size_mm / range_mm, np.radians(WIDEST_WANDER_DEG))
            rows.append([*gaze_angles_deg(offset_mm), 1 / range_mm, *spread_rad])
        sights = np.array(rows)
        return Channel(self._ends_s, SACCADE_S + SACCADE_S_PER_DEG * _sizes(sights[:, :2]), sights)

    def _lids_channel(self) -> Channel:
        rest, steps = self._subject.lids_closed, self._steps
        targets = [rest, *(rest if step.lids_closed is None else step.lids_closed for step in steps)]
        targets[0] = rest if steps[0].closing_s else targets[1]
        lengths_s = [
            step.closing_s or (CLOSING_S if after > before else OPENING_S)
            for step, before, after in zip(steps, targets, targets[1:], strict=False)
        ]
        return Channel([0.0, *self._ends_s], lengths_s, np.reshape(targets, (-1, 1)))

    def _held(self, step: ScriptStep) -> list[float]:
        usual = (step.look_at or "ear") if step.hold == "phone" else "mouth"
        place = (step.hold_at or usual) if step.hold else None
        is_away = place is not None and place not in AT_THE_HEAD
        toward_mm = self._aiming.point_of(place) if place and is_away else np.zeros(3)
        return [*(place == each for each in AT_THE_HEAD), is_away, step.hold == "phone", *toward_mm]


def _sizes(targets: Array) -> Array:
    """Of the movements from each to the next."""
    return np.linalg.norm(np.diff(targets, axis=0), axis=1)
