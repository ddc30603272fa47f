"""What a camera's own processor does to a raw frame: noise reduction, a tone curve, sharpening and JPEG."""

import cv2
import numpy as np

from eyeshine.hardware.rig.cameras import RigCamera, Sensor
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.optics import blurred

RAW_BITS = 12  # at the least; a processor is given more bits than it gives out (assumed)
_SHARPENING_SIGMA_PX = 1.0  # assumed
_SMOOTHED_PX, _SMOOTHING_SIGMA_PX, _SMOOTHED_NOISES = 5, 1.5, 3.0  # a larger step is an edge (assumed)


def processed(raw: Array, camera: RigCamera) -> Array:
    """From shares of full scale to the camera's levels."""
    spec, steps, top = camera.sensor, camera.sensor.processing, 2**camera.bit_depth - 1
    if steps.noise_reduction:
        raw = raw + np.float32(steps.noise_reduction) * (_denoised(raw, spec) - raw)
    shares = spec.tone.curved(raw)
    if steps.sharpening:
        soft = blurred(shares, _SHARPENING_SIGMA_PX)
        shares = cv2.addWeighted(shares, 1 + steps.sharpening, soft, -steps.sharpening, 0)
    shares = shares.clip(0, 1)
    if steps.jpeg_quality:
        quality = [cv2.IMWRITE_JPEG_QUALITY, steps.jpeg_quality]
        coded = cv2.imencode(".jpg", np.rint(255 * shares).astype(np.uint8), quality)[1]
        shares = np.divide(np.asarray(cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE)), 255, dtype=np.float32)
    return np.rint(top * shares).astype(np.uint16)


def _denoised(raw: Array, spec: Sensor) -> Array:
    """On a scale on which the noise is 1 at every level (Anscombe's transform)."""
    floor_e2 = spec.read_noise_e**2 + (spec.full_well_e / 2**RAW_BITS) ** 2 / 12
    variances_e2 = np.maximum((raw - spec.black_level) * spec.full_well_e + floor_e2, 0)
    even = cv2.bilateralFilter(2 * np.sqrt(variances_e2), _SMOOTHED_PX, _SMOOTHED_NOISES, _SMOOTHING_SIGMA_PX)
    return (np.square(even / 2) - floor_e2) / spec.full_well_e + spec.black_level
