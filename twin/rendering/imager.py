"""One NIR camera, from the light in front of its lens to the pixels that it sends."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.optics import Optics
from eyeshine.twin.rendering.processing import RAW_BITS, processed
from eyeshine.twin.rendering.sensors import NirSensor


class NirImager:
    def __init__(
        self, camera: RigCamera, wavelength_nm: float, window: Camera, rng: np.random.Generator
    ) -> None:
        """`window` is the camera's whole image, or a part of it at any zoom."""
        self._camera, self._is_raw = camera, camera.sensor.processing.is_off
        self._raw_bits = camera.bit_depth if self._is_raw else max(camera.bit_depth, RAW_BITS)
        self.optics = Optics(camera, window)
        self._sensor = NirSensor(camera.sensor, self._raw_bits, wavelength_nm, window.shape, rng)

    def read(self, exposure: Array, exposure_s: float, lit_readout: float = 0.0) -> Array:
        """`exposure` is radiance times seconds; `lit_readout` is the lit time in readout over exposure."""
        levels = self._sensor.read(self.optics.image(exposure), exposure_s, lit_readout)
        if not self._is_raw:
            levels = processed(levels / np.float32(2**self._raw_bits - 1), self._camera)
        bits = self._camera.bit_depth
        return levels.astype(np.uint8) if bits == 8 else levels << (16 - bits)
