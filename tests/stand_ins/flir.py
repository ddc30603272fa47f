"""Writes a FLIR radiometric JPEG."""

import io
import struct

import numpy as np
from PIL import Image

R1, B, OFFSET, R2 = 17000.0, 1430.0, -1100, 0.045


def emitted(celsius):
    return R1 / (R2 * (np.exp(B / (celsius + 273.15)) - 1)) - OFFSET


def flir_jpeg(counts, emissivity, reflected_c):
    raw = struct.pack("<3H26x", 2, *counts.shape[::-1]) + np.rint(counts).astype("<u2").tobytes()
    info = bytearray(0x310)
    struct.pack_into("<H30x6f", info, 0, 2, emissivity, 0, reflected_c + 273.15, 293.15, 293.15, 1)
    struct.pack_into("<3f", info, 0x58, R1, B, 1)
    struct.pack_into("<if", info, 0x308, OFFSET, R2)
    directory = struct.pack(">H10xII12xH10xII12x", 1, 128, len(raw), 0x20, 128 + len(raw), len(info))
    container = b"FFF\0" + struct.pack(">16x3I32x", 100, 64, 2) + directory + raw + info
    pieces = [container[start : start + 60_000] for start in range(0, len(container), 60_000)]
    segments = (b"FLIR\0\1" + bytes([index, len(pieces) - 1]) + piece for index, piece in enumerate(pieces))
    Image.new("RGB", (64, 48), "red").save(jpeg := io.BytesIO(), "JPEG")
    marked = b"".join(b"\xff\xe1" + struct.pack(">H", len(each) + 2) + each for each in segments)
    return b"\xff\xd8" + marked + jpeg.getvalue()[2:]
