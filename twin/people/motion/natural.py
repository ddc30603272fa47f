"""What a seated person does unasked: glances, sway and speech. All are zero at time zero, and assumed."""

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.scene import Motion

GLANCE_SHAPE = np.array([1.0, 0.4, 0.15])  # of yaw, pitch and roll
RETURNING_SHARE = 0.4  # of glances, which go back to the stated pose
HEAD_SHARE = 0.75  # of a glance; the eyes keep the rest
SHORTEST_TURN_S, TURN_DEG_S = 0.25, 100.0  # a turn of 30° then peaks at 100°/s
EYES_TURN_S = 0.07
SWAY_HZ, SWAY_WAVES, SWAY_MM_PER_DEG = (0.08, 2.0), 8, 4.0
SYLLABLES_HZ, PHRASES_HZ = (3.0, 5.0), (0.2, 0.4)


def minimum_jerk(share: float) -> float:
    """The share of its way that a reaching movement has made, after a share of its time."""
    share = min(max(share, 0.0), 1.0)
    return share**3 * (10 - 15 * share + 6 * share**2)


class Glances:
    """The eyes jump to a new target. The head follows, and the eyes turn back as it does."""

    def __init__(self, motion: Motion, seed: int) -> None:
        self._motion, self._seed = motion, seed

    def head_deg(self, time_s: float) -> Array:
        """Yaw, pitch and roll from the stated pose."""
        return self._turned_deg(time_s)[0]

    def eyes_deg(self, time_s: float) -> Array:
        """Yaw and pitch in the head."""
        head_deg, sight_deg = self._turned_deg(time_s)
        return (sight_deg - head_deg)[:2]

    def _turned_deg(self, time_s: float) -> tuple[Array, Array]:
        """The head, and the line of sight."""
        if not self._motion.glances_per_min or time_s < 0:
            return np.zeros(3), np.zeros(3)
        slot_s = 60 / self._motion.glances_per_min
        slot, within_s = divmod(time_s, slot_s)
        since_s = within_s - slot_s * random_stream(self._seed, "glance", int(slot)).uniform(0.05, 0.5)
        before, after = self._target_deg(int(slot) - 1), self._target_deg(int(slot))
        turn_s = min(SHORTEST_TURN_S + float(np.linalg.norm(after - before)) / TURN_DEG_S, slot_s / 2)
        head_deg, sight_deg = (
            before + (after - before) * minimum_jerk(since_s / each_s) for each_s in (turn_s, EYES_TURN_S)
        )
        return head_deg, sight_deg / HEAD_SHARE

    def _target_deg(self, slot: int) -> Array:
        if slot < 0:
            return np.zeros(3)
        rng = random_stream(self._seed, "glance target", slot)
        returns = rng.random() < RETURNING_SHARE and slot > 0
        return (
            rng.normal(size=3).clip(-2, 2) * GLANCE_SHAPE * self._motion.glance_deg * (0.1 if returns else 1)
        )


class Sway:
    """Slow waves about each axis and along it, the slowest the largest."""

    def __init__(self, motion: Motion, seed: int) -> None:
        rng, shape = random_stream(seed, "sway"), (6, SWAY_WAVES)
        octaves = (np.arange(SWAY_WAVES) + rng.random(shape)) / SWAY_WAVES
        self._rates_rad_s = 2 * np.pi * SWAY_HZ[0] * (SWAY_HZ[1] / SWAY_HZ[0]) ** octaves
        self._phases_rad = rng.uniform(0, 2 * np.pi, shape)
        sizes = 1 / self._rates_rad_s
        self._sizes = motion.sway_deg * sizes / np.sqrt((sizes**2).sum(1, keepdims=True) / 2)

    def at(self, time_s: float) -> tuple[Array, Array]:
        """Degrees of yaw, pitch and roll, and millimetres."""
        waves = np.sin(self._rates_rad_s * time_s + self._phases_rad) - np.sin(self._phases_rad)
        sums = (self._sizes * waves).sum(1)
        return sums[:3], sums[3:] * SWAY_MM_PER_DEG


def speech(loudness: float, seed: int, time_s: float) -> dict[str, float]:
    """The strengths of facial actions: syllables, within phrases."""
    if loudness <= 0:
        return {}
    rng = random_stream(seed, "speech")
    rates_hz = np.array(
        [rng.uniform(*each) for each in (PHRASES_HZ, SYLLABLES_HZ, np.divide(SYLLABLES_HZ, 3))]
    )
    phrase, syllable, rounding = np.sin(np.pi * rates_hz * time_s) ** 2
    strength = loudness * min(2 * phrase, 1.0)
    return {
        "jawOpen": 0.3 * strength * syllable,
        "mouthFunnel": 0.3 * strength * rounding,
        "mouthSmileLeft": 0.3 * strength * (1 - rounding),
        "mouthSmileRight": 0.3 * strength * (1 - rounding),
        "browInnerUp": 0.3 * strength * phrase,
    }
