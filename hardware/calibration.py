"""A calibration: one to six named cameras, placed in one rig frame with any gaze zones."""

import itertools
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    WrapSerializer,
    field_validator,
    model_serializer,
)

from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.support.documents import Document, Key, Settings, as_yaml
from eyeshine.hardware.support.files import write_text
from eyeshine.hardware.zones import Zone, Zones

MAX_CAMERAS = 6
MIN_BASELINE_MM = 10.0  # cameras of one band that are all closer than this were placed in metres (assumed)
VERSION_1_BANDS: dict[str, Band] = {"nir1": "nir", "nir2": "nir", "thermal": "thermal"}
_RESERVED = ("truth", "frontal")  # a recording's other pictures start with these


def check_names(names: Iterable[str], longest: int = 32) -> None:
    """Raises ValueError. Names become file names, and some file systems ignore case."""
    seen: dict[str, str] = {}
    for name in names:
        if not re.fullmatch(rf"[A-Za-z0-9_-]{{1,{longest}}}", name):
            raise ValueError(f"the name {name!r:.40} must be 1 to {longest} letters, digits, - and _")
        if re.match(rf"({'|'.join(_RESERVED)})(\d|_|$)", name.lower()):
            raise ValueError(f"the name {name} is kept for a recording's own files")
        if name.lower() in seen:
            raise ValueError(f"the names {seen[name.lower()]} and {name} must differ by more than case")
        seen[name.lower()] = name


def check_camera_names(names: Collection[str]) -> None:
    check_names(names)
    if not 1 <= len(names) <= MAX_CAMERAS:
        raise ValueError(f"expected 1 to {MAX_CAMERAS} cameras, got {len(names)}")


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


class Calibration(Settings):
    format_version: Literal[2]
    cameras: dict[str, Annotated[Camera, BeforeValidator(_require_band), WrapSerializer(_with_band)]]
    zones: Zones = Field(default_factory=dict)

    @model_serializer(mode="wrap")
    def _without_empty_zones(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in serialize(self).items() if value or key != "zones"}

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
    def of(cls, cameras: dict[str, Camera], zones: dict[str, Zone] | None = None) -> Self:
        return cls(format_version=2, cameras=cameras, zones=zones or {})

    def __getitem__(self, name: str) -> Camera:
        return self.cameras[name]

    def names(self, band: Band) -> list[str]:
        return [name for name, camera in self.cameras.items() if camera.band == band]

    @property
    def main(self) -> str:
        """The camera whose image a result's landmarks are in: the first thermal one, or else the first."""
        return next(iter(self.names("thermal") or self.cameras))

    @property
    def thermal(self) -> Camera:
        """The first thermal camera."""
        if not self.names("thermal"):
            raise LookupError("the calibration has no thermal camera")
        return self[self.main]

    @property
    def is_one_nir_camera(self) -> bool:
        return [camera.band for camera in self.cameras.values()] == ["nir"]

    def is_same_as(self, other: "Calibration | None") -> bool:
        return other is not None and self.model_dump() == other.model_dump()

    @classmethod
    def read(cls, path: Path | str) -> Self:
        document = Document.read(path)
        return cls.from_document(document, document.data)

    @classmethod
    def from_document(cls, document: Document, data: Any, at: Key = ()) -> Self:
        """Also migrates version 1, which had its three cameras at the top level."""
        if isinstance(data, dict) and "cameras" not in data and data.keys() & VERSION_1_BANDS.keys():
            old = document.validate(_Version1, data, at)
            cameras = {name: getattr(old, name).changed(band=band) for name, band in VERSION_1_BANDS.items()}
            data = {"format_version": 2, "cameras": cameras}
        return document.validate(cls, data, at)

    def write(self, path: Path | str) -> None:
        """As YAML if the file's name says so, and otherwise as JSON."""
        if (path := Path(path)).suffix.lower() in (".yaml", ".yml"):
            write_text(path, as_yaml(self.model_dump(mode="json")))
        else:
            write_text(path, self.model_dump_json(indent=2) + "\n")
