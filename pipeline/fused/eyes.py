"""Adds the pupils to a fit of the landmarks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.face import EYES
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.crops import Crop, pixels_per_mm
from eyeshine.pipeline.fused import pupils
from eyeshine.pipeline.fused.fit import Fit, PupilView, with_pupils
from eyeshine.pipeline.fused.landmarks import crop_round
from eyeshine.pipeline.fused.parameters import HeadState

MAX_PUPIL_MISFIT = 4.0
SWAPPED_REFLEX = -0.1  # every pupil this much darker in the eye-lit frame means that the lamps are swapped


@dataclass(frozen=True, eq=False)
class Eyes:
    fit: Fit
    pupils: list[PupilView]
    reflexes: list[float]  # of each eye in each camera, unless glare hides it
    flashes_swapped: bool = False


def fit_eyes(groups: list[CameraFrames], fit: Fit, time_s: float) -> Eyes:
    """Pupils that the other views and the rest of the face contradict are glare, and are left out."""
    shots = {
        (group, eye): shot
        for group in groups
        if group.name in fit.head.cameras
        for eye, shot in _eyes_in(group, fit.head, time_s)
    }
    seen = pupils.inspect_eyes(list(shots.values()))
    reflexes = [eye.reflex for eye in seen if eye.reflex is not None]
    if len(reflexes) == len(seen) >= 4 and max(reflexes) < SWAPPED_REFLEX:
        return Eyes(fit, [], reflexes, flashes_swapped=True)
    found = [
        PupilView(group.name, group.bright_pupil.time_s - time_s, index, eye.pupil)
        for (group, index), eye in zip(shots, seen, strict=True)
        if eye.pupil and group.bright_pupil
    ]
    cameras = {group.name: group.camera for group in groups}
    while found:
        refined = with_pupils(cameras, fit, found)
        if max(refined.pupil_misfits) < MAX_PUPIL_MISFIT:
            return Eyes(refined, found, reflexes)
        found.pop(int(np.argmax(refined.pupil_misfits)))
    return Eyes(fit, [], reflexes)


def _eyes_in(group: CameraFrames, head: HeadState, time_s: float) -> Iterator[tuple[int, pupils.EyeShot]]:
    camera, eye_lit, face_lit = group.camera, group.bright_pupil, group.dark_pupil
    if eye_lit is None or face_lit is None:
        return
    poses = [head.as_seen_by(camera, group.name, frame.time_s - time_s) for frame in (eye_lit, face_lit)]
    angle_rad = crop_round(camera, poses[0]).angle_rad
    places_mm = np.array([pose.apply(head.shape_mm[: len(EYES)]) for pose in poses])
    now_px, before_px = camera.project(places_mm)
    for eye in np.flatnonzero(camera.sees(places_mm[0], 4)).tolist():
        step_px = pupils.CROP_MM_PER_PX * pixels_per_mm(camera, places_mm[0, eye])
        crop = Crop(now_px[eye], step_px, angle_rad, pupils.CROP_PX)
        yield eye, pupils.EyeShot(eye_lit.pixels, face_lit.pixels, crop, before_px[eye] - now_px[eye])
