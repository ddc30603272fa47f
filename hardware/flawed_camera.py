"""Distortion that no calibration model has terms for, as a real lens and cover glass have."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array


class Ripple(NamedTuple):
    amplitude: float  # in pixels over the focal length
    wave_number: float  # radians for one such unit
    phases_rad: tuple[float, float]


class FlawedCamera(Camera):
    """Its image ripples. A calibration file cannot say so, and so is written without it."""

    ripple: Ripple = Field(exclude=True)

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
        amplitude, wave_number, (first, second) = self.ripple
        return (
            amplitude * np.sin(wave_number * (0.8 * x + 0.6 * y) + first),
            amplitude * np.sin(wave_number * (0.8 * y - 0.6 * x) + second),
        )


def with_ripples(calibration: Calibration, ripples: Mapping[str, Ripple]) -> Calibration:
    cameras = {
        name: FlawedCamera.model_construct(
            None, **{key: getattr(camera, key) for key in Camera.model_fields}, ripple=ripples[name]
        )
        for name, camera in calibration.cameras.items()
        if name in ripples
    }
    return calibration.model_copy(update={"cameras": calibration.cameras | cameras})
