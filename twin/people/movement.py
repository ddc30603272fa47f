"""A subject's pose, gaze and lids as functions of time."""

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.scene import Subject

NECK_PIVOT_MM = np.array([0.0, 75.0, 85.0])  # in the head frame
BLINK_S = (0.09, 0.04, 0.2)  # closing, shut, opening (assumed)
SACCADE_S = 0.05
GAZE_WANDER_SD_DEG = (10.0, 6.0)


class Movement:
    def __init__(self, subject: Subject, seed: int) -> None:
        self._subject, self._seed, motion = subject, seed, subject.motion
        self._angles_deg = np.array([subject.yaw_deg, subject.pitch_deg, subject.roll_deg])
        self._turn_deg_s = np.array([motion.yaw_deg_s, motion.pitch_deg_s, motion.roll_deg_s])
        self._velocity_mm_s = np.array([motion.x_mm_s, motion.y_mm_s, motion.z_mm_s])
        # The body takes a share of each angle, and the neck the rest.
        shares = noise.stream(seed, "body").uniform((0.2, 0.0, 0.0), (0.9, 0.35, 0.4))
        self._body_rotation = Transform.from_angles(self._angles_deg * shares)

    @property
    def is_still(self) -> bool:
        motion = self._subject.motion
        return not (self.speed_mm_s or motion.blinks_per_min or motion.saccades_per_min)

    @property
    def speed_mm_s(self) -> float:
        """About as fast as any point of the face moves."""
        return float(np.radians(np.linalg.norm(self._turn_deg_s)) * 120 + np.linalg.norm(self._velocity_mm_s))

    def poses(self, time_s: float) -> tuple[Transform, Transform]:
        """Of the head and of the body, with the head's origin at zero at time zero."""
        rate = 2 * np.pi / self._subject.motion.period_s
        elapsed_s = np.sin(rate * time_s) / rate
        pivot = Transform.from_angles(self._angles_deg).apply(NECK_PIVOT_MM) + self._velocity_mm_s * elapsed_s
        head = Transform.from_angles(self._angles_deg + self._turn_deg_s * elapsed_s)
        head, body = (
            Transform(t.rotation, pivot - t.apply(NECK_PIVOT_MM)) for t in (head, self._body_rotation)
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

    def _latest_event(self, kind: str, per_min: float, time_s: float) -> tuple[int, float]:
        """Its slot, and the time since. One event to a slot lets any moment be evaluated alone."""
        slot_s = 60 / per_min
        slots = time_s / slot_s + noise.stream(self._seed, kind, "phase").random()
        slot = int(np.floor(slots))
        if slot + 0.3 * self._draws(kind, slot).random() > slots:
            slot -= 1
        return slot, (slots - slot - 0.3 * self._draws(kind, slot).random()) * slot_s

    def _draws(self, kind: str, slot: int) -> np.random.Generator:
        return noise.stream(self._seed, kind, slot % 2**32)
