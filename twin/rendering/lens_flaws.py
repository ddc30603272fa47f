"""Distortion that no calibration model has terms for, as a real lens and cover glass have."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream

WAVES_ACROSS = 1.5  # the image's diagonal (assumed); low polynomials cannot follow them


class FlawedCamera(Camera):
    """Its image ripples. A calibration file cannot say so, and so is written without it."""

    ripple: float = Field(default=0.0, exclude=True)  # the amplitude, in pixels over the focal length
    wave_number: float = Field(default=0.0, exclude=True)  # radians for one such unit
    phases_rad: tuple[float, float] = Field(default=(0.0, 0.0), exclude=True)

    @classmethod
    def of(cls, camera: Camera, name: str, rms_px: float) -> "FlawedCamera":
        return cls.model_construct(
            None,
            **{key: getattr(camera, key) for key in Camera.model_fields},
            ripple=rms_px / camera.fx_px,
            wave_number=float(2 * np.pi * WAVES_ACROSS * camera.fx_px / np.hypot(*camera.shape)),
            phases_rad=tuple(random_stream(0, "lens", name).uniform(0, 2 * np.pi, 2).tolist()),
        )

    def _to_pixels(self, bent_x: Array, bent_y: Array) -> tuple[Array, Array]:
        across, down = self._displacement(bent_x, bent_y)
        return super()._to_pixels(bent_x + across, bent_y + down)

    def _from_pixels(self, pixels: ArrayLike) -> tuple[Array, Array]:
        x, y = seen_x, seen_y = super()._from_pixels(pixels)
        for _ in range(3):
            across, down = self._displacement(x, y)
            x, y = seen_x - across, seen_y - down
        return x, y

    def _displacement(self, x: Array, y: Array) -> tuple[Array, Array]:
        first, second = self.phases_rad
        return (
            self.ripple * np.sin(self.wave_number * (0.8 * x + 0.6 * y) + first),
            self.ripple * np.sin(self.wave_number * (0.8 * y - 0.6 * x) + second),
        )
