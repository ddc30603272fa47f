"""NIR radiance of what lies behind the people: a wall, or a backdrop. Their shadows on it are soft."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.pixels import coarser, enlarged, pixel_rays
from eyeshine.twin.rendering.scenery import BACKDROP_STEP_PX, Backdrop, Trim
from eyeshine.twin.rendering.shading import BOUNCED_SHARE, illuminate, lamps_reaching
from eyeshine.twin.rendering.snapshot import Snapshot, View
from eyeshine.twin.rendering.surfaces import Material

_WALL_STEP_PX = 4  # the wall's light is smooth, and its shadows are soft
_HEAD_RADIUS_MM = 110.0
_SHADOW_STEP = 2  # the shadows on a backdrop are this much coarser than it is
_LIFT_MM, _BEYOND_MM = (
    3.0,
    3000.0,
)  # of the points whose shadows are traced, from a backdrop and through a window


def wall_radiance(snapshot: Snapshot, view: View, lamps: list[Lamp]) -> Array:
    if not view.shows_wall:
        return np.zeros(len(view.directions), np.float32)
    camera, centre = view.camera, view.camera.centre_mm
    rays = pixel_rays(window := coarser(camera, _WALL_STEP_PX))
    points, normals = view.wall.points_mm(centre, rays), np.zeros_like(rays)
    normals[:, 2] = -1
    light, room_w_per_m2 = np.zeros(len(rays), np.float32), 0.0
    for lamp, reached in lamps_reaching(snapshot, lamps, [points], centre)[0]:
        if lamp.is_soft:
            light += _soft_light_on_wall(snapshot, lamp, points)
        else:
            light += illuminate(lamp, reached, points, normals, rays, Material())[0] + lamp.fill_w_per_m2
        room_w_per_m2 += lamp.room_w_per_m2
    soft = cv2.GaussianBlur(light.reshape(window.shape) / np.float32(np.pi), (0, 0), 1.0)
    radiance = enlarged(soft, _WALL_STEP_PX, camera.shape).ravel() * view.wall_albedo
    if room_w_per_m2:
        radiance += float(room_w_per_m2 / np.pi) * view.wall_glow
    return radiance


def _soft_light_on_wall(snapshot: Snapshot, lamp: Lamp, points_mm: Array) -> Array:
    """It fades away from the source, and each head casts a blurred shadow."""
    axis = lamp.axis.astype(np.float32)
    source = (lamp.room_w_per_m2 - lamp.fill_w_per_m2) * (0.25 + 0.75 * max(axis[2], 0))  # some grazes it
    light = source * (1 - 0.5 * np.tanh(points_mm[:, :2] @ axis[:2] / 1500))
    for person in snapshot.people:
        offsets_mm = points_mm - person.rig_from_head.apply([0, 30, 70]).astype(np.float32)
        behind_mm = np.maximum(offsets_mm @ axis, 0)
        aside_mm2 = np.einsum("ij,ij->i", offsets_mm, offsets_mm) - behind_mm**2
        size_mm2 = _HEAD_RADIUS_MM**2 + (behind_mm * float(np.tan(np.radians(lamp.spread_deg or 0)))) ** 2
        light *= 1 - _HEAD_RADIUS_MM**2 / size_mm2 * np.exp(-np.minimum(aside_mm2 / size_mm2, 20))
    return light + lamp.fill_w_per_m2


def backdrop_radiance(snapshot: Snapshot, backdrop: Backdrop, camera: Camera, lamps: list[Lamp]) -> Array:
    """The whole image. Only the shadows and the lamps' strengths differ from frame to frame."""
    seen = backdrop.known(("view", repr(camera)), partial(_BackdropView, snapshot, backdrop, camera))
    image = np.zeros(seen.shape, np.float32)
    for lamp, reached in lamps_reaching(snapshot, lamps, [seen.shadowed_mm], camera.centre_mm, sharing=1)[0]:
        if lamp.spread_deg is not None:
            image += (
                np.float32(lamp.room_w_per_m2 if lamp.is_soft else lamp.fill_w_per_m2) * seen.in_soft_light
            )
            image += np.float32(lamp.room_w_per_m2) * seen.beyond
        if lamp.is_soft:
            continue
        key = (
            "lit",
            repr(camera),
            lamp.centre_mm.tobytes(),
            lamp.axis.tobytes(),
            lamp.beam_exponent,
            repr(lamp.oval),
        )
        shares = (BOUNCED_SHARE + np.broadcast_to(reached, len(seen.shadowed_mm))).astype(np.float32)
        soft = cv2.GaussianBlur(shares.reshape(seen.shadows_shape), (0, 0), 0.7) * np.float32(
            lamp.intensity_w_per_sr
        )
        image += backdrop.known(key, partial(seen.lit_by, lamp)) * enlarged(soft, _SHADOW_STEP, seen.shape)
    return enlarged(cv2.GaussianBlur(image, (3, 3), 0.5), BACKDROP_STEP_PX, camera.shape)


class _BackdropView:
    def __init__(self, snapshot: Snapshot, backdrop: Backdrop, camera: Camera) -> None:
        alone = Snapshot([], backdrop.parts, snapshot.wall, "raycast")
        self._view = view = alone.view(coarser(camera, BACKDROP_STEP_PX), True)
        self.shape = height, width = view.camera.shape
        beyond, in_soft_light = backdrop.beyond(view.directions), np.zeros(height * width, np.float32)
        points_mm = camera.centre_mm.astype(np.float32) + _BEYOND_MM * view.directions
        for (_, samples), (albedo, _) in zip(view.surfaces, view.reflectances, strict=True):
            beyond[samples.pixels], in_soft_light[samples.pixels] = 0, albedo * Trim.daylight(samples)
            points_mm[samples.pixels] = samples.points_mm + _LIFT_MM * samples.normals
        self.beyond, self.in_soft_light = (
            each.reshape(self.shape) / np.pi for each in (beyond, in_soft_light)
        )
        shadowed_mm = points_mm.reshape(height, width, 3)[::_SHADOW_STEP, ::_SHADOW_STEP]
        self.shadows_shape, self.shadowed_mm = shadowed_mm.shape[:2], shadowed_mm.reshape(-1, 3)

    def lit_by(self, lamp: Lamp) -> Array:
        """At unit strength, and with no shadows."""
        image, lamp = np.zeros(len(self._view.directions), np.float32), replace(lamp, intensity_w_per_sr=1.0)
        for (material, at), (albedo, gloss) in zip(self._view.surfaces, self._view.reflectances, strict=True):
            matt, lit, lobes = illuminate(lamp, 1.0, at.points_mm, at.normals, at.directions, material)
            image[at.pixels] = (albedo * matt + lit * gloss * lobes) / np.pi
        return image.reshape(self.shape)
