"""The scale of a radiometric camera's frames, in the twin and from the drivers alike."""

from functools import cache

import numpy as np

from eyeshine.hardware.support.arrays import Array

COUNTS_PER_RADIANCE = 100.0  # assumed; only a radiometric camera has no offset beside it
ZERO_C_K = 273.15


def band_radiance(temperature_c: Array | float) -> Array:
    """In W/m²/sr over 8-14 µm. A fit to Planck's law, good to 0.21 K from -20 to 60 °C."""
    return 4954.9 / (np.exp(1353.5 / (temperature_c + ZERO_C_K)) - 1)


def counts_from_temperatures(steps: Array, step_k: float) -> Array:
    """From an image of 16 bits in steps of so many kelvins."""
    return _counts_by_step(step_k)[steps]


@cache
def _counts_by_step(step_k: float) -> Array:
    kelvins = np.maximum(step_k * np.arange(2**16), 10.0)  # nearer to zero, the fit overflows
    counts = COUNTS_PER_RADIANCE * band_radiance(kelvins - ZERO_C_K)
    return np.minimum(counts.round(), 2**16 - 1).astype(np.uint16)
