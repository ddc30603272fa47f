"""What the body's tissues return of NIR light, by wavelength. All assumed.

Pigment matters less toward 1 µm, and water absorbs most at 970 nm.
"""

import numpy as np

_WAVELENGTHS_NM = (780, 850, 900, 940, 970, 1000)
_RETURNED = {
    "light skin": (0.61, 0.60, 0.57, 0.52, 0.45, 0.48),
    "dark skin": (0.34, 0.42, 0.44, 0.43, 0.39, 0.42),
    "fair hair": (0.54, 0.57, 0.58, 0.58, 0.58, 0.58),
    "black hair": (0.05, 0.09, 0.12, 0.15, 0.17, 0.19),
    "sclera": (0.42, 0.40, 0.37, 0.32, 0.26, 0.29),
    # Its reflectance times the two-way transmission of the eye; uncertain by a factor of 3.
    "fundus": (0.11, 0.13, 0.11, 0.055, 0.02, 0.025),
}


def returned(tissue: str, wavelength_nm: int) -> float:
    return float(np.interp(wavelength_nm, _WAVELENGTHS_NM, _RETURNED[tissue]))
