"""Finds the faces in a capture, and each one's landmarks in every frame that shows it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Frame
from eyeshine.hardware.geometry import gap_across_mm, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.fused.faces import FoundHeads, faces_among
from eyeshine.pipeline.fused.fit import LandmarkView
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, Landmarks, crop_round, find_landmarks
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.fused.search import LEAST_PX_PER_MM, proposals_in
from eyeshine.pipeline.fused.tracking import SAME_FACE_MM
from eyeshine.pipeline.fused.verdict import turn_from_deg

RECROP_MM = 7.0  # a crop this far off its face is cut again
MAX_LOOKS = 3
COVERED_FROM_MM = 1000.0
PLAIN_TURN_DEG, PLAIN_MARGIN_MM, GRAZING_TURN_DEG = 55.0, 50.0, 75.0  # turns are away from a camera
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
    """A face found in one camera is sought at its place in the others, and then all over them."""
    detected = cache(_detected)
    searched = [
        group
        for index, group in enumerate(groups)
        if not any(_covers(each.camera, group.camera) for each in groups[:index])
    ]
    sightings: list[Sighting] = []
    for first in sorted(searched, key=lambda group: min(map(_vagueness, detected(group)), default=np.inf)):
        fresh = [
            Sighting(start, _with_other_frames(first, start, marks, time_s))
            for start, marks in detected(first)
            if not _is_taken(marks, first.name, sightings)
            and not any(_is_same_head(start, each.start, first.camera) for each in sightings)
        ]
        sightings += fresh
        for group in (group for group in groups if group is not first):
            _follow_into(group, fresh, sightings, time_s)
            if lost := [each for each in fresh if not each.views_in(group.name)]:
                spare = [face for face in detected(group) if not _is_taken(face[1], group.name, sightings)]
                for sighting, (start, marks) in _paired(group, lost, spare):
                    sighting.views.extend(_with_other_frames(group, start, marks, time_s))
    sightings = [_without_hidden_views(each, sightings, groups) for each in sightings]
    return [
        _without_grazing_views(each, groups) for each in sightings if not _is_cold(each, groups, detected)
    ]


@lru_cache(64)
def _covers(camera: Camera, other: Camera) -> bool:
    """Whether one camera sees nearly all that another does, about as well. The other is then not searched."""
    pixels = np.array([[x * other.width_px, y * other.height_px] for x in (0.1, 0.9) for y in (0.1, 0.9)])
    points_mm = other.centre_mm + COVERED_FROM_MM * other.rays(pixels)
    is_near = np.linalg.norm(camera.centre_mm - other.centre_mm) < 0.2 * COVERED_FROM_MM
    return bool(is_near and camera.fx_px > 0.6 * other.fx_px and camera.sees(points_mm).all())


def _vagueness(face: tuple[HeadState, Landmarks]) -> float:
    return float(face[1].spreads_px.mean())


def _is_same_head(found: HeadState, known: HeadState, camera: Camera) -> bool:
    """Even if its landmarks are too vague to be paired."""
    nearer, farther = sorted(np.linalg.norm(each.centre_mm - camera.centre_mm) for each in (found, known))
    is_in_line = gap_across_mm(found.centre_mm, known.centre_mm, camera.centre_mm) < SAME_FACE_MM
    return is_in_line and farther < MAX_SIZE_RATIO * nearer


def _is_cold(
    sighting: Sighting, groups: list[CameraFrames], detected: Callable[[CameraFrames], FoundHeads]
) -> bool:
    """A face that a thermal camera should see plainly, and does not, is a picture."""
    if sighting.is_overlapped or any(view.landmarks.band == "thermal" for view in sighting.views):
        return False
    start = sighting.start
    return any(
        group.camera.sees(start.centre_mm, PLAIN_MARGIN_MM * pixels_per_mm(group.camera, start.centre_mm))
        and pixels_per_mm(group.camera, start.centre_mm) > LEAST_PX_PER_MM["thermal"]
        and turn_from_deg(start.pose(), group.camera) < PLAIN_TURN_DEG
        and not any(_is_same_head(found, start, group.camera) for found, _ in detected(group))
        for group in groups
        if group.band == "thermal"
    )


def _without_grazing_views(sighting: Sighting, groups: list[CameraFrames]) -> Sighting:
    """The networks know little of a head from the side, so such a view counts only if all are such."""
    turns_deg = {group.name: turn_from_deg(sighting.start.pose(), group.camera) for group in groups}
    most_deg = max(GRAZING_TURN_DEG, min(turns_deg[view.camera] for view in sighting.views) + 15)
    return replace(sighting, views=[view for view in sighting.views if turns_deg[view.camera] < most_deg])


def _without_hidden_views(
    sighting: Sighting, everyone: list[Sighting], groups: list[CameraFrames]
) -> Sighting:
    """Landmarks behind another person's head are guesses, or are that person's."""
    if len(everyone) == 1:
        return sighting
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


def _detected(group: CameraFrames) -> FoundHeads:
    pixels = group.frames[0].pixels
    return faces_among(group.band, group.camera, pixels, proposals_in(group.camera, pixels))


def _with_other_frames(
    group: CameraFrames, start: HeadState, marks: Landmarks, time_s: float
) -> list[LandmarkView]:
    """`marks` are those of the camera's first frame."""
    others = replace(group, frames=group.frames[1:])
    return [
        LandmarkView(group.name, group.frames[0].time_s - time_s, marks, group.readout_s, group.is_lamp_lit),
        *_looked(others, start, time_s),
    ]


def _follow_into(
    group: CameraFrames, sightings: list[Sighting], everyone: list[Sighting], time_s: float
) -> None:
    """Where one person hides another, the face goes to the one that was expected nearer to it."""
    found = [(each, _looked(group, each.start, time_s)) for each in sightings]
    found = [(each, views) for each, views in found if views]
    if len(found) > 1:
        found.sort(key=lambda pair: np.linalg.norm(_offset_px(group, pair[0].start, pair[1][0].landmarks)))
    for sighting, views in found:
        if not _is_taken(views[0].landmarks, group.name, everyone):
            sighting.views.extend(views)


def _looked(group: CameraFrames, start: HeadState, time_s: float) -> list[LandmarkView]:
    """The landmarks in each frame that shows a face of the right size near where it should be."""
    if not group.frames or not group.camera.sees(start.centre_mm):
        return []
    expected, expected_px = crop_round(group.camera, start.pose()), _expected_px(group, start)
    crops, found = dict.fromkeys(group.frames, expected), dict[Frame, Landmarks]()
    for _ in range(MAX_LOOKS):
        looks = find_landmarks(group.band, [frame.pixels for frame in crops], list(crops.values()))
        found |= zip(crops, looks, strict=True)
        centres_px = {
            frame: expected.centre_px + (found[frame].points_px - expected_px).mean(0) for frame in crops
        }
        crops = {
            frame: replace(expected, centre_px=centres_px[frame])
            for frame, crop in crops.items()
            if found[frame].log_odds > 0
            and _gap_mm(found[frame], centres_px[frame] - crop.centre_px) > RECROP_MM
        }
    size_px = np.sqrt(expected_px.var(0).sum())
    return [
        LandmarkView(group.name, frame.time_s - time_s, marks, group.readout_s, group.is_lamp_lit)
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
