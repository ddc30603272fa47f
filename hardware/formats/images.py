"""Images from any camera, at their full depth."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from PIL import Image, ImageOps
from scipy.ndimage import distance_transform_edt

from eyeshine.hardware.formats.flir_jpeg import flir_temperatures_c
from eyeshine.hardware.formats.temperature_tables import read_temperature_table
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import read_limited
from eyeshine.hardware.support.errors import InputError

MAX_PIXELS = 25_000_000
MAX_BYTES = 8 * MAX_PIXELS + 1_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_FORMATS = ("PNG", "JPEG", "PPM", "BMP")
_NPY_MAGIC = b"\x93NUMPY"
_TIFF_MAGICS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_FULL_DEPTH = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def read_pages(path: Path) -> Iterator[Array]:
    """Each image of a file in turn, in its own type: (rows, columns), or (rows, columns, 3) if in colour.

    PNG, TIFF, JPEG, PGM, BMP, .npy or a table of temperatures. A FLIR radiometric JPEG gives degrees Celsius.
    """
    with decoding(str(path)):
        if path.suffix.lower() in TABLE_SUFFIXES:
            yield checked_image(str(path), read_temperature_table(path))
        elif _is_tiff(path):
            yield from (checked_image(str(path), page) for page in _tiff_pages(path))
        else:
            yield checked_image(str(path), decoded(read_limited(path, MAX_BYTES)))


@contextmanager
def decoding(place: str) -> Iterator[None]:
    """Each decoder fails in its own way."""
    try:
        yield
    except InputError:
        raise
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{place}: not a PNG, TIFF, JPEG, PGM, BMP or .npy image") from error
    except (Image.DecompressionBombError, MemoryError) as error:
        raise InputError(f"{place}: larger than the limit of {MAX_PIXELS:,} pixels") from error
    except Exception as error:
        raise InputError(f"{place}: truncated or damaged: {error}") from error


def checked_image(place: str, pixels: Array) -> Array:
    """A pixel with no value, as a dead one is often saved, takes that of the nearest that has one."""
    if (
        pixels.dtype.kind not in "uif"
        or pixels.ndim < 2
        or pixels.shape[2:] not in ((), (3,))
        or min(pixels.shape[:2]) < 16
    ):
        raise InputError(
            f"{place}: holds {pixels.dtype} values of shape {pixels.shape}, not an image of 16x16 or more"
        )
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(f"{place}: larger than the limit of {MAX_PIXELS:,} pixels")
    if pixels.dtype.kind == "f" and (is_void := ~(np.abs(pixels) <= np.finfo(np.float32).max)).any():
        is_void = np.asarray(np.atleast_3d(is_void).any(2))
        if is_void.all():
            raise InputError(f"{place}: all its values are NaN or infinite")
        pixels = pixels[tuple(distance_transform_edt(is_void, return_distances=False, return_indices=True))]
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def decoded(content: bytes) -> Array:
    if content.startswith(_NPY_MAGIC):
        return np.load(io.BytesIO(content)).squeeze()
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:  # known from the header, before any decoding
            raise Image.DecompressionBombError
        if (temperatures_c := flir_temperatures_c(image)) is not None:
            return temperatures_c
        upright = ImageOps.exif_transpose(image)
        if upright.mode[0] in "IF" or upright.mode == "L":
            return np.array(upright)
        if image.format in ("PNG", "PPM"):  # Pillow keeps only 8 bits of a colour
            deep = cv2.imdecode(np.frombuffer(content, np.uint8), _FULL_DEPTH)
            if deep is not None and deep.dtype == np.uint16:
                return _as_rgb(deep)
        return np.array(upright.convert("RGB"))


def _as_rgb(from_opencv: Array) -> Array:
    return from_opencv[..., 2::-1] if from_opencv.ndim == 3 else from_opencv


def _is_tiff(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) in _TIFF_MAGICS
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error


class _BrokenChain(logging.Handler):
    """tifffile only logs that a file ends before its last page."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.causes: list[str] = []
        tifffile.logger().addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.causes.append(record.getMessage().rpartition("> ")[2])

    def close(self) -> None:
        tifffile.logger().removeHandler(self)
        super().close()


def _tiff_pages(path: Path) -> Iterator[Array]:
    with closing(_BrokenChain()) as log, tifffile.TiffFile(path) as tiff:
        count = len(tiff.pages)
        if breaks := [cause for cause in log.causes if "offset" in cause or "corrupt" in cause]:
            raise ValueError(breaks[0])
        if not count:
            raise ValueError("it has no page")
        if count == 1 and (tiff.imagej_metadata or {}).get("images", 1) > 1:  # as ImageJ saves over 4 GB
            yield from (np.array(page) for page in tifffile.memmap(path, mode="r"))
            return
        for index in range(count):
            page: Any = tiff.pages[index]
            if page.imagewidth * page.imagelength > MAX_PIXELS:
                raise Image.DecompressionBombError
            if not (index and page.is_reduced):  # a thumbnail
                yield _tiff_page(path, index, page)


def _tiff_page(path: Path, index: int, page: Any) -> Array:
    is_plain = page.photometric in (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)
    is_upright = page.tags.valueof("Orientation", 1) == 1
    if is_plain and is_upright and page.bitspersample >= 8:
        try:
            pixels = page.asarray()
        except (ValueError, NotImplementedError, ImportError) as error:
            if "imagecodecs" not in str(error):  # without which it lacks LZW and JPEG, and OpenCV has them
                raise
        else:
            if "S" not in page.axes:
                return pixels
            pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
            return pixels[..., :3] if pixels.shape[-1] >= 3 else pixels[..., 0]
    is_read, pages = cv2.imreadmulti(str(path), index, 1, flags=_FULL_DEPTH)
    if not is_read:
        raise ValueError(f"page {index} cannot be decoded")
    return _as_rgb(pages[0])
