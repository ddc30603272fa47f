"""A simulated rig's true cameras, and the near miss of them that a pipeline is given."""

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.flawed_camera import Ripple, with_ripples
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream

RESIDUALS_PX = {"nir": 0.19, "thermal": 0.28}  # Zhou et al., Table 2
UNMODELLED_PX = 0.12  # RMS of the distortion that the lens model lacks (assumed)
WAVES_ACROSS = 1.5  # the image's diagonal (assumed); low polynomials cannot follow them


def true_calibration(rig: Rig) -> Calibration:
    ripples = {
        name: Ripple(
            UNMODELLED_PX * rig.calibration_error.scale / camera.fx_px,
            float(2 * np.pi * WAVES_ACROSS * camera.fx_px / np.hypot(*camera.shape)),
            tuple(random_stream(0, "lens", name).uniform(0, 2 * np.pi, 2).tolist()),
        )
        for name, camera in rig.calibration.cameras.items()
    }
    return with_ripples(rig.calibration, ripples)


def believed_calibration(rig: Rig, rng: np.random.Generator) -> Calibration:
    error, cameras = rig.calibration_error, {}
    for name, camera in rig.calibration.cameras.items():
        faults, offset_mm = rig.cameras[name].faults, max(float(np.linalg.norm(camera.centre_mm)), 1.0)
        camera = _miscalibrated(camera, error.scale * RESIDUALS_PX[camera.band], rng)
        camera = _turned(camera, faults.knocked_deg, rng)
        factor = error.size * (1 + faults.misplaced_mm / offset_mm)
        cameras[name] = camera.changed(translation_mm=tuple(factor * each for each in camera.translation_mm))
    return rig.calibration.model_copy(update={"cameras": cameras})


def _turned(camera: Camera, angle_deg: float, rng: np.random.Generator) -> Camera:
    axis = rng.normal(size=3)
    turn = Transform.from_rotvec(axis / np.linalg.norm(axis) * np.radians(angle_deg))
    return camera.mounted(turn @ camera.camera_from_rig)


def _miscalibrated(camera: Camera, rms_px: float, rng: np.random.Generator) -> Camera:
    """A random error in every parameter, sized to move points 0.6 to 1.5 m away by `rms_px`."""
    draw = rng.normal(size=10)
    # The same error of k1 moves the edge of a wide lens much further.
    k1_step = 3e-3 * min((np.radians(35) / np.radians(camera.field_deg[0])) ** 2, 1)

    def displaced(size: float) -> Camera:
        step: Array = draw * size
        return camera.changed(
            fx_px=camera.fx_px * (1 + 5e-4 * step[0]),
            fy_px=camera.fy_px * (1 + 5e-4 * step[0]),
            cx_px=camera.cx_px + 0.1 * step[1],
            cy_px=camera.cy_px + 0.1 * step[2],
            k1=camera.k1 + k1_step * step[3],
            rotation_rad=tuple((camera.rotation_rad + 1e-4 * step[4:7]).tolist()),
            translation_mm=tuple((camera.translation_mm + 0.1 * step[7:]).tolist()),
        )

    pixels = rng.uniform((0, 0), (camera.width_px, camera.height_px), (200, 2))
    points = camera.centre_mm + camera.rays(pixels) * rng.uniform(600, 1500, (200, 1))
    misses_px = (displaced(1).project(points) - pixels)[camera.in_field(pixels)]
    return displaced(rms_px / np.sqrt((misses_px**2).sum(1).mean()))
