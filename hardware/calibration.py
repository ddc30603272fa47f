"""The rig's three cameras. The rig frame is NIR camera 1."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.documents import Document, Settings
from eyeshine.hardware.support.files import write_text

NIR_CAMERAS = ("nir1", "nir2")
CAMERAS = (*NIR_CAMERAS, "thermal")
MIN_BASELINE_MM = 10.0


class Calibration(Settings):
    format_version: Literal[1]
    nir1: Camera
    nir2: Camera
    thermal: Camera

    @model_validator(mode="after")
    def _has_a_baseline(self) -> Self:
        if self.baseline_mm < MIN_BASELINE_MM:
            raise ValueError(
                f"nir2.translation_mm puts the NIR cameras {self.baseline_mm:.3g} mm apart; is it in metres?"
            )
        return self

    @property
    def baseline_mm(self) -> float:
        return float(np.linalg.norm(self.nir1.centre_mm - self.nir2.centre_mm))

    def __getitem__(self, name: str) -> Camera:
        return getattr(self, name)

    def is_same_as(self, other: "Calibration | None") -> bool:
        return other is not None and self.model_dump() == other.model_dump()

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        return Document.read(path).validate(cls)

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=2) + "\n")


# Tables 1 and 2 of Zhou et al. 2018. The printed rational model has poles inside the image, so k1 and k2
# are refitted to its curve and the higher terms dropped (docs/papers.md).
PAPER_CALIBRATION = Calibration(
    format_version=1,
    nir1=Camera(
        width_px=640,
        height_px=480,
        fx_px=1046.5966,
        fy_px=1047.2157,
        cx_px=311.2695,
        cy_px=258.8132,
        k1=-0.2246,
        k2=0.3454,
        p1=0.0018,
        p2=-0.0012,
    ),
    nir2=Camera(
        width_px=640,
        height_px=480,
        fx_px=1055.7334,
        fy_px=1056.2581,
        cx_px=302.0133,
        cy_px=276.4582,
        k1=-0.2299,
        k2=0.3863,
        p1=0.0024,
        p2=0.0004,
        rotation_rad=(-0.01237, 0.00816, -0.01713),
        translation_mm=(113.34144, 0.42439, 2.83881),
    ),
    thermal=Camera(
        width_px=640,
        height_px=480,
        fx_px=841.6957,
        fy_px=840.2238,
        cx_px=322.0687,
        cy_px=246.3135,
        k1=-0.3941,
        k2=0.1577,
        p1=-0.0026,
        p2=-0.0009,
        rotation_rad=(-0.00629, -0.00042, -0.00852),
        translation_mm=(55.06529, -0.79071, -5.88902),
    ),
)
