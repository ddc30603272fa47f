"""A first pass over footage, before anything is written."""

from array import array
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.formats.file_names import Label, labels_of
from eyeshine.hardware.formats.footage import SUFFIXES, Footage
from eyeshine.hardware.formats.video_files import is_video
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Survey:
    count: int
    times_s: Array | None
    dtype: np.dtype
    darkest: float
    brightest: float
    is_whole: bool  # whether every value is a whole number
    labels: list[Label] | None  # the numbers in the names, for a folder with a file for each frame


def surveyed(footage: Footage, camera: Camera) -> Survey:
    if footage.path.is_dir() and is_video(footage.files[0]):  # each would have a clock of its own
        raise InputError(f"{footage}: holds no file that ends in {', '.join(SUFFIXES)}, .csv")
    count, times_s, dtype, darkest, brightest, is_whole = 0, array("d"), None, np.inf, -np.inf, True
    for frame in footage.frames():
        pixels, count = frame.pixels, count + 1
        if pixels.shape[:2] != camera.shape:
            raise InputError(
                f"{frame.name}: is {pixels.shape[1]}x{pixels.shape[0]}, "
                f"but its camera is calibrated for {camera.width_px}x{camera.height_px}"
            )
        if dtype is not None and pixels.dtype != dtype:
            raise InputError(f"{frame.name}: holds {pixels.dtype} values, and the frames before it {dtype}")
        if camera.band == "thermal":
            frame.grey("thermal")  # which refuses false colour
        dtype = pixels.dtype
        if dtype != np.uint8:
            darkest, brightest = min(darkest, float(pixels.min())), max(brightest, float(pixels.max()))
            is_whole = is_whole and (dtype.kind != "f" or not (pixels % 1).any())
        if frame.time_s is not None:
            times_s.append(frame.time_s)
    if dtype is None:
        raise InputError(f"{footage}: holds no frame")
    labels = labels_of(footage.files) if footage.path.is_dir() and len(footage.files) == count else None
    return Survey(count, np.array(times_s) if times_s else None, dtype, darkest, brightest, is_whole, labels)
