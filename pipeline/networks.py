"""The shipped models. `EYESHINE_MODELS` names a folder of retrained ones to use in their place."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.environment import NO_TELEMETRY, with_variables
from eyeshine.hardware.support.errors import InputError

SHIPPED = Path(__file__).parent / "models"


_trained_here: ContextVar[str | None] = ContextVar("trained_here", default=None)


@contextmanager
def models_from(folder: Path) -> Iterator[None]:
    """For training, in which later models are built on earlier ones."""
    token = _trained_here.set(str(folder))
    try:
        yield
    finally:
        _trained_here.reset(token)
        for cached in (_located, _arrays, _session, _digest):
            cached.cache_clear()


def model_path(name: str) -> Path:
    return _located(_trained_here.get() or os.environ.get("EYESHINE_MODELS"), name)


def read_arrays(name: str) -> dict[str, Array]:
    return dict(_arrays(model_path(f"{name}.npz")))


def model_digest(name: str) -> str:
    """Of a model's arrays and its network, if it has one."""
    return _digest(model_path(f"{name}.npz"), model_path(f"{name}.onnx"))


def run_network(name: str, images: Array) -> list[Array]:
    path = model_path(f"{name}.onnx")
    session, shape = _session(path)
    if shape != images.shape[1:]:
        raise InputError(f"{path}: takes images of {shape}, not {images.shape[1:]}; train it again")
    return session.run(None, {"images": np.ascontiguousarray(images, np.float32)})


@cache
def _located(folder: str | None, name: str) -> Path:
    if folder and not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder, which EYESHINE_MODELS names")
    return Path(folder, name) if folder and Path(folder, name).exists() else SHIPPED / name


@cache
def _arrays(path: Path) -> dict[str, Array]:
    try:
        with np.load(path) as stored:
            return {
                key: array.astype("f4") if array.dtype == "f2" else array for key, array in stored.items()
            }
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(f"{path}: not a model that `eyeshine train` wrote: {error}") from error


@cache
def _digest(*paths: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.exists())).hexdigest()[:16]


@cache
@with_variables(NO_TELEMETRY)
def _session(path: Path) -> tuple[Any, tuple[int, ...]]:
    """With the shape of each image that it takes."""
    import onnxruntime  # slow to import

    onnxruntime.disable_telemetry_events()  # all that can be done if a program has imported it already
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # the networks are small
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        return session, tuple(session.get_inputs()[0].shape[1:])
    except Exception as error:  # its exceptions share no base class
        raise InputError(f"{path}: not a model that `eyeshine train` wrote: {error}") from error
