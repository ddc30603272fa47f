"""A hand that now and then rises, crosses in front of the face and drops on the other side."""

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.people.accessories import BareSkin
from eyeshine.twin.people.head.template import template
from eyeshine.twin.rendering.surfaces import Air, Part
from eyeshine.twin.scene import Motion

# From the head's origin, along the rig's axes (assumed).
REACH_MM, DROP_MM = 260.0, 300.0
HEIGHT_MM, AHEAD_MM = (20.0, 60.0), (120.0, 200.0)
LINGERING = 0.6  # how much slower than on average it is in front of the face
_SPEED_STEP_S = 0.005


class HandPath:
    def __init__(self, motion: Motion, seed: int) -> None:
        self._motion, self._seed = motion, seed

    def pose(self, time_s: float) -> Transform | None:
        """From the head's origin, along the rig's axes. None between passes."""
        if not self._motion.hands_per_min or time_s < 0:
            return None
        slot_s = 60 / self._motion.hands_per_min
        slot, within_s = divmod(time_s, slot_s)
        rng, pass_s = random_stream(self._seed, "hand", int(slot)), self._motion.hand_s
        progress = 2 * (within_s - rng.uniform(0.3, 0.7) * (slot_s - pass_s)) / pass_s - 1
        if abs(progress) > 1:
            return None
        across = rng.choice([-1, 1]) * ((1 - LINGERING) * progress + LINGERING * progress**3)
        place_mm = (REACH_MM * across, rng.uniform(*HEIGHT_MM) + DROP_MM * across**2, -rng.uniform(*AHEAD_MM))
        return Transform.from_angles((0, 0, rng.uniform(-20, 20) + 30 * across), place_mm)

    def speed_mm_s(self, time_s: float) -> float:
        before, after = self.pose(time_s - _SPEED_STEP_S), self.pose(time_s + _SPEED_STEP_S)
        if before is None or after is None:
            return 0.0
        return float(np.linalg.norm(after.translation_mm - before.translation_mm)) / (2 * _SPEED_STEP_S)


class PassingHand:
    def __init__(self, path: HandPath, reflectance: float, air: Air, rng: np.random.Generator) -> None:
        self._path = path
        self.material = BareSkin(
            reflectance=reflectance,
            temperature_c=float(air.surface_c(rng.uniform(0.35, 0.8))),
            gloss=0.03,
            grain_mm=(14, 20),
            grain_contrast=0.03,
            grain_k=0.5,
        )

    def parts(self, time_s: float, head_mm: Array) -> list[Part]:
        if (pose := self._path.pose(time_s)) is None:
            return []
        vertices_mm, triangles = template().hand
        return [
            Part.of(vertices_mm, triangles, self.material).moved(Transform(translation_mm=head_mm) @ pose)
        ]
