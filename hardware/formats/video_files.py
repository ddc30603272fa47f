"""Frames of a video file, one at a time. A video that is cut short or damaged is refused."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import cv2

from eyeshine.hardware.formats.images import MAX_PIXELS
from eyeshine.hardware.support.errors import InputError

VIDEO_SUFFIXES = (".avi", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv")
# FFmpeg's tags for pixel formats. OpenCV hands over 16-bit grey whole, and would cut the others to 8 bits.
_GREY_16_BITS = b"Y1\0\x10"
_OTHER_DEEP_GREY = re.compile(rb"Y1\0[\x09-\x0f]|[\x09-\x10]\x001Y|RGB0|0RGB")
# FFmpeg paints over damage, and says so only on standard error.
_DAMAGE = re.compile(
    r"error while decoding|corrupt|damaged|invalid nal|crc mismatch|ended prematurely|partial file"
    r"|end mismatch|error at mb|invalid mb|error dc|ebml|exceeds containing|unknown-sized element",
    re.IGNORECASE,
)
_SLACK_FRAMES = 2.5  # a container's length may be only an estimate


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def timed_frames(path: Path, step: int = 1) -> Iterator[tuple[float, Any]]:
    """Each frame's time from the first, with the pixels of every `step`th: RGB, or grey of 16 bits."""
    with tempfile.TemporaryFile(buffering=0) as log, _opened(path, log) as video:
        count, time_s, start_s = 0, 0.0, 0.0
        stated, rate_hz = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
        while True:
            with _errors_to(log):
                is_there = video.grab()
            if damage := _damage_in(log):
                raise InputError(f"{path}: truncated or damaged near frame {count}: {damage}")
            if not is_there:
                break
            stamp_s, pixels = video.get(cv2.CAP_PROP_POS_MSEC) / 1000, None
            start_s = start_s if count else stamp_s
            # In an AVI or MPEG stream, the last frames that the decoder held back have no stamp.
            time_s = time_s + 1 / rate_hz if count and not stamp_s and rate_hz > 0 else stamp_s - start_s
            if step and count % step == 0:
                with _errors_to(log):
                    is_read, pixels = video.retrieve()
                if not is_read:
                    raise InputError(f"{path}, frame {count}: truncated or damaged")
            yield time_s, pixels[..., ::-1] if pixels is not None and pixels.ndim == 3 else pixels
            count += 1
        if not count:
            raise InputError(f"{path}: holds no frame that can be decoded")
        # Only an AVI ends without a word. Other containers' counts may take in sound, or frames trimmed off.
        if path.suffix.lower() == ".avi" and max(count, time_s * rate_hz + 1) + _SLACK_FRAMES < stated:
            raise InputError(f"{path}: truncated or damaged: it ends after {count} of {stated:.0f} frames")


@contextmanager
def _opened(path: Path, log: IO[bytes]) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"{path}: cannot be read: no such file")
    with _errors_to(log):  # with one thread, nothing is decoded between the calls
        video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        if not video.isOpened():
            raise InputError(f"{path}: not a video that can be read; it may be truncated or damaged")
        if video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT) > MAX_PIXELS:
            raise InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels")
        tag = (int(video.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) % 2**32).to_bytes(4, "little")
        if _OTHER_DEEP_GREY.fullmatch(tag):
            raise InputError(
                f"{path}: its pixel format would be cut to 8 bits; "
                "convert it with `ffmpeg -i IN -c:v ffv1 -pix_fmt gray16le OUT.mkv`"
            )
        if tag == _GREY_16_BITS:
            with _errors_to(log):
                video.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        yield video
    finally:
        video.release()


@contextmanager
def _errors_to(log: IO[bytes]) -> Iterator[None]:
    usual = os.dup(2)
    os.dup2(log.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(usual, 2)
        os.close(usual)


def _damage_in(log: IO[bytes]) -> str | None:
    """Empties the log."""
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    log.seek(0)
    log.truncate()
    return next((line.rpartition("] ")[2].strip() for line in lines if _DAMAGE.search(line)), None)
