"""Writes cameras for Eyeshine or for another tool."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import cv2
import numpy as np
from ruamel.yaml import YAML

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import write_text

CalibrationFormat = Literal["eyeshine", "opencv", "ros", "kalibr"]

_ROS_MODELS = {"pinhole": "plumb_bob", "rational": "rational_polynomial", "fisheye": "equidistant"}
_OVERLAP_RANGES_MM = (300, 1000, 3000)  # where a board may be held (assumed)


@dataclass(frozen=True)
class Destination:
    path: Path
    format: CalibrationFormat

    @classmethod
    def checked(cls, path: Path, asked: CalibrationFormat | None, cameras: int, is_rig: bool) -> Self:
        """Refuses, before any work is done, what could not be written."""
        destination = cls(
            path, asked or ("eyeshine" if path.suffix.lower() == ".json" and is_rig else "opencv")
        )
        if destination.format == "opencv" and path.suffix.lower() not in (".yaml", ".yml", ".xml", ".json"):
            raise InputError(f"{path}: must end in .yaml, .xml or .json")
        for each in destination._paths(cameras):
            if each.exists():
                raise InputError(f"{each}: already exists; nothing was overwritten")
        return destination

    def write(self, cameras: dict[str, Camera]) -> list[Path]:
        if self.format == "eyeshine":
            Document(str(self.path), {"format_version": 2, "cameras": cameras}).validate(Calibration).write(
                self.path
            )
            return [self.path]
        if self.format == "opencv":
            texts = [_opencv(self.path.suffix.lower(), cameras)]
        elif self.format == "kalibr":
            texts = [_as_yaml_1_1(_kalibr(self.path, cameras))]
        else:
            texts = [_as_yaml_1_1(_ros(name, camera)) for name, camera in cameras.items()]
        paths = self._paths(len(cameras))
        for path, text in zip(paths, texts, strict=True):
            write_text(path, text)
        return paths

    def _paths(self, cameras: int) -> list[Path]:
        """A ROS file holds one camera."""
        if self.format == "ros" and cameras > 1:
            return [self.path.with_stem(f"{self.path.stem}{index + 1}") for index in range(cameras)]
        return [self.path]


def _as_yaml_1_1(data: dict[str, Any]) -> str:
    """ROS and Kalibr read with PyYAML, for which 5e-05 is text and only 5.0e-05 is a number."""
    text, writer = io.StringIO(), YAML(typ="safe", pure=True)
    writer.version, writer.width = (1, 1), 200
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(data, text)
    return text.getvalue().removeprefix("%YAML 1.1\n---\n")


def _opencv(suffix: str, cameras: dict[str, Camera]) -> str:
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    rig_from_first = next(iter(cameras.values())).camera_from_rig.inverse()
    for index, (name, camera) in enumerate(cameras.items()):
        number, (matrix, lens) = str(index + 1) if len(cameras) > 1 else "", camera.as_opencv()
        fields: dict[str, Any] = {"camera_name": name, "band": camera.band}
        fields |= {"image_width": camera.width_px, "image_height": camera.height_px}
        fields |= {"camera_matrix": matrix, "distortion_coefficients": lens}
        if camera.lens == "fisheye":
            fields |= {
                "distortion_model": "fisheye",
                "fisheye_model": 1,
            }  # the second, as OpenCV's tutorial has it
        if index:
            camera_from_first = camera.camera_from_rig @ rig_from_first
            fields |= {"R": camera_from_first.rotation, "T": camera_from_first.translation_mm[:, None]}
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
        "distortion_model": _ROS_MODELS[camera.lens],
        "distortion_coefficients": table(lens),
        "rectification_matrix": table(np.eye(3)),
        "projection_matrix": table(np.pad(matrix, ((0, 0), (0, 1)))),
    }


def _kalibr(path: Path, cameras: dict[str, Camera]) -> dict[str, Any]:
    chain: dict[str, Any] = {}
    listed = list(cameras.values())
    for index, (name, camera) in enumerate(cameras.items()):
        terms = list(camera.distortion.items())
        if needed := [term for term, value in terms[4:] if value]:
            raise InputError(f"{path}: Kalibr's radtan model has no {', '.join(needed)}, which {name} needs")
        chain[f"cam{index}"] = {
            "camera_model": "pinhole",
            "intrinsics": [camera.fx_px, camera.fy_px, camera.cx_px, camera.cy_px],
            "distortion_model": "equidistant" if camera.lens == "fisheye" else "radtan",
            "distortion_coeffs": [value for _, value in terms[:4]],
            "cam_overlaps": [
                n
                for n, other in enumerate(listed)
                if n != index and (_looks_into(camera, other) or _looks_into(other, camera))
            ],
            "resolution": [camera.width_px, camera.height_px],
            "rostopic": f"/{name}/image_raw",
        }
        if index:
            step = camera.camera_from_rig @ listed[index - 1].camera_from_rig.inverse()
            rows = np.column_stack([step.rotation, step.translation_mm / 1000]).tolist()
            chain[f"cam{index}"]["T_cn_cnm1"] = [*rows, [0.0, 0.0, 0.0, 1.0]]
    return chain


def _looks_into(camera: Camera, other: Camera) -> bool:
    """Whether some of what one camera sees is in the other's view."""
    pixels = np.indices((15, 15)).reshape(2, -1).T / 14 * (camera.width_px - 1, camera.height_px - 1)
    rays = camera.rays(pixels[camera.in_field(pixels)])
    return bool(other.sees(camera.centre_mm + np.multiply.outer(_OVERLAP_RANGES_MM, rays)).any())
