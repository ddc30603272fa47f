"""What one run of the sequencer yields: frames, their times and how each was taken, and never any truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from eyeshine.hardware.camera import Band
from eyeshine.hardware.radiometry import Radiometry
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Settings


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Array  # uint8, or uint16. NIR is scaled to the type's full range; thermal is counts, white-hot
    time_s: float  # the middle of the exposure, of the middle row
    exposure_s: float | None = None  # that a NIR camera was asked for, where that is known

    @property
    def full_scale(self) -> int:
        return int(np.iinfo(self.pixels.dtype).max)

    def as_share_of_full_scale(self) -> Array:
        return self.pixels * np.float32(1 / self.full_scale)


class SourceLamp(Settings):
    """An LED, ring or board that lit a frame."""

    position_mm: tuple[float, float, float]  # of its centre, in the camera's frame
    intensity_w_per_sr: float = Field(default=1.0, ge=0)


class FrameSource(Settings):
    """Which camera took a frame, and by what light."""

    camera: str
    band: Band
    lights: tuple[str, ...] = ()  # of the rig's, those that were on
    switching: Literal["steady", "relay", "strobe"] = "steady"
    # From the lens to the nearest of those lights. Near the lens, it makes the pupils bright.
    light_offset_mm: float | None = Field(default=None, ge=0)
    readout_s: float = Field(default=0.0, ge=0, le=1)  # of a rolling shutter, from the first row to the last
    radiometry: Radiometry | None = None  # of a thermal camera whose counts give temperatures
    lamps: tuple[SourceLamp, ...] = Field(default=(), max_length=400)  # where known; they make the glints


def by_light_offset(sources: Mapping[str, FrameSource], camera: str) -> list[str]:
    """A camera's frames, those lit from nearest its lens first. Unlit ones count only if none is lit."""
    own = {name: source.light_offset_mm for name, source in sources.items() if source.camera == camera}
    lit = {name: offset_mm for name, offset_mm in own.items() if offset_mm is not None}
    return sorted(lit, key=lit.__getitem__) or list(own)


def pupil_frame(sources: Mapping[str, FrameSource], camera: str) -> str:
    """The frame in which a camera's pupils are measured: the one in which they are brightest."""
    return by_light_offset(sources, camera)[0]


@dataclass(frozen=True, eq=False)
class Capture:
    frames: dict[str, Frame]  # every frame of the rig's pattern, or between flashes the thermal ones alone
    sources: Mapping[str, FrameSource]  # of every frame of the pattern
    continues: bool = False  # whether it shows the same scene as the capture before it, a moment later

    def in_band(self, band: Band) -> dict[str, Frame]:
        return {name: frame for name, frame in self.frames.items() if self.sources[name].band == band}

    def of_camera(self, camera: str) -> dict[str, Frame]:
        return {name: frame for name, frame in self.frames.items() if self.sources[name].camera == camera}

    @property
    def nir(self) -> dict[str, Frame]:
        return self.in_band("nir")

    @property
    def thermal(self) -> Frame:
        """The first thermal camera's frame."""
        if not (frames := self.in_band("thermal")):
            raise LookupError("the capture has no thermal frame")
        return next(iter(frames.values()))

    @property
    def is_whole(self) -> bool:
        """Whether it has every frame of the pattern, and so was not taken between flashes."""
        return self.frames.keys() == self.sources.keys()

    @property
    def flashed(self) -> bool:
        """Whether lamps were switched on for it."""
        return any(self.sources[name].switching != "steady" for name in self.frames)

    @property
    def time_s(self) -> float:
        """The moment that results and truth refer to: the first thermal frame's, or else the latest."""
        if self.in_band("thermal"):
            return self.thermal.time_s
        return max(frame.time_s for frame in self.frames.values())
