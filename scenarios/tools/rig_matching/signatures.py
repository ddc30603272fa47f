"""The keys that a recording's pixels give away by themselves, with no render to hold them against."""

from collections.abc import Sequence
from statistics import median_low
from typing import Any

import numpy as np

from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.tools.rig_matching.estimators import jpeg_quality
from eyeshine.scenarios.tools.rig_matching.findings import to_two_digits

_BLACK_MARGIN = 0.005  # of full scale, which is about a step of 8 bits
_QUALITY_MARGIN = 5


def evident_keys(camera: RigCamera, heads: Sequence[Array], darkest: float) -> dict[str, tuple[Any, str]]:
    """Each one's value, and why. `darkest` is the darkest level in the whole frames."""
    keys = dict[str, tuple[Any, str]]()
    if camera.band == "nir":
        if darkest < camera.sensor.black_level - _BLACK_MARGIN:
            keys["sensor.black_level"] = to_two_digits(darkest), "Parts of the recording are that dark."
        quality, stated = (
            median_low(jpeg_quality(each) or 100 for each in heads[:3]),
            camera.sensor.processing.jpeg_quality,
        )
        if quality < 100 and abs(quality - (stated or 1000)) > _QUALITY_MARGIN:
            keys["sensor.processing.jpeg_quality"] = (
                quality,
                "The frames were compressed so, by the camera or later.",
            )
        if (quality < 100 or stated) and heads[0].dtype != np.uint8:  # which leaves 256 levels of any number
            return keys
    if (bits := _bit_depth(camera, heads)) != camera.bit_depth and not (camera.radiometric and bits == 8):
        keys["bits"] = bits, "The recording's frames have that many."
    return keys


def _bit_depth(camera: RigCamera, heads: Sequence[Array]) -> int:
    """NIR levels are scaled to 16 bits, which leaves steps between them. Thermal counts are not."""
    if heads[0].dtype == np.uint8:
        return 8
    if camera.band == "thermal":
        return 14 if camera.bit_depth == 8 else camera.bit_depth
    steps = np.diff(np.unique(heads[0]))
    return int(np.clip(16 - round(np.log2(steps.min())), 8, 16)) if len(steps) > 16 else camera.bit_depth
