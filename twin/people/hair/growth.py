"""Hair that is grown only as finely as a pixel can show. A distant head has fewer strands, and wider ones."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.strands import Strands
from eyeshine.twin.rendering.surfaces import Air, Material, between_poses

_FEWEST = 100


@dataclass(frozen=True, eq=False)
class HairMass(Material):
    """The mesh beneath strands that hang."""


@dataclass(frozen=True, eq=False)
class Fibres:
    """Each array is (strands, points along them, ...), or broadcasts to that. Paths are in the head frame."""

    paths_mm: Array
    normals: Array
    shades: Array  # about 1
    warmth: Array
    roots: Array | None = None  # for each strand, the vertex of the skin that carries it
    with_head: Array | float = 1.0  # how far each point goes with the head and not the shoulders


@dataclass(frozen=True, eq=False)
class Growth:
    """`grow` gives the first so many strands, which are spread as evenly as the rest."""

    grow: Callable[[int], Fibres]
    count: int
    width_mm: float
    reflectance: float
    air: Air
    widest_px: float = 0.35  # of a strand that stands for several; wider bristles look like specks
    is_on_scalp: bool = False
    is_by_eyes: bool = False  # and so behind any spectacles
    _grown: dict[int, tuple[Fibres, Strands]] = field(default_factory=dict)

    def at(self, footprint_mm: float) -> tuple[Fibres, Strands]:
        # In steps of a third of an octave, so that a head that sways keeps its strands.
        share = 2 ** (np.ceil(3 * np.log2(min(self.width_mm / (self.widest_px * footprint_mm), 1))) / 3)
        count = min(max(int(share * self.count), _FEWEST), self.count)
        if count not in self._grown:
            fibres = self.grow(count)
            self._grown[count] = fibres, self.strands_of(fibres)
        return self._grown[count]

    def strands_of(self, fibres: Fibres) -> Strands:
        shape = fibres.paths_mm.shape[:2]

        def flat(values: Array, *more: int) -> Array:
            return np.broadcast_to(values, (*shape, *more)).astype(np.float32).reshape(-1, *more)

        taper = np.sqrt(np.linspace(1, 0, shape[1]))
        return Strands(
            flat(fibres.paths_mm, 3),
            flat(fibres.normals, 3),
            flat(self.width_mm * self.count / shape[0] * taper / np.trapezoid(taper, dx=1 / (shape[1] - 1))),
            flat(np.minimum(self.reflectance * fibres.shades, 0.8)),
            flat(self.air.surface_c(fibres.warmth)),
            np.full(np.prod(shape), self.is_on_scalp),
        )


def carried(
    fibres: Fibres, strands: Strands, moved_mm: Array | float, head: Transform, body: Transform
) -> Strands:
    """In the rig frame, given how far each strand's root has moved in the head frame."""
    points_mm = (strands.points_mm.reshape(fibres.paths_mm.shape) + moved_mm).reshape(-1, 3)
    return replace(
        strands,
        points_mm=between_poses(points_mm, head, body, fibres.with_head),
        normals=strands.normals @ head.rotation.T.astype(np.float32),
    )
