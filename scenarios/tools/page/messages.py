"""Values as the JSON that the page reads."""

import base64
import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from eyeshine.hardware.support.arrays import Array


def as_message(value: Any) -> bytes:
    return json.dumps(value, default=_plain, allow_nan=False).encode()


def packed(values: Array) -> str:
    """The bytes of a large array, for a typed array in the page."""
    return base64.b64encode(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data).decode()


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return vars(value)
    if isinstance(value, np.ndarray | np.generic):
        return np.round(np.nan_to_num(np.asarray(value, float)).clip(-1e9, 1e9), 3).tolist()
    raise TypeError(f"the page cannot be sent a {type(value).__name__}")
