"""A calibration: one to six named cameras, placed in one rig frame."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, SerializerFunctionWrapHandler, WrapSerializer, field_validator

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.documents import Document, Settings, as_yaml
from eyeshine.hardware.support.files import write_text

MAX_CAMERAS = 6
MIN_BASELINE_MM = 10.0  # cameras of one band that are all closer than this were placed in metres (assumed)
_NAME = re.compile(r"[A-Za-z0-9_-]{1,32}")


def check_camera_names(names: Iterable[str]) -> None:
    """Raises ValueError. Names become file names, and some file systems ignore case."""
    seen: dict[str, str] = {}
    for name in names:
        if not _NAME.fullmatch(name):
            raise ValueError(f"the name {name!r:.40} must be 1 to 32 letters, digits, - and _")
        if name in seen.values():
            raise ValueError(f"the name {name} is given twice")
        if name.lower() in seen:
            raise ValueError(f"the names {seen[name.lower()]} and {name} must differ by more than case")
        seen[name.lower()] = name
    if not 1 <= len(seen) <= MAX_CAMERAS:
        raise ValueError(f"expected 1 to {MAX_CAMERAS} cameras, got {len(seen)}")


def _require_band(camera: Any) -> Any:
    if isinstance(camera, dict) and "band" not in camera:
        raise ValueError("band is missing; give nir or thermal")
    return camera


def _with_band(camera: Camera, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
    return {"band": camera.band} | serialize(camera)


class _Version1(Settings):
    format_version: Literal[1]
    nir1: Camera
    nir2: Camera
    thermal: Camera


class CameraSet(Settings):
    format_version: Literal[2]
    cameras: dict[str, Annotated[Camera, BeforeValidator(_require_band), WrapSerializer(_with_band)]]

    @field_validator("cameras")
    @classmethod
    def _are_named_and_apart(cls, cameras: dict[str, Camera]) -> dict[str, Camera]:
        check_camera_names(cameras)
        gaps_mm = {
            (first, second): float(np.linalg.norm(cameras[first].centre_mm - cameras[second].centre_mm))
            for first, second in itertools.combinations(cameras, 2)
            if cameras[first].band == cameras[second].band
        }
        if gaps_mm and max(gaps_mm.values()) < MIN_BASELINE_MM:
            (first, second), gap_mm = next(iter(gaps_mm.items()))
            raise ValueError(
                f"{second}.translation_mm puts it {gap_mm:.3g} mm from {first}; is it in metres?"
            )
        return cameras

    @classmethod
    def of(cls, cameras: dict[str, Camera]) -> Self:
        return cls(format_version=2, cameras=cameras)

    def __getitem__(self, name: str) -> Camera:
        return self.cameras[name]

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.from_document(Document.read(path))

    @classmethod
    def from_document(cls, document: Document) -> Self:
        """Also migrates version 1, which had the cameras nir1, nir2 and thermal at its top level."""
        if not (isinstance(document.data, dict) and "nir1" in document.data):
            return document.validate(cls)
        old = document.validate(_Version1)
        cameras = {"nir1": old.nir1, "nir2": old.nir2, "thermal": old.thermal.changed(band="thermal")}
        return document.validate(cls, {"format_version": 2, "cameras": cameras})

    def write(self, path: Path) -> None:
        """As YAML if the file's name says so, and otherwise as JSON."""
        if path.suffix.lower() in (".yaml", ".yml"):
            write_text(path, as_yaml(self.model_dump(mode="json")))
        else:
            write_text(path, self.model_dump_json(indent=2) + "\n")
