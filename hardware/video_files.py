"""Frames of a video file, one at a time, as grey values."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eyeshine.hardware.images import MAX_PIXELS
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

VIDEO_SUFFIXES = (".avi", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv")
_GREY_16_BITS = int.from_bytes(b"Y1\0\x10", "little")  # FFmpeg's tag for gray16le


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def count_frames(path: Path) -> int:
    """By going through them, because a container's own count may be missing or only an estimate."""
    with _opened(path) as video:
        count = sum(1 for _ in iter(video.grab, False))
    if not count:
        raise InputError(f"{path}: holds no frame that can be decoded")
    return count


def read_frames(path: Path, step: int = 1) -> Iterator[Array]:
    """Every `step`th frame, from the first. A video of 16-bit grey keeps its depth."""
    with _opened(path) as video:
        for number, _ in enumerate(iter(video.grab, False)):
            if number % step == 0:
                is_read, pixels = video.retrieve()
                if not is_read:
                    raise InputError(f"{path}, frame {number}: truncated or damaged")
                yield pixels.mean(2, np.float32) if pixels.ndim == 3 else pixels.astype(np.float32)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"{path}: cannot be read: no such file")
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        if not video.isOpened():
            raise InputError(f"{path}: not a video that can be read; it may be truncated or damaged")
        if video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT) > MAX_PIXELS:
            raise InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels")
        if video.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16_BITS:
            video.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        yield video
    finally:
        video.release()
