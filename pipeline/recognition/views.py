"""The pictures of a face that templates are made from, and that a gallery keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop, angle_of

# A band's frontal view, or its 2D eye-aligned crop.
ViewKind = Literal["nir", "thermal", "nir_crop", "thermal_crop"]
CamerasOfViews = Mapping[ViewKind, str]  # which took each view, as `camera_label` tells them apart

# Where an eye-aligned crop has the eyes, in the frontal view's pixels.
EYE_SPACING_PX = 42.0
EYES_ABOVE_CENTRE_PX = (FRONTAL_CAMERA.height_px - 1) / 2 - FRONTAL_CAMERA.cy_px
_MIDDLE = np.s_[24:112, 22:90]  # from above the brows to the chin


@dataclass(frozen=True, eq=False)
class Views:
    """Of one face at one moment."""

    pixels: dict[ViewKind, Array]
    cameras: CamerasOfViews = field(default_factory=dict)


def band_of(kind: ViewKind) -> Literal["nir", "thermal"]:
    return "nir" if kind in ("nir", "nir_crop") else "thermal"


def camera_label(image: Array) -> str:
    """An image's size is all that it says of its camera."""
    return f"{image.shape[1]}x{image.shape[0]}"


def eye_aligned(eyes_px: Array) -> Crop:
    """A square that is turned and scaled to put the eyes where the frontal view has them."""
    across = (eyes_px[1] - eyes_px[0]) / EYE_SPACING_PX
    centre = eyes_px.mean(0) + EYES_ABOVE_CENTRE_PX * np.array([-across[1], across[0]])
    return Crop(centre, float(np.linalg.norm(across)), angle_of(across), FRONTAL_CAMERA.height_px)


def aligned_crop(image: Array, landmarks_px: dict[str, Array]) -> Array:
    """The 2D counterpart of the frontal view."""
    return frontal_part(eye_aligned(np.array([landmarks_px[eye] for eye in EYES])).cut(image))


def frontal_part(squares: Array) -> Array:
    """The middle of (..., side, side), at the frontal view's size."""
    (rows, columns), side = FRONTAL_CAMERA.shape, squares.shape[-1]
    return squares[
        ..., (side - rows) // 2 : (side + rows) // 2, (side - columns) // 2 : (side + columns) // 2
    ]


def as_stored(view: Array) -> Array:
    """Eight bits, stretched over the middle of the face, so that no camera's gain or offset remains."""
    middle = frontal_part(view)[_MIDDLE] if view.shape != FRONTAL_CAMERA.shape else view[_MIDDLE]
    low, high = np.nanpercentile(middle, [35, 95])  # cold spectacles fill less than a third
    return np.rint(np.nan_to_num(150 + 60 * (view - low) / (high - low + 1e-6)).clip(0, 255)).astype(np.uint8)
