"""A capture as files, and as the line that tells a program of them (docs/own-pipeline.md)."""

from pathlib import Path
from typing import Any, Literal

import cv2

from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.formats.levels import ordinary_picture
from eyeshine.hardware.support.files import write_error
from eyeshine.hardware.support.json_values import json_bytes

FrameForm = Literal["raw", "8bit"]
CALIBRATION_FILE = "calibration.json"
# Without compression, which would take longer than many programs do.
_PLAIN_PNG = [cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_DEFAULT]


def request_for(capture: Capture, head: dict[str, Any], folder: Path, form: FrameForm) -> bytes:
    """Writes the frames over those of the capture before."""
    frames = {}
    for name, frame in capture.frames.items():
        source, path = capture.sources[name], folder / f"{name}.{'pgm' if form == 'raw' else 'png'}"
        try:
            path.write_bytes(_pgm(frame) if form == "raw" else _png(frame, source.band))
        except OSError as error:
            raise write_error(path, error) from error
        frames[name] = {"path": str(path), **source.model_dump(mode="json"), "time_s": frame.time_s}
    rest = {"time_s": capture.time_s, "calibration": str(folder / CALIBRATION_FILE), "frames": frames}
    return json_bytes(head | rest)


def _pgm(frame: Frame) -> bytes:
    height, width = frame.pixels.shape
    levels = frame.pixels.astype(frame.pixels.dtype.newbyteorder(">"))
    return f"P5\n{width} {height}\n{frame.full_scale}\n".encode() + levels.tobytes()


def _png(frame: Frame, band: Band) -> bytes:
    return cv2.imencode(".png", ordinary_picture(frame, band), _PLAIN_PNG)[1].tobytes()
