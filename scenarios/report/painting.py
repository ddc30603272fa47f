"""Shapes and text as pixels, for videos and picture files."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.report.overlays import COLOURS, Shape

LINE_PX, _FONT_PX, _SUBPIXEL_BITS = 20, 15, 4


def paint(rgb: Array, shapes: Iterable[Shape]) -> None:
    for shape in shapes:
        colour = ImageColor.getrgb(COLOURS[shape.owner])
        cv2.polylines(rgb, list(map(_fixed, shape.lines_px)), False, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        for dot in _fixed(shape.dots_px).tolist():
            cv2.circle(rgb, dot, 2 << _SUBPIXEL_BITS, colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS)
        if shape.text:
            corner_px = shape.points_px[0] - (_ink(shape.text[:300]).shape[1] / 2, LINE_PX)
            write(rgb, shape.text, tuple(np.maximum(corner_px, 0).astype(int).tolist()), COLOURS[shape.owner])


def _fixed(points_px: Array) -> Array:
    return np.rint(points_px * (1 << _SUBPIXEL_BITS)).astype(np.int32)


def write(image: Array, text: str, corner_px: tuple[int, int], colour: str) -> None:
    """What does not fit is cut off."""
    ink = _ink(text[:300])
    area = image[corner_px[1] :, corner_px[0] :][: len(ink), : ink.shape[1]]
    rgb = np.array(ImageColor.getrgb(colour), np.float32)
    area[:] = area + (rgb - area) * ink[: len(area), : area.shape[1], None]


@lru_cache(64)
def _ink(text: str) -> Array:
    text = " ".join(text.encode(errors="replace").decode().split())
    image = Image.new("L", (math.ceil(_font().getlength(text)) + 1, LINE_PX))
    ImageDraw.Draw(image).text((0, 1), text, 255, _font())
    return np.asarray(image, np.float32) / 255


@cache
def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has far more letters for names than OpenCV's. Importing Matplotlib is slow."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    path = Path(spec.origin).with_name("mpl-data") / "fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, _FONT_PX, layout_engine=ImageFont.Layout.BASIC)
