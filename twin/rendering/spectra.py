"""How much of a room's light and of the lamps' gets through the lens's filter."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from eyeshine.hardware.rig.cameras import Filter
from eyeshine.hardware.support.arrays import Array

AmbientLight = Literal["led", "tungsten", "sun"]

# By wavelength in nm, of an interline CCD and of a CMOS sensor made for NIR (assumed).
_QUANTUM_EFFICIENCY = {
    "ccd": {700: 0.25, 800: 0.14, 850: 0.09, 940: 0.03, 1000: 0.01, 1100: 0.0},
    "cmos": {700: 0.6, 800: 0.45, 850: 0.35, 940: 0.18, 1000: 0.07, 1100: 0.0},
}
_LONG_PASS = {720: 0.0, 800: 0.5, 850: 0.88, 880: 0.99}  # Li et al., section 2
_BAND_NM = 50
_SPECTRUM_NM = np.arange(700, 1100)
# W/m²/nm at 110 klx, from 700 nm in steps of 10: means of ASTM G173's global spectrum. Water dims 940 nm.
_SUN = (
    *(1.29, 1.31, 1.11, 1.11, 1.22, 1.24, 0.81, 1.06, 1.17, 1.12, 1.08, 1.04, 0.87, 0.93),
    *(1.00, 0.97, 0.98, 0.94, 0.94, 0.91, 0.71, 0.68, 0.70, 0.49, 0.30, 0.34, 0.41, 0.61),
    *(0.65, 0.74, 0.74, 0.72, 0.70, 0.69, 0.67, 0.65, 0.63, 0.61, 0.60, 0.57, 0.50),
)
_SUN_LUX = 110e3
_TUNGSTEN_K, _PLANCK_NM_K = 2856.0, 1.4388e7  # CIE's illuminant A; the second radiation constant
# W/m² for each lux in the band round 850 nm. The LED's, and how its tail falls, are assumed.
_TUNGSTEN_AT_850, _LED_AT_850, _LED_FALL_NM = 0.18e-2, 0.005e-2, 98.0


def quantum_efficiency(response: str | float | Mapping[int, float], wavelength_nm: Array | float) -> Any:
    """From a kind of sensor, one value, or values by wavelength."""
    if isinstance(response, int | float):
        return response
    curve = _QUANTUM_EFFICIENCY[response] if isinstance(response, str) else response
    known_nm = sorted(curve)
    return np.interp(wavelength_nm, known_nm, [curve[each] for each in known_nm])


def transmission(kind: Filter, wavelength_nm: Array | float) -> Any:
    """A band-pass filter is centred on the lamps, and its loss is counted in the lens's."""
    curve = _LONG_PASS if kind == "longpass" else {0: 1.0}
    return np.interp(wavelength_nm, list(curve), list(curve.values()))


def ambient_w_per_m2_lux(light: AmbientLight, kind: Filter, lamps_nm: float, response: str = "ccd") -> float:
    """The irradiance at the lamps' wavelength that would give the sensor as many electrons."""
    if kind == "bandpass":
        band_nm = lamps_nm + np.arange(_BAND_NM) - (_BAND_NM - 1) / 2
        return float(_w_per_m2_nm_lux(light, band_nm).sum())

    def electrons(wavelength_nm: Array | float) -> Any:
        return transmission(kind, wavelength_nm) * quantum_efficiency(response, wavelength_nm) * wavelength_nm

    return float(_w_per_m2_nm_lux(light, _SPECTRUM_NM) @ electrons(_SPECTRUM_NM) / electrons(lamps_nm))


def _w_per_m2_nm_lux(light: AmbientLight, wavelengths_nm: Array) -> Array:
    if light == "sun":
        return np.interp(wavelengths_nm, np.linspace(700, 1100, len(_SUN)), _SUN) / _SUN_LUX
    if light == "led":
        return _LED_AT_850 / _BAND_NM * np.exp((850 - wavelengths_nm) / _LED_FALL_NM)
    planck = np.expm1(_PLANCK_NM_K / (850 * _TUNGSTEN_K)) / np.expm1(
        _PLANCK_NM_K / (wavelengths_nm * _TUNGSTEN_K)
    )
    return _TUNGSTEN_AT_850 / _BAND_NM * (850 / wavelengths_nm) ** 5 * planck
