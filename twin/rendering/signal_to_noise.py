"""The noise in time of one pixel, worked out from a camera's keys."""

from eyeshine.hardware.radiometry import COUNTS_PER_K
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.twin.rendering.sensors import THERMAL_BITS


def nir_noise_e(camera: RigCamera, charge_e: float) -> float:
    """Shot, read and quantisation noise, without any noise reduction, sharpening or JPEG.

    The charge is that from the light and the dark current together.
    """
    spec, tone = camera.sensor, camera.sensor.tone
    level = tone.curved(tone.black + charge_e / spec.full_well_e)
    step_e = spec.full_well_e * (tone.linear(level + 2**-camera.bit_depth) - tone.linear(level))
    return float(((charge_e if spec.shot_noise else 0.0) + spec.read_noise_e**2 + step_e**2 / 12) ** 0.5)


def thermal_snr(camera: RigCamera, contrast_k: float) -> float:
    # With 8 bits the camera spreads the scene's own range over its levels.
    step_k = 2 ** max(THERMAL_BITS - camera.bit_depth, 0) / COUNTS_PER_K
    step_k = contrast_k / 255 if camera.bit_depth == 8 else step_k
    return float(contrast_k / (camera.sensor.netd_k**2 + step_k**2 / 12) ** 0.5)
