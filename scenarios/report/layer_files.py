"""Each frame's dense truth as a NumPy archive."""

import io
from typing import Any

import numpy as np

from eyeshine.hardware.capture import Capture
from eyeshine.twin.truth.layers import layers_of
from eyeshine.twin.world import World

# Powers of two, so that the low bits are zero and the files are small.
_STEPS = {"depth_mm": 2**-4, "normals": 2**-10, "temperature_c": 2**-8}


def layer_files(world: World, capture: Capture) -> dict[str, bytes]:
    files = {}
    for frame in capture.frames:
        layers: dict[str, Any] = layers_of(world, capture, frame).by_name()
        layers |= {name: np.rint(layers[name] / step) * step for name, step in _STEPS.items()}
        np.savez_compressed(archive := io.BytesIO(), **layers)
        files[f"truth_layers_{frame}.npz"] = archive.getvalue()
    return files
