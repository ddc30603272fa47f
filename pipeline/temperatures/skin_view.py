"""A face's temperatures in the frontal view, as one camera sees them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.regions import ellipse
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.radiometry import temperature_c
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.frontal import surface_view
from eyeshine.pipeline.fused.surface import fitted_surface_mm
from eyeshine.pipeline.reference import reference_head

SKIN_INDEX = 1.33  # of refraction; it gives the emissivity of 0.98 that thermographers use for skin
MIN_COSINE = 0.45  # at a steeper view, a small error of the surface is a large one of emissivity
# A microbolometer's lens blurs by about a pixel (assumed), which cools what is small and warm. That is undone
# in part on a face with few pixels. On a larger one, it would only add noise.
BLUR_PX, SHARPENED_PX_PER_MM = 0.8, (0.25, 0.5)


@dataclass(frozen=True, eq=False)
class SkinView:
    temperature_c: Array  # as if all were skin; NaN beside the head
    cosines: Array  # of the view angle
    in_sight: Array  # in the frame, not behind the head's own nose, and not too steep
    landmarks_mm: dict[str, Array]  # in the head frame
    toward_camera: Array  # likewise
    px_per_mm: float
    surroundings_c: float

    @classmethod
    def of(
        cls, radiance: Array, mirrored: float, camera: Camera, rig_from_head: Transform, shape_mm: Array
    ) -> "SkinView":
        """`mirrored` is the radiance of the surroundings."""
        surface_mm = fitted_surface_mm(shape_mm)
        px_per_mm = pixels_per_mm(camera, rig_from_head.translation_mm)
        if amount := float(np.interp(px_per_mm, SHARPENED_PX_PER_MM, (1, 0))):
            radiance = radiance + amount * (radiance - cv2.GaussianBlur(radiance, (0, 0), BLUR_PX))
        seen, unhidden, cosines = surface_view(radiance, camera, rig_from_head, surface_mm)
        in_frame = camera.sees(rig_from_head.apply(np.nan_to_num(surface_mm)), 1.0) & np.isfinite(seen)
        emitted = mirrored + (seen - mirrored) / skin_emissivity(np.clip(cosines, MIN_COSINE, 1))
        return cls(
            temperature_c(emitted),
            cosines,
            in_frame & (unhidden > 0) & (cosines > MIN_COSINE),
            dict(zip(reference_head().names, shape_mm, strict=True)),
            unit(rig_from_head.inverse().apply(camera.centre_mm)),
            px_per_mm,
            float(temperature_c(mirrored)),
        )

    @cached_property
    def warmest_c(self) -> float:
        """Of the face, less its warmest few spots. NaN if none of it is in sight."""
        face = ellipse(self.landmarks_mm["nose_ridge"], (55, 85)) & self.in_sight
        return float(np.percentile(self.temperature_c[face], 97)) if face.any() else np.nan


def skin_emissivity(cosines: Array) -> Array:
    """By Fresnel's equations, for unpolarised light."""
    inside = np.sqrt(SKIN_INDEX**2 - 1 + cosines**2)
    across = (cosines - inside) / (cosines + inside)
    along = (SKIN_INDEX**2 * cosines - inside) / (SKIN_INDEX**2 * cosines + inside)
    return 1 - (across**2 + along**2) / 2
