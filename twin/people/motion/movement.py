"""A subject's pose, gaze, lids and mouth as functions of time. Any moment can be evaluated alone."""

import numpy as np

from eyeshine.hardware.geometry import Transform, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin import noise
from eyeshine.twin.people.motion.natural import Glances, Sway, speech
from eyeshine.twin.people.motion.passing_hand import HandPath
from eyeshine.twin.people.motion.recorded import RecordedMotion
from eyeshine.twin.scene import Subject

NECK_PIVOT_MM = np.array([0.0, 75.0, 85.0])  # in the head frame
NECK_REACH_DEG = np.array([70.0, 50.0, 35.0])  # beyond this, the body follows a recorded head (assumed)
FACE_REACH_MM = 120.0  # from the pivot
BLINK_S = (0.09, 0.04, 0.2)  # closing, shut, opening (assumed)
SACCADE_S = 0.05
GAZE_WANDER_SD_DEG = (10.0, 6.0)
_SPEED_STEP_S = 0.01


class Movement:
    def __init__(self, subject: Subject, seed: int) -> None:
        self._subject, self._seed, motion = subject, seed, subject.motion
        self._angles_deg = np.array([subject.yaw_deg, subject.pitch_deg, subject.roll_deg])
        self._turn_deg_s = np.array([motion.yaw_deg_s, motion.pitch_deg_s, motion.roll_deg_s])
        self._velocity_mm_s = np.array([motion.x_mm_s, motion.y_mm_s, motion.z_mm_s])
        self._recorded = RecordedMotion.of(subject)
        self._glances, self._sway = Glances(motion, seed), Sway(motion, seed)
        self.hand = HandPath(motion, seed)
        # The body takes a share of each angle, and the neck the rest.
        shares = random_stream(seed, "body").uniform((0.2, 0.0, 0.0), (0.9, 0.35, 0.4))
        self._body_deg = self._angles_deg * shares
        self._pivot_mm = Transform.from_angles(self._angles_deg).apply(NECK_PIVOT_MM)

    @property
    def is_still(self) -> bool:
        motion = self._subject.motion
        events = motion.blinks_per_min or motion.saccades_per_min or motion.hands_per_min or motion.speech
        return not (self._head_moves or events)

    @property
    def farthest_mm(self) -> float:
        """The largest z that the room must have space for."""
        return max(self._subject.distance_mm, self._recorded.farthest_mm if self._recorded else 0.0)

    def speed_mm_s(self, time_s: float) -> float:
        """About as fast as any point of the face, or a hand before it, moves at a moment."""
        head_mm = 0.0
        if self._head_moves:
            before, after = (self.poses(time_s + step_s)[0] for step_s in (-_SPEED_STEP_S, _SPEED_STEP_S))
            shift_mm = np.linalg.norm(after.apply(NECK_PIVOT_MM) - before.apply(NECK_PIVOT_MM))
            head_mm = float(np.radians(before.angle_to_deg(after)) * FACE_REACH_MM + shift_mm)
        return max(head_mm / (2 * _SPEED_STEP_S), self.hand.speed_mm_s(time_s))

    def poses(self, time_s: float) -> tuple[Transform, Transform]:
        """Of the head and of the body, with the head's origin at zero at time zero."""
        if self._recorded:
            head, shift_mm = self._recorded.rotation(time_s), self._recorded.shift_mm(time_s)
            pivot_mm = self._pivot_mm if shift_mm is None else shift_mm + head.apply(NECK_PIVOT_MM)
            neck_deg = wrap_deg(head.as_angles() - self._body_deg)
            body_deg = self._body_deg + neck_deg - neck_deg.clip(-NECK_REACH_DEG, NECK_REACH_DEG)
        else:
            rate = 2 * np.pi / self._subject.motion.period_s
            elapsed_s, (sway_deg, sway_mm) = np.sin(rate * time_s) / rate, self._sway.at(time_s)
            turn_deg = self._turn_deg_s * elapsed_s + self._glances.head_deg(time_s) + sway_deg
            head, body_deg = Transform.from_angles(self._angles_deg + turn_deg), self._body_deg
            pivot_mm = self._pivot_mm + self._velocity_mm_s * elapsed_s + sway_mm
        head, body = (
            Transform(t.rotation, pivot_mm - t.apply(NECK_PIVOT_MM))
            for t in (head, Transform.from_angles(body_deg))
        )
        return head, body

    def gaze_deg(self, time_s: float) -> Array:
        """Yaw and pitch in the head."""
        gaze = np.array([self._subject.gaze_yaw_deg, self._subject.gaze_pitch_deg])
        per_min = self._subject.motion.saccades_per_min
        if per_min:
            slot, since_s = self._latest_event("saccade", per_min, time_s)
            before, after = (self._draws("target", s).normal(0, GAZE_WANDER_SD_DEG) for s in (slot - 1, slot))
            gaze = gaze + before + (after - before) * noise.smoothstep(np.array(since_s), 0, SACCADE_S)
        if not self._recorded:
            gaze = gaze + self._glances.eyes_deg(time_s)
        return np.clip(gaze, (-45, -35), (45, 35))

    def lids_closed(self, time_s: float) -> float:
        per_min = self._subject.motion.blinks_per_min
        if not per_min:
            return self._subject.lids_closed
        slot, since_s = self._latest_event("blink", per_min, time_s)
        # Half are partial (Ousler et al. 2014).
        depth = min(self._draws("depth", slot).uniform(0.5, 1.5), 1.0)
        blink = np.interp(since_s, np.cumsum([0, *BLINK_S]), (0, depth, depth, 0))
        return max(self._subject.lids_closed, float(blink))

    def mouth_actions(self, time_s: float) -> dict[str, float]:
        """The strengths of facial actions, on top of the expression."""
        return speech(self._subject.motion, self._seed, time_s)

    @property
    def _head_moves(self) -> bool:
        motion = self._subject.motion
        return bool(self._recorded or motion.has_rates or motion.glances_per_min or motion.sway_deg)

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
