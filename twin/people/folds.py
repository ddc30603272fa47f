"""Wrinkles, the folds that an expression makes, and pores: relief finer than the mesh. All assumed."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering.surfaces import Samples

# Lines on the left of the face, as x, y, z. Then the depth in mm at 85, the facial action that deepens
# each, and by how much at full strength.
_LINES = (
    (((0, -38, -21), (20, -41, -17), (44, -36, -4)), 0.4, "browInnerUp", 0.8),
    (((0, -48, -18), (20, -51, -14), (44, -45, 0)), 0.4, "browInnerUp", 0.8),
    (((0, -58, -14), (18, -60, -11), (38, -55, 1)), 0.3, "browInnerUp", 0.6),
    (((6, -10, -23), (4, -20, -24), (7, -31, -23)), 0.5, "browDownLeft", 1.1),
    (((47, 2, -2), (55, 5, 7), (61, 11, 14)), 0.35, "mouthSmileLeft", 0.5),
    (((47, 0, -2), (55, 0, 7), (62, 1, 16)), 0.3, "mouthSmileLeft", 0.4),
    (((16, 6, -12), (27, 15, -12), (43, 15, -6)), 0.6, "cheekSquintLeft", 0.8),
    (((22, 8, -13), (32, 10, -13), (45, 7, -5)), 0.3, "mouthSmileLeft", 0.6),
    (((15, 33, -21), (23, 44, -17), (31, 57, -12), (34, 76, -7)), 1.3, "mouthSmileLeft", 2.2),
    (((26, 72, -14), (31, 84, -8), (31, 99, -3)), 0.7, "mouthFrownLeft", 0.9),
    (((0, 91, -21), (9, 91, -20), (18, 95, -15)), 0.5, "mouthShrugLower", 1.0),
)
_SHADE_PER_MM = 0.13  # a fold traps light
_PORE_MM, _COARSEST_FOR_PORES_MM = 0.011, 0.7


@dataclass(frozen=True, eq=False)
class Folds:
    depths_mm: Array  # on the chart

    @classmethod
    def of(cls, traits: Traits, strengths: dict[str, float]) -> "Folds":
        """`strengths` are those of an expression's actions."""
        rng, aged = traits.rng("folds"), traits.age_years / 85
        depths_mm = np.zeros((chart.SIZE_PX, chart.SIZE_PX), np.float32)
        for (path, oldest_mm, action, most_mm), (knots, through) in zip(_LINES, _knots(), strict=True):
            depth_mm = rng.uniform(0.1, 1) * oldest_mm * aged**1.5 + strengths.get(action, 0) * most_mm * (
                0.5 + 0.6 * aged
            )
            curves = np.rint(16 * through @ (knots + rng.normal(0, 1.1, knots.shape))).astype(np.int32)
            for fade in range(3):  # it is deepest in its middle, which may be the face's
                kept = [curve[fade * bool(path[0][0]) : len(curve) - fade] for curve in curves]
                cv2.polylines(depths_mm, kept, False, depth_mm * (fade + 1) / 3, 2, shift=4)
        return cls(cv2.GaussianBlur(depths_mm, (0, 0), 0.9))

    @property
    def shade(self) -> Array:
        """A factor on the reflectance."""
        return 1 - np.float32(_SHADE_PER_MM) * self.depths_mm

    def relief_mm(self, samples: Samples) -> Array:
        heights_mm = noise.sample(self._heights_mm, *chart.texels_of(samples))
        if samples.pixel_mm < _COARSEST_FOR_PORES_MM:
            x, y, z = samples.attributes[:, :3].T
            heights_mm += np.float32(_PORE_MM) * noise.sample(noise.tile(1.2, 1.2), 3 * x + 2 * z, 3 * y)
        return heights_mm

    @cached_property
    def _heights_mm(self) -> Array:
        """The skin swells on each side of a fold."""
        return -0.5 * self.depths_mm - 2 * cv2.GaussianBlur(self.depths_mm, (0, 0), 2.5)


@cache
def _knots() -> list[tuple[Array, Array]]:
    """Each line's texels on both sides of the face, and the matrix that draws a parabola through them."""
    return [
        (
            np.array([chart.path_texels(path, side) for side in (1, -1)]),
            np.vander(np.linspace(0, 1, 9), 3) @ np.linalg.pinv(np.vander(np.linspace(0, 1, len(path)), 3)),
        )
        for path, *_ in _LINES
    ]
