"""The steering wheel, and the hands on it."""

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.twin.people.hands import SIGNS, HandPose
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.scenery import Trim
from eyeshine.twin.rendering.surfaces import Part

RADIUS_MM, _RIM_MM = 180.0, 16.0
_RIG_FROM_COLUMN = Transform.from_angles((0, 24, 0), (0, 325, 260))  # z points up it, toward the driver
_DAYLIGHT = 0.3
_SLIPS_FROM_DEG = 70.0  # the hands turn with the wheel about this far, and then let it run


class Wheel:
    def __init__(self, air_c: float, rng: np.random.Generator) -> None:
        round_rad = np.linspace(0, 2 * np.pi, 12)
        rim_mm, triangles = shapes.lathe(
            RADIUS_MM + _RIM_MM * np.cos(round_rad), _RIM_MM * np.sin(round_rad), 48
        )
        spoke_mm = rng.uniform(18, 30)
        pieces = [
            ((rim_mm[:, [0, 2, 1]], triangles), (0, 0, 0)),
            (shapes.box((70, 55, 38)), (0, 10, -18)),
            (shapes.box((RADIUS_MM, spoke_mm, 11)), (0, 12, -8)),
            (shapes.box((spoke_mm, RADIUS_MM / 2, 11)), (0, RADIUS_MM / 2, -8)),
        ]
        material = Trim(rng.uniform(0.03, 0.09), air_c + rng.uniform(0, 5), 0.012, 14, grain_contrast=0.03)
        self._part = material.on(
            *shapes.joined([(own + at, faces) for (own, faces), at in pieces]), _DAYLIGHT
        )
        self._grips_deg = rng.uniform(-25, 25) + rng.normal(0, 6, 2)  # above a quarter to three

    def turned(self, angle_deg: float) -> Part:
        return self._part.moved(_turned(angle_deg))

    def hands(self, angle_deg: float) -> list[HandPose]:
        held_deg = _SLIPS_FROM_DEG * np.tanh(angle_deg / _SLIPS_FROM_DEG)
        return [
            HandPose(
                np.array([sign * (RADIUS_MM + 24), 0, 8]),
                np.array([0, 0.1, -1]),
                np.array([-sign, 0, 0]),
                1.0,
            ).moved(_turned(held_deg + sign * grip_deg))
            for sign, grip_deg in zip(SIGNS, self._grips_deg, strict=True)
        ]


def _turned(angle_deg: float) -> Transform:
    """Clockwise as the driver sees it."""
    return _RIG_FROM_COLUMN @ Transform.from_angles((0, 0, -angle_deg))
