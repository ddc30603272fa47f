"""What a scene is made of: triangle meshes, and materials that say how points on them look in each band."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin import noise
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.scene import CORE_C

STILL_AIR_W_PER_M2_K = 8.0
_NARROWING_PER_K, _REWARMING_S = 0.04, (180.0, 900.0)  # assumed


@dataclass(frozen=True)
class Air:
    """Turns `warmth`, a surface's share of the way from still air to body core, into a temperature."""

    temperature_c: float = 22.0
    wind_m_s: float = 0.0
    core_c: float = CORE_C
    outdoors_c: float | None = None  # of the air that the person was in until `indoors_s` ago
    indoors_s: float = 0.0

    @property
    def span_k(self) -> float:
        return abs(self.core_c - self.temperature_c)

    def surface_c(self, warmth: Array | float) -> Array:
        # warmth = 1 / (1 + R h) for tissue resistance R. A 2 m/s breeze makes h about 20 W/m²K (assumed).
        faster, coolness = 1 + 8.5 * self.wind_m_s**0.5 / STILL_AIR_W_PER_M2_K, np.maximum(1 - warmth, 0.0)
        cooled = warmth / (warmth + coolness * faster)
        settled_c = self.temperature_c + cooled * (self.core_c - self.temperature_c)
        if self.outdoors_c is None:
            return settled_c
        # Cold narrows the vessels most where the skin is coolest, and there it also warms again most slowly.
        narrowed = warmth * np.maximum(
            1 - _NARROWING_PER_K * max(22 - self.outdoors_c, 0) * coolness**1.5, 0.3
        )
        arrived_c = self.outdoors_c + narrowed * (self.core_c - self.outdoors_c)
        lasting = np.exp(-self.indoors_s / (_REWARMING_S[0] + _REWARMING_S[1] * coolness))
        return settled_c + lasting * (arrived_c - settled_c)


@dataclass(frozen=True)
class Samples:
    """The points where a camera's rays meet one part."""

    pixels: Array  # flat indices into the image
    points_mm: Array
    directions: Array  # of the arriving rays
    normals: Array
    attributes: Array  # the part's, interpolated
    footprint_mm: float  # the spacing of the rays
    camera_mm: Array
    zoom: float = 1.0  # rays across a pixel
    known: dict[str, Any] = field(default_factory=dict)  # what a material has worked out about them

    @property
    def pixel_mm(self) -> float:
        """Detail that is much smaller than this need not be rendered."""
        return self.footprint_mm * self.zoom


@dataclass(frozen=True, eq=False)
class Material:
    """A surface with a grain that is fixed to the part's first three attributes."""

    reflectance: float = 0.4  # diffuse, in NIR
    temperature_c: float = 22.0
    gloss: float = 0.0  # the share reflected in the specular lobe
    shininess: float = 20.0
    emissivity: float = 1.0  # relative to water's
    retroreflectance: float = 0.0
    subsurface_mm: float = 0.0
    flatness: float = 0.0  # the share of diffuse light that follows Lommel and Seeliger's law, not Lambert's
    grain_mm: tuple[float, float] = (10.0, 10.0)  # across and down
    grain_contrast: float = 0.08
    grain_k: float = 0.2

    def albedo(self, samples: Samples) -> Array:
        return self.reflectance * np.maximum(1 + self.grain_contrast * self.grain(samples), 0.05)

    def shading_normals(self, samples: Samples, width_px: int) -> Array:
        """In NIR, with any detail that is finer than the mesh. The samples are of an image of this width."""
        return samples.normals

    def glossiness(self, samples: Samples) -> Array | float:
        return self.gloss

    def temperature(self, samples: Samples) -> Array:
        return self.temperature_c + self.grain_k * self.grain(samples)

    def returned(self, samples: Samples, lamp: Lamp) -> Array | float:
        """Reflectance, beyond the diffuse and glossy, that depends on where a lamp stands from the lens."""
        if not self.retroreflectance:
            return 0.0
        angles_deg = np.degrees(lamp.angles_from_lens_rad(samples.points_mm[0], samples.camera_mm))
        # Glass beads (assumed).
        return float(self.retroreflectance * np.mean(1 / (1 + (angles_deg / 0.5) ** 2)))

    def grain(self, samples: Samples) -> Array:
        x, y, z = samples.attributes[:, :3].T
        return noise.sample(
            noise.tile(3, 3), (x + 0.7 * z) * (3 / self.grain_mm[0]), y * (3 / self.grain_mm[1])
        )


@dataclass(frozen=True, eq=False)
class Part:
    vertices_mm: Array
    triangles: Array
    attributes: Array  # for each vertex; the first three are a position that textures are fixed to
    material: Material

    @classmethod
    def of(cls, vertices_mm: Array, triangles: Array, material: Material) -> "Part":
        return cls(vertices_mm, triangles.astype(np.int32), vertices_mm.astype(np.float32), material)

    def moved(self, new_from_old: Transform) -> "Part":
        return replace(self, vertices_mm=new_from_old.apply(self.vertices_mm))


def between_poses(points_mm: Array, head: Transform, body: Transform, with_head: Array | float) -> Array:
    """Points in the head frame, each moved by its share of the head's pose and the rest of the body's."""
    on_head, on_body = (
        points_mm @ pose.rotation.T.astype(points_mm.dtype) + pose.translation_mm.astype(points_mm.dtype)
        for pose in (head, body)
    )
    return on_body + np.reshape(with_head, (-1, 1)) * (on_head - on_body)


@dataclass(frozen=True, eq=False)
class Worn:
    """A part in the head frame, and how far each vertex goes with the head and not the shoulders."""

    part: Part
    with_head: Array | float = 1.0

    def posed(self, head: Transform, body: Transform) -> Part:
        return replace(
            self.part, vertices_mm=between_poses(self.part.vertices_mm, head, body, self.with_head)
        )


@compiled()
def vertex_normals(vertices: Array, triangles: Array) -> Array:
    normals = np.zeros(vertices.shape, np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            area = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            area -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            normals[a, axis] += area
            normals[b, axis] += area
            normals[c, axis] += area
    for v in range(len(normals)):
        length = np.sqrt(normals[v, 0] ** 2 + normals[v, 1] ** 2 + normals[v, 2] ** 2) + 1e-12
        for axis in range(3):
            normals[v, axis] /= length
    return normals
