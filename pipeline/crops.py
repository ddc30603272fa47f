"""Upright windows of a chosen scale, cut from a frame."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array

PLAIN_VIEW_RAD = np.radians(24)  # off axis; the networks were trained on the slight stretch within this


@dataclass(frozen=True, eq=False)
class Crop:
    centre_px: Array
    step_px: float  # frame pixels to one of the crop's
    angle_rad: float  # of the crop's x axis in the frame, clockwise
    size_px: int
    shear: Array | None = None  # what a wide lens does to the image there, with its area kept

    @cached_property
    def axes(self) -> Array:
        """Turns offsets in the crop into offsets in the frame."""
        cos, sin = np.cos(self.angle_rad), np.sin(self.angle_rad)
        turn = self.step_px * np.array([[cos, -sin], [sin, cos]])
        return turn if self.shear is None else self.shear @ turn

    @property
    def inverse_axes(self) -> Array:
        (a, b), (c, d) = self.axes
        return np.array([[d, -b], [-c, a]]) / self.step_px**2

    def mirrored(self, width_px: int) -> "Crop":
        """The same window of the frame's mirror image."""
        centre_px, shear = np.array([width_px - 1 - self.centre_px[0], self.centre_px[1]]), self.shear
        shear = None if shear is None else shear * [[1, -1], [-1, 1]]
        return Crop(centre_px, self.step_px, -self.angle_rad, self.size_px, shear)

    def to_frame(self, crop_px: Array) -> Array:
        return self.centre_px + (crop_px - (self.size_px - 1) / 2) @ self.axes.T

    def to_crop(self, frame_px: Array) -> Array:
        return (frame_px - self.centre_px) @ self.inverse_axes.T + (self.size_px - 1) / 2

    def cut(self, pixels: Array) -> Array:
        """Beyond the frame, its edge is repeated."""
        ((a, b), (c, d)), half = self.axes.tolist(), (self.size_px - 1) / 2
        reach = half * max(abs(a) + abs(b), abs(c) + abs(d)) + 2 * self.step_px + 4  # with room for the blur
        (x, y), (height, width) = self.centre_px.tolist(), pixels.shape
        left, top = int(min(max(x - reach, 0), width - 1)), int(min(max(y - reach, 0), height - 1))
        nearby = pixels[top : int(max(y + reach, top + 1)), left : int(max(x + reach, left + 1))].astype(
            np.float32
        )
        if self.step_px > 1.2:  # against aliasing
            nearby = cv2.GaussianBlur(nearby, (0, 0), 0.5 * np.sqrt(self.step_px**2 - 1))
        matrix = np.array([[a, b, x - left - half * (a + b)], [c, d, y - top - half * (c + d)]])
        flags, size = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC, (self.size_px, self.size_px)
        return cv2.warpAffine(nearby, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def crop_facing(camera: Camera, centre_mm: Array, down: Array, mm_per_px: float, size_px: int) -> Crop:
    """Round a point, as a camera that looked straight at it would see it with `down` pointing down."""
    local_mm, local_down = camera.camera_from_rig.apply(centre_mm), camera.camera_from_rig.rotation @ down
    centre_px = camera.project_local(local_mm)
    if is_plain_view(camera, centre_mm):
        return Crop(
            centre_px, mm_per_px * camera.fx_px / local_mm[2], angle_of(local_down) - np.pi / 2, size_px
        )
    right = unit(np.cross(local_down, local_mm))
    axes = mm_per_px * camera.jacobian(local_mm) @ np.column_stack([right, np.cross(unit(local_mm), right)])
    step_px = np.sqrt(abs(np.linalg.det(axes)))
    angle_rad = np.arctan2(axes[1, 0] - axes[0, 1], np.trace(axes))
    turned = Crop(centre_px, float(step_px), float(angle_rad), size_px)
    return replace(turned, shear=axes @ turned.inverse_axes)


def is_plain_view(camera: Camera, point_mm: Array) -> bool:
    x, y, z = camera.camera_from_rig.apply(point_mm)
    return camera.lens != "fisheye" and bool(np.hypot(x, y) < np.tan(PLAIN_VIEW_RAD) * z)


def pixels_per_mm(camera: Camera, point_mm: Array) -> float:
    local_mm = camera.camera_from_rig.apply(point_mm)
    if is_plain_view(camera, point_mm):
        return float(camera.fx_px / local_mm[2])
    jacobian = camera.jacobian(local_mm)
    return float(np.linalg.det(jacobian @ jacobian.T) ** 0.25)


def angle_of(vector: Array) -> float:
    return float(np.arctan2(vector[1], vector[0]))
