"""How a person wears the hair of their scalp. All assumed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.skull import SKULL_CENTRE_MM
from eyeshine.twin.people.traits import Traits

# Ranges in mm of the strands' length and of the thickness of the mass beneath them.
_STYLES = {
    "bald": ((3, 14), (0.5, 2)),
    "cropped": ((3, 10), (0.5, 3)),
    "short": ((22, 45), (5, 12)),
    "full": ((50, 90), (10, 20)),
    "long": ((200, 420), (4, 11)),
}
_AZIMUTHS_DEG = np.arange(-180, 181, 2)

Comb = Literal["forward", "parted", "back", "up"]


@dataclass(frozen=True, eq=False)
class Haircut:
    length_mm: float
    thickness_mm: float
    side_share: float  # of both, over the ears
    curl: float  # from 0 for straight hair to 1 for tight coils
    comb: Comb
    parting_deg: float  # the azimuth at which it meets the forehead
    framing_deg: float  # how far round from the nose long hair falls
    lower_edge_mm: Array  # the y of the hairline, at each of _AZIMUTHS_DEG
    upper_edge_mm: float  # above which a bald head has none

    def edge_mm(self, at_deg: Array) -> Array:
        return self.lower_edge_mm.take(((at_deg + 181) / 2).astype(np.int32), mode="clip")

    def depth_mm(self, at_deg: Array, heights_mm: Array) -> Array:
        """How far into the hair each place on the reference head lies."""
        above_mm = self.edge_mm(at_deg) - heights_mm
        return np.minimum(above_mm, 0.5 * (heights_mm - self.upper_edge_mm))


def azimuths_deg(points_mm: Array) -> Array:
    """Round the skull, from the nose toward the left."""
    return np.degrees(np.arctan2(points_mm[..., 0], SKULL_CENTRE_MM[2] - points_mm[..., 2]))


def draw_haircut(traits: Traits, sitting: np.random.Generator, under_hat: bool) -> Haircut:
    rng, style, masculinity = traits.rng("haircut"), traits.hair, 1 - traits.femininity
    kind = rng.random()
    curl = (
        rng.uniform(0.75, 1)
        if kind < 0.8 * traits.ancestry[0]
        else rng.random() ** 3 * (0.6 - 0.45 * traits.ancestry[1])
    )
    length_mm, thickness_mm = (rng.uniform(*span) * sitting.uniform(0.88, 1.12) for span in _STYLES[style])
    odds = {"short": (0.3, 0.35, 0.15, 0.2), "full": (0.3, 0.5, 0.2, 0), "long": (0.2, 0.8, 0, 0)}
    comb = rng.choice(["forward", "parted", "back", "up"], p=odds.get(style, (0, 0, 1, 0)))
    parting_deg = rng.choice([-1, 1]) * rng.uniform(*((0, 20) if style == "long" else (20, 36)))
    framing_deg, front_mm = rng.uniform(62, 84), rng.normal(-70 - 3 * masculinity, 5)
    receded_mm = masculinity * rng.uniform(0, 0.33) * traits.age_years
    temple_mm, sideburn_mm = rng.uniform(-38, -24), rng.uniform(0, 18) + 14 * masculinity
    heights_mm = (front_mm - 0.35 * receded_mm, front_mm + 1 - 0.7 * receded_mm, front_mm + 7 - receded_mm)
    edge_mm = np.interp(
        np.abs(_AZIMUTHS_DEG),
        (0, 20, 38, 50, 58, 68, 74, 83, 89, 107, 117, 135, 180),
        (
            *heights_mm,
            -55 - 0.3 * receded_mm,
            temple_mm,
            temple_mm + 14,
            sideburn_mm,
            sideburn_mm,
            -8,
            -8,
            30,
            62,
            72,
        ),
    )
    fringe_mm, sweep = rng.uniform(-52, -34), rng.uniform(1.2, 2.2)
    if comb == "forward" and curl < 0.7:
        edge_mm = np.maximum(edge_mm, fringe_mm + 0.003 * _AZIMUTHS_DEG.clip(-70, 70) ** 2)
    elif comb == "parted" and curl < 0.7:  # it sweeps over the corners of the forehead
        side_deg = np.where(parting_deg < _AZIMUTHS_DEG, framing_deg, -framing_deg) + 0.0
        away = ((_AZIMUTHS_DEG - parting_deg) / (side_deg - parting_deg)).clip(0, 1)
        edge_mm = np.maximum(edge_mm, front_mm - 3 + (52 if style == "long" else 40) * away**sweep)
    upper_edge_mm = rng.uniform(-65, 75) if style == "bald" else -1000.0
    side_share = rng.uniform(0.3, 0.8) if style == "short" else 0.85
    thickness_mm *= 1 + curl * (style != "short")
    return Haircut(
        length_mm=length_mm,
        thickness_mm=min(thickness_mm, 4) if under_hat else thickness_mm,
        side_share=side_share,
        curl=curl,
        comb=comb,
        parting_deg=parting_deg,
        framing_deg=framing_deg,
        lower_edge_mm=edge_mm.astype(np.float32),
        upper_edge_mm=upper_edge_mm,
    )
