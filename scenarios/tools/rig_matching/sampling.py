"""A few faces from all through a recording, however long it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, Frame, by_light_offset
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.fused.landmarks import crop_round
from eyeshine.pipeline.single_image import ImageFace, face_near, find_faces
from eyeshine.scenarios.tools.rig_matching.estimators import TILE_PX, darkest_level
from eyeshine.scenarios.tools.rig_matching.measures import (
    FaceWindow,
    MeasureValues,
    nir_face_readings,
    nir_shade_readings,
    thermal_readings,
)

MAX_SEARCHED, MAX_FOUND = 48, 12  # captures
MAX_BETWEEN_FLASHES = 300  # captures that are passed over to find one with every frame
MAX_TURN_DEG = 40.0  # beyond which a cheek is hidden (assumed)
WINDOW_MM = 240.0  # a head, with its outline
_GOLDEN_SHARE = 0.618034  # steps of this share of the whole are spread evenly, wherever they stop


@dataclass(frozen=True, eq=False)
class RecordedView:
    """A face in one frame."""

    window: FaceWindow
    head: Frame  # the window's pixels
    readings: MeasureValues
    darkest: float  # in the whole frame, as a share of full scale


@dataclass(frozen=True, eq=False)
class RecordedFace:
    capture: int
    camera_from_head: Transform
    views: dict[str, RecordedView]  # by frame, those lit from nearest the lens first

    @property
    def first(self) -> RecordedView:
        return next(iter(self.views.values()))


def recorded_faces(recording: Recording, cameras: Mapping[str, RigCamera]) -> dict[str, list[RecordedFace]]:
    """Each camera is searched alone, so that they need not stand just where the rig says."""
    found = {name: list[RecordedFace]() for name in cameras}
    for number, capture in _spread_captures(recording):
        for name, own in found.items():
            shapes = {frame.pixels.shape for frame in capture.of_camera(name).values()}
            if len(own) < MAX_FOUND and shapes == {cameras[name].geometry.shape}:
                own += filter(None, [_nearest_face(number, capture, name, cameras[name])])
        if all(len(own) == MAX_FOUND for own in found.values()):
            break
    return {name: _least_smeared(own) for name, own in found.items()}


def landmarks_in(image: Array, camera: Camera, camera_from_head: Transform) -> dict[str, Array] | None:
    """Of a face that is known to be near a pose."""
    lens, scaled = camera.mounted(Transform()), image.astype(np.float32) * (1000 / (np.ptp(image) or 1))
    face = face_near(camera.band, scaled - scaled.min(), lens, crop_round(lens, camera_from_head))
    return face.detection.landmarks_px if face and face.landmarks.log_odds > 0 else None


def moved_to(window: FaceWindow, landmarks_px: dict[str, Array] | None) -> FaceWindow:
    """The same window on another frame, in which the face has these landmarks if they were found."""
    corner_px = np.array([window.box[1].start, window.box[0].start])
    other = replace(window, landmarks_px={name: at - corner_px for name, at in (landmarks_px or {}).items()})
    return other if landmarks_px and other.skin.any() and other.face.any() else window


def _spread_captures(recording: Recording) -> Iterator[tuple[int, Capture]]:
    """Where a rig flashes now and then, the flashes."""
    numbers, frames = (
        list(recording.capture_folders),
        recording.read(min(recording.capture_folders))[0].sources,
    )
    places = dict.fromkeys(int(step * _GOLDEN_SHARE % 1 * len(numbers)) for step in range(3 * MAX_SEARCHED))
    taken = set[int]()
    for place in list(places)[:MAX_SEARCHED]:
        onward = numbers[place : place + MAX_BETWEEN_FLASHES]
        whole = (each for each in onward if all(recording.has_frame(each, name) for name in frames))
        if (number := next(whole, onward[0])) not in taken:
            taken.add(number)
            capture = recording.read(number)[0]
            if capture.sources.keys() == frames.keys():  # the cases of a render may have other rigs
                yield number, capture


def _nearest_face(number: int, capture: Capture, name: str, spec: RigCamera) -> RecordedFace | None:
    camera, lit = spec.geometry, by_light_offset(capture.sources, name)
    faces = filter(_is_facing, find_faces(camera.band, capture.frames[lit[0]].pixels, camera))
    if not (face := max(faces, key=lambda each: each.detection.box_px[2], default=None)):
        return None
    pose, views = face.fit.head.pose(), dict[str, RecordedView]()
    if not (window := _window_round(face)).skin.any():
        return None
    for frame_name in dict.fromkeys([*lit, *capture.of_camera(name)]):
        frame, source = capture.frames[frame_name], capture.sources[frame_name]
        own = moved_to(window, landmarks_in(frame.pixels, camera, pose)) if views else window
        head, darkest = (
            replace(frame, pixels=frame.pixels[own.box].copy()),
            darkest_level(frame.as_share_of_full_scale()),
        )
        if camera.band == "nir":
            readings = nir_face_readings(
                head, own, darkest, spec.sensor.tone.shown_white
            ) | nir_shade_readings(frame)
        else:
            readings = thermal_readings(frame, own, source)
        views[frame_name] = RecordedView(own, head, readings, darkest)
    return RecordedFace(number, pose, views)


def _is_facing(face: ImageFace) -> bool:
    pose = face.fit.head.pose()
    return bool(pose.rotation[:, 2] @ unit(pose.translation_mm) > np.cos(np.radians(MAX_TURN_DEG)))


def _window_round(face: ImageFace) -> FaceWindow:
    centre_mm = face.fit.head.pose().apply(FACE_CENTRE_MM)
    px_per_mm, centre_px = pixels_per_mm(face.camera, centre_mm), face.camera.project(centre_mm)
    reach_px, size_px = max(WINDOW_MM / 2 * px_per_mm, TILE_PX), np.array(face.image.shape[::-1])
    corner_px = (np.clip(centre_px - reach_px, 0, size_px - TILE_PX) // 8 * 8).astype(int)
    (left, top), (right, bottom) = (
        corner_px.tolist(),
        np.clip(centre_px + reach_px, corner_px + TILE_PX, size_px).astype(int).tolist(),
    )
    landmarks_px = {name: at - corner_px for name, at in face.detection.landmarks_px.items()}
    return FaceWindow((slice(top, bottom), slice(left, right)), landmarks_px, px_per_mm)


def _least_smeared(faces: list[RecordedFace]) -> list[RecordedFace]:
    """The sharper two thirds, since a head that moves blurs the others. The most typical comes first."""
    ranked = sorted(faces, key=lambda face: face.first.readings.get("edge_px", np.inf))
    kept = ranked[: len(ranked) - len(ranked) // 3]
    return kept[len(kept) // 2 :] + kept[: len(kept) // 2]
