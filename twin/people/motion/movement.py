"""A subject's pose, gaze, lids and mouth as functions of time. Any moment can be evaluated alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.face.gaze import gaze_angles_deg
from eyeshine.hardware.geometry import Transform, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.hardware.zones import Zone
from eyeshine.twin import noise
from eyeshine.twin.people.motion.acting import YAWN, Acting
from eyeshine.twin.people.motion.aiming import EYE_REACH_DEG, HIP_MM, NECK_PIVOT_MM
from eyeshine.twin.people.motion.natural import Glances, Sway, speech
from eyeshine.twin.people.motion.passing_hand import HandPath
from eyeshine.twin.people.motion.recorded import RecordedMotion
from eyeshine.twin.scene import Subject

NECK_REACH_DEG = np.array([70.0, 50.0, 35.0])  # beyond this, the body follows a directed head (assumed)
FACE_REACH_MM = 120.0  # from the pivot
BLINK_S = (0.09, 0.04, 0.2)  # closing, shut, opening (assumed)
SACCADE_S = 0.05
GAZE_WANDER_SD_DEG = (10.0, 6.0)
_SPEED_STEP_S = 0.01


@dataclass(frozen=True, eq=False)
class Placing:
    """Where a person has been put, and what there is to look at."""

    origin_mm: Array  # of the head at rest
    zones: Mapping[str, Zone]
    trunk_deg: tuple[float, float, float] | None = None  # as a seat holds it


class Movement:
    def __init__(self, subject: Subject, seed: int, placing: Placing | None = None) -> None:
        """A script is followed only once they are placed, since its targets are places in the rig frame."""
        self._subject, self._seed, self._placing, motion = subject, seed, placing, subject.motion
        self._angles_deg = np.array([subject.yaw_deg, subject.pitch_deg, subject.roll_deg])
        self._turn_deg_s = np.array([motion.yaw_deg_s, motion.pitch_deg_s, motion.roll_deg_s])
        self._velocity_mm_s = np.array([motion.x_mm_s, motion.y_mm_s, motion.z_mm_s])
        self._recorded = RecordedMotion.of(subject)
        self.acting = (
            Acting(subject, placing.origin_mm, placing.zones, seed) if placing and subject.script else None
        )
        is_directed = self.acting and self.acting.directs_gaze
        self._glances = Glances(
            motion.model_copy(update={"glances_per_min": 0}) if is_directed else motion, seed
        )
        self._sway, self.hand = Sway(motion, seed), HandPath(motion, seed)
        # The body takes a share of each angle, and the neck the rest.
        shares = random_stream(seed, "body").uniform((0.2, 0.0, 0.0), (0.9, 0.35, 0.4))
        self._body_deg = (
            np.array(placing.trunk_deg) if placing and placing.trunk_deg else self._angles_deg * shares
        )
        self._pivot_mm = Transform.from_angles(self._angles_deg).apply(NECK_PIVOT_MM)

    def on(self, placing: Placing) -> "Movement":
        return Movement(self._subject, self._seed, placing)

    @property
    def is_still(self) -> bool:
        motion = self._subject.motion
        events = motion.blinks_per_min or motion.saccades_per_min or motion.hands_per_min or motion.speech
        return not (self._head_moves or events)

    @property
    def farthest_mm(self) -> float:
        """The largest z that the room must have space for."""
        return max(self._subject.distance_mm, self._recorded.farthest_mm if self._recorded else 0.0)

    @property
    def resting_body(self) -> Transform:
        """Which the legs keep while the trunk leans or twists."""
        return _about_neck(Transform.from_angles(self._body_deg), self._pivot_mm)

    def speed_mm_s(self, time_s: float) -> float:
        """About as fast as any point of the face, or a hand before it, moves at a moment."""
        head_mm = 0.0
        if self._head_moves:
            before, after = (self.poses(time_s + step_s)[0] for step_s in (-_SPEED_STEP_S, _SPEED_STEP_S))
            shift_mm = np.linalg.norm(after.apply(NECK_PIVOT_MM) - before.apply(NECK_PIVOT_MM))
            head_mm = float(np.radians(before.angle_to_deg(after)) * FACE_REACH_MM + shift_mm)
        return max(head_mm / (2 * _SPEED_STEP_S), self.hand.speed_mm_s(time_s))

    def poses(self, time_s: float) -> tuple[Transform, Transform]:
        """Of the head and of the body, with the resting head's origin at zero."""
        if self._recorded:
            head, shift_mm = self._recorded.rotation(time_s), self._recorded.shift_mm(time_s)
            pivot_mm = self._pivot_mm if shift_mm is None else shift_mm + head.apply(NECK_PIVOT_MM)
        else:
            rate = 2 * np.pi / self._subject.motion.period_s
            elapsed_s, (sway_deg, sway_mm) = np.sin(rate * time_s) / rate, self._sway.at(time_s)
            turn_deg = self._turn_deg_s * elapsed_s + self._glances.head_deg(time_s) + sway_deg
            turn_deg += self.acting.turn_deg.at(time_s) if self.acting else 0.0
            head = Transform.from_angles(self._angles_deg + turn_deg)
            pivot_mm = self._pivot_mm + self._velocity_mm_s * elapsed_s + sway_mm
        body_deg = self._body_deg
        if self._recorded or self.acting or (self._placing and self._placing.trunk_deg):
            neck_deg = wrap_deg(head.as_angles() - body_deg)
            body_deg = body_deg + neck_deg - neck_deg.clip(-NECK_REACH_DEG, NECK_REACH_DEG)
        body = Transform.from_angles(body_deg)
        if self.acting and (lean_rad := self.acting.lean_rad.at(time_s)).any():
            lean, down_mm = Transform.from_rotvec(lean_rad), HIP_MM - NECK_PIVOT_MM
            body, pivot_mm = lean @ body, pivot_mm + down_mm - lean.apply(down_mm)
        return _about_neck(head, pivot_mm), _about_neck(body, pivot_mm)

    def sight(self, time_s: float) -> tuple[Array, float | None]:
        """Yaw and pitch in the head, and the range at which the eyes converge if a script sets it."""
        subject, per_min = self._subject, self._subject.motion.saccades_per_min
        if self.acting and self.acting.directs_gaze and self._placing:
            wander = (
                self._wandered(time_s, lambda rng: rng.triangular(-1, 0, 1, 3)) if per_min else np.zeros(3)
            )
            target_mm = self.acting.fixation_mm(time_s, wander) - self._placing.origin_mm
            in_head_mm = self.poses(time_s)[0].inverse().apply(target_mm)
            return gaze_angles_deg(in_head_mm).clip(*EYE_REACH_DEG), float(np.linalg.norm(in_head_mm))
        gaze = np.array([subject.gaze_yaw_deg, subject.gaze_pitch_deg])
        given = [self._from_file(key, time_s) for key in ("gaze_yaw_deg", "gaze_pitch_deg")]
        if given != [None, None]:
            return np.array(
                [own if each is None else each for own, each in zip(gaze, given, strict=True)]
            ), None
        if per_min:
            gaze = gaze + self._wandered(time_s, lambda rng: rng.normal(0, GAZE_WANDER_SD_DEG))
        if not self._recorded:
            gaze = gaze + self._glances.eyes_deg(time_s)
        return np.clip(gaze, (-45, -35), (45, 35)), None

    def lids_closed(self, time_s: float) -> float:
        closed = self.acting.lids_closed(time_s) if self.acting else self._subject.lids_closed
        if (given := self._from_file("lids_closed", time_s)) is not None:  # it has blinks of its own
            return max(given, closed if self.acting else 0.0)
        if not (per_min := self._subject.motion.blinks_per_min):
            return closed
        slot, since_s = self._latest_event("blink", per_min, time_s)
        # Half are partial (Ousler et al. 2014).
        depth = min(self._draws("depth", slot).uniform(0.5, 1.5), 1.0)
        return max(closed, float(np.interp(since_s, np.cumsum([0, *BLINK_S]), (0, depth, depth, 0))))

    def mouth_actions(self, time_s: float) -> dict[str, float]:
        """The strengths of facial actions, on top of the expression."""
        actions = speech(self._subject.motion.speech, self._seed, time_s)
        if (given := self._from_file("mouth_open", time_s)) is not None:
            actions["jawOpen"] = YAWN["jawOpen"] * given
        for name, strength in self.acting.mouth_actions(time_s).items() if self.acting else ():
            actions[name] = max(strength, actions.get(name, 0.0))
        return actions

    @property
    def _head_moves(self) -> bool:
        motion = self._subject.motion
        return bool(
            self._recorded or self.acting or motion.has_rates or motion.glances_per_min or motion.sway_deg
        )

    def _from_file(self, column: str, time_s: float) -> float | None:
        return self._recorded.value(column, time_s) if self._recorded else None

    def _wandered(self, time_s: float, drawn: Callable[[np.random.Generator], Array]) -> Array:
        """Saccades from one drawn place to the next."""
        slot, since_s = self._latest_event("saccade", self._subject.motion.saccades_per_min, time_s)
        before, after = (drawn(self._draws("target", each)) for each in (slot - 1, slot))
        return before + (after - before) * noise.smoothstep(np.array(since_s), 0, SACCADE_S)

    def _latest_event(self, kind: str, per_min: float, time_s: float) -> tuple[int, float]:
        """Its slot, and the time since. One event to a slot lets any moment be evaluated alone."""
        slot_s = 60 / per_min
        slots = time_s / slot_s + random_stream(self._seed, kind, "phase").random()
        slot = int(np.floor(slots))
        if slot + 0.3 * self._draws(kind, slot).random() > slots:
            slot -= 1
        return slot, (slots - slot - 0.3 * self._draws(kind, slot).random()) * slot_s

    def _draws(self, kind: str, slot: int) -> np.random.Generator:
        return random_stream(self._seed, kind, slot % 2**32)


def _about_neck(turn: Transform, pivot_mm: Array) -> Transform:
    return Transform(turn.rotation, pivot_mm - turn.apply(NECK_PIVOT_MM))
