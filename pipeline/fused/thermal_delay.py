"""How late the thermal video is, from a face that moves: its thermal image trails its stereo position."""

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.pipeline.fused.method import FusedPipeline
from eyeshine.pipeline.stereo import triangulate

MIN_SPEED_SPREAD_PX_S = 30.0


def extra_thermal_delay_s(calibration: Calibration, captures: list[Capture]) -> float | None:
    """Beyond the delay that the captures' times allow for. None unless a face moved both ways.

    It needs two NIR cameras that each take two frames in a capture.
    """
    speeds, trails, stereo = [], [], calibration.names("nir")[:2]
    for capture in captures:
        for views in FusedPipeline(calibration).landmark_views(capture)[:1]:
            thermal, *by_camera = (
                sorted((view for view in views if view.camera == name), key=lambda view: view.age_s)
                for name in (calibration.main, *stereo)
            )
            if not thermal or min(map(len, by_camera)) < 2:
                continue
            before, after = (
                calibration.thermal.project(
                    triangulate(*((calibration[own[i].camera], own[i].points_px) for own in by_camera))[0]
                )
                for i in (0, -1)
            )
            first_s, second_s = by_camera[0][0].age_s, by_camera[0][-1].age_s
            speeds.append(np.median(after - before, axis=0) / (second_s - first_s))
            trails.append(np.median(after - thermal[0].points_px, axis=0) - speeds[-1] * second_s)
    if len(speeds) < 4 or np.std(speeds, axis=0).max() < MIN_SPEED_SPREAD_PX_S:
        return None
    # A constant offset is the calibration's, not the clock's.
    speed, trail = (np.array(values) - np.mean(values, axis=0) for values in (speeds, trails))
    return float((speed * trail).sum() / (speed * speed).sum())
