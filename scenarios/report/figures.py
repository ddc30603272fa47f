"""A capture as a report's pictures: close-ups of one face, and the whole frames, with their overlays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np
from pydantic import ConfigDict, with_config

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, by_light_offset
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.formats.levels import GAMMAS, frame_picture, grey, level_words, shown_range
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import has_pupil_pair
from eyeshine.pipeline.crops import Crop, angle_of, pixels_per_mm
from eyeshine.pipeline.paper.pupils import flash_difference
from eyeshine.scenarios.report.overlays import Layer, Shape, is_in_view
from eyeshine.scenarios.scoring.moment import FacePair, Moment

CLOSE_UP_MM, FACE_MM = 250.0, 110.0
MAX_CLOSE_UP_PX, MAX_FRAME_PX = 512, 960  # on a side; larger ones are scaled down
MAX_LOSSLESS_PX = 40_000
MAX_FRAMES = 12


@dataclass(frozen=True)
class Drawing:
    """A shape as SVG."""

    owner: str
    layer: Layer
    path: str
    text: str
    at_px: tuple[float, float]

    @classmethod
    def of(cls, shape: Shape) -> "Drawing":
        def path(points_px: Array) -> str:
            return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points_px)

        strokes = [*map(path, shape.lines_px), *(f"{path(at[None])}h.01" for at in shape.dots_px)]
        at_px = tuple(shape.points_px[0].round(1).tolist())
        return cls(shape.owner, shape.layer, "".join(strokes), shape.text, at_px)


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True)
class Picture:
    caption: str
    levels: str
    width_px: int
    height_px: int
    encoding: Literal["png", "jpeg"]
    content: bytes  # empty where the pixels are withheld
    drawings: list[Drawing] = field(default_factory=list)

    @classmethod
    def of(
        cls, caption: str, levels: str, image: Array, shapes: Sequence[Shape] = (), is_exact: bool = False
    ) -> "Picture":
        encoding: Literal["png", "jpeg"] = "png" if is_exact or image.size <= MAX_LOSSLESS_PX else "jpeg"
        quality = [cv2.IMWRITE_JPEG_QUALITY, 88] if encoding == "jpeg" else []
        content = cv2.imencode(f".{encoding}", image, quality)[1].tobytes()
        height, width = image.shape
        drawings = [Drawing.of(each) for each in shapes if each.layer != "glare"]
        return cls(caption, levels, width, height, encoding, content, drawings)


@dataclass(frozen=True)
class PictureRow:
    title: str
    pictures: list[Picture]
    is_close: bool = False  # otherwise its faces are too small for more than a box until enlarged


def whole_frames(capture: Capture, shapes: Sequence[Shape]) -> list[Picture]:
    pictures = []
    for name, frame in list(capture.frames.items())[:MAX_FRAMES]:
        band, (height, width) = capture.sources[name].band, frame.pixels.shape
        black, white = shown_range(frame, band)
        scale = min(MAX_FRAME_PX / max(height, width), 1.0)
        size_px = np.ceil(scale * np.array([width, height])).astype(int)
        image = frame_picture(frame, band, size_px)
        own = [each.scaled(size_px / (width, height)) for each in shapes if each.frame == name]
        levels = f"{width}x{height}, black {black:.0f}, white {white:.0f}"
        pictures.append(Picture.of(_caption(capture, name), levels, image, own))
    return pictures


def close_ups(seen: Moment, shapes: Sequence[Shape], pose: Transform, is_true: bool) -> list[Picture]:
    """Of the head at a pose, which is a true one or a found one."""
    capture, cameras = seen.frames, seen.cameras if is_true else seen.calibration
    crops = {name: _crop(each, pose) for name, each in cameras.cameras.items() if is_in_view(each, pose)}
    if is_true:
        crops = {
            name: replace(crop, centre_px=seen.as_shown(name, crop.centre_px)) for name, crop in crops.items()
        }
    pictures = []
    for name, frame in list(capture.frames.items())[:MAX_FRAMES]:
        source = capture.sources[name]
        if crop := crops.get(source.camera):
            pixels, (black, white) = _cut(crop, frame.pixels), shown_range(frame, source.band)
            middle = slice(
                *np.rint(crop.size_px * (1 + np.array([-1, 1]) * FACE_MM / CLOSE_UP_MM) / 2).astype(int)
            )
            levels = (
                f"face: {level_words(pixels[middle, middle], frame.full_scale)}"
                if source.band == "nir"
                else f"black {black:.0f}, white {white:.0f}"
            )
            own = [each.moved(crop.to_crop) for each in shapes if each.frame == name]
            image = grey(pixels, black, white, GAMMAS[source.band])
            pictures.append(Picture.of(_caption(capture, name), levels, image, own))
    return [*pictures, *_differences(capture, shapes, crops)]


def frontal_views(subject: FacePair) -> list[Picture]:
    """Both have one span of levels, each about its own median, since a camera's offset is arbitrary."""
    found = subject.face.frontal if subject.face else None
    if found is None or not (known := np.isfinite(found)).any():
        return []
    low, high = np.percentile(found[known], [2, 99.8]) - np.median(found[known])
    views = {
        "frontal view, found": found,
        "frontal view, true": subject.true.frontal if subject.true else None,
    }

    def stretched(view: Array) -> Array:
        levels = np.nan_to_num(view - np.median(view[known]), nan=-1e9)
        return grey(levels, low - 0.3 * (high - low), high, 1.6)

    return [
        Picture.of(caption, "stretched", stretched(view))
        for caption, view in views.items()
        if view is not None
    ]


def _differences(capture: Capture, shapes: Sequence[Shape], crops: dict[str, Crop]) -> Iterator[Picture]:
    """The image in which pupils are sought. Its scale is fixed by the face's level, and never by noise."""
    for camera, crop in crops.items():
        if capture.nir and has_pupil_pair(capture.sources, camera):
            names = by_light_offset(capture.sources, camera)
            bright, dark = (capture.frames[names[end]].as_share_of_full_scale() for end in (0, -1))
            level = max(float(np.percentile(_cut(crop, bright), 90)), 0.1)
            image = grey(_cut(crop, flash_difference(bright, dark)), -0.1 * level, 0.35 * level)
            own = [each.moved(crop.to_crop) for each in shapes if each.frame == names[0]]
            yield Picture.of(f"{names[0]} less {names[-1]}", "amplified", image, own)


def _caption(capture: Capture, name: str) -> str:
    source = capture.sources[name]
    if source.band == "thermal":
        return name if "thermal" in name else f"{name}, thermal"
    return f"{name}, lit by {' and '.join(source.lights) or 'the room'}"


def _crop(camera: Camera, pose: Transform) -> Crop:
    """Upright, and on the frame's own pixels unless it is too large."""
    centre_mm = pose.apply(FACE_CENTRE_MM)
    size_px = max(int(CLOSE_UP_MM * pixels_per_mm(camera, centre_mm)), 8) | 1
    quarter_turns = round(angle_of(camera.camera_from_rig.rotation[:2, 1]) / (np.pi / 2)) - 1
    step_px = max(size_px / MAX_CLOSE_UP_PX, 1.0)
    centre_px = np.rint(camera.project(centre_mm))
    return Crop(centre_px, step_px, quarter_turns * np.pi / 2, min(size_px, MAX_CLOSE_UP_PX))


def _cut(crop: Crop, pixels: Array) -> Array:
    """Black beyond the frame."""
    in_frame_px = crop.to_frame(np.moveaxis(np.indices((crop.size_px, crop.size_px))[::-1], 0, -1))
    is_inside = ((in_frame_px > -0.5) & (in_frame_px < np.array(pixels.shape[::-1]) - 0.5)).all(-1)
    return np.where(is_inside, crop.cut(pixels), 0.0)
