"""The face's temperature field, as warmth: the share of the way from the air to the body's core.

In a 22 °C room, 0.067 is one kelvin. Forehead, canthi and cheeks follow Micheletti et al. 2022 and
Ariyaratnam and Rood 1990; the other regions and most spreads are assumed.
"""

from functools import partial
from typing import Any

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.head.regions import nearness
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.vessels import vessel_map

FOREHEAD, FOREHEAD_SD = 0.76, 0.04
SITTING_SD = 0.025  # between visits
WARMEST = 0.97

# Centre (on the left; mirrored) and radii in mm, then the mean and SD of the difference from the forehead.
_REGIONS = {
    "inner canthus": ((15, 1, -12), (8, 9, 14), 0.06, 0.025),
    "orbit": ((29, -7, -15), (16, 7, 14), 0.045, 0.03),
    "under the eye": ((27, 13, -12), (12, 6, 14), 0.025, 0.03),
    "outer canthus": ((48, 1, -3), (7, 7, 14), -0.04, 0.025),
    "cheek": ((47, 38, -4), (19, 22, 26), -0.095, 0.06),
    "jowl": ((50, 75, 20), (18, 20, 26), -0.025, 0.035),
    "nose bridge": ((0, 12, -27), (9, 13, 12), -0.05, 0.06),
    "beside the nose": ((19, 28, -16), (6, 15, 10), 0.02, 0.025),
    "nasolabial fold": ((25, 51, -16), (4, 10, 10), 0.025, 0.04),
    "mouth corner": ((29, 71, -13), (5, 6, 12), 0.015, 0.03),
    "under the lip": ((0, 87, -24), (16, 5, 12), 0.005, 0.04),
    "round the mouth": ((28, 68, -16), (8, 17, 14), 0.025, 0.03),
    "upper lip": ((0, 57, -30), (16, 6, 12), 0.0, 0.035),
    "chin": ((0, 103, -19), (17, 13, 18), -0.03, 0.045),
    "brow ridge": ((30, -38, -15), (18, 14, 20), -0.01, 0.025),
    "glabella": ((0, -25, -24), (10, 22, 14), 0.01, 0.025),
    "temple": ((67, -20, 32), (16, 24, 20), 0.015, 0.025),
    "neck": ((40, 135, 65), (45, 25, 45), 0.03, 0.03),
}
# The same, on top of whatever the nose's own warmth is.
_ON_THE_NOSE = {
    "dorsum": ((0, 17, -32), (5, 7, 12), -0.04, 0.08),
    "tip": ((0, 33, -42), (7, 6, 12), 0.01, 0.05),
    "wing": ((14, 43, -27), (7, 5, 12), -0.025, 0.05),
}


def forehead_warmth(traits: Traits) -> float:
    return traits.rng("forehead").normal(FOREHEAD, FOREHEAD_SD)


def skin_warmth(head: Head, traits: Traits, sitting: np.random.Generator, nose: float | None) -> Array:
    """The smooth part of the field, for each vertex. `nose` fixes the warmth of the nose's tip."""
    rng, masks, points = traits.rng("warmth"), head.masks, head.canonical_mm
    near, across = partial(nearness, head), np.abs(points[:, 0])

    def varied(mean: float, sd: float) -> float:
        return rng.normal(mean, sd) + sitting.normal(0, 0.3 * sd)

    forehead = forehead_warmth(traits) + sitting.normal(0, SITTING_SD)
    warmth = np.full(len(points), forehead, np.float32)

    def add(regions: dict[str, tuple[Any, ...]]) -> None:
        for centre, radii, mean, sd in regions.values():
            shift = rng.normal(0, 0.15, 3) * radii * (centre[0] > 0, 1, 1)
            warmth[:] += varied(mean, sd) * near(centre + shift, radii * rng.uniform(0.7, 1.15, 3))

    def blend(mask: Array, target: float | Array) -> None:
        warmth[:] += np.clip(mask, 0, 1) * (target - warmth)

    add(_REGIONS)
    tip = varied(0.57, 0.16) if rng.random() < 0.5 else varied(forehead - 0.07, 0.07)
    on_nose = smoothstep(points[:, 2] + 0.15 * across, -10, -24) * smoothstep(points[:, 1], 56, 46)
    reach = near(np.array([0, rng.normal(38, 4), -40]), (rng.uniform(10, 20), rng.uniform(7, 17), 24))
    blend(1.15 * reach * on_nose, float(np.clip(tip, 0.2, forehead + 0.04)))
    add(_ON_THE_NOSE)
    if nose is not None:
        blend(1.5 * reach * on_nose, nose)
    # Heat spreads through the skin, so most lips have no sharp border.
    mouth = near(np.array([0, 71, -27]), (rng.uniform(12, 22), rng.uniform(5, 9), 16))
    blend(mouth + rng.random() ** 2 * (masks["lips"] - mouth), varied(forehead - 0.02, 0.06))
    blend(masks["ears"] * smoothstep(across, 72, 84), varied(0.5, 0.12))
    blend(smoothstep(points[:, 1], 250, 850), varied(0.6, 0.1))  # toward the hands

    # Hollows radiate into themselves and shelter from the air.
    blend(smoothstep(masks["cavity"], 0.1, 1.0) * rng.uniform(0.5, 0.9), 0.92)
    breath = sitting.uniform(0.3, 0.85)  # in or out
    blend(smoothstep(masks["cavity"], 0.15, 0.6) * 1.4 * near(np.array([9, 43, -28]), (8, 7, 12)), breath)
    rims = traits.rng("rims")
    # The breath also reaches the nostrils' rims, which show from the front, and lashes stand before the lid.
    rim = near(
        np.array([rims.uniform(8, 12), rims.uniform(38, 42), -34]),
        (rims.uniform(3, 6), rims.uniform(2, 4), 7),
    )
    blend(rims.uniform(0, 1.1) * rim, breath - 0.1)
    warmth -= rims.uniform(0, 0.17) * near(
        np.array([rims.uniform(29, 33), rims.uniform(-7, -4.5), -14]), (8, 1.7, 8)
    )
    blend(masks["tongue"], sitting.uniform(0.72, 0.94))
    blend(masks["teeth"], sitting.choice([sitting.uniform(0.5, 0.8), sitting.uniform(0.78, 0.93)]))
    if sitting.random() < 0.25:  # breathing through the mouth cools the wet edge of the lips
        wet = near(np.array([0, sitting.uniform(70, 75), -24]), (sitting.uniform(10, 20), 3.5, 14))
        blend(1.2 * wet, sitting.uniform(0.5, 0.75))
    warmth -= masks["lashes"] * rng.uniform(0.05, 0.22)
    return np.clip(warmth, 0.02, WARMEST)


def fine_warmth(traits: Traits, sitting: np.random.Generator) -> Array:
    """Vessels and mottling on the chart, to be added to the smooth field. Both change from day to day."""
    rng = traits.rng("mottle")
    own, passing = (
        noise.patch(each, chart.SIZE_PX, 7, 7) + 0.4 * noise.patch(each, chart.SIZE_PX, 3, 3)
        for each in (rng, sitting)
    )
    return sitting.uniform(0.6, 1.3) * vessel_map(traits) + rng.uniform(0.005, 0.016) * (
        0.85 * own + 0.5 * passing
    )
