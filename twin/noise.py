"""Seeded random streams, and smooth noise for textures."""

import zlib
from functools import cache

import numba
import numpy as np
from scipy import fft, ndimage

from hardware.geometry import Array

TILE_PX = 512


def stream(*names: int | str) -> np.random.Generator:
    """A generator that depends on these names alone, so that one draw never shifts another."""
    words = [zlib.crc32(name.encode()) if isinstance(name, str) else name for name in names]
    return np.random.default_rng([len(words), *words])


def smoothstep(value: Array, low: float | Array, high: float | Array) -> Array:
    share = np.clip((value - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


@cache
def tile(sigma_y_px: float, sigma_x_px: float) -> Array:
    """Noise of unit variance that wraps round at its edges."""
    white = stream("tile", int(10 * sigma_y_px), int(10 * sigma_x_px)).normal(size=(TILE_PX, TILE_PX))
    smooth = fft.ifft2(ndimage.fourier_gaussian(fft.fft2(white), (sigma_y_px, sigma_x_px))).real
    return ((smooth - smooth.mean()) / smooth.std()).astype(np.float32)


def patch(rng: np.random.Generator, size_px: int, sigma_y_px: float, sigma_x_px: float) -> Array:
    """A square of unit-variance noise. Mixing two shifted tiles keeps people from sharing a pattern."""
    shifts = rng.integers(TILE_PX, size=(2, 2))
    first, second = (np.roll(tile(sigma_y_px, sigma_x_px), shift, (0, 1)) for shift in shifts)
    return (first[:size_px, :size_px] + second[:size_px, :size_px]) * np.float32(0.5**0.5)


@numba.njit(cache=True, fastmath=True)
def sample(texture: Array, columns: Array, rows: Array) -> Array:
    """Bilinear look-up in a square texture that wraps round."""
    size = texture.shape[0]
    values = np.empty(len(columns), np.float32)
    for i in range(len(columns)):
        left, top = np.floor(columns[i]), np.floor(rows[i])
        across, down = columns[i] - left, rows[i] - top
        x0, y0 = int(left), int(top)
        if not (0 <= x0 < size and 0 <= y0 < size):
            x0, y0 = x0 % size, y0 % size
        x1, y1 = (x0 + 1 if x0 + 1 < size else 0), (y0 + 1 if y0 + 1 < size else 0)
        upper = texture[y0, x0] + across * (texture[y0, x1] - texture[y0, x0])
        lower = texture[y1, x0] + across * (texture[y1, x1] - texture[y1, x0])
        values[i] = upper + down * (lower - upper)
    return values
