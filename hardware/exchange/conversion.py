"""From cameras as another tool stored them to Eyeshine's: one lens model, and millimetres."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import least_squares

from hardware.camera import Camera
from hardware.documents import Document
from hardware.errors import InputError
from hardware.exchange.reading import StoredCamera, read_cameras
from hardware.geometry import Array, Transform

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
_BROWN_MODELS = ("radtan", "plumb_bob", "opencv", "rational_polynomial", "none")
_FISHEYE_MODELS = ("equidistant", "fisheye")
_FITTED = ("fx_px", "fy_px", "k1", "k2", "p1", "p2", "k3")
_WIDEST_DEG = 75.0


@dataclass(frozen=True, eq=False)
class Converted:
    name: str
    camera: Camera
    is_placed: bool  # whether the files say where it stands against the first
    error_px: float  # the most, over the image, by which its lens departs from the stored one


def read_converted(
    paths: list[Path], unit: str | None, size_px: tuple[int, int] | None, max_error_px: float
) -> list[Converted]:
    stored = [(path, camera) for path in paths for camera in read_cameras(path)]
    converted = []
    for index, (path, own) in enumerate(stored):
        place = f"{path}: {own.name}"
        if (own.size_px or size_px) is None:
            raise InputError(f"{place}: the file does not give the image's size; add --size WIDTHxHEIGHT")
        camera, error_px = _lens(place, replace(own, size_px=own.size_px or size_px))
        if error_px > max_error_px:
            cause = (
                f"its {own.model} lens can be matched only to {error_px:.2f} px; --max-error-px accepts more"
            )
            raise InputError(f"{place}: {cause}")
        pose = _mount(place, own, stored[0][1], path == stored[0][0], unit) if index else Transform()
        converted.append(Converted(own.name, camera.mounted(pose or Transform()), pose is not None, error_px))
    return converted


def _mount(
    place: str, own: StoredCamera, first: StoredCamera, same_file: bool, unit: str | None
) -> Transform | None:
    if (
        own.rectified_from_camera
        and first.rectified_from_camera
        and own.rectified_from_camera.translation_mm.any()
    ):
        pose, unit = own.rectified_from_camera.inverse() @ first.rectified_from_camera, "m"
    elif own.camera_from_first and same_file:
        pose, unit = own.camera_from_first, own.unit or unit
    else:
        return None
    if unit not in MM_PER_UNIT:
        raise InputError(
            f"{place}: its translation is in whatever unit the board was measured in; add --unit mm, cm or m"
        )
    return Transform(pose.rotation, pose.translation_mm * MM_PER_UNIT[unit])


def _lens(place: str, stored: StoredCamera) -> tuple[Camera, float]:
    assert stored.size_px is not None
    if stored.model not in _BROWN_MODELS + _FISHEYE_MODELS:
        raise InputError(f"{place}: the lens model {stored.model} cannot be represented")
    if stored.intrinsics_px[4]:
        raise InputError(f"{place}: a camera matrix with skew cannot be represented")
    fields: dict[str, float] = dict(
        zip(
            ("width_px", "height_px", "fx_px", "fy_px", "cx_px", "cy_px"),
            (*stored.size_px, *stored.intrinsics_px),
            strict=False,
        )
    )
    document = Document(place, fields)
    pinhole = document.validate(Camera)
    if stored.model in _BROWN_MODELS and not any(stored.coefficients[5:]):
        return document.validate(
            Camera, fields | dict(zip(_FITTED[2:], stored.coefficients, strict=False))
        ), 0.0

    plane, pixels = _stored_rays(place, stored, pinhole)

    def misses(values: Array) -> Array:
        return (pinhole.changed(**dict(zip(_FITTED, values, strict=True))).distort(plane) - pixels).ravel()

    values = least_squares(misses, [*pinhole.focal_px, 0, 0, 0, 0, 0], x_scale="jac").x
    error_px = float(np.linalg.norm(misses(values).reshape(-1, 2), axis=1).max())
    fitted = Document(
        f"{place}: its {stored.model} lens, matched to {error_px:.2f} px",
        fields | dict(zip(_FITTED, values, strict=True)),
    )
    return fitted.validate(Camera), error_px


def _stored_rays(place: str, stored: StoredCamera, pinhole: Camera) -> tuple[Array, Array]:
    """Points of the ideal image plane, out to the image's edge, and where the stored lens puts them."""
    bearings, radii = (
        np.linspace(0, 2 * np.pi, 72, endpoint=False),
        np.tan(np.radians(np.linspace(0, _WIDEST_DEG, 400))),
    )
    plane = radii[:, None] * np.stack([np.cos(bearings), np.sin(bearings)], -1)[:, None]
    coefficients, matrix = np.array(stored.coefficients), pinhole.as_opencv()[0]
    if stored.model in _FISHEYE_MODELS:
        pixels = cv2.fisheye.distortPoints(plane.reshape(1, -1, 2), matrix, np.pad(coefficients, (0, 4))[:4])
    else:
        points = np.pad(plane.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=1)
        pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, coefficients)[0]
    pixels = pixels.reshape(plane.shape)
    inside = np.logical_and.accumulate(
        ((pixels > -0.5) & (pixels < np.array(pinhole.shape[::-1]) - 0.5)).all(2), axis=1
    )
    outward = np.diff(np.linalg.norm(pixels - pinhole.principal_px, axis=2), axis=1) > 0
    if inside[:, -1].any() or (inside[:, 1:] & ~outward).any():
        raise InputError(
            f"{place}: its {stored.model} lens is too wide or folds back, and cannot be represented"
        )
    return plane[inside], pixels[inside]
