"""A camera's pixels: their rays, their size at a point, and which of them the lens lights."""

from functools import lru_cache

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled

_RAY_GRID_PX = 8  # rays are undistorted this far apart and interpolated, to within 0.02 px


def footprints_mm(camera: Camera, points_mm: Array) -> Array:
    """The size of a pixel at each point."""
    local_mm = camera.camera_from_rig.apply(points_mm)
    depths_mm = np.linalg.norm(local_mm, axis=-1) if camera.lens == "fisheye" else local_mm[..., 2]
    return np.maximum(depths_mm, 1e-6) / camera.fx_px


def coarser(camera: Camera, step_px: int) -> Camera:
    """With one pixel for each square of so many."""
    height, width = (-(-size // step_px) for size in camera.shape)
    return camera.window(0, 0, width, height, 1 / step_px)


def enlarged(
    image: Array, factor: int, shape: tuple[int, ...], interpolation: int = cv2.INTER_LINEAR
) -> Array:
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=interpolation)[: shape[0], : shape[1]]


def in_window(image: Array, camera: Camera, window: Camera) -> Array:
    """A flat copy of what a window of a camera shows of that camera's image."""
    if window is camera:
        return image.flatten()
    step = camera.fx_px / window.fx_px
    matrix = np.column_stack([step * np.eye(2), camera.principal_px - step * window.principal_px])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        image, matrix, window.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
    ).ravel()


@lru_cache(12)
def image_circle(camera: Camera) -> Array | float:
    """The lens's barrel darkens the corners of a very wide image."""
    return camera.in_field(np.indices(camera.shape[::-1]).T) if camera.lens == "fisheye" else 1.0


@lru_cache(24)
def pixel_rays(camera: Camera) -> Array:
    """The unit direction through every pixel, row by row."""
    knots = [np.arange(0, size + _RAY_GRID_PX, _RAY_GRID_PX) for size in (camera.width_px, camera.height_px)]
    return _spread_rays(camera.rays(np.stack(np.meshgrid(*knots), -1)), *camera.shape)


@compiled()
def _spread_rays(coarse: Array, height: int, width: int) -> Array:
    rays = np.empty((height * width, 3), np.float32)
    for row in range(height):
        top, down = row // _RAY_GRID_PX, row % _RAY_GRID_PX / _RAY_GRID_PX
        line = coarse[top] * (1 - down) + coarse[top + 1] * down
        for column in range(width):
            left, across = column // _RAY_GRID_PX, column % _RAY_GRID_PX / _RAY_GRID_PX
            x = line[left, 0] + across * (line[left + 1, 0] - line[left, 0])
            y = line[left, 1] + across * (line[left + 1, 1] - line[left, 1])
            z = line[left, 2] + across * (line[left + 1, 2] - line[left, 2])
            scale, i = 1 / np.sqrt(x * x + y * y + z * z), row * width + column
            rays[i, 0], rays[i, 1], rays[i, 2] = x * scale, y * scale, z * scale
    return rays
