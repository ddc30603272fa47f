"""A known face's landmarks in a new capture, with no detector and as a rule with one look."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.fused.fit import LandmarkView
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, Landmarks, crop_round, find_landmarks
from eyeshine.pipeline.fused.parameters import CamerasByName, HeadState
from eyeshine.pipeline.fused.sightings import RECROP_MM, Sighting
from eyeshine.pipeline.reference import reference_head

# Landmarks that are vaguer than the last by this ratio, or this far from the expected shape, may be of
# something else.
MAX_VAGUER, MAX_SHAPE_GAP_MM = 1.25, 4.0
FRAMING_REACH_DEG, FRAMING_REACH_MM = 25.0, 100.0  # a head that has moved this far gets the usual crop


@dataclass(frozen=True, eq=False)
class _Framing:
    """How a face's first crop differed from the usual one.

    A network's error changes with the crop, so a face that was framed in another way would seem to jump.
    """

    camera: Camera
    head: HeadState
    first: Crop

    @cached_property
    def _differences(self) -> tuple[Array, float, float]:
        """The shift in the crop's pixels, the logarithm of the zoom, and the turn."""
        usual = _usual_crop(self.camera, self.head)
        turn_rad = float(np.radians(wrap_deg(np.degrees(self.first.angle_rad - usual.angle_rad))))
        shift_px = usual.inverse_axes @ (self.first.centre_px - usual.centre_px)
        return shift_px, float(np.log(self.first.step_px / usual.step_px)), turn_rad

    def crop(self, usual: Crop, head: HeadState) -> Crop:
        first, now, (shift_px, log_zoom, turn_rad) = self.head.pose(), head.pose(), self._differences
        turn_deg = np.degrees(np.linalg.norm(now.rotation - first.rotation) / np.sqrt(2))
        shift_mm = np.linalg.norm(now.translation_mm - first.translation_mm)
        share = float(np.exp(-((turn_deg / FRAMING_REACH_DEG) ** 2) - (shift_mm / FRAMING_REACH_MM) ** 2))
        return replace(
            usual,
            centre_px=usual.centre_px + share * usual.axes @ shift_px,
            step_px=usual.step_px * float(np.exp(share * log_zoom)),
            angle_rad=usual.angle_rad + share * turn_rad,
        )


class Follower:
    """Serves one face."""

    def __init__(self, cameras: CamerasByName) -> None:
        self._cameras = cameras
        self._framings: dict[tuple[str, int], _Framing] = {}  # by camera, and the frame's place among its own
        self._spreads_px: dict[tuple[str, int], float] = {}  # of the latest landmarks

    @property
    def cameras(self) -> set[str]:
        return {camera for camera, _ in self._spreads_px}

    def note(self, head: HeadState, seen: Sighting, is_whole: bool) -> None:
        """Takes the landmarks of a sound fit. Between flashes, what the NIR frames last showed is kept."""
        self._spreads_px = {} if is_whole else self._spreads_px
        for name in dict.fromkeys(view.camera for view in seen.views):
            for place, view in enumerate(seen.views_in(name)):
                self._spreads_px[name, place] = float(view.landmarks.spreads_px.mean())
                if (name, place) not in self._framings:
                    self._framings[name, place] = _Framing(self._cameras[name], head, view.landmarks.crop)

    def sighting(self, groups: list[CameraFrames], expected: HeadState, time_s: float) -> Sighting | None:
        """None unless each camera that showed the face shows it again, as clearly and as expected."""
        views, points_mm = [], expected.pose().apply(expected.shape_mm)
        for group in (group for group in groups if group.name in self.cameras):
            keys = [(group.name, place) for place in range(len(group.frames))]
            if not self._spreads_px.keys() >= {*keys} or not group.camera.sees(expected.centre_mm):
                return None
            usual, expected_px = _usual_crop(group.camera, expected), group.camera.project(points_mm)
            for key, frame in zip(keys, group.frames, strict=True):
                marks = _looked(group, frame.pixels, self._framings[key].crop(usual, expected), expected_px)
                if marks is None or marks.spreads_px.mean() > MAX_VAGUER * self._spreads_px[key]:
                    return None
                views.append(
                    LandmarkView(group.name, frame.time_s - time_s, marks, group.readout_s, group.is_lamp_lit)
                )
        return Sighting(expected, views) if views else None


def _looked(group: CameraFrames, pixels: Array, crop: Crop, expected_px: Array) -> Landmarks | None:
    """It looks again only if the face is off the middle of its crop."""
    for _ in range(2):
        (marks,) = find_landmarks(group.band, [pixels], [crop])
        gaps_px = marks.points_px - expected_px
        gaps_mm = CROP_MM_PER_PX * gaps_px @ crop.inverse_axes.T
        if not (marks.log_odds > 0 and np.sqrt(gaps_mm.var(0).sum()) < MAX_SHAPE_GAP_MM):
            return None
        if np.linalg.norm(gaps_mm.mean(0)) < RECROP_MM:
            return marks
        crop = replace(crop, centre_px=crop.centre_px + gaps_px.mean(0))
        expected_px = expected_px + gaps_px.mean(0)
    return None


def _usual_crop(camera: Camera, head: HeadState) -> Crop:
    """Sized to the face, as the search sizes it. One camera's range would feed its own error back."""
    crop = crop_round(camera, head.pose())
    size = np.sqrt(head.shape_mm.var(0).sum() / reference_head().mean_mm.var(0).sum())
    return replace(crop, step_px=crop.step_px * float(size))
