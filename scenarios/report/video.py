"""A stream of captures as a video: every frame of the rig side by side, with overlays and a legend."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.formats.levels import frame_picture
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.report.overlays import COLOURS, Shape
from eyeshine.scenarios.report.painting import LINE_PX, paint, write
from eyeshine.scenarios.report.video_file import VideoFile

SIZE_PX, LARGE_SIZE_PX, MAX_FRAMES_AT_SIZE = (1280, 720), (1920, 1080), 6
TEXT_LINES, _GAP_PX = 4, 4
_BACKGROUND, _TEXT, _QUIET = 24, "#eeeeee", "#a8b0b8"
_MARKS = "Lines are the head's axes and gaze, dots are landmarks, and rings are pupils."


class Film:
    def __init__(self, file: VideoFile, kind: str) -> None:
        """`kind` is the owner of all its shapes."""
        self._file, self._kind = file, kind
        self._latest: dict[str, Frame] = {}
        self._size_px: tuple[int, int] | None = None

    def add(self, capture: Capture, shapes: Sequence[Shape], title: str, lines: Sequence[str]) -> None:
        """A frame that was not taken between flashes stays as it was, with its age and without overlays."""
        self._latest = (self._latest if capture.continues else {}) | capture.frames
        is_large = len(capture.sources) > MAX_FRAMES_AT_SIZE
        self._size_px = width, height = self._size_px or (LARGE_SIZE_PX if is_large else SIZE_PX)
        canvas = np.full((height, width, 3), _BACKGROUND, np.uint8)
        text_top = height - (TEXT_LINES + 1) * LINE_PX - _GAP_PX
        aspect = float(np.mean([each.pixels.shape[1] / len(each.pixels) for each in capture.frames.values()]))
        tiles = _tiles(canvas[:text_top], len(capture.sources), aspect)
        for name, tile in zip(capture.sources, tiles, strict=False):
            write(tile, self._caption(capture, name), (0, 0), _QUIET)
            if frame := self._latest.get(name):
                own = [each for each in shapes if each.frame == name]
                _draw_frame(tile[LINE_PX:], frame, capture.sources[name].band, own)
        self._write_text(canvas[text_top:, _GAP_PX:], title, lines)
        self._file.add(canvas, capture.time_s, capture.continues)

    def _caption(self, capture: Capture, name: str) -> str:
        if name in capture.frames:
            return name
        if name in self._latest:
            return f"{name}, from the flash {capture.time_s - self._latest[name].time_s:.1f} s ago"
        return f"{name}: no flash yet"

    def _write_text(self, area: Array, title: str, lines: Sequence[str]) -> None:
        if len(lines) > TEXT_LINES:
            lines = [*lines[: TEXT_LINES - 1], f"and {len(lines) - TEXT_LINES + 1} more"]
        write(area, title, (0, 0), _TEXT)
        write(area, f"■ {self._kind}", (area.shape[1] - 690, 0), COLOURS[self._kind])
        write(area, _MARKS, (area.shape[1] - 615, 0), _QUIET)
        for row, line in enumerate(lines, 1):
            write(area, line, (0, row * LINE_PX), _TEXT)


@contextmanager
def open_video(path: Path, kind: str, is_private: bool, say: Callable[[str], None]) -> Iterator[Film]:
    file = VideoFile(path, is_private)
    try:
        with file:
            yield Film(file, kind)
    finally:
        if file.pictures:
            say(f"Video: {file.path}")


def _tiles(area: Array, count: int, aspect: float) -> list[Array]:
    """Views of the area, in the grid that shows frames of that width over height the largest."""
    height, width = area.shape[:2]
    columns = max(
        range(1, count + 1), key=lambda n: min(width / n / aspect, height / math.ceil(count / n) - LINE_PX)
    )
    down, across = height // math.ceil(count / columns), width // columns
    across = min(across, int(aspect * (down - LINE_PX)) + _GAP_PX)
    left = (width - columns * across + _GAP_PX) // 2
    return [
        area[row * down : (row + 1) * down, left + column * across :][:, : across - _GAP_PX]
        for row, column in (divmod(index, columns) for index in range(count))
    ]


def _draw_frame(area: Array, frame: Frame, band: Band, shapes: Sequence[Shape]) -> None:
    own_px = np.array(frame.pixels.shape[::-1])
    size_px = (own_px * min(area.shape[1::-1] / own_px)).astype(int)
    if not size_px.all():
        return
    image = cv2.cvtColor(frame_picture(frame, band, size_px), cv2.COLOR_GRAY2RGB)
    paint(image, (each.scaled(size_px / own_px) for each in shapes))
    area[: size_px[1], : size_px[0]] = image
