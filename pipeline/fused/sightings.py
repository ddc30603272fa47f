"""Finds the faces in a capture, and each one's landmarks in every frame that shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Frame
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.fused.detector import propose_faces
from eyeshine.pipeline.fused.faces import faces_among
from eyeshine.pipeline.fused.fit import LandmarkView
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, Landmarks, crop_round, find_landmarks
from eyeshine.pipeline.fused.parameters import HeadState

RECROP_MM = 7.0  # a crop this far off its face is cut again
MAX_LOOKS = 3
SAME_PLACE_MM = 45.0  # two sets of landmarks this near in one image are of one face
MAX_SIZE_RATIO = 1.3  # between a face's expected and found size in a camera
SKULL_CENTRE_MM, SKULL_RADII_MM = (0.0, 5.0, 65.0), (95.0, 135.0, 112.0)  # in the head frame, with hair
MAX_HIDDEN_SHARE = 0.5  # of a face's landmarks, in a view that is used
MAX_KNOCK_DEG, MAX_POSE_GAP_DEG = 20.0, 50.0  # within which a face out of its place may still be the same


@dataclass(frozen=True, eq=False)
class Sighting:
    start: HeadState  # the mean head's pose in the camera that found the face
    views: list[LandmarkView] = field(default_factory=list)  # that camera's come first
    is_hidden: bool = False  # in good part, by another person, from some camera
    is_overlapped: bool = False  # if only at its edge

    def views_in(self, camera: str) -> list[LandmarkView]:
        return [view for view in self.views if view.camera == camera]


def find_sightings(groups: list[CameraFrames], time_s: float) -> list[Sighting]:
    """The first camera is searched. The others look where it says, and are searched if that fails."""
    if not groups:
        return []
    first, *others = groups
    sightings = [
        Sighting(start, _with_other_frames(first, start, marks, time_s)) for start, marks in _detected(first)
    ]
    for group in others:
        _follow_into(group, sightings, time_s)
        if lost := [each for each in sightings if not each.views_in(group.name)]:
            spare = [face for face in _detected(group) if not _is_taken(face[1], group.name, sightings)]
            for sighting, (start, marks) in _paired(group, lost, spare):
                sighting.views.extend(_with_other_frames(group, start, marks, time_s))
    return [_without_hidden_views(each, sightings, groups) for each in sightings]


def _without_hidden_views(
    sighting: Sighting, everyone: list[Sighting], groups: list[CameraFrames]
) -> Sighting:
    """Landmarks behind another person's head are guesses, or are that person's."""
    cameras = {group.name: group.camera for group in groups}
    others = [each.start for each in everyone if each is not sighting]
    shares = {
        view: _hidden_share(cameras[view.camera], view, sighting.start, others) for view in sighting.views
    }
    clear = [view for view in sighting.views if shares[view] < MAX_HIDDEN_SHARE]
    views = clear or [min(shares, key=shares.__getitem__)]
    is_overlapped, seen_by = any(shares.values()), {view.camera for view in clear}
    lacks_a_view = any(
        each.sees(sighting.start.centre_mm) and name not in seen_by for name, each in cameras.items()
    )
    return Sighting(sighting.start, views, is_overlapped and lacks_a_view, is_overlapped)


def _hidden_share(camera: Camera, view: LandmarkView, face: HeadState, others: list[HeadState]) -> float:
    hidden, lens_mm = np.zeros(len(view.points_px), bool), camera.centre_mm
    for other in others:
        if np.linalg.norm(other.centre_mm - lens_mm) < np.linalg.norm(face.centre_mm - lens_mm):
            rays, skull_mm = camera.rays(view.points_px), other.pose().apply(SKULL_CENTRE_MM) - lens_mm
            misses_mm = (rays @ skull_mm)[:, None] * rays - skull_mm
            hidden |= np.linalg.norm(misses_mm @ other.rotation / SKULL_RADII_MM, axis=1) < 1
    return float(hidden.mean())


def _detected(group: CameraFrames) -> list[tuple[HeadState, Landmarks]]:
    pixels = group.frames[-1].pixels
    return faces_among(group.band, group.camera, pixels, propose_faces(group.band, pixels))


def _with_other_frames(
    group: CameraFrames, start: HeadState, marks: Landmarks, time_s: float
) -> list[LandmarkView]:
    """`marks` are those of the camera's last frame."""
    earlier = replace(group, frames=group.frames[:-1])
    return [
        LandmarkView(group.name, group.frames[-1].time_s - time_s, marks),
        *_looked(earlier, start, time_s),
    ]


def _follow_into(group: CameraFrames, sightings: list[Sighting], time_s: float) -> None:
    """Where one person hides another, the face goes to the one that was expected nearer to it."""
    found = [(each, _looked(group, each.start, time_s)) for each in sightings]
    found = [(each, views) for each, views in found if views]
    found.sort(key=lambda pair: np.linalg.norm(_offset_px(group, pair[0].start, pair[1][0].landmarks)))
    for sighting, views in found:
        if not _is_taken(views[0].landmarks, group.name, sightings):
            sighting.views.extend(views)


def _looked(group: CameraFrames, start: HeadState, time_s: float) -> list[LandmarkView]:
    """The landmarks in each frame that shows a face of the right size near where it should be."""
    if not group.frames or not group.camera.sees(start.centre_mm):
        return []
    expected = crop_round(group.camera, start.pose())
    crops, found = dict.fromkeys(group.frames, expected), dict[Frame, Landmarks]()
    for _ in range(MAX_LOOKS):
        looks = find_landmarks(group.band, [frame.pixels for frame in crops], list(crops.values()))
        found |= zip(crops, looks, strict=True)
        centres_px = {frame: expected.centre_px + _offset_px(group, start, found[frame]) for frame in crops}
        crops = {
            frame: replace(expected, centre_px=centres_px[frame])
            for frame, crop in crops.items()
            if found[frame].log_odds > 0
            and _gap_mm(found[frame], centres_px[frame] - crop.centre_px) > RECROP_MM
        }
    size_px = np.sqrt(_expected_px(group, start).var(0).sum())
    return [
        LandmarkView(group.name, frame.time_s - time_s, marks)
        for frame, marks in found.items()
        if marks.log_odds > 0
        and frame not in crops
        and 1 / MAX_SIZE_RATIO < np.sqrt(marks.points_px.var(0).sum()) / size_px < MAX_SIZE_RATIO
    ]


def _paired(
    group: CameraFrames, lost: list[Sighting], spare: list[tuple[HeadState, Landmarks]]
) -> Iterator[tuple[Sighting, tuple[HeadState, Landmarks]]]:
    """Faces of like range and pose, the nearest in direction first."""
    pairs, lens_mm = [], group.camera.centre_mm
    for sighting in lost:
        for index, (start, _) in enumerate(spare):
            expected, found = sighting.start.centre_mm - lens_mm, start.centre_mm - lens_mm
            apart_deg = np.degrees(np.arccos(np.clip(unit(expected) @ unit(found), -1, 1)))
            if (
                apart_deg < MAX_KNOCK_DEG
                and 1 / MAX_SIZE_RATIO < np.linalg.norm(found) / np.linalg.norm(expected) < MAX_SIZE_RATIO
                and start.pose().angle_to_deg(sighting.start.pose()) < MAX_POSE_GAP_DEG
            ):
                pairs.append((apart_deg, sighting, index))
    used: set[object] = set()
    for _, sighting, index in sorted(pairs, key=lambda pair: pair[0]):
        if not used & {sighting, index}:
            used |= {sighting, index}
            yield sighting, spare[index]


def _is_taken(marks: Landmarks, camera: str, sightings: list[Sighting]) -> bool:
    return any(
        _gap_mm(marks, marks.points_px.mean(0) - view.points_px.mean(0)) < SAME_PLACE_MM
        for sighting in sightings
        for view in sighting.views_in(camera)
    )


def _expected_px(group: CameraFrames, start: HeadState) -> Array:
    return group.camera.project(start.pose().apply(start.shape_mm))


def _offset_px(group: CameraFrames, start: HeadState, marks: Landmarks) -> Array:
    return (marks.points_px - _expected_px(group, start)).mean(0)


def _gap_mm(marks: Landmarks, gap_px: Array) -> float:
    """A distance in a frame, at the range of the face."""
    return float(np.linalg.norm(marks.crop.inverse_axes @ gap_px) * CROP_MM_PER_PX)
