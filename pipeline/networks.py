"""The shipped models. `EYESHINE_MODELS` names a folder of retrained ones to use in their place."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hardware.errors import InputError
from hardware.geometry import Array

SHIPPED = Path(__file__).parent / "models"


def model_path(name: str) -> Path:
    folder = Path(os.environ.get("EYESHINE_MODELS") or SHIPPED)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder, which EYESHINE_MODELS names")
    return folder / name if (folder / name).exists() else SHIPPED / name


def read_arrays(name: str) -> dict[str, Array]:
    path = model_path(f"{name}.npz")
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(f"{path}: not a model that `eyeshine train` wrote: {error}") from error


def run_network(name: str, images: Array) -> list[Array]:
    return _session(model_path(f"{name}.onnx")).run(
        None, {"images": np.ascontiguousarray(images, np.float32)}
    )


@cache
def _session(path: Path) -> Any:
    import onnxruntime  # slow to import

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # the networks are small
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its exceptions share no base class
        raise InputError(f"{path}: not a model that `eyeshine train` wrote: {error}") from error
