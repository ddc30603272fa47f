"""A user's mesh that brings its own skin."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.rendering.surfaces import Material, Part, Samples

if TYPE_CHECKING:
    from eyeshine.twin.rendering.mesh_reading import Colours

_GAMMA = 2.2
_MOST_ALBEDO = 0.95


@dataclass(frozen=True, eq=False)
class OwnSkin:
    """A scan's red channel, which is the nearest that it has to NIR, over its median on the face."""

    sources: Array
    triangles: Array
    values: Array  # u and v, with v down; or with no image, the shade
    image: Array | None
    texel_mm: float

    @classmethod
    def of(cls, colours: "Colours", head: Head, is_flipped: bool | None) -> "OwnSkin":
        canonical_mm, lips = head.canonical_mm[colours.sources], head.masks["lips"][colours.sources]
        on_face = np.linalg.norm((canonical_mm - (0, 10, -15)) / (55, 45, 35), axis=1) < 1
        if colours.image is None:
            shades = (colours.values[:, :1] / 255) ** _GAMMA
            return cls(
                colours.sources, colours.triangles, shades / (np.median(shades[on_face]) + 1e-3), None, 0
            )
        image, ways = colours.image.astype(np.float32) / 255, (colours.values * (1, -1), colours.values)
        if is_flipped is None and colours.is_loose:
            is_flipped = _lip_contrast(image, ways[1], canonical_mm, lips) > _lip_contrast(
                image, ways[0], canonical_mm, lips
            )
        uv, red = ways[bool(is_flipped)], image[..., 0] ** _GAMMA
        edges = colours.triangles[on_face[colours.triangles[:, 0]], :2]
        lengths_mm, lengths_px = (
            np.linalg.norm(np.diff(values[edges], axis=1), axis=2).sum()
            for values in (head.vertices_mm[colours.sources], uv * red.shape[::-1])
        )
        red /= np.median(_at(red, uv[on_face])) + 1e-3
        return cls(colours.sources, colours.triangles, uv, red, lengths_mm / (lengths_px + 1e-9))

    def over(self, body: Part, reflectance: float) -> Part:
        """In place of the twin's own skin."""
        own = body.material
        material = Scanned(
            reflectance=reflectance,
            gloss=own.gloss,
            shininess=own.shininess,
            subsurface_mm=own.subsurface_mm,
            skin=self,
            body=own,
        )
        attributes = np.column_stack([body.attributes[self.sources], self.values]).astype(np.float32)
        return Part(body.vertices_mm[self.sources], self.triangles, attributes, material)

    def shade(self, values: Array, footprint_mm: float) -> Array:
        if self.image is None:
            return values[:, 0]
        level = int(np.log2(max(footprint_mm / self.texel_mm, 1)))
        return _at(self._pyramid[min(level, len(self._pyramid) - 1)], values)

    @cached_property
    def _pyramid(self) -> list[Array]:
        """Coarser copies, so that pores do not alias on a distant face."""
        levels = [] if self.image is None else [self.image]
        while min(levels[-1].shape) >= 64:
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return levels


def _at(image: Array, uv: Array) -> Array:
    return noise.sample(image, *(uv % 1 * image.shape[::-1] - 0.5).T)


def _lip_contrast(image: Array, uv: Array, canonical_mm: Array, lips: Array) -> float:
    """How well the texture's redder or darker places lie on the lips."""
    near = np.linalg.norm((canonical_mm - (0, 65, -20)) / (50, 35, 30), axis=1) < 1
    red, green = (_at(np.ascontiguousarray(image[..., channel]), uv[near]) + 0.02 for channel in (0, 1))
    marks, lips = (red / green if (red != green).any() else -green), lips[near] - lips[near].mean()
    return float(marks @ lips / (marks.std() + 1e-3))


@dataclass(frozen=True, eq=False)
class MeshHead(Head):
    skin: OwnSkin | None = None
    files: frozenset[Path] = frozenset()  # materials and textures


@dataclass(frozen=True, eq=False, kw_only=True)
class Scanned(Material):
    """A photograph says nothing of warmth, which stays the twin's."""

    skin: OwnSkin
    body: Material

    def albedo(self, samples: Samples) -> Array:
        values = samples.attributes[:, -self.skin.values.shape[1] :]
        return np.minimum(self.reflectance * self.skin.shade(values, samples.footprint_mm), _MOST_ALBEDO)

    def temperature(self, samples: Samples) -> Array:
        return self.body.temperature(samples)
