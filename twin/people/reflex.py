"""The pupil's size, and the light that the fundus sends back through it (docs/twin.md)."""

import numpy as np

from eyeshine.hardware.support.arrays import Array

EYE_FOCAL_MM = 22.3
HALO_SHARE = 0.5  # scattered in the choroid (assumed)
CORE_WIDTH_RAD, HALO_WIDTH_RAD = np.radians(0.1), np.radians(0.7)  # assumed
CHROMATIC_DIOPTRES = 0.86  # Thibos et al. 1992, extrapolated to 940 nm
_FIELD_DEG2 = np.pi * 30**2


def pupil_diameter_mm(ambient_lux: float, age_years: float) -> float:
    """Watson and Yellott 2012, for a 60° field, both eyes, and a room of reflectance 0.3."""
    flux = (max(0.1 * ambient_lux, 1e-3) * _FIELD_DEG2 / 846) ** 0.41
    young = 7.75 - 5.75 * flux / (flux + 2)
    return young + (age_years - 28.58) * (0.02132 - 0.009562 * young)


def pupil_reflectance(
    angles_rad: Array, pupil_mm: float, defocus_dioptres: float, fundus_return: float
) -> Array:
    """The reflectance of a diffuser as bright as the pupil, for an LED at each angle from the lens."""
    spread = (pupil_mm / 1000 * defocus_dioptres) ** 2 / 8
    core, halo = spread + CORE_WIDTH_RAD**2, HALO_WIDTH_RAD**2 + spread / 3
    lobe = (1 - HALO_SHARE) * np.exp(-(angles_rad**2) / (2 * core)) / core
    lobe += HALO_SHARE * np.exp(-angles_rad / np.sqrt(halo)) / halo
    return fundus_return * (np.pi * pupil_mm**2 / 4) / EYE_FOCAL_MM**2 * lobe / (2 * np.pi)


def pupil_aspect(view_deg: float) -> float:
    """Short over long axis, seen off the optical axis (Mathur et al. 2013)."""
    return max(0.99 * float(np.cos(np.radians(view_deg / 1.121))), 0.02)


def gaze_factor(view_deg: float) -> float:
    """The reflex is dimmest when the eye fixates the lamp (Miller et al. 1995); the depth is assumed."""
    return 1 - 0.2 * float(np.exp(-0.5 * (view_deg / 3) ** 2))
