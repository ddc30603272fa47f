"""The marks on a face in NIR, as factors on the skin's reflectance. All assumed."""

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.head.lids import CREASE_RING, LASH_RING, OUTER_COLUMN
from eyeshine.twin.people.head.regions import nearness
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.template import MARGIN_RING, template
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.vessels import vessel_map

_BITE_MM, _BETWEEN_TEETH_MM = (
    72.0,
    np.array([0, 8.3, 14.3, 19.3, 22.8, 25.5]),
)  # y and x on the reference head
# NIR light goes millimetres deep, so it shows what lies beneath: fat returns more of it than muscle,
# cartilage or the thin skin round the eye. Centre and radii in mm, then the mean and SD of the change.
_BENEATH = {
    "cheek": ((54, 48, 10), (18, 24, 32), 0.19, 0.03),
    "orbit": ((24, 2, -12), (12, 10, 20), -0.11, 0.04),
    "root of the nose": ((7, -4, -22), (8, 10, 14), -0.11, 0.025),
    "nose": ((0, 34, -38), (10, 16, 16), -0.15, 0.03),
    "upper lip": ((14, 58, -24), (17, 7, 16), -0.13, 0.035),
    "chin": ((0, 98, -20), (20, 12, 20), -0.05, 0.025),
}
VEIN_CONTRAST = 0.25  # for each unit of a vessel's warmth


def complexion(traits: Traits, sitting: np.random.Generator) -> Array:
    """On the chart."""
    rng = traits.rng("complexion")
    blotches = 0.015 * noise.patch(rng, chart.SIZE_PX, 7, 7) + 0.012 * noise.patch(
        rng, chart.SIZE_PX, 1.2, 1.2
    )
    # Flushing, dryness and spots come and go.
    passing = 0.012 * noise.patch(sitting, chart.SIZE_PX, 7, 7) + 0.008 * noise.patch(
        sitting, chart.SIZE_PX, 1.2, 1.2
    )
    marks = np.zeros_like(blotches)
    _add_spots(marks, rng.poisson(3), 0.25, rng)
    _add_spots(marks, sitting.poisson(1.5), 0.1, sitting)
    marks = cv2.GaussianBlur(marks, (0, 0), 0.9) + VEIN_CONTRAST * vessel_map(traits)
    unstretched = smoothstep(chart.positions_mm()[1], 135, 105)  # the chart would draw streaks down the neck
    return 1 + unstretched * (blotches * np.float32(0.4 + traits.age_years / 80) + passing - marks)


def feature_shades(head: Head, traits: Traits) -> Array:
    """For each vertex: the lips, the lids, and the hollows that little light comes back out of."""
    rng, masks, (x, y, z) = traits.rng("features"), head.masks, head.canonical_mm.T
    shades = 1 + masks["lips"] * rng.normal(0, 0.04)
    shades *= 1 - 0.42 * smoothstep(masks["cavity"], 0.5, 0.9) * (1 - masks["teeth"])
    shades *= 1 - masks["teeth"] * (rng.uniform(-0.1, 0.1) + 0.5 * smoothstep(z, -12, 10))
    nostrils = smoothstep(np.sqrt(x**2 + (y - 42) ** 2 + (z + 27) ** 2), 20, 15)
    hollows = np.maximum(nostrils, 0.5 * masks["ears"]) * smoothstep(masks["cavity"], 0.25, 0.7)
    shades *= 1 - rng.uniform(0.4, 0.85) * hollows
    shades *= 1 + sum(
        rng.normal(mean, sd) * nearness(head, centre, radii) for centre, radii, mean, sd in _BENEATH.values()
    )
    lash_line = 0.8 if traits.wears_mascara else 0.25 + 0.35 * traits.hair_darkness
    if not head.lids:
        return shades * (1 - lash_line * masks["lashes"].clip(0, 1))
    grids, columns = template().lid_grids, np.arange(template().lid_grids.shape[2])
    upper = np.sin(np.pi * np.minimum(columns / OUTER_COLUMN, 1) ** 1.1).clip(0) ** 0.7
    shades[grids[:, :MARGIN_RING]] = np.array([0.8, 0.85, 0.9])[:, None]
    shades[grids[:, MARGIN_RING : LASH_RING + 1]] *= 1 - lash_line * (0.15 + 0.85 * upper)
    shades[grids[:, CREASE_RING]] *= 1 - rng.uniform(0.15, 0.4) * (0.2 + 0.8 * upper)
    return shades


def tooth_shades(canonical_mm: Array, footprint_mm: float) -> Array:
    """The dark lines between the teeth, which widen toward their edges."""
    across, from_edge_mm = np.abs(canonical_mm[:, 0]), np.abs(canonical_mm[:, 1] - _BITE_MM)
    across = np.where(canonical_mm[:, 1] > _BITE_MM, 1.45 * across, across)  # the lower ones are narrower
    gaps_mm = np.abs(across[:, None] - _BETWEEN_TEETH_MM).min(1)
    width_mm = 0.35 + 0.6 * smoothstep(from_edge_mm, 2.5, 0)
    blurred_mm = np.hypot(width_mm, footprint_mm)
    return 1 - 0.6 * width_mm / blurred_mm * smoothstep(gaps_mm / blurred_mm, 1, 0)


def _add_spots(marks: Array, count: int, darkest: float, rng: np.random.Generator) -> None:
    """Pigment shows faintly in NIR."""
    for _ in range(count):
        centre = rng.integers(chart.SIZE_PX // 4, 3 * chart.SIZE_PX // 4, 2).tolist()
        cv2.circle(marks, centre, int(rng.integers(1, 3)), rng.uniform(0.2, 1) * darkest, -1)
