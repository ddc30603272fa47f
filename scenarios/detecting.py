"""`eyeshine detect`: faces in image files. One bad file does not stop the rest."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hardware.errors import InputError
from hardware.face import FIVE_POINTS
from hardware.files import atomically
from hardware.geometry import Array
from hardware.images import read_image
from hardware.recording import check_unused, encode_png
from pipeline.results import rounded
from pipeline.single_image import Detection, detect_thermal

SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".jpg", ".jpeg", ".bmp", ".npy")
MAX_COLOURED_SHARE = 0.05  # a camera's logo or cross-hair may be in colour
_GREEN, _MAGENTA = (90, 220, 60), (255, 80, 255)


def detect_in_files(paths: list[Path], black_hot: bool, out: Path | None) -> Iterator[dict[str, Any]]:
    if out:
        check_unused(out)
    for number, path in enumerate([file for given in paths for file in _files(given)]):
        try:
            image = _read_thermal(path) * (-1 if black_hot else 1)
        except InputError as error:
            yield {"image": str(path), "faces": [], "error": str(error)}
            continue
        faces = detect_thermal(image)
        if out:  # numbered, since two folders may hold the same name
            with atomically(out / f"{number:04d}-{path.stem}.png") as draft:
                draft.write_bytes(encode_png(_drawn(image, faces)))
        yield {"image": str(path), "faces": [rounded(vars(face)) for face in faces]}


def _files(path: Path) -> list[Path]:
    """A folder without images stands for itself, and fails as a file."""
    inside = [file for file in sorted(path.glob("[!.]*")) if file.suffix.lower() in SUFFIXES]
    return inside or [path]


def _read_thermal(path: Path) -> Array:
    if path.is_dir():
        raise InputError(f"{path}: holds no file that ends in {', '.join(SUFFIXES)}")
    pixels = read_image(path)
    if pixels.ndim == 2:
        return pixels
    if np.mean(np.ptp(pixels, axis=2) > 0.06 * np.ptp(pixels)) > MAX_COLOURED_SHARE:
        raise InputError(
            f"{path}: is in false colour, whose brightness is not temperature; export it in grey"
        )
    return pixels.mean(2)


def _drawn(image: Array, faces: list[Detection]) -> Array:
    low, high = np.percentile(image, [0.5, 99.9])
    grey = (255 * np.clip((image - low) / (high - low + 1e-9), 0, 1)).astype(np.uint8)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    for face in faces:
        cv2.rectangle(picture, np.rint(face.box_px).astype(int).tolist(), _GREEN, 1)
        for name in FIVE_POINTS:
            centre = np.rint(face.landmarks_px[name]).astype(int).tolist()
            cv2.circle(picture, centre, max(round(face.box_px[2] / 60), 1), _MAGENTA, -1, cv2.LINE_AA)
    return picture
