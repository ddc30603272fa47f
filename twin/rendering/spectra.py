"""How much of a room's light and of the lamps' gets through the lens's filter."""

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
# W/m² for each lux, through a 50 nm filter. Sun: ASTM G173 at 110 klx. Tungsten: a black body. LED: assumed.
_IN_BAND_W_PER_M2_LUX = {
    "sun": {850: 48 / 110e3, 940: 22 / 110e3},
    "tungsten": {850: 0.18e-2, 940: 0.20e-2},
    "led": {850: 0.005e-2, 940: 0.002e-2},
}
_BAND_NM = 50
_BLACK_BODY_K = {"sun": 5778.0, "tungsten": 2856.0}


def quantum_efficiency(response: str, wavelength_nm: Array | int) -> Any:
    curve = _QUANTUM_EFFICIENCY[response]
    return np.interp(wavelength_nm, list(curve), list(curve.values()))


def transmission(kind: Filter, wavelength_nm: Array | int) -> Any:
    """A band-pass filter is centred on the lamps, and its loss is counted in the lens's."""
    curve = _LONG_PASS if kind == "longpass" else {0: 1.0}
    return np.interp(wavelength_nm, list(curve), list(curve.values()))


def ambient_w_per_m2_lux(light: AmbientLight, kind: Filter, lamps_nm: int, response: str = "ccd") -> float:
    """The irradiance at the lamps' wavelength that would give the sensor as many electrons."""
    in_band = _IN_BAND_W_PER_M2_LUX[light]
    if kind == "bandpass":
        return in_band[lamps_nm]
    wavelengths = np.arange(700, 1100)
    if light in _BLACK_BODY_K:
        spectrum = wavelengths**-5.0 / np.expm1(1.4388e7 / (wavelengths * _BLACK_BODY_K[light]))
    else:
        spectrum = (in_band[940] / in_band[850]) ** (wavelengths / (940 - 850))
    spectrum *= in_band[850] / _BAND_NM / spectrum[wavelengths == 850]
    electrons = transmission(kind, wavelengths) * quantum_efficiency(response, wavelengths) * wavelengths
    return float(spectrum @ electrons / electrons[wavelengths == lamps_nm][0])
