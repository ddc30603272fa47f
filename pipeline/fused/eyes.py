"""Adds the pupils to a fit of the landmarks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.fused import pupils
from eyeshine.pipeline.fused.fit import Fit, PupilView, with_pupils
from eyeshine.pipeline.fused.landmarks import crop_round
from eyeshine.pipeline.fused.parameters import HeadState

MAX_PUPIL_MISFIT = 4.0
LEAST_PX_PER_MM = 0.3  # the network has seen no smaller eye
SWAPPED_REFLEX = -0.1  # every pupil this much darker in the eye-lit frame means that the lamps are swapped


@dataclass(frozen=True, eq=False)
class Eyes:
    fit: Fit
    pupils: list[PupilView]
    reflexes: list[float]  # of each eye in each camera, unless glare hides it
    flashes_swapped: bool = False
    lit: frozenset[int] = frozenset()  # the eyes whose lids some camera sees
    closed: frozenset[int] = frozenset()  # those that are seen to be closed, and not merely to lack a pupil
    # By lit eye: that a pupil shows, in the camera that is surest of it.
    pupil_log_odds: dict[int, float] = field(default_factory=dict)


def fit_eyes(groups: list[CameraFrames], fit: Fit, time_s: float) -> Eyes:
    """Pupils that the other views and the rest of the face contradict are glare, and are left out."""
    shots = {
        (group, eye): shot
        for group in groups
        if group.band == "nir" and group.name in fit.head.cameras
        for eye, shot in _eyes_in(group, fit.head, time_s)
    }
    seen = pupils.inspect_eyes(list(shots.values()))
    paired = [eye.reflex for (group, _), eye in zip(shots, seen, strict=True) if group.has_pupil_pair]
    reflexes = [reflex for reflex in paired if reflex is not None]
    if (
        len(reflexes) == len(paired) >= 4
        and max(reflexes) < SWAPPED_REFLEX
        and _show_pupils_if_swapped(list(shots.values()))
    ):
        return Eyes(fit, [], reflexes, flashes_swapped=True)
    found = [
        PupilView(group.name, group.frames[0].time_s - time_s, index, eye.pupil, group.readout_s)
        for (group, index), eye in zip(shots, seen, strict=True)
        if eye.pupil
    ]
    clear = [(index, eye) for (_, index), eye in zip(shots, seen, strict=True) if not eye.is_dim]
    lit = frozenset(index for index, _ in clear)
    closed = frozenset(index for index, eye in clear if eye.is_closed)
    log_odds = {own: max(eye.pupil_log_odds for index, eye in clear if index == own) for own in lit}
    cameras = {group.name: group.camera for group in groups}
    while found:
        refined = with_pupils(cameras, fit, found)
        if max(refined.pupil_misfits) < MAX_PUPIL_MISFIT:
            return Eyes(refined, found, reflexes, lit=lit, closed=closed, pupil_log_odds=log_odds)
        found.pop(int(np.argmax(refined.pupil_misfits)))
    return Eyes(fit, [], reflexes, lit=lit, closed=closed, pupil_log_odds=log_odds)


def _show_pupils_if_swapped(shots: list[pupils.EyeShot]) -> bool:
    """A blink between the flashes also darkens the pupils' places."""
    swapped = [
        pupils.EyeShot(
            shot.face_lit,
            shot.eye_lit,
            replace(shot.crop, centre_px=shot.crop.centre_px + shot.expected_shift_px),
            -shot.expected_shift_px,
            shot.face_level,
        )
        for shot in shots
    ]
    return all(eye.pupil for eye in pupils.inspect_eyes(swapped))


def _eyes_in(group: CameraFrames, head: HeadState, time_s: float) -> Iterator[tuple[int, pupils.EyeShot]]:
    """A camera with one kind of light has its one frame shown to the network as both."""
    camera, eye_lit = group.camera, group.frames[0]
    face_lit = group.frames[-1] if group.has_pupil_pair else eye_lit
    row_delay_s = group.readout_s * (camera.project(head.centre_mm)[1] / camera.height_px - 0.5)
    poses = [
        head.as_seen_by(camera, group.name, frame.time_s + row_delay_s - time_s)
        for frame in (eye_lit, face_lit)
    ]
    face = crop_round(camera, poses[0])
    places_mm = np.array([pose.apply(head.shape_mm[: len(EYES)]) for pose in poses])
    now_px, before_px = camera.project(places_mm)
    marks_px = np.nan_to_num(camera.project(poses[0].apply(head.shape_mm)))
    columns, rows = marks_px.clip(0, (camera.width_px - 1, camera.height_px - 1)).astype(int).T
    level = float(np.median(eye_lit.pixels[rows, columns]))
    for eye in np.flatnonzero(camera.sees(places_mm[0], 4)).tolist():
        if (px_per_mm := pixels_per_mm(camera, places_mm[0, eye])) > LEAST_PX_PER_MM:
            crop = replace(
                face, centre_px=now_px[eye], step_px=pupils.CROP_MM_PER_PX * px_per_mm, size_px=pupils.CROP_PX
            )
            yield (
                eye,
                pupils.EyeShot(eye_lit.pixels, face_lit.pixels, crop, before_px[eye] - now_px[eye], level),
            )
