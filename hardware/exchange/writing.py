"""Writes cameras for Eyeshine or for another tool."""

from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from hardware.calibration import CAMERAS, Calibration
from hardware.camera import Camera
from hardware.documents import Document, as_yaml
from hardware.errors import InputError
from hardware.files import write_text
from hardware.geometry import Array

Format = Literal["eyeshine", "opencv", "ros", "kalibr"]


def format_for(path: Path, asked: Format | None, cameras: int) -> Format:
    """Also refuses, before any work is done, what could not be written."""
    chosen = asked or ("eyeshine" if path.suffix.lower() == ".json" and cameras == len(CAMERAS) else "opencv")
    if chosen == "opencv" and path.suffix.lower() not in (".yaml", ".yml", ".xml", ".json"):
        raise InputError(f"{path}: must end in .yaml, .xml or .json")
    if chosen == "eyeshine" and cameras != len(CAMERAS):
        raise InputError(f"{path}: Eyeshine's format holds three cameras, not {cameras}")
    for each in _paths(path, chosen, cameras):
        if each.exists():
            raise InputError(f"{each}: already exists; nothing was overwritten")
    return chosen


def write_cameras(path: Path, chosen: Format, cameras: dict[str, Camera]) -> list[Path]:
    """The first camera is the rig frame."""
    if chosen == "eyeshine":
        fields = dict(zip(CAMERAS, cameras.values(), strict=True)) | {"format_version": 1}
        texts = [Document(str(path), fields).validate(Calibration).model_dump_json(indent=2) + "\n"]
    elif chosen == "opencv":
        texts = [_opencv(path.suffix.lower(), cameras)]
    else:
        texts = (
            [as_yaml(_kalibr(path, cameras))]
            if chosen == "kalibr"
            else [as_yaml(_ros(*item)) for item in cameras.items()]
        )
    paths = _paths(path, chosen, len(cameras))
    for each, text in zip(paths, texts, strict=True):
        write_text(each, text)
    return paths


def _paths(path: Path, chosen: Format, cameras: int) -> list[Path]:
    """A ROS file holds one camera."""
    return (
        [path.with_stem(f"{path.stem}{n + 1}") for n in range(cameras)]
        if chosen == "ros" and cameras > 1
        else [path]
    )


def _opencv(suffix: str, cameras: dict[str, Camera]) -> str:
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for index, (name, camera) in enumerate(cameras.items()):
        number, (matrix, lens) = str(index + 1) * (len(cameras) > 1), camera.as_opencv()
        fields = {"camera_name": name, "image_width": camera.width_px, "image_height": camera.height_px}
        fields |= {"camera_matrix": matrix, "distortion_coefficients": lens}
        if index:
            fields |= {
                "R": camera.camera_from_rig.rotation,
                "T": camera.camera_from_rig.translation_mm[:, None],
            }
        for key, value in fields.items():
            storage.write(key + number, value)
    if len(cameras) > 1:
        storage.write("translation_unit", "mm")
    return storage.releaseAndGetString()


def _ros(name: str, camera: Camera) -> dict[str, Any]:
    def table(values: Array) -> dict[str, Any]:
        return {"rows": len(values), "cols": values.shape[1], "data": values.ravel().tolist()}

    matrix, lens = camera.as_opencv()
    return {
        "image_width": camera.width_px,
        "image_height": camera.height_px,
        "camera_name": name,
        "camera_matrix": table(matrix),
        "distortion_model": "plumb_bob",
        "distortion_coefficients": table(lens),
        "rectification_matrix": table(np.eye(3)),
        "projection_matrix": table(np.pad(matrix, ((0, 0), (0, 1)))),
    }


def _kalibr(path: Path, cameras: dict[str, Camera]) -> dict[str, Any]:
    chain: dict[str, Any] = {}
    listed = list(cameras.values())
    for index, (name, camera) in enumerate(cameras.items()):
        if camera.k3:
            raise InputError(f"{path}: Kalibr's radtan model has no k3, which {name} needs")
        chain[f"cam{index}"] = {
            "camera_model": "pinhole",
            "intrinsics": [camera.fx_px, camera.fy_px, camera.cx_px, camera.cy_px],
            "distortion_model": "radtan",
            "distortion_coeffs": [camera.k1, camera.k2, camera.p1, camera.p2],
            "resolution": [camera.width_px, camera.height_px],
            "rostopic": f"/{name}/image_raw",
        }
        if index:
            step = camera.camera_from_rig @ listed[index - 1].camera_from_rig.inverse()
            rows = np.column_stack([step.rotation, step.translation_mm / 1000]).tolist()
            chain[f"cam{index}"]["T_cn_cnm1"] = [*rows, [0.0, 0.0, 0.0, 1.0]]
    return chain
