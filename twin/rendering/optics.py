"""What a NIR lens does to the light, at any range: blur, the tails of that blur, and dark corners."""

from functools import lru_cache

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array

# Aberrations throw a share of the light near its point, and scattering throws some far (all assumed).
HALO_SHARE, HALO_BLURS = 0.02, 4.0 / 0.7  # its width is a multiple of the blur's
VEIL_SHARE, VEIL_SIGMA_PX = 0.01, 12.0  # at `blooming: 1`


class Optics:
    def __init__(self, camera: RigCamera, window: Camera) -> None:
        """`window` is the camera's whole image, or a part of it at any zoom."""
        self._spec = camera.sensor
        self.shading = _shading(
            window.shape,
            (window.cx_px, window.cy_px),
            (window.fx_px * camera.corner_slope, window.fy_px * camera.corner_slope),
            camera.corner_loss,
        )

    def image(self, radiance: Array) -> Array:
        """A new array, in the same unit."""
        light, veil_share = blurred(radiance, self._spec.blur_px), VEIL_SHARE * self._spec.blooming
        half = _halved(light)  # the tails are smooth, so fewer pixels will do
        halo = blurred(half, HALO_BLURS * self._spec.blur_px / 2)
        veil = blurred(_halved(_halved(half)), VEIL_SIGMA_PX / 8)
        tails = cv2.addWeighted(halo, HALO_SHARE, cv2.resize(veil, half.shape[::-1]), veil_share, 0)
        cv2.scaleAdd(light, 1 - HALO_SHARE - veil_share, cv2.resize(tails, light.shape[::-1]), light)
        return np.multiply(light, self.shading, out=light)


def blurred(image: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma_px) if sigma_px else image.copy()


def _halved(image: Array) -> Array:
    return cv2.resize(image, [-(-size // 2) for size in image.shape[::-1]], interpolation=cv2.INTER_LINEAR)


@lru_cache(6)
def _shading(
    shape: tuple[int, int], centre_px: tuple[float, float], reach_px: tuple[float, float], corner_loss: float
) -> Array:
    """The cos⁴ law, for the field at which it loses `corner_loss` at `reach_px` from the centre."""
    across, down = (
        np.square((np.arange(size) - centre) / reach, dtype=np.float32)
        for size, centre, reach in zip(shape[::-1], centre_px, reach_px, strict=True)
    )
    corner_tan2 = np.float32((1 - corner_loss) ** -0.5 - 1)
    return 1 / np.square(1 + corner_tan2 * (down[:, None] + across))
