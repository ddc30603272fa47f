"""Where scalp hair, brows and beards grow, how thick they stand and what heat they hold in. All assumed."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.hair.haircut import Haircut, azimuths_deg
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.traits import Traits

# Ranges of length in mm and of insulation, the share of the skin's warmth that is hidden.
_BEARD = {
    "none": ((0, 0), (0, 0)),
    "stubble": ((0.8, 3), (0.02, 0.08)),
    "moustache": ((6, 12), (0.08, 0.25)),
    "goatee": ((5, 15), (0.08, 0.3)),
    "full": ((6, 22), (0.1, 0.35)),
}
_SCALP_HIDES = {
    "bald": (0.1, 0.3),
    "cropped": (0.12, 0.4),
    "short": (0.4, 0.65),
    "full": (0.55, 0.8),
    "long": (0.5, 0.8),
}
_BROW_BOX = np.s_[115:175, 110:274]  # the rows and columns of the chart that brows can reach


@dataclass(frozen=True, eq=False)
class HairMaps:
    """On the chart. The first three are how densely each kind grows, from 0 to 1."""

    scalp: Array
    brows: Array
    beard: Array
    coverage: Array  # of the skin by the hair that lies beneath the strands
    insulation: Array
    thickness_mm: Array
    beard_mm: float  # the length of its strands


def hair_maps(traits: Traits, cut: Haircut, sitting: np.random.Generator) -> HairMaps:
    """How far the hair has grown differs at each sitting."""
    rng = traits.rng("hair")
    rough, clumps = noise.patch(rng, chart.SIZE_PX, 1.2, 1.2), noise.patch(sitting, chart.SIZE_PX, 7, 4)
    scalp_hides = rng.uniform(*_SCALP_HIDES[traits.hair]) * sitting.uniform(0.85, 1.15)
    beard_mm, beard_hides = (rng.uniform(*span) * sitting.uniform(0.7, 1.3) for span in _BEARD[traits.beard])
    depth_mm = cut.depth_mm(_chart_azimuths_deg(), chart.positions_mm()[1]) + 1.2 * clumps + 0.8 * rough
    scalp, brows = smoothstep(depth_mm, -5, 7), _brows(traits, traits.rng("brows"), rough)
    beard = _beard(traits, traits.rng("beard"), rough + clumps)
    coverage = smoothstep(depth_mm, -2, 11) * np.float32(min(0.15 + cut.length_mm / 16, 1.0))
    coverage += 0.3 * brows + beard * beard * np.float32(min(0.12 + beard_mm / 28, 0.7))
    insulation = scalp * np.float32(scalp_hides) * (0.6 + 0.4 * smoothstep(depth_mm, 0, 20))
    insulation += np.float32(0.8 * beard_hides) * beard  # its strands hide the rest
    insulation += cv2.GaussianBlur(brows * np.float32(rng.uniform(0.02, 0.18)), (0, 0), rng.uniform(0.5, 3))
    insulation *= 1 + 0.06 * rough + 0.1 * clumps
    thickness_mm = np.float32(cut.thickness_mm) * smoothstep(depth_mm, 4, 18 + cut.thickness_mm)
    thickness_mm *= np.interp(
        chart.positions_mm()[1][:, chart.SIZE_PX // 4, None], (-90, -10), (1, cut.side_share)
    )
    thickness_mm += np.float32(0.22 * beard_mm) * beard * beard
    return HairMaps(
        scalp, brows, beard, np.minimum(coverage, 1), insulation.clip(0, 0.95), thickness_mm, beard_mm
    )


def _brows(traits: Traits, rng: np.random.Generator, rough: Array) -> Array:
    brows = np.zeros_like(rough)
    x, y, z = chart.positions_mm()[:, *_BROW_BOX]
    across, peak = np.abs(x), rng.uniform(37, 45)
    start, end, arch = rng.uniform(6, 13), rng.uniform(53, 59), rng.uniform(1, 4.5) + 1.5 * traits.femininity
    fall = np.where(
        across < peak, arch * ((peak - across) / 28) ** 2, rng.uniform(3, 6) * ((across - peak) / 15) ** 2
    )
    middle = rng.normal(-18.6 - 1.5 * traits.femininity, 1.3) + fall
    half_width = rng.uniform(3, 5.2) * (1 - 0.3 * traits.femininity) * (1 - 0.55 * smoothstep(across, 30, 60))
    band = smoothstep(np.abs(y - middle) + 0.3 * rough[_BROW_BOX], half_width + 2, half_width - 2)
    band *= smoothstep(across, start - 4, start + 9) * smoothstep(across, end + 4, end - 12)
    brows[_BROW_BOX] = band * (z < 20) * rng.uniform(0.35, 1.0)
    return brows


def _beard(traits: Traits, rng: np.random.Generator, rough: Array) -> Array:
    x, y, z = chart.positions_mm()
    if traits.beard == "none":
        return np.zeros_like(x)
    across, rough_y = np.abs(x), y + 0.7 * rough
    droop = 0.012 * across**2
    moustache = smoothstep(rough_y - droop, 49, 55) * smoothstep(rough_y - droop, 67, 62)
    moustache *= smoothstep(across, rng.uniform(31, 37), 24) * (z < 10)
    if traits.beard == "moustache":
        return moustache
    # It leaves a bare patch on each side below the lip.
    heights = (85, 88, 97, 95, rng.uniform(58, 72), rng.uniform(42, 62), 15)
    cheek_line = np.tensordot(np.array(heights, np.float32), _tents((0, 7, 13, 23, 32, 55, 72)), 1)
    jaw = smoothstep(rough_y - cheek_line, -5, 11) * smoothstep(z, 68, 52)
    jaw *= smoothstep(rough_y, rng.uniform(135, 152), 118)
    if traits.beard == "goatee":
        jaw *= smoothstep(across + rough, 37, 26)
    return np.maximum(moustache, jaw)


@cache
def _chart_azimuths_deg() -> Array:
    return azimuths_deg(np.moveaxis(chart.positions_mm(), 0, -1)).astype(np.float32)


@cache
def _tents(knots_mm: tuple[int, ...]) -> Array:
    """The basis of piecewise linear functions of each texel's distance from the midline."""
    across = np.abs(chart.positions_mm()[0])
    return np.array([np.interp(across, knots_mm, one) for one in np.eye(len(knots_mm))], "f4")
