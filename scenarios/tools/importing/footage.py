"""One camera's frames, from a folder, a video, a file of pages or a bag. One frame is held at a time."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.formats.bags import BagTopic, is_bag
from eyeshine.hardware.formats.file_names import Label, labels_of
from eyeshine.hardware.formats.image_files import SUFFIXES, as_grey, files_in
from eyeshine.hardware.formats.images import read_pages
from eyeshine.hardware.formats.video_files import is_video, timed_frames
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

Footage = Path | BagTopic


@dataclass(frozen=True, eq=False)
class SourceFrame:
    place: str  # for messages
    pixels: Array
    time_s: float | None = None  # by its container


@dataclass(frozen=True, eq=False)
class Survey:
    """What a first pass over the footage finds, before anything is written."""

    count: int
    times_s: Array | None
    dtype: np.dtype
    darkest: float
    brightest: float
    is_whole: bool  # whether every value is a whole number
    labels: list[Label] | None  # the numbers in the names, for a folder with a file for each frame


def footage_at(given: str, camera: str) -> Footage:
    """PATH, or PATH:/TOPIC for a bag."""
    path, topic = Path(given).expanduser(), None
    if not path.exists() and is_bag(before := Path(given.rpartition(":")[0]).expanduser()):
        path, topic = before, given.rpartition(":")[2]
    if not path.exists():
        raise InputError(f"{path}: cannot be read: no such file or folder")
    return BagTopic.find(path, topic, camera) if is_bag(path) else path


def frames_of(footage: Footage) -> Iterator[SourceFrame]:
    if isinstance(footage, BagTopic) or is_video(footage):
        timed = footage.timed_frames() if isinstance(footage, BagTopic) else timed_frames(footage)
        for number, (time_s, pixels) in enumerate(timed):
            yield SourceFrame(f"{footage}, frame {number}", pixels, time_s)
        return
    files = files_in(footage) if footage.is_dir() else [footage]
    if not files or is_video(files[0]):
        raise InputError(f"{footage}: holds no file that ends in {', '.join(SUFFIXES)}, .csv")
    for file in files:
        for number, pixels in enumerate(read_pages(file)):
            yield SourceFrame(f"{file}, frame {number}" if number else str(file), pixels)


def surveyed(footage: Footage, camera: Camera) -> Survey:
    count, times_s, dtype, darkest, brightest, is_whole = 0, array("d"), None, np.inf, -np.inf, True
    for frame in frames_of(footage):
        pixels, count = frame.pixels, count + 1
        if pixels.shape[:2] != camera.shape:
            raise InputError(
                f"{frame.place}: is {pixels.shape[1]}x{pixels.shape[0]}, "
                f"but its camera is calibrated for {camera.width_px}x{camera.height_px}"
            )
        if dtype is not None and pixels.dtype != dtype:
            raise InputError(f"{frame.place}: holds {pixels.dtype} values, and the frames before it {dtype}")
        if camera.band == "thermal":
            as_grey(frame.place, pixels, "thermal")  # which refuses false colour
        dtype = pixels.dtype
        if dtype != np.uint8:
            darkest, brightest = min(darkest, float(pixels.min())), max(brightest, float(pixels.max()))
            is_whole = is_whole and (dtype.kind != "f" or not (pixels % 1).any())
        if frame.time_s is not None:
            times_s.append(frame.time_s)
    if dtype is None:
        raise InputError(f"{footage}: holds no frame")
    files = files_in(footage) if isinstance(footage, Path) else []
    labels = labels_of(files) if len(files) == count else None
    return Survey(count, np.array(times_s) if times_s else None, dtype, darkest, brightest, is_whole, labels)
