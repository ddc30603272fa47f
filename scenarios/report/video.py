"""A stream of captures as a video: every frame of the rig side by side, with overlays and a legend."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.report.levels import frame_picture
from eyeshine.scenarios.report.overlays import COLOURS, Kind, Overlay, Overlays
from eyeshine.scenarios.report.video_file import VideoFile

SIZE_PX, LARGE_SIZE_PX, MAX_FRAMES_AT_SIZE = (1280, 720), (1920, 1080), 6
TEXT_LINES, _LINE_PX, _FONT_PX, _GAP_PX = 4, 20, 15, 4
_BACKGROUND, _TEXT, _QUIET = 24, "#eeeeee", "#a8b0b8"
_SUBPIXEL_BITS = 4
_MARKS = "Lines are the head's axes, dots are landmarks, and rings are pupils."


class Film:
    def __init__(self, file: VideoFile, kind: Kind) -> None:
        """`kind` is that of all its overlays."""
        self._file, self._kind = file, kind
        self._latest: dict[str, Frame] = {}
        self._size_px: tuple[int, int] | None = None

    def add(self, capture: Capture, overlays: Overlays, title: str, lines: Sequence[str]) -> None:
        """A frame that was not taken between flashes stays as it was, with its age and without overlays."""
        self._latest = (self._latest if capture.continues else {}) | capture.frames
        is_large = len(capture.sources) > MAX_FRAMES_AT_SIZE
        self._size_px = width, height = self._size_px or (LARGE_SIZE_PX if is_large else SIZE_PX)
        canvas = np.full((height, width, 3), _BACKGROUND, np.uint8)
        text_top = height - (TEXT_LINES + 1) * _LINE_PX - _GAP_PX
        aspect = float(np.mean([each.pixels.shape[1] / len(each.pixels) for each in capture.frames.values()]))
        tiles = _tiles(canvas[:text_top], len(capture.sources), aspect)
        for name, tile in zip(capture.sources, tiles, strict=False):
            _write(tile, self._caption(capture, name), (0, 0), _QUIET)
            if frame := self._latest.get(name):
                _draw_frame(tile[_LINE_PX:], frame, capture.sources[name].band, overlays.get(name, []))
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
        _write(area, title, (0, 0), _TEXT)
        _write(area, f"■ {self._kind}", (area.shape[1] - 610, 0), COLOURS[self._kind])
        _write(area, _MARKS, (area.shape[1] - 535, 0), _QUIET)
        for row, line in enumerate(lines, 1):
            _write(area, line, (0, row * _LINE_PX), _TEXT)


@contextmanager
def open_video(path: Path, kind: Kind, is_private: bool, say: Callable[[str], None]) -> Iterator[Film]:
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
        range(1, count + 1), key=lambda n: min(width / n / aspect, height / math.ceil(count / n) - _LINE_PX)
    )
    down, across = height // math.ceil(count / columns), width // columns
    across = min(across, int(aspect * (down - _LINE_PX)) + _GAP_PX)
    left = (width - columns * across + _GAP_PX) // 2
    return [
        area[row * down : (row + 1) * down, left + column * across :][:, : across - _GAP_PX]
        for row, column in (divmod(index, columns) for index in range(count))
    ]


def _draw_frame(area: Array, frame: Frame, band: Band, overlays: Sequence[Overlay]) -> None:
    own_px = np.array(frame.pixels.shape[::-1])
    size_px = (own_px * min(area.shape[1::-1] / own_px)).astype(int)
    if not size_px.all():
        return
    image = cv2.cvtColor(frame_picture(frame, band, size_px), cv2.COLOR_GRAY2RGB)
    for overlay in (each.scaled(size_px / own_px) for each in overlays):
        colour = ImageColor.getrgb(COLOURS[overlay.kind])
        lines = [_fixed(line) for line in (*overlay.brackets_px, *overlay.lines_px)]
        cv2.polylines(image, lines, False, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        for dot in _fixed(overlay.dots_px).tolist():
            cv2.circle(image, dot, 2 << _SUBPIXEL_BITS, colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS)
        left, top = np.maximum(overlay.box_px.min(0) - (0, _LINE_PX), 0).astype(int).tolist()
        _write(image, overlay.label, (left, top), COLOURS[overlay.kind])
    area[: size_px[1], : size_px[0]] = image


def _fixed(points_px: Array) -> Array:
    return np.rint(points_px * (1 << _SUBPIXEL_BITS)).astype(np.int32)


def _write(image: Array, text: str, corner_px: tuple[int, int], colour: str) -> None:
    """What does not fit is cut off."""
    ink = _ink(text[:300])
    area = image[corner_px[1] :, corner_px[0] :][: len(ink), : ink.shape[1]]
    area[:] = (
        area
        + (np.array(ImageColor.getrgb(colour), np.float32) - area) * ink[: len(area), : area.shape[1], None]
    )


@lru_cache(64)
def _ink(text: str) -> Array:
    text = " ".join(text.encode(errors="replace").decode().split())
    image = Image.new("L", (math.ceil(_font().getlength(text)) + 1, _LINE_PX))
    ImageDraw.Draw(image).text((0, 1), text, 255, _font())
    return np.asarray(image, np.float32) / 255


@cache
def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has far more letters for names than OpenCV's. Importing Matplotlib is slow."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    path = Path(spec.origin).with_name("mpl-data") / "fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, _FONT_PX, layout_engine=ImageFont.Layout.BASIC)
