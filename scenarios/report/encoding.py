"""The bytes of the files that stand beside a capture in a recording."""

import json
from typing import Any

import numpy as np

from eyeshine.hardware.formats.recording import encode_png
from eyeshine.hardware.support.arrays import Array


def counts_png(counts: Array) -> bytes:
    return encode_png(np.rint(np.nan_to_num(counts).clip(0, 65535)).astype(np.uint16))


def json_bytes(data: Any) -> bytes:
    return json.dumps(data).encode() + b"\n"
