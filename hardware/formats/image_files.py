"""The images that users name on a command line."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.formats.file_names import in_order
from eyeshine.hardware.formats.images import read_image, read_pages
from eyeshine.hardware.formats.video_files import VIDEO_SUFFIXES, is_video, timed_frames
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".jpg", ".jpeg", ".bmp", ".npy")
MAX_COLOURED_SHARE = 0.05  # a camera's logo or cross-hair may be in colour
_CODEC_TINT = 5  # levels by which compression may tint a grey frame (assumed)


@dataclass(frozen=True)
class ImageName:
    path: Path
    frame: int | None = None  # in a video, or in a file of several pages; from 0

    def __str__(self) -> str:
        return str(self.path) if self.frame is None else f"{self.path}, frame {self.frame}"

    def as_json(self) -> dict[str, object]:
        return {"image": str(self.path), **({} if self.frame is None else {"frame": self.frame})}


def image_paths(given: list[Path]) -> list[Path]:
    """A folder stands for its images; without any it stands for itself, and fails as a file."""
    return [file for path in given for file in files_in(path) or [path]]


def files_in(folder: Path) -> list[Path]:
    """Its images in order; or else its videos, or its tables."""
    files = list(folder.glob("[!.]*"))
    kinds = (SUFFIXES, VIDEO_SUFFIXES, (".csv",))
    of_kinds = ([file for file in files if file.suffix.lower() in own] for own in kinds)
    return in_order(next(filter(None, of_kinds), []))


def images_in_band(
    given: list[Path], band: Band, black_hot: bool
) -> Iterator[tuple[ImageName, Array | InputError]]:
    """Every image, page and frame in turn, as `read_in_band` gives one. A bad file gives its error."""
    for path in image_paths(given):
        try:
            _check_is_file(path)
            frames = (pixels for _, pixels in timed_frames(path)) if is_video(path) else read_pages(path)
            first = list(islice(frames, 2))
            for number, pixels in enumerate(chain(first, frames)):
                name = ImageName(path, number if len(first) > 1 else None)
                yield name, _white_hot(as_grey(str(name), pixels, band), band, black_hot)
        except InputError as error:
            yield ImageName(path), error


def read_in_band(path: Path, band: Band, black_hot: bool) -> Array:
    """Grey, and white-hot if thermal."""
    _check_is_file(path)
    return _white_hot(as_grey(str(path), read_image(path), band), band, black_hot)


def as_grey(place: str, pixels: Array, band: Band) -> Array:
    """A NIR picture from a colour sensor has a tint, which means nothing."""
    if pixels.ndim == 2:
        return pixels
    if band == "thermal":
        values = pixels.astype(np.float32)
        least_tint = max(0.06 * float(np.ptp(values)), _CODEC_TINT if pixels.dtype.kind in "ui" else 0)
        if np.mean(np.ptp(values, axis=2) > least_tint) > MAX_COLOURED_SHARE:
            raise InputError(
                f"{place}: is in false colour, whose brightness is not temperature; export it in grey"
            )
    return (pixels[..., 0].astype(np.float32) + pixels[..., 1] + pixels[..., 2]) / 3


def _white_hot(grey: Array, band: Band, black_hot: bool) -> Array:
    values = grey.astype(np.float32)
    return -values if black_hot and band == "thermal" else values


def _check_is_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: holds no file that ends in {', '.join(SUFFIXES)}")
