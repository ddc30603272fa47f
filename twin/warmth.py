"""The face's temperature field, as warmth: the share of the way from the air to the body's core.

In a 22 °C room, 0.067 is one kelvin. Forehead, canthi and cheeks follow Micheletti et al. 2022 and
Ariyaratnam and Rood 1990; the other regions and most spreads are assumed.
"""

import cv2
import numpy as np

from hardware.geometry import Array
from twin import chart, noise
from twin.head import Head
from twin.noise import smoothstep
from twin.traits import Traits

FOREHEAD, FOREHEAD_SD = 0.76, 0.04
SITTING_SD = 0.025  # between visits
WARMEST = 0.97

# Centre (on the left; mirrored) and radii in mm, then the mean and SD of the difference from the forehead.
_REGIONS = {
    "inner canthus": ((15, 1, -12), (8, 9, 14), 0.06, 0.025),
    "orbit": ((29, -7, -15), (16, 6, 14), 0.025, 0.02),
    "under the eye": ((27, 13, -12), (12, 6, 14), 0.01, 0.02),
    "outer canthus": ((48, 1, -3), (7, 7, 14), -0.04, 0.025),
    "cheek": ((47, 38, -4), (19, 22, 26), -0.09, 0.055),
    "jowl": ((50, 75, 20), (18, 20, 26), -0.025, 0.035),
    "nose bridge": ((0, 12, -27), (9, 13, 12), -0.05, 0.06),
    "beside the nose": ((19, 28, -16), (6, 15, 10), 0.02, 0.025),
    "round the mouth": ((28, 68, -16), (8, 17, 14), 0.025, 0.03),
    "upper lip": ((0, 57, -30), (16, 6, 12), 0.0, 0.035),
    "chin": ((0, 103, -19), (17, 13, 18), -0.03, 0.045),
    "brow ridge": ((30, -38, -15), (18, 14, 20), -0.01, 0.025),
    "glabella": ((0, -25, -24), (10, 22, 14), 0.01, 0.025),
    "temple": ((67, -20, 32), (16, 24, 20), 0.015, 0.025),
    "neck": ((40, 135, 65), (45, 25, 45), 0.03, 0.03),
}
# Paths on the left of the face, as x, y, z, that each person's vessels wander from.
_VESSELS = (
    ((12, -4, -14), (9, -25, -24), (10, -55, -17), (14, -85, 2)),  # supratrochlear
    ((24, -14, -22), (29, -38, -17), (36, -68, -1)),  # supraorbital
    ((73, 15, 60), (72, -18, 45), (60, -42, 16), (42, -62, 0)),  # superficial temporal
    ((47, 97, 25), (35, 72, -10), (23, 44, -16), (14, 12, -14)),  # facial
    ((52, 85, 75), (48, 120, 68), (38, 155, 62)),  # external jugular
)


def forehead_warmth(traits: Traits) -> float:
    return traits.rng("forehead").normal(FOREHEAD, FOREHEAD_SD)


def skin_warmth(head: Head, traits: Traits, sitting: np.random.Generator, nose: float | None) -> Array:
    """The smooth part of the field, for each vertex. `nose` fixes the warmth of the nose's tip."""
    rng, masks, points = traits.rng("warmth"), head.masks, head.canonical_mm
    folded = np.column_stack([np.abs(points[:, 0]), points[:, 1:]])

    def near(centre: Array, radii: Array | tuple[float, ...]) -> Array:
        scaled = (folded - np.float32(centre)) / np.array(radii, np.float32)
        return np.exp(-0.5 * np.minimum(np.einsum("ij,ij->i", scaled, scaled), 60))

    def varied(mean: float, sd: float) -> float:
        return rng.normal(mean, sd) + sitting.normal(0, 0.3 * sd)

    forehead = forehead_warmth(traits) + sitting.normal(0, SITTING_SD)
    warmth = np.full(len(points), forehead, np.float32)
    for centre, radii, mean, sd in _REGIONS.values():
        shift = rng.normal(0, 0.15, 3) * radii * (centre[0] > 0, 1, 1)
        warmth += varied(mean, sd) * near(centre + shift, radii * rng.uniform(0.7, 1.15, 3))

    def blend(mask: Array, target: float | Array) -> None:
        warmth[:] += np.clip(mask, 0, 1) * (target - warmth)

    tip = float(np.clip(varied(0.57, 0.16), 0.2, forehead + 0.04))
    on_nose = smoothstep(points[:, 2] + 0.15 * folded[:, 0], -10, -24)
    reach = near(np.array([0, rng.normal(35, 3), -42]), (rng.uniform(10, 18), rng.uniform(9, 17), 22))
    blend(1.15 * reach * on_nose * smoothstep(points[:, 1], 56, 46), tip if nose is None else nose)
    blend(masks["lips"], varied(forehead - 0.01, 0.05))
    blend(masks["ears"] * smoothstep(folded[:, 0], 72, 84), varied(0.5, 0.12))
    blend(smoothstep(points[:, 1], 250, 850), varied(0.6, 0.1))  # toward the hands

    # Hollows radiate into themselves and shelter from the air.
    blend(smoothstep(masks["cavity"], 0.1, 1.0) * rng.uniform(0.5, 0.9), 0.92)
    hollow = smoothstep(masks["cavity"], 0.3, 0.7)
    breath = sitting.uniform(0.4, 0.9)  # in or out
    blend(hollow * 1.3 * near(np.array([9, 42, -28]), (8, 7, 12)), breath)
    blend(masks["tongue"], sitting.uniform(0.72, 0.92))
    blend(masks["teeth"], sitting.uniform(0.5, 0.82))
    warmth -= masks["lashes"] * rng.uniform(0.04, 0.16)
    return np.clip(warmth, 0.02, WARMEST)


def fine_warmth(traits: Traits) -> Array:
    """Vessels and mottling on the chart, to be added to the smooth field."""
    rng = traits.rng("vessels")
    vessels = np.zeros((chart.SIZE_PX, chart.SIZE_PX), np.float32)
    for path in _VESSELS:
        for side in (1, -1):
            knots = np.column_stack(chart.texels(np.float32(np.array(path) * (side, 1, 1))))
            trunk = _wander(knots + rng.normal(0, 3, knots.shape), rng)
            strength = rng.uniform(0.01, 0.09)
            cv2.polylines(vessels, [trunk], False, strength, 2)
            for start in rng.choice(trunk, 2):
                branch = _wander(np.array([start, start + rng.normal(0, 18, 2)]), rng)
                cv2.polylines(vessels, [branch], False, strength / 2, 2)
    mottle = noise.patch(rng, chart.SIZE_PX, 7, 7) + 0.4 * noise.patch(rng, chart.SIZE_PX, 3, 3)
    return cv2.GaussianBlur(vessels, (0, 0), rng.uniform(1.8, 3)) + rng.uniform(0.004, 0.014) * mottle


def _wander(knots: Array, rng: np.random.Generator) -> Array:
    steps = np.linspace(0, len(knots) - 1, 4 * len(knots))
    path = np.column_stack([np.interp(steps, np.arange(len(knots)), axis) for axis in knots.T])
    return (path + np.cumsum(rng.normal(0, 1.2, path.shape), axis=0)).astype(np.int32)
