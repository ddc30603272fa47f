"""The marks on a face in NIR, as a factor on the skin's reflectance over the chart. All assumed."""

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.vessels import vessel_map

VEIN_CONTRAST = 0.35  # for each unit of a vessel's warmth
# Lines on the left of the face, as x, y, z, and how dark the deepest is at 85.
_WRINKLES = (
    (((0, -40, -21), (20, -42, -17), (42, -38, -4)), 0.08),
    (((0, -50, -18), (20, -52, -14), (42, -47, 0)), 0.08),
    (((0, -59, -14), (18, -60, -11), (38, -56, 1)), 0.06),
    (((5, -12, -24), (4, -20, -24), (6, -30, -23)), 0.1),
    (((48, 1, -2), (55, 4, 7), (60, 9, 14)), 0.08),
    (((18, 8, -12), (29, 15, -12), (43, 13, -6)), 0.1),
    (((19, 39, -19), (29, 53, -14), (35, 70, -7)), 0.14),
    (((28, 74, -12), (31, 85, -8), (31, 97, -3)), 0.08),
)


def complexion(traits: Traits, sitting: np.random.Generator) -> Array:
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
    for path, darkest in _WRINKLES:
        depth = darkest * rng.uniform(0, 1) * (traits.age_years / 85) ** 1.5
        for side in (1, -1):
            knots = chart.path_texels(path, side) + rng.normal(0, 1.3, (len(path), 2))
            cv2.polylines(
                marks, [np.rint(knots).astype(np.int32)], False, depth * sitting.uniform(0.6, 1.4), 2
            )
    marks = cv2.GaussianBlur(marks, (0, 0), 0.9) + VEIN_CONTRAST * vessel_map(traits)
    return 1 + blotches * np.float32(0.5 + traits.age_years / 50) + passing - marks


def _add_spots(marks: Array, count: int, darkest: float, rng: np.random.Generator) -> None:
    """Pigment shows faintly in NIR."""
    for _ in range(count):
        centre = rng.integers(chart.SIZE_PX // 4, 3 * chart.SIZE_PX // 4, 2).tolist()
        cv2.circle(marks, centre, int(rng.integers(1, 3)), rng.uniform(0.2, 1) * darkest, -1)
