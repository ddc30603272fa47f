"""NIR frames that are nearly black or burnt out at the faces."""

import numpy as np

from eyeshine.hardware.capture import Capture, by_light_offset
from eyeshine.hardware.capturing.auto_exposure import BURNT_OUT
from eyeshine.hardware.face.truth import ExposureFault
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.truth.faces import pixels_of
from eyeshine.twin.world import World

NEARLY_BLACK = 0.07  # of full scale above black, or 18 of 255 (assumed)
PEAK_PERCENT = 98  # leaves out glints and glare
MAX_BURNT_SHARE = 0.2  # of a face's box (assumed)


def exposure_faults(world: World, capture: Capture) -> dict[str, ExposureFault]:
    """By frame. Those that the pattern leaves unlit are not judged, nor is the darkness of an empty room."""
    faults: dict[str, ExposureFault] = {}
    people_mm = [np.array(list(each.landmarks_mm.values())) for each in world.posed(capture.time_s)]
    for name in world.cameras.names("nir"):
        camera, tone = world.cameras[name], world.rig.cameras[name].sensor.tone
        faces_px = [
            pixels_of(world, name, each[seen]) for each in people_mm if (seen := camera.sees(each)).any()
        ]
        for frame in by_light_offset(capture.sources, name):
            pixels, full_scale = capture.frames[frame].pixels, capture.frames[frame].full_scale
            parts = [_box_round(points_px, pixels) for points_px in faces_px] or [pixels[::4, ::4]]
            peak = max(np.percentile(part, PEAK_PERCENT) for part in parts) / full_scale
            if any(
                np.mean(part >= BURNT_OUT * tone.shown_white * full_scale) > MAX_BURNT_SHARE for part in parts
            ):
                faults[frame] = "burnt_out"
            elif people_mm and peak - tone.black < NEARLY_BLACK:
                faults[frame] = "nearly_black"
    return faults


def _box_round(points_px: Array, pixels: Array) -> Array:
    (left, top), (right, bottom) = points_px.min(0).astype(int), points_px.max(0).astype(int)
    return pixels[top : bottom + 1, left : right + 1]
