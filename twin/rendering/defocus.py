"""Depth of field: a thin lens spreads each point over a disc whose size depends on the point's range."""

from functools import cache

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.snapshot import Snapshot

MAX_DISC_PX = 100.0
# Pixels are blurred in layers, whose discs differ by this share, or by as much of _KNEE_PX if they are small.
_LAYER_STEP, _KNEE_PX = 0.12, 3.0
_HAIR_BEHIND_EYES_MM = 80.0
_KERNEL_ZOOM = 8
_LEAST_COVER = 1e-4  # above the rounding of a convolution by FFT


def defocused(radiance: Array, snapshot: Snapshot, window: Camera, camera: RigCamera) -> Array:
    """`window` is the camera's whole image, or a part of it at any zoom."""
    if camera.sensor.focus_mm is None:
        return radiance
    view = snapshot.view(window, False)
    on_wall_mm = view.wall.points_mm(window.centre_mm, view.directions)
    wall_mm = np.linalg.norm(on_wall_mm - window.centre_mm, axis=1)
    ranges_mm = view.ranges_mm
    if snapshot.wires:  # that view looks through spectacles, whose rims would then be as blurred as the wall
        ranges_mm = np.minimum(ranges_mm, snapshot.view(window, True).ranges_mm)
    for person, cover in snapshot.strands(window, False):  # loose hair is as near as its head
        head_mm = (
            np.linalg.norm(person.rig_from_head.translation_mm - window.centre_mm) + _HAIR_BEHIND_EYES_MM
        )
        ranges_mm = np.where(cover.passed < 0.8, np.minimum(ranges_mm, head_mm), ranges_mm)
    ranges_mm = np.where(np.isfinite(ranges_mm), ranges_mm, wall_mm).reshape(window.shape)
    return spread(radiance, discs_px(camera, ranges_mm) * window.fx_px / camera.geometry.fx_px)


def discs_px(camera: RigCamera, ranges_mm: Array) -> Array:
    """The diameter of the circle of confusion; negative beyond the range that is in focus."""
    focus_mm, aperture_mm = camera.sensor.focus_mm or np.inf, camera.focal_mm / camera.sensor.f_number
    defocus_per_mm = (1 / ranges_mm - 1 / focus_mm) / (1 - camera.focal_mm / focus_mm)
    return aperture_mm * camera.geometry.fx_px * defocus_per_mm


def spread(image: Array, discs_px: Array) -> Array:
    """From back to front, so that a layer's light falls on what is behind it and on nothing nearer."""
    layers = np.rint(np.arcsinh(discs_px.clip(-MAX_DISC_PX, MAX_DISC_PX) / _KNEE_PX) / _LAYER_STEP)
    layers, result = layers.astype(np.int8), np.zeros_like(image)
    for layer in np.unique(layers).tolist():
        disc = _disc(abs(layer))
        left, top, width, height = cv2.boundingRect((layers == layer).view(np.uint8))
        reach = len(disc) // 2
        box = np.s_[max(top - reach, 0) : top + height + reach, max(left - reach, 0) : left + width + reach]
        result[box] = _laid_over(result[box], layers[box] < layer, image[box], layers[box] == layer, disc)
    return result


def _laid_over(behind: Array, is_behind: Array, image: Array, is_own: Array, disc: Array) -> Array:
    own_light, own_cover, light_behind, cover_behind = (
        cv2.filter2D(np.asarray(each, np.float32), -1, disc)
        for each in (image * is_own, is_own, behind * is_behind, is_behind)
    )
    # A blurred edge lets through some of what it hides, which is taken to be like what shows beside it.
    light = own_light + np.where(is_behind, behind * cover_behind, light_behind)
    return np.maximum(light, 0) / np.maximum(own_cover + cover_behind, _LEAST_COVER)


@cache
def _disc(layer: int) -> Array:
    radius_px = max(_KNEE_PX * np.sinh(layer * _LAYER_STEP) / 2, 1 / _KERNEL_ZOOM)
    side = 2 * int(radius_px + 0.5) + 1
    offsets_px = (np.arange(side * _KERNEL_ZOOM) + 0.5) / _KERNEL_ZOOM - side / 2
    inside = (np.hypot(offsets_px, offsets_px[:, None]) <= radius_px).astype(np.float32)
    disc = cv2.resize(inside, (side, side), interpolation=cv2.INTER_AREA)
    return disc / disc.sum()
