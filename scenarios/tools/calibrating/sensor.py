"""A real sensor's figures, and the keys with which the twin's camera has them too."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from eyeshine.hardware.formats.emva1288 import read_descriptor
from eyeshine.hardware.formats.sensor_series import SensorFrames, read_folders
from eyeshine.hardware.rig.cameras import Sensor
from eyeshine.hardware.support.documents import as_yaml
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import write_text
from eyeshine.pipeline.calibration.sensor.levels import LightLevels, read_levels
from eyeshine.pipeline.calibration.sensor.patterns import dark_patterns, lit_patterns
from eyeshine.pipeline.calibration.sensor.transfer import Transfer, photon_transfer

_DIGITS = 4
_HEADER = "# From `eyeshine calibrate sensor`. These keys go under the camera's name in a rig file.\n"
_NO_BITS = "the frames do not show how many bits the camera has; give --bits"
_UNEVEN = "the light is uneven, or the frames show a scene; use a diffuser"
_NO_EXPOSURES = "it needs dark frames at two exposures or more, in folders such as dark-1ms and dark-500ms"


@dataclass
class SensorFigures:
    values: dict[str, float | None] = field(default_factory=dict)
    not_measured: dict[str, str] = field(default_factory=dict)  # why each value that is None is so
    notes: list[str] = field(default_factory=list)
    rig_keys: dict[str, Any] = field(default_factory=dict)

    def add(self, name: str, value: float | None, why_not: str = "") -> None:
        self.values[name] = (
            value if value is None or isinstance(value, int) else float(f"{value:.{_DIGITS}g}")
        )
        if value is None:
            self.not_measured[name] = why_not

    def as_json(self) -> dict[str, Any]:
        return {
            **self.values,
            "not_measured": self.not_measured,
            "notes": self.notes,
            "rig_keys": self.rig_keys,
        }

    def as_text(self) -> str:
        lines = [
            f"{name:22}{f'not measured: {self.not_measured[name]}' if value is None else f'{value:g}'}"
            for name, value in self.values.items()
        ]
        return "\n".join([*lines, *(f"Note: {note}." for note in self.notes)])


def calibrate_sensor(
    paths: Sequence[Path], bits: int | None, wavelength_nm: int | None, out: Path | None
) -> SensorFigures:
    _check_unused(out)
    frames = _frames_at(paths, bits)
    levels = read_levels(frames)
    transfer, figures = photon_transfer(levels, frames.follows_standard), SensorFigures()
    _add_transfer(figures, levels, transfer)
    _add_patterns(figures, levels, transfer, has_lens=not frames.follows_standard)
    _add_keys(figures, levels, transfer, wavelength_nm)
    if out:
        _check_unused(out)  # again, since reading may have taken minutes
        write_text(out, _HEADER + as_yaml(figures.rig_keys, in_blocks=True))
    return figures


def _check_unused(out: Path | None) -> None:
    if out and out.exists():
        raise InputError(f"{out}: already exists; nothing was overwritten")


def _frames_at(paths: Sequence[Path], bits: int | None) -> SensorFrames:
    """A folder with one descriptor in it stands for that."""
    if len(paths) > 1:
        return read_folders(paths, bits)
    found = list(paths[0].glob("[Ee][Mm][Vv][Aa]*.txt")) if paths[0].is_dir() else paths
    if len(found) != 1:
        return read_folders(paths, bits)
    frames = read_descriptor(found[0])
    if bits and bits != frames.bits:
        raise InputError(f"--bits {bits}: {frames.place} says that the camera has {frames.bits}")
    return frames


def _add_transfer(figures: SensorFigures, levels: LightLevels, transfer: Transfer) -> None:
    top_dn = 2**levels.bits - 1 if levels.bits else None
    figures.add("gain_dn_per_e", transfer.gain_dn_per_e)
    figures.add("read_noise_e", transfer.read_noise_e)
    figures.add("saturation_e", transfer.saturation_e, "no level is saturated; add one with more light")
    figures.add(
        "quantum_efficiency", transfer.quantum_efficiency, "it needs a descriptor's counts of photons"
    )
    figures.add("bits", levels.bits, _NO_BITS)
    figures.add("full_well_e", top_dn and top_dn / transfer.gain_dn_per_e, _NO_BITS)
    figures.add("black_dn", transfer.black_dn)
    figures.add("black_level", top_dn and transfer.black_dn / top_dn, _NO_BITS)
    figures.add("row_noise_share", transfer.row_noise_share)
    is_timed = len({each.series.exposure_s for each in levels.dark} - {None}) > 1
    why_not = "it is too small to show at these exposures" if is_timed else _NO_EXPOSURES
    figures.add("dark_current_e_per_s", transfer.dark_current_e_per_s, why_not)
    if not transfer.is_read_noise_resolved:
        figures.notes.append(
            "rounding hides the dark noise, so read_noise_e is an upper bound; use more bits or more gain"
        )
    if levels.signal_dn(transfer.fitted[-1]) < 1.5 * levels.signal_dn(transfer.fitted[0]):
        figures.notes.append("one level of light cannot show that the camera is linear; add another")


def _add_patterns(figures: SensorFigures, levels: LightLevels, transfer: Transfer, has_lens: bool) -> None:
    dark, lit = dark_patterns(levels, transfer), lit_patterns(levels, transfer)
    figures.add("dark_pattern_e", dark.pixel_e)
    figures.add("row_pattern_e", dark.row_e)
    figures.add("column_pattern_e", dark.column_e)
    figures.add("hot_pixel_share", dark.hot_share)
    why_not = "it needs a known exposure that does not fill them" if dark.hot_share else "no pixel is hot"
    figures.add("hot_pixel_e_per_s", dark.hot_e_per_s, why_not)
    figures.add("gain_pattern", lit.gain_pattern if lit else None, _UNEVEN)
    why_not = _UNEVEN if has_lens else "the standard measures a camera without its lens"
    figures.add("vignetting", lit.vignetting if lit and has_lens else None, why_not)


def _add_keys(
    figures: SensorFigures, levels: LightLevels, transfer: Transfer, wavelength_nm: int | None
) -> None:
    """What was not measured is left out, and so keeps its default."""
    values, gain = figures.values, transfer.gain_dn_per_e
    keys: dict[str, Any] = {key: values[key] for key in Sensor.model_fields if values.get(key) is not None}
    # The standard's saturation lies a little below the ceiling, which is what the twin needs.
    keys.pop("saturation_e", None)
    if transfer.white_dn and transfer.white_dn < 2 ** (levels.bits or 16) - 1.5:
        keys["saturation_e"] = round((transfer.white_dn - transfer.black_dn) / gain)
    if not transfer.is_read_noise_resolved and transfer.read_noise_e > Sensor().read_noise_e:
        del keys["read_noise_e"]  # the default is within the bound
    if (efficiency := keys.pop("quantum_efficiency", None)) and wavelength_nm:
        keys["quantum_efficiency"] = {wavelength_nm: efficiency}
    elif efficiency:
        figures.notes.append("the rig's keys get quantum_efficiency only with the test's --wavelength-nm")
    try:
        Sensor.model_validate(keys)
    except ValidationError as error:
        for key in dict.fromkeys(str(fault["loc"][0]) for fault in error.errors()):
            figures.notes.append(
                f"{key} is left out of the rig's keys, since a rig cannot have {keys.pop(key)}"
            )
    figures.rig_keys = ({"bits": levels.bits} if levels.bits else {}) | {"sensor": keys}
