"""The temperatures in a FLIR radiometric JPEG, whose visible picture is only an illustration.

The file's APP1 segments hold an FFF container. Its layout is as ExifTool documents it under "FLIR Tags".
"""

import struct

import cv2
import numpy as np
from PIL import Image

from eyeshine.hardware.radiometry import ZERO_C_K
from eyeshine.hardware.support.arrays import Array

_SEGMENT_START, _SEGMENT_HEADER_BYTES = b"FLIR\0", 8
_RAW_DATA, _CAMERA_INFO = 0x01, 0x20
_ENTRY_BYTES = _RAW_HEADER_BYTES = 32


def flir_temperatures_c(image: Image.Image) -> Array | None:
    """None for an image that holds none."""
    records = _radiometric_records(image)
    return _temperatures_c(_counts(records[_RAW_DATA]), records[_CAMERA_INFO]) if records else None


def flir_emission(image: Image.Image) -> tuple[float, float] | None:
    """The emissivity and the reflected temperature in °C that those temperatures allow for."""
    if not (info := _radiometric_records(image).get(_CAMERA_INFO)):
        return None
    emissivity, _, reflected_k = struct.unpack_from(f"{_order(info)}3f", info, 0x20)
    return round(emissivity, 4), round(reflected_k - ZERO_C_K, 2)


def _radiometric_records(image: Image.Image) -> dict[int, bytes]:
    container = b"".join(
        content[_SEGMENT_HEADER_BYTES:]
        for marker, content in getattr(image, "applist", ())
        if marker == "APP1" and content.startswith(_SEGMENT_START)
    )
    records = _records(container) if container else {}
    return records if {_RAW_DATA, _CAMERA_INFO} <= records.keys() else {}


def _records(container: bytes) -> dict[int, bytes]:
    order = ">" if 100 <= struct.unpack_from(">I", container, 0x14)[0] < 200 else "<"  # by its version
    directory, count = struct.unpack_from(f"{order}II", container, 0x18)
    entries = (
        struct.unpack_from(f"{order}H10xII", container, directory + _ENTRY_BYTES * index)
        for index in range(count)
    )
    return {kind: container[start : start + length] for kind, start, length in entries}


def _order(record: bytes) -> str:
    return "<" if record[0] else ">"  # a record starts with the number 2


def _counts(record: bytes) -> Array:
    width, height = struct.unpack_from(f"{_order(record)}HH", record, 2)
    content = record[_RAW_HEADER_BYTES:]
    if not content.startswith(b"\x89PNG"):
        return np.frombuffer(content, f"{_order(record)}u2", width * height).reshape(height, width)
    if struct.unpack_from(">II", content, 16) != (width, height):
        raise ValueError("its thermal image is not of the size that it states")
    counts = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if counts is None:
        raise ValueError("its thermal image cannot be decoded")
    # Most models write the bytes in the wrong order for a PNG, and some do not. The right one is smooth.
    return min(counts, counts.byteswap(), key=lambda each: np.abs(np.diff(each.astype(float))).mean())


def _temperatures_c(counts: Array, info: bytes) -> Array:
    """Takes away what the surface reflects, and what the air and a window add, as the file states them."""

    def numbers(offset: int, layout: str) -> tuple[float, ...]:
        return struct.unpack_from(_order(info) + layout, info, offset)

    emissivity, distance_m, reflected_k, air_k, window_k, window_transmission = numbers(0x20, "6f")
    (humidity,), (r1, b, f), (offset, r2) = numbers(0x3C, "f"), numbers(0x58, "3f"), numbers(0x308, "if")
    alpha1, alpha2, beta1, beta2, mix = numbers(0x70, "5f")

    def emitted(temperature_k: float) -> float:
        return r1 / (r2 * (np.exp(b / temperature_k) - f)) - offset

    share = humidity / 100 if humidity > 2 else humidity
    water = share * np.exp(np.polyval([6.8455e-7, -2.7816e-4, 0.06939, 1.5587], air_k - ZERO_C_K))
    losses = np.array([alpha1, alpha2]) + np.array([beta1, beta2]) * np.sqrt(water)
    air_transmission = np.dot([mix, 1 - mix], np.exp(-np.sqrt(distance_m) * losses))
    with np.errstate(all="ignore"):  # a pixel outside the camera's range has no temperature
        at_window = (counts - (1 - window_transmission) * emitted(window_k)) / window_transmission
        at_surface = (at_window - (1 - air_transmission) * emitted(air_k)) / air_transmission
        own = (at_surface - (1 - emissivity) * emitted(reflected_k)) / emissivity
        return b / np.log(r1 / (r2 * (own + offset)) + f) - ZERO_C_K
