"""Upright windows of a chosen scale, cut from a frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Crop:
    centre_px: Array
    step_px: float  # frame pixels to one of the crop's
    angle_rad: float  # of the crop's x axis in the frame, clockwise
    size_px: int

    @cached_property
    def axes(self) -> Array:
        """Turns offsets in the crop into offsets in the frame."""
        cos, sin = np.cos(self.angle_rad), np.sin(self.angle_rad)
        return self.step_px * np.array([[cos, -sin], [sin, cos]])

    @property
    def inverse_axes(self) -> Array:
        return self.axes.T / self.step_px**2

    def to_frame(self, crop_px: Array) -> Array:
        return self.centre_px + (crop_px - (self.size_px - 1) / 2) @ self.axes.T

    def to_crop(self, frame_px: Array) -> Array:
        return (frame_px - self.centre_px) @ self.inverse_axes.T + (self.size_px - 1) / 2

    def cut(self, pixels: Array) -> Array:
        """Beyond the frame, its edge is repeated."""
        (cos, sin), half = self.axes[:, 0].tolist(), (self.size_px - 1) / 2
        reach = half * (abs(cos) + abs(sin)) + 2 * self.step_px + 4  # with room for the blur
        (x, y), (height, width) = self.centre_px.tolist(), pixels.shape
        left, top = int(min(max(x - reach, 0), width - 1)), int(min(max(y - reach, 0), height - 1))
        nearby = pixels[top : int(max(y + reach, top + 1)), left : int(max(x + reach, left + 1))].astype(
            np.float32
        )
        if self.step_px > 1.2:  # against aliasing
            nearby = cv2.GaussianBlur(nearby, (0, 0), 0.5 * np.sqrt(self.step_px**2 - 1))
        matrix = np.array(
            [[cos, -sin, x - left - half * (cos - sin)], [sin, cos, y - top - half * (cos + sin)]]
        )
        flags, size = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC, (self.size_px, self.size_px)
        return cv2.warpAffine(nearby, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def pixels_per_mm(camera: Camera, point_mm: Array) -> float:
    return float(camera.fx_px / camera.camera_from_rig.apply(point_mm)[2])


def angle_of(vector: Array) -> float:
    return float(np.arctan2(vector[1], vector[0]))
