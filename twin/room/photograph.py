"""A picture of a person, held up in that person's place: what an impostor would try."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.radiometry import band_radiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people.person import Person
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.nir import nir_radiance
from eyeshine.twin.rendering.renderers import RendererName
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.rendering.surfaces import Material, Part, Samples
from eyeshine.twin.rendering.thermal import thermal_radiance
from eyeshine.twin.room.wall import Wall

MM_PER_PX = 0.6
# Life size, as a camera 0.8 m in front of the eyes saw the head.
_PHOTOGRAPHER = Camera(
    width_px=400, height_px=520, fx_px=800 / MM_PER_PX, fy_px=800 / MM_PER_PX, cx_px=200, cy_px=230
)
_MAX_BEND_MM = 35.0  # of a print's sides behind its middle


@dataclass(frozen=True, eq=False, kw_only=True)
class Photograph(Material):
    albedo_map: Array
    temperature_map_c: Array | None

    def albedo(self, samples: Samples) -> Array:
        return self._on(self.albedo_map, samples)

    def temperature(self, samples: Samples) -> Array:
        if self.temperature_map_c is None:
            return super().temperature(samples)
        return self._on(self.temperature_map_c, samples)

    @staticmethod
    def _on(texture: Array, samples: Samples) -> Array:
        texels = samples.attributes[:, :2] / MM_PER_PX + _PHOTOGRAPHER.principal_px
        return noise.sample(texture, *texels.T)


def picture_of(
    person: Person,
    position_mm: Array,
    wall: Wall,
    air_c: float,
    renderer: RendererName,
    rng: np.random.Generator,
) -> Part:
    """The impostor's best case: a NIR photograph, in an ink or on a matt display that NIR sees."""
    kind, facing = person.subject.shown_as, Transform(translation_mm=np.array([0, 0, 800.0]))
    portrayed = Snapshot([person.posed(0.0, facing, facing)], [], wall, renderer, floor_slope=0.25)
    flash = Lamp(np.array([[rng.uniform(5, 60), 0, 0]]), np.zeros(3), np.array([0, 0, 1.0]), 1.0, 0.0)
    taken = nir_radiance(portrayed, _PHOTOGRAPHER, [flash])
    temperature_map_c = None
    if kind == "heated_photograph":  # it has the person's own pattern of warmth
        scale_c = np.linspace(-30, 60, 200)
        radiance = thermal_radiance(portrayed, _PHOTOGRAPHER, air_c)
        temperature_map_c = np.interp(radiance, band_radiance(scale_c), scale_c).astype(np.float32)
    material = Photograph(
        temperature_c=air_c + (rng.uniform(5, 13) if kind == "screen" else rng.uniform(0, 2)),
        gloss=0.01,
        grain_mm=(70, 70),
        grain_k=0.6,
        albedo_map=(0.04 + 0.6 * np.minimum(taken / np.percentile(taken, 99), 1.3)).astype(np.float32),
        temperature_map_c=temperature_map_c,
    )
    corners_px = np.array([[1, 1], np.subtract(_PHOTOGRAPHER.shape[::-1], 2)]) - _PHOTOGRAPHER.principal_px
    x, y = np.meshgrid(*MM_PER_PX * np.linspace(corners_px[0], corners_px[1], 17).T)
    bend_mm = 0.0 if kind == "screen" else rng.uniform(0, _MAX_BEND_MM)
    sheet = shapes.sheet(np.stack([x, y, bend_mm * (x / x.max()) ** 2], -1))
    return Part.of(*sheet, material).moved(
        Transform(translation_mm=position_mm) @ person.movement.poses(0.0)[0]
    )
