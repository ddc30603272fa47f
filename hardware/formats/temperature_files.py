"""Which thermal files hold temperatures, and on what scale."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from eyeshine.hardware.formats.flir_jpeg import flir_emission
from eyeshine.hardware.formats.images import TABLE_SUFFIXES, decoding
from eyeshine.hardware.radiometry import COUNTS_PER_RADIANCE, ZERO_C_K, Radiometry, band_radiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

STEPS_K, ZEROS_C, EMISSIVITIES, SURROUNDINGS_C = (1e-4, 10.0), (-1000.0, 1000.0), (0.1, 1.0), (-40.0, 60.0)
GUESSED = "assumed since no --step-k was given, and the values have fractions and"
_FRACTION_SUFFIXES = (*TABLE_SUFFIXES, ".tif", ".tiff", ".npy")
_KELVINS_FROM = 200.0  # the warm part of a scene with a person is above this in kelvins, and below it in °C
_RANGE_C = (-100.0, 1000.0)


@dataclass(frozen=True, eq=False)
class RadiometricImage:
    counts: Array
    radiometry: Radiometry
    is_guessed: bool  # nothing but its values says that they are temperatures


@dataclass(frozen=True)
class StatedScale:
    """What a command line says of its files."""

    step_k: float | None = None
    zero_c: float | None = None
    emissivity: float | None = None
    surroundings_c: float | None = None

    def __post_init__(self) -> None:
        ranges = (STEPS_K, ZEROS_C, EMISSIVITIES, SURROUNDINGS_C)
        for (key, value), (low, high) in zip(vars(self).items(), ranges, strict=True):
            if value is not None and not low <= value <= high:
                raise InputError(
                    f"--{key.replace('_', '-')} {value:g}: expected a number from {low:g} to {high:g}"
                )
        if self.zero_c is not None and self.step_k is None:
            raise InputError("--zero-c needs --step-k")

    @property
    def offset_c(self) -> float:
        return -ZERO_C_K if self.zero_c is None else self.zero_c

    @property
    def words(self) -> str:
        return f"steps of {self.step_k:g} K from {self.offset_c:g} °C, as --step-k says"

    def radiometry_of(self, path: Path, scale: str) -> Radiometry:
        """A FLIR JPEG says for itself what its temperatures are, and what they allow for."""
        own = flir_settings(path)
        emissivity, reflected_c = own or (self.emissivity or 1.0, None)
        return Radiometry(
            surroundings_c=self.surroundings_c,
            applied_emissivity=emissivity,
            applied_reflected_c=reflected_c,
            scale="the FLIR file's own" if own else scale,
        )

    def read(self, path: Path, values: Array) -> RadiometricImage | None:
        """None if the values of that file's image are not temperatures."""
        is_flir = flir_settings(path) is not None
        if is_flir:
            celsius, scale = values, ""
        elif self.step_k:
            celsius, scale = self.offset_c + self.step_k * values, self.words
        elif path.suffix.lower() not in _FRACTION_SUFFIXES or not (values % 1).any():
            return None
        elif np.percentile(values, 99) > _KELVINS_FROM:
            celsius, scale = values - ZERO_C_K, f"kelvins, {GUESSED} reach above {_KELVINS_FROM:g}"
        else:
            celsius, scale = values, f"degrees Celsius, {GUESSED} lie below {_KELVINS_FROM:g}"
        counts = COUNTS_PER_RADIANCE * band_radiance(celsius.clip(*_RANGE_C))
        return RadiometricImage(counts, self.radiometry_of(path, scale), not is_flir and not self.step_k)


def flir_settings(path: Path) -> tuple[float, float] | None:
    """The emissivity and the reflected temperature, if the file is a FLIR radiometric JPEG."""
    if not path.is_file():
        return None
    with decoding(str(path)), path.open("rb") as file:
        if file.read(2) != b"\xff\xd8":
            return None
        with Image.open(file, formats=["JPEG"]) as image:
            settings = flir_emission(image)
    if settings and not (EMISSIVITIES[0] <= settings[0] <= 1 and -ZERO_C_K < settings[1] <= _RANGE_C[1]):
        raise InputError(
            f"{path}: states an emissivity of {settings[0]:g} and surroundings at {settings[1]:g} °C"
        )
    return settings
