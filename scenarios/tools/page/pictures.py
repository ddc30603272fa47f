"""Frames and stages with their own values, from which the page makes its greys."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.capture import Capture, by_light_offset
from eyeshine.hardware.capturing.auto_exposure import BURNT_OUT
from eyeshine.hardware.radiometry import band_radiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import has_pupil_pair
from eyeshine.pipeline.paper.pupils import flash_difference
from eyeshine.scenarios.tools.page.messages import packed

_LEAST_THERMAL_SPAN = 200  # counts, or over 2 K, so that a blank frame's noise is not taken for a scene
_DIFFERENCE_PERCENT = (-3.0, 12.0)  # of full scale
_TABLE_C = np.arange(-40.0, 151.0)


@dataclass(frozen=True)
class Tile:
    name: str
    note: str
    camera: str | None = None  # pictures of one camera zoom together
    frame: str | None = None  # whose overlays it shows
    values: str | None = None  # None for a frame that was not taken
    dtype: str = "uint8"
    width_px: int = 4
    height_px: int = 3
    black: float = 0.0
    white: float = 1.0
    least_span: float | None = None  # with this, the page takes black and white from what is in view
    unit: str = ""
    burnt_out: float | None = None  # the level from which a NIR pixel is
    is_earlier: bool = False  # than the capture that it is shown with
    celsius: Array | None = None  # rows of counts and temperature


def frame_pictures(capture: Capture) -> list[Tile]:
    """Every frame of the pattern. A NIR frame's black is zero and its white is full scale."""
    pictures = []
    for name, source in capture.sources.items():
        lit_by = f"NIR, light: {', '.join(source.lights) or 'the room'}"
        picture = Tile(name, lit_by if source.band == "nir" else "white-hot", source.camera, name)
        if (frame := capture.frames.get(name)) is None:
            pictures.append(
                replace(picture, note="not taken" if capture.nir else "not taken: no flash this time")
            )
        elif source.band == "nir":
            top = frame.full_scale
            picture = replace(picture, unit=f"of {top}", burnt_out=BURNT_OUT * top)
            pictures.append(_holding(picture, frame.pixels, 0, top))
        else:
            if source.radiometry:
                counts = source.radiometry.counts_per_radiance * band_radiance(_TABLE_C)
                picture = replace(picture, celsius=np.column_stack([counts, _TABLE_C]))
            if frame.pixels.dtype != np.uint8:  # with 8 bits, the camera has set its own contrast
                picture = replace(picture, least_span=_LEAST_THERMAL_SPAN)
            pictures.append(_holding(replace(picture, unit="counts"), frame.pixels))
    return pictures


def difference_pictures(capture: Capture) -> list[Tile]:
    """For each camera that is lit in turn from beside its lens and from off its axis."""
    pictures = []
    for camera in dict.fromkeys(capture.sources[name].camera for name in capture.nir):
        if has_pupil_pair(capture.sources, camera):
            near, *_, far = by_light_offset(capture.sources, camera)
            shares = (capture.frames[name].as_share_of_full_scale() for name in (near, far))
            picture = Tile(f"{camera} difference", f"{near} less {far}", camera, near, unit="%")
            percents = (100 * flash_difference(*shares)).astype(np.float32)
            pictures.append(_holding(picture, percents, *_DIFFERENCE_PERCENT))
    return pictures


def frontal_picture(owner: str, view: Array) -> Tile:
    return _holding(Tile("frontal view", owner, least_span=1), view.astype(np.float32))


def _holding(picture: Tile, values: Array, black: float = 0, white: float = 255) -> Tile:
    height_px, width_px = values.shape
    picture = replace(picture, values=packed(values), dtype=values.dtype.name, black=black, white=white)
    return replace(picture, width_px=width_px, height_px=height_px)
