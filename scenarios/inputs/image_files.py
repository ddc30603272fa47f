"""The images that users name on a command line."""

from pathlib import Path

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.images import read_image
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import Method

SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".jpg", ".jpeg", ".bmp", ".npy")
MAX_COLOURED_SHARE = 0.05  # a camera's logo or cross-hair may be in colour


def image_paths(given: list[Path]) -> list[Path]:
    """A folder stands for its images; without any it stands for itself, and fails as a file."""
    return [
        file
        for path in given
        for file in [each for each in sorted(path.glob("[!.]*")) if each.suffix.lower() in SUFFIXES] or [path]
    ]


def read_in_band(path: Path, band: Band, black_hot: bool) -> Array:
    """Grey, and white-hot if thermal. A NIR picture from a colour sensor has a tint, which means nothing."""
    if path.is_dir():
        raise InputError(f"{path}: holds no file that ends in {', '.join(SUFFIXES)}")
    pixels = read_image(path)
    if pixels.ndim == 3:
        if band == "thermal" and np.mean(np.ptp(pixels, axis=2) > 0.06 * np.ptp(pixels)) > MAX_COLOURED_SHARE:
            raise InputError(
                f"{path}: is in false colour, whose brightness is not temperature; export it in grey"
            )
        pixels = pixels.mean(2)
    return -pixels if black_hot and band == "thermal" else pixels


def check_method(band: Band | None, method: Method) -> None:
    if (band, method) == ("thermal", "paper"):
        raise InputError("--method paper is Li et al.'s here, which is for --band nir")
