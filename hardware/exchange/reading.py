"""Reads any supported calibration file as it was stored."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from hardware.calibration import CAMERAS, Calibration
from hardware.documents import Document, Key, read_limited
from hardware.errors import InputError
from hardware.geometry import Array, Transform

# What OpenCV's samples, and programs made from them, call a camera's matrix and its distortion.
_MATRIX_KEY = re.compile(r"(camera_?matrix|k|m)_?(\d?)", re.IGNORECASE)
_DISTORTION_KEY = re.compile(r"(dist(?:ortion)?_?(?:coeff?s?|coefficients)?|d)_?(\d?)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class StoredCamera:
    name: str
    size_px: tuple[int, int] | None  # width and height
    intrinsics_px: tuple[float, ...]  # fx, fy, cx, cy, skew
    model: str
    coefficients: tuple[float, ...]
    camera_from_first: Transform | None = None  # its translation is in `unit`
    unit: str | None = None  # None where the file does not say
    rectified_from_camera: Transform | None = None  # ROS's way of relating a stereo pair, in metres

    def as_json(self) -> dict[str, Any]:
        width, height = self.size_px or (None, None)
        pose = self.camera_from_first
        return {
            "name": self.name,
            "width_px": width,
            "height_px": height,
            **dict(zip(("fx_px", "fy_px", "cx_px", "cy_px", "skew_px"), self.intrinsics_px, strict=True)),
            "model": self.model,
            "coefficients": list(self.coefficients),
            "rotation": pose and pose.rotation.tolist(),
            "translation": pose and pose.translation_mm.tolist(),
            "translation_unit": pose and self.unit,
        }


def read_cameras(path: Path) -> list[StoredCamera]:
    content = read_limited(path)
    if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        document = Document(str(path), _from_xml(path, content))
    else:  # OpenCV writes a directive and tags that are not valid YAML
        document = Document.parse(path, re.sub(rb"%YAML.1\.\d|!!opencv-matrix", b"", content))
    keys = [str(key) for key in document.data] if isinstance(document.data, dict) else []
    if "nir1" in keys:
        return _native(document.validate(Calibration))
    if "cam0" in keys:
        return _kalibr(document)
    if any(_MATRIX_KEY.fullmatch(key) for key in keys):
        return _opencv_or_ros(document, keys)
    raise document.error([], "not a calibration: it has no key camera_matrix, cam0 or nir1")


def _native(calibration: Calibration) -> list[StoredCamera]:
    return [
        StoredCamera(
            name,
            (c.width_px, c.height_px),
            (c.fx_px, c.fy_px, c.cx_px, c.cy_px, 0),
            "radtan",
            (c.k1, c.k2, c.p1, c.p2, c.k3),
            c.camera_from_rig,
            "mm",
        )
        for name, c in ((name, calibration[name]) for name in CAMERAS)
    ]


def _kalibr(document: Document) -> list[StoredCamera]:
    cameras: list[StoredCamera] = []
    while (name := f"cam{len(cameras)}") in document.data:
        *extra, fx, fy, cx, cy = _numbers(document, [name, "intrinsics"], (4, 5, 6)).tolist()
        own, pose = document.data[name], None if cameras else Transform()
        if cameras and "T_cn_cnm1" in own and cameras[-1].camera_from_first:
            pose = _rigid(document, [name, "T_cn_cnm1"]) @ cameras[-1].camera_from_first
        elif cameras and "T_cam_imu" in own:
            pose = _rigid(document, [name, "T_cam_imu"]) @ _rigid(document, ["cam0", "T_cam_imu"]).inverse()
        elif cameras and "T_imu_cam" in own:
            pose = _rigid(document, [name, "T_imu_cam"]).inverse() @ _rigid(document, ["cam0", "T_imu_cam"])
        kind, model = (
            str(own.get("camera_model", "pinhole")).lower(),
            str(own.get("distortion_model")).lower(),
        )
        coefficients = [*extra, *_numbers(document, [name, "distortion_coeffs"], (0, 1, 4, 5)).tolist()]
        width, height = _numbers(document, [name, "resolution"], (2,)).astype(int).tolist()
        model = model if kind == "pinhole" else f"{kind}-{model}"
        cameras.append(
            StoredCamera(name, (width, height), (fx, fy, cx, cy, 0), model, tuple(coefficients), pose, "m")
        )
    return cameras


def _opencv_or_ros(document: Document, keys: list[str]) -> list[StoredCamera]:
    matrices, lenses = (
        {m[2]: key for key in keys if (m := pattern.fullmatch(key))}
        for pattern in (_MATRIX_KEY, _DISTORTION_KEY)
    )
    data, cameras = document.data, []
    for index, number in enumerate(sorted(matrices)):
        (fx, skew, cx), (below, fy, cy), last = (
            _numbers(document, [matrices[number]], (9,)).reshape(3, 3).tolist()
        )
        if [below, *last] != [0, 0, 0, 1]:
            raise document.error([matrices[number]], "must be [fx, skew, cx, 0, fy, cy, 0, 0, 1], row by row")
        coefficients = _numbers(
            document, [lenses.get(number, f"distortion_coefficients{number}")], (0, 4, 5, 8, 12, 14)
        )
        is_fisheye = str(data.get("fisheye_model", 0)).lower() in ("1", "true")
        model = str(data.get("distortion_model", "fisheye" if is_fisheye else "opencv")).lower()
        name = str(data.get(f"camera_name{number}") or f"camera{number}")
        camera = StoredCamera(
            name, _size(document, number), (fx, fy, cx, cy, skew), model, tuple(coefficients.tolist())
        )
        # stereoCalibrate's pair is R and T. In its output R1 and R2 are something else: the rectification.
        turn, shift = ("R", "T") if index == 1 and "T" in data else (f"R{number}", f"T{number}")
        if index and shift in data:
            pose = Transform(_rotation(document, [turn]), _numbers(document, [shift], (3,)))
            camera = replace(camera, camera_from_first=pose, unit=data.get("translation_unit"))
        elif "projection_matrix" in data and "rectification_matrix" in data:
            projection = _numbers(document, ["projection_matrix"], (12,)).reshape(3, 4)
            shift_m = -np.linalg.pinv(projection[:, :3]) @ projection[:, 3]
            camera = replace(
                camera,
                rectified_from_camera=Transform(_rotation(document, ["rectification_matrix"]), shift_m),
            )
        cameras.append(camera)
    return cameras


def _size(document: Document, number: str) -> tuple[int, int] | None:
    for suffix in (number, ""):
        if f"image_width{suffix}" in document.data:
            width, height = (
                int(_numbers(document, [f"image_{side}{suffix}"], (1,))[0]) for side in ("width", "height")
            )
            return width, height
    return None


def _numbers(document: Document, key: Key, counts: tuple[int, ...]) -> Array:
    try:
        value = document.data
        for part in key:
            value = value[part]
        value = value["data"] if isinstance(value, dict) else value
        numbers = np.array(value.split() if isinstance(value, str) else value, float).ravel()
    except (KeyError, TypeError, IndexError) as error:
        raise document.error(key, "is missing") from error
    except ValueError as error:
        raise document.error(key, f"expected numbers: {error}") from error
    if len(numbers) not in counts or not np.isfinite(numbers).all():
        raise document.error(
            key, f"expected {' or '.join(map(str, counts))} finite numbers, got {len(numbers)}"
        )
    return numbers


def _rotation(document: Document, key: Key) -> Array:
    numbers = _numbers(document, key, (3, 9, 16))
    matrix = (
        Transform.from_rotvec(numbers).rotation
        if len(numbers) == 3
        else numbers.reshape(int(len(numbers) ** 0.5), -1)[:3, :3]
    )
    if np.abs(matrix @ matrix.T - np.eye(3)).max() > 1e-3 or np.linalg.det(matrix) < 0:
        raise document.error(key, "does not hold a rotation")
    return matrix


def _rigid(document: Document, key: Key) -> Transform:
    return Transform(_rotation(document, key), _numbers(document, key, (16,))[3:12:4])


def _from_xml(path: Path, content: bytes) -> dict[str, Any]:
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise InputError(f"{path}: declares XML entities, which OpenCV never writes")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not valid XML: {error}") from error
    return {node.tag: (node.findtext("data") or node.text or "").strip().strip('"') for node in root}
