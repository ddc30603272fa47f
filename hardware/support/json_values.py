"""Values as JSON holds them."""

import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np


def rounded(value: Any, digits: int = 3) -> Any:
    """Arrays and numbers, also within mappings and dataclasses. What is not finite becomes null."""
    if is_dataclass(value) or isinstance(value, dict):
        return {
            key: rounded(item, digits)
            for key, item in (value if isinstance(value, dict) else vars(value)).items()
        }
    if value is None or isinstance(value, str | bool):
        return value
    if getattr(value, "dtype", None) == np.bool_:
        return value.tolist()
    numbers = np.round(np.asarray(value, float), digits)
    return (
        numbers if np.isfinite(numbers).all() else np.where(np.isfinite(numbers), numbers, np.array(None))
    ).tolist()


def json_bytes(data: Any) -> bytes:
    return json.dumps(data, allow_nan=False).encode() + b"\n"
