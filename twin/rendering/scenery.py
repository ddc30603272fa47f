"""What never moves in a place: the user's props, and a backdrop that surrounds the people."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.pixels import coarser, enlarged, pixel_rays
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.rendering.soft_light import cones
from eyeshine.twin.rendering.surfaces import Material, Part, Samples

BACKDROP_STEP_PX = 2  # between its rays
_KEPT = 64  # results about a backdrop: enough for six cameras with several lamps each
_RAYS_ROUND_DIRECTION, _DIRECTION_DEG = 40, 24.0
_BOUNCED_SHARE = 0.06  # of the soft light that the scenery stops, which arrives all the same (assumed)

Known = TypeVar("Known")


@dataclass(frozen=True, eq=False)
class Trim(Material):
    """Of a backdrop. Its part's fourth attribute is the share of the soft light outside that reaches it."""

    def on(self, vertices_mm: Array, triangles: Array, daylight: Array | float) -> Part:
        attributes = np.column_stack([vertices_mm, np.broadcast_to(daylight, len(vertices_mm))])
        return Part(vertices_mm, triangles.astype(np.int32), attributes.astype(np.float32), self)

    @staticmethod
    def daylight(samples: Samples) -> Array:
        return samples.attributes[:, 3]


@dataclass(frozen=True, eq=False)
class Backdrop:
    """It fills the image, so each camera's view of it is worked out once and not for every frame."""

    parts: list[Part]
    panorama: (
        Array  # of what lies beyond, over white paper in its light; by elevation down and azimuth across
    )
    _known: dict[Hashable, Any] = field(default_factory=dict)

    def known(self, key: Hashable, work_out: Callable[[], Known]) -> Known:
        self._known[key] = value = self._known.pop(key) if key in self._known else work_out()
        if len(self._known) > _KEPT:
            del self._known[next(iter(self._known))]
        return value

    def beyond(self, directions: Array) -> Array:
        (x, y, z), size = directions.T, len(self.panorama)
        rows = (np.arcsin(y.clip(-1, 1)) / np.pi + 0.5) * (size - 1)
        return noise.sample(self.panorama, np.arctan2(x, z) * size / (2 * np.pi), rows)

    def ranges_mm(self, camera: Camera) -> Array:
        """Of each pixel's ray; infinite through a window."""

        def traced() -> Array:
            window = coarser(camera, BACKDROP_STEP_PX)
            ranges_mm = _caster_of(self.parts).distances_mm(camera.centre_mm, pixel_rays(window))
            ranges_mm = np.where(ranges_mm < 1e30, ranges_mm, np.float32(np.inf)).reshape(window.shape)
            return enlarged(ranges_mm, BACKDROP_STEP_PX, camera.shape, cv2.INTER_NEAREST).ravel()

        return self.known(("ranges", repr(camera)), traced)


@dataclass(frozen=True, eq=False)
class Scenery:
    props: list[Part] = field(default_factory=list)
    backdrop: Backdrop | None = None

    @property
    def parts(self) -> list[Part]:
        return [*self.props, *(self.backdrop.parts if self.backdrop else ())]

    def passing(self, point_mm: Array, toward: Array) -> Array:
        """The share of the soft light from about each direction that gets past it to a point."""
        if not self.parts:
            return np.ones(len(toward))
        rays = cones(toward, _DIRECTION_DEG, _RAYS_ROUND_DIRECTION).reshape(-1, 3)
        is_open = self._caster.distances_mm(np.tile(point_mm, (len(rays), 1)), rays) > 1e30
        return _BOUNCED_SHARE + (1 - _BOUNCED_SHARE) * is_open.reshape(len(toward), -1).mean(1)

    @cached_property
    def _caster(self) -> RayCaster:
        return _caster_of(self.parts)


def _caster_of(parts: list[Part]) -> RayCaster:
    return RayCaster(*shapes.joined([(part.vertices_mm, part.triangles) for part in parts]))
