"""Series of dark and evenly lit frames, from which a sensor is measured, and folders that hold them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eyeshine.hardware.formats.file_names import in_order
from eyeshine.hardware.formats.footage import Footage, FootageFrame, files_in
from eyeshine.hardware.formats.video_files import is_video
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

MAX_SERIES, MAX_FRAMES = 1_000, 10_000  # in all, and in a series

_DARK = re.compile(r"(?<![a-z])(dark|bias|black)", re.IGNORECASE)
_EXPOSURE = re.compile(r"(\d+(?:[.,]\d+)?)[ _-]?(s|ms|us|µs)(?![a-z])")
_UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}


@dataclass(frozen=True)
class FrameSeries:
    """Frames that were taken under the same conditions."""

    place: str  # for messages
    files: tuple[Path, ...]
    is_dark: bool
    exposure_s: float | None = None
    photons: float | None = None  # that reach a pixel in an exposure

    def frames(self, shape: tuple[int, ...] | None = None) -> Iterator[Array]:
        """One at a time. All have the given shape, or else the first one's."""
        read = (frame for file in self.files for frame in Footage.at(file).frames())
        for number, frame in enumerate(read):
            if number == MAX_FRAMES:
                raise InputError(f"{self.place}: more than the limit of {MAX_FRAMES:,} frames")
            pixels = _raw(frame)
            if pixels.shape != (shape := shape or pixels.shape):
                found, due = (f"{width}x{height}" for height, width in (pixels.shape, shape))
                raise InputError(f"{frame.name}: has {found} pixels, where {due} were expected")
            yield pixels


@dataclass(frozen=True)
class SensorFrames:
    place: str
    series: list[FrameSeries]
    bits: int | None = None
    shape: tuple[int, int] | None = None
    follows_standard: bool = False  # it has known light in fine steps, and no lens

    def __post_init__(self) -> None:
        if len(self.series) > MAX_SERIES:
            raise InputError(f"{self.place}: more than the limit of {MAX_SERIES:,} series of frames")


def read_folders(paths: Sequence[Path], bits: int | None) -> SensorFrames:
    """Each path is a series, or one path is a folder of them. A name tells darkness and the exposure."""
    place = ", ".join(map(str, paths))
    if len(paths) == 1 and paths[0].is_dir():
        entries = in_order(list(paths[0].glob("[!.]*")))
        folders = [each for each in entries if each.is_dir() and files_in(each)]
        stacks = [each for each in entries if is_video(each) or each.suffix.lower() in (".tif", ".tiff")]
        paths = folders or stacks or paths
    series = [
        FrameSeries(str(path), tuple(Footage.at(path).files), bool(_DARK.search(name)), _exposure_s(name))
        for path in paths
        for name in [path.absolute().name]
    ]
    if not any(each.is_dark for each in series):
        raise InputError(f"{place}: has no dark frames; put them in a folder whose name has 'dark' in it")
    if all(each.is_dark for each in series):
        raise InputError(f"{place}: has no lit frames; put each level in a folder of its own, such as lit-1")
    return SensorFrames(place, series, bits)


def _exposure_s(name: str) -> float | None:
    found = _EXPOSURE.search(name.lower())
    return float(found[1].replace(",", ".")) * _UNITS_S[found[2]] if found else None


def _raw(frame: FootageFrame) -> Array:
    pixels = frame.pixels
    if frame.name.path.suffix.lower() in (".jpg", ".jpeg"):
        raise InputError(f"{frame.name}: is compressed, which changes the noise; save PNG, TIFF or PGM")
    if pixels.ndim == 3:
        if np.ptp(pixels, axis=2).any():
            raise InputError(f"{frame.name}: is in colour, which mixes pixels; save the raw frames in grey")
        pixels = pixels[..., 0]
    if pixels.min() < 0 or pixels.max() >= 2**16 or (pixels.dtype.kind == "f" and (pixels % 1).any()):
        raise InputError(f"{frame.name}: its values are not a sensor's own, whole numbers from 0 to 65535")
    return pixels if pixels.dtype == np.uint8 else pixels.astype(np.uint16, copy=False)
