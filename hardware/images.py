"""Single images from any camera, as grey values at their full depth."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from eyeshine.hardware.documents import read_limited
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

MAX_PIXELS = 25_000_000
MAX_BYTES = 8 * MAX_PIXELS + 1_000_000
_FORMATS = ("PNG", "TIFF", "JPEG", "PPM", "BMP")
_NPY_MAGIC = b"\x93NUMPY"


def read_image(path: Path) -> Array:
    """(rows, columns), or (rows, columns, 3) for a file in colour. PNG, TIFF, JPEG, PGM, BMP or .npy."""
    content = read_limited(path, MAX_BYTES)
    try:
        pixels = (
            np.load(io.BytesIO(content)).squeeze() if content.startswith(_NPY_MAGIC) else _decoded(content)
        )
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{path}: not a PNG, TIFF, JPEG, PGM, BMP or .npy image") from error
    except (Image.DecompressionBombError, MemoryError) as error:
        raise InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels") from error
    except Exception as error:  # each decoder fails in its own way
        raise InputError(f"{path}: truncated or damaged: {error}") from error
    if (
        pixels.dtype.kind not in "uif"
        or pixels.ndim < 2
        or pixels.shape[2:] not in ((), (3,))
        or min(pixels.shape[:2]) < 16
    ):
        raise InputError(
            f"{path}: holds {pixels.dtype} values of shape {pixels.shape}, not an image of 16x16 or more"
        )
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels")
    if not np.isfinite(pixels).all():
        raise InputError(f"{path}: holds values that are NaN or infinite")
    return pixels.astype(np.float32)


def read_grey(path: Path) -> Array:
    pixels = read_image(path)
    return pixels.mean(2) if pixels.ndim == 3 else pixels


def _decoded(content: bytes) -> Array:
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:  # known from the header, before any decoding
            raise Image.DecompressionBombError
        upright = ImageOps.exif_transpose(image)
        return np.array(upright if upright.mode[0] in "IF" or upright.mode == "L" else upright.convert("RGB"))
