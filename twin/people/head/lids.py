"""The lids, which are shaped anew for each person and moment on the asset's grid round each eye.

Their margins are smooth arches that lie on the eyeball, and close by a true share of the opening.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head.template import MARGIN_RING, template
from eyeshine.twin.people.traits import Traits

LASH_RING, CREASE_RING, FOLD_RING = 4, 7, 8
OUTER_COLUMN, UPPER_COLUMN, LOWER_COLUMN = 26, 12, 42  # the outer corner, and above and below the pupil
# How far the upper and the lower lid follow the gaze (assumed).
DOWN_MM_PER_DEG, UP_MM_PER_DEG = (0.15, 0.06), (0.11, 0.06)
# From this far down both go further, or the lower would cross the line of sight.
STEEP_DEG, STEEP_MM_PER_DEG = 25.0, 0.11
LOWER_SHARE_OF_BLINK = 0.12
_DRAPE_MM = (12.8, 13.1)  # the height and the depth of the ellipsoid that the lids' insides lie on
_EDGE_RINGS_MM = (0.1, -0.12, 0.0, 0.5)  # from the margin: behind, its wet edge, itself, the lashes
_STANDOFFS_MM = np.array([-1.4, 0.3, 0.9, 1.3, 1.35, 1.2, 0.8, 1.0])[:, None]  # of rings, from that ellipsoid
_OVERLAP_MM = 0.12  # of closed lids, whose vertices do not face one another
_TOWARD_TEMPLE = np.array([[[-1, 1, 1]], [[1, 1, 1]]], np.float32)


@dataclass(frozen=True)
class Lids:
    skew: float  # moves the top of the upper arch toward the temple
    crease_mm: float  # above the upper margin
    overhang_mm: float  # of the fold, below the crease; as much as the crease's height is a hooded eye
    fold_mm: float  # how far it stands before the lid
    bag_mm: float  # under the eye

    def shaped(self, skin_mm: Array, centres_mm: Array, closed: float = 0.0, pitch_deg: float = 0.0) -> Array:
        """The skin with these lids, in the head frame. An expression that it has narrows or widens them."""
        grids = template().lid_grids
        grid = (skin_mm[grids] - centres_mm[:, None, None]) * _TOWARD_TEMPLE[:, None]
        along, is_upper = _columns()
        inner, outer = grid[:, MARGIN_RING, :1], grid[:, MARGIN_RING, OUTER_COLUMN, None]
        base = inner + along[:, None] * (outer - inner)
        arches = self._arches(along)
        heights = (
            grid[:, MARGIN_RING, [UPPER_COLUMN, LOWER_COLUMN], 1] - base[:, [UPPER_COLUMN, LOWER_COLUMN], 1]
        )
        heights += pitch_deg * np.array(DOWN_MM_PER_DEG if pitch_deg > 0 else UP_MM_PER_DEG)
        heights += STEEP_MM_PER_DEG * max(pitch_deg - STEEP_DEG, 0)
        upper, lower = heights.T[:, :, None] * arches[:, None]
        upper = np.minimum(upper, lower)
        meeting = lower + LOWER_SHARE_OF_BLINK * (upper - lower)
        own, arch = np.where(is_upper, upper, lower), np.where(is_upper, arches[0], arches[1]).clip(0, 1)
        margin = base.copy()
        margin[..., 1] += own + closed * (meeting - own) + closed**8 * _OVERLAP_MM * is_upper * np.sqrt(arch)
        lowered = (margin[..., 1] - grid[:, MARGIN_RING, :, 1]) * is_upper
        rings = self._rings(grid, base, margin, arch, lowered)
        skin_mm = skin_mm.copy()
        skin_mm[grids[:, :-1]] = rings * _TOWARD_TEMPLE[:, None] + centres_mm[:, None, None]
        return skin_mm

    def _arches(self, along: Array) -> Array:
        """The upper and the lower. Each is 1 at its column by the pupil, and they leave a bay at the nose."""
        powers = np.array([[0.92 + self.skew, 0.85 - self.skew], [1.45, 0.85]])
        arches = along ** powers[:, :1] * (1 - along) ** powers[:, 1:]
        arches = arches / arches.max(1, keepdims=True) + 0.3 * np.sqrt(along) * (1 - along) ** 9
        return arches / arches[[0, 1], [UPPER_COLUMN, LOWER_COLUMN], None]

    def _rings(self, grid: Array, base: Array, margin: Array, arch: Array, lowered_mm: Array) -> Array:
        """From the sheet that closes the corners behind, out to the rim."""
        (along, is_upper), thick = _columns(), np.sqrt(arch)
        toward_rim = grid[:, -1] - margin
        span_mm = np.hypot(toward_rim[..., 0], toward_rim[..., 1])
        # The fold over the crease smooths out as the lid comes down.
        folded = is_upper * thick * np.clip(1 - lowered_mm / 9, 0.25, 1)
        out_mm = self._out_mm(thick, folded, lowered_mm, span_mm)
        rings = margin[:, None] + (out_mm / span_mm[:, None])[..., None] * toward_rim[:, None]
        corners = base[:, [0, OUTER_COLUMN]]
        draped = _drape_mm(rings, corners) - _STANDOFFS_MM * thick
        draped[:, 0] += 0.8
        # The upper lid hugs the eyeball. The lower runs nearly straight to the cheek.
        edge = draped[:, MARGIN_RING - 1, None]
        straight = edge + (out_mm / span_mm[:, None]) * (grid[:, -1, None, :, 2] - edge)
        hugging = np.where(is_upper, thick, 0.35 * thick)
        hugging = np.where(np.arange(FOLD_RING)[:, None] < MARGIN_RING, 1, hugging)
        rings[..., 2] = np.minimum(straight + hugging * (draped - straight), draped + 3 * (1 - thick))
        rings[:, -1, :, 2] -= self.fold_mm * folded + 0.5 * self.bag_mm * ~is_upper * arch
        behind = base.copy()
        behind[..., 2] = _drape_mm(base[:, None], corners)[:, 0] + 1.2
        behind[..., 2] += 16 * smoothstep(along, 0.09, 0.4) * smoothstep(along, 1.0, 0.75)
        # The asset's own cheek and brow take over from the fold.
        blended = (
            grid[:, FOLD_RING + 1 : -1]
            + np.array([0.55, 0.2])[:, None, None] * (rings[:, -1] - grid[:, FOLD_RING])[:, None]
        )
        return np.concatenate([behind[:, None], rings, blended], 1)

    def _out_mm(self, thick: Array, folded: Array, lowered_mm: Array, span_mm: Array) -> Array:
        """How far each ring up to the fold lies from the margin. The crease stays nearly still in a blink."""
        above_mm = np.where(_columns()[1], self.crease_mm - 2.2, 1.2)
        crease = np.clip(2.2 + thick * above_mm + 0.75 * lowered_mm, 1.2, 0.7 * span_mm)
        fold = np.maximum(crease + 0.9 - folded * (self.overhang_mm + 0.9), 0.35)
        edge = (np.full_like(fold, each) for each in _EDGE_RINGS_MM)
        return np.stack([*edge, 0.3 + 0.4 * crease, 0.1 + 0.8 * crease, crease, fold], 1)


def draw_lids(traits: Traits, skin_mm: Array, centres_mm: Array) -> tuple[Lids, Array]:
    """A person's lids, and their skin with those lids open. All assumed."""
    rng, asian, aged = traits.rng("lids"), traits.ancestry[1], (traits.age_years - 18) / 67
    above_mm = np.clip(rng.normal(4.0 - 0.9 * asian - 0.9 * aged, 0.65), 1.9, 5.3) + rng.normal(0, 0.15, 2)
    below_mm = np.clip(rng.normal(5.5 - 0.5 * asian, 0.55), 3.8, 7) + rng.normal(0, 0.12, 2)
    crease_mm = float(np.clip(rng.normal(4.6 - 2.2 * asian + 0.8 * traits.femininity, 0.9), 1.5, 7))
    hooded = float(
        np.clip(rng.normal(0.15 + 0.5 * asian + 0.45 * aged - 0.15 * traits.femininity, 0.25), 0, 1)
    )
    lids = Lids(
        rng.normal(0, 0.07), crease_mm, hooded * crease_mm, 1.0 + 1.6 * hooded, aged * rng.uniform(0, 2)
    )
    skin_mm, margins = skin_mm.copy(), template().lid_grids[:, MARGIN_RING]
    skin_mm[margins[:, UPPER_COLUMN], 1] = centres_mm[:, 1] - above_mm
    skin_mm[margins[:, LOWER_COLUMN], 1] = centres_mm[:, 1] + below_mm
    for _ in range(2):  # the first puts the whole margin where those two vertices are
        skin_mm = lids.shaped(skin_mm, centres_mm)
    return lids, skin_mm


@cache
def _columns() -> tuple[Array, Array]:
    """How far each column is from the inner corner to the outer, and whether it is of the upper lid."""
    asset = template()
    margin_mm = asset.mean_mm[asset.lid_grids[1, MARGIN_RING]]
    steps_mm = np.abs(np.roll(margin_mm, -1, 0) - margin_mm) @ (1, 0.1, 0)
    upper, lower = (np.cumsum(each) / each.sum() for each in np.split(steps_mm, [OUTER_COLUMN]))
    along = np.concatenate([[0], upper, 1 - lower[:-1]]).clip(0, 1)
    return along, (np.arange(len(along)) > 0) & (np.arange(len(along)) < OUTER_COLUMN)


def _drape_mm(rings: Array, corners: Array) -> Array:
    """The z of an ellipsoid round the eyeball, each half of which is widened to pass through its corner."""
    height_mm, depth_mm = _DRAPE_MM
    room = np.maximum(1 - (corners[..., 1] / height_mm) ** 2 - (corners[..., 2] / depth_mm) ** 2, 0.1)
    inward, outward = (room / corners[..., 0] ** 2).T[:, :, None, None]
    x, y = rings[..., 0], rings[..., 1]
    return -depth_mm * np.sqrt(
        np.maximum(1 - x**2 * np.where(x < 0, inward, outward) - (y / height_mm) ** 2, 0.02)
    )
