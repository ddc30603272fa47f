"""Frames as 8-bit pictures in which too little light looks dark, and too much looks white."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Frame
from eyeshine.hardware.support.arrays import Array

LEAST_SPAN_NOISES = 24  # from black to white, so that a frame of noise alone stays an even grey
# Fixed curves. A monitor shows linear NIR levels too dark, and a face's warmth as one flat white.
GAMMAS: dict[Band, float] = {"nir": 0.65, "thermal": 1.6}


def grey(values: Array, black: float, white: float, gamma: float = 1.0) -> Array:
    shares = (np.asarray(values, np.float32) - black) / max(white - black, 1e-9)
    return np.rint(255 * shares.clip(0, 1) ** gamma).astype(np.uint8)


def frame_picture(frame: Frame, band: Band, size_px: Array) -> Array:
    """At a width and height."""
    is_shrunk = size_px[0] < frame.pixels.shape[1]
    method = cv2.INTER_AREA if is_shrunk else cv2.INTER_NEAREST_EXACT
    resized = cv2.resize(frame.pixels, size_px.tolist(), interpolation=method)
    return grey(resized, *shown_range(frame, band), GAMMAS[band])


def ordinary_picture(frame: Frame, band: Band) -> Array:
    """At the frame's own size."""
    table = grey(np.arange(int(frame.pixels.max()) + 1), *shown_range(frame, band), GAMMAS[band])
    return table.take(frame.pixels)


def shown_range(frame: Frame, band: Band) -> tuple[float, float]:
    """The levels shown as black and as white. Raw thermal counts fill too little of their range."""
    if band == "nir" or frame.pixels.dtype == np.uint8:
        return 0.0, float(frame.full_scale)
    rows = frame.pixels[:: max(len(frame.pixels) // 120, 1)].astype(np.float32)
    low, high = np.percentile(rows, [0.5, 99.95]).tolist()
    noise = float(np.median(np.abs(np.diff(rows)))) if rows.shape[1] > 1 else 0.0
    margin = max(LEAST_SPAN_NOISES * max(noise, 0.5) - (high - low), 0.0) / 2
    return low - margin, high + margin


def level_words(pixels: Array, full_scale: int) -> str:
    """Of a part of a NIR frame."""
    words = f"median {np.median(pixels):.0f} of {full_scale}"
    burnt_out = float(np.mean(pixels >= 0.98 * full_scale))
    return f"{words}, {100 * burnt_out:.1f} % burnt out" if burnt_out >= 0.001 else words
