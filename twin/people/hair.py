"""Scalp hair, brows and beards: where they grow, how thick they stand and how much heat they hold in."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.locks import curliness
from eyeshine.twin.people.traits import Traits

# Ranges of thickness in mm and of insulation, the share of the skin's warmth that is hidden (assumed).
_SCALP = {
    "bald": ((0.5, 3), (0.1, 0.3)),
    "cropped": ((1, 4), (0.12, 0.4)),
    "short": ((5, 14), (0.4, 0.65)),
    "full": ((10, 24), (0.55, 0.8)),
    "long": ((6, 16), (0.5, 0.8)),
}
_BEARD = {
    "none": ((0, 0), (0, 0)),
    "stubble": ((0, 0.5), (0.02, 0.08)),
    "moustache": ((1, 3), (0.08, 0.25)),
    "goatee": ((1, 6), (0.08, 0.3)),
    "full": ((2, 10), (0.1, 0.35)),
}
_BROW_BOX = np.s_[115:175, 110:274]  # the rows and columns of the chart that brows can reach


@dataclass(frozen=True, eq=False)
class Hair:
    """Maps on the chart."""

    coverage: Array
    shade: Array  # of the strands, about 1
    insulation: Array
    thickness_mm: Array
    scalp: Array  # 1 where the scalp's hair grows


def grow_hair(traits: Traits, sitting: np.random.Generator) -> Hair:
    """How the strands lie, and how far they have grown, differs at each sitting."""
    rng = traits.rng("hair")
    is_straight = rng.random() < 0.9 and curliness(traits) < 0.5
    strands = noise.patch(sitting, chart.SIZE_PX, *((5, 0.8) if is_straight else (1.2, 1.2)))
    clumps = noise.patch(sitting, chart.SIZE_PX, 7, 4)
    scalp_mm, scalp_hides = (rng.uniform(*span) * sitting.uniform(0.85, 1.15) for span in _SCALP[traits.hair])
    beard_mm, beard_hides = (rng.uniform(*span) * sitting.uniform(0.7, 1.3) for span in _BEARD[traits.beard])
    depth_mm = _depth_into_scalp_mm(traits, rng, strands, clumps)
    scalp = smoothstep(depth_mm, -7, 7)
    bristles = sum(noise.patch(each, chart.SIZE_PX, 1.2, 1.2) for each in (rng, sitting)) * 0.5**0.5
    brows = _brows(traits, rng, bristles)
    beard = _beard(traits, rng, bristles)
    # Skin shows between a beard's strands, in NIR and as warmth.
    tufts = smoothstep(
        0.35 * bristles + 0.9 * noise.patch(traits.rng("tufts"), chart.SIZE_PX, 5, 0.8), -1.2, 1
    )
    strands = bristles + scalp * (strands - bristles)
    beard_cover = sitting.uniform(0.05, 0.45) if traits.beard == "stubble" else rng.uniform(0.6, 0.95)
    coverage = scalp * min(0.45 + scalp_mm / 8, 1.0) + brows * rng.uniform(0.5, 1.0) * (0.8 + 0.3 * tufts)
    coverage += beard * beard_cover * (0.6 + 0.6 * tufts)
    insulation = scalp * scalp_hides * (0.6 + 0.4 * smoothstep(depth_mm, 0, 20))
    insulation += beard * beard_hides * (0.4 + 1.1 * tufts)
    over_brows = cv2.GaussianBlur(brows * rng.uniform(0.04, 0.28), (0, 0), rng.uniform(0.5, 3))
    insulation = (insulation + over_brows) * (1 + 0.1 * strands + 0.1 * clumps)
    thickness = scalp_mm * smoothstep(depth_mm, 0, 12 + scalp_mm) + beard_mm * beard * beard
    return Hair(
        coverage=np.minimum(coverage, 1),
        shade=np.maximum(1 + 0.28 * strands + 0.14 * clumps, 0.2) * (1 - 0.4 * brows * (1 - scalp)),
        insulation=np.clip(insulation, 0, 0.95),
        thickness_mm=thickness * (1 + 0.08 * clumps),
        scalp=scalp,
    )


def _depth_into_scalp_mm(traits: Traits, rng: np.random.Generator, strands: Array, clumps: Array) -> Array:
    """How far above the hairline each texel lies."""
    x, y, _ = chart.positions_mm()
    fringe = traits.hair in ("short", "full", "long") and rng.random() < 0.3
    front = rng.uniform(-45, -16) if fringe else rng.normal(-72, 7)
    receded = 0.0 if fringe else (1 - traits.femininity) * rng.uniform(0, 0.35) * traits.age_years
    temple, sideburn = max(front - receded, -100), rng.uniform(5, 35)
    depths_mm = (-25, -5, 18, 40, 52, 66, 74, 95, 112, 150)
    heights_mm = (front, front, temple, rng.uniform(-40, -20), sideburn, sideburn, -4, -4, 55, 80)
    line = _profile(2, depths_mm, heights_mm) + x * rng.normal(0, 0.2 if fringe else 0.02)
    depth = line - y + (5.0 if fringe else 2.2) * strands + 2 * clumps
    if traits.hair == "bald":
        return np.minimum(depth, y + rng.uniform(-90, 60))  # at most a ring is left
    return depth


def _brows(traits: Traits, rng: np.random.Generator, strands: Array) -> Array:
    brows = np.zeros_like(strands)
    x, y, z = chart.positions_mm()[:, *_BROW_BOX]
    strands = strands[_BROW_BOX]
    across = np.abs(x)
    start, end, arch = rng.uniform(6, 14), rng.uniform(50, 59), rng.uniform(1, 7)
    middle = rng.normal(-18.5, 1.8) + arch * ((across - 35) / 22) ** 2 + rng.normal(0, 0.05) * (across - 35)
    half_width = (
        rng.uniform(2.5, 5.5) * (1 - 0.3 * traits.femininity) * (1 - 0.5 * smoothstep(across, 35, 60))
    )
    band = smoothstep(np.abs(y - middle) + 0.5 * strands, half_width + 1.5, half_width - 1.5)
    band *= smoothstep(across, start - 3, start + 5) * smoothstep(across, end + 3, end - 6)
    brows[_BROW_BOX] = band * (z < 20)
    return brows


def _beard(traits: Traits, rng: np.random.Generator, strands: Array) -> Array:
    x, y, z = chart.positions_mm()
    if traits.beard == "none":
        return np.zeros_like(x)
    across, rough_y = np.abs(x), y + strands
    droop = 0.012 * across**2
    moustache = smoothstep(rough_y - droop, 50, 55) * smoothstep(rough_y - droop, 68, 63)
    moustache *= smoothstep(across, rng.uniform(28, 35), 22) * (z < 10)
    if traits.beard == "moustache":
        return moustache
    cheek_line = _profile(0, (0, 20, 30, 55, 72), (88, 86, rng.uniform(58, 78), rng.uniform(40, 65), 15))
    jaw = smoothstep(rough_y - cheek_line, -4, 7) * smoothstep(z, 66, 52)
    jaw *= smoothstep(rough_y, rng.uniform(130, 150), 120)
    if traits.beard == "goatee":
        jaw *= smoothstep(across + strands, 34, 24)
    return np.maximum(moustache, jaw)


def _profile(axis: int, knots_mm: tuple[int, ...], values: tuple[float, ...]) -> Array:
    """A piecewise linear function of each texel's distance from the midline (axis 0) or its depth (2)."""
    return np.tensordot(np.array(values, np.float32), _tents(axis, knots_mm), 1)


@cache
def _tents(axis: int, knots_mm: tuple[int, ...]) -> Array:
    places = chart.positions_mm()[axis]
    return np.array(
        [np.interp(places if axis else abs(places), knots_mm, one) for one in np.eye(len(knots_mm))], "f4"
    )
