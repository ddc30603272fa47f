"""The measures by which two frames of a face are compared. One code serves recordings and renders."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyeshine.hardware.capture import Frame, FrameSource
from eyeshine.hardware.capturing.auto_exposure import BURNT_OUT
from eyeshine.hardware.radiometry import RADIANCE_PER_K, temperature_c
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.tools.rig_matching import estimators

DIMMEST_SKIN = 0.03  # of full scale, above the frame's darkest; any less shows no shading or edges (assumed)
LEAST_WARMTH_NOISES = 5.0  # of a face over its surroundings (assumed)
LIGHT = "light"  # beside the measures: the light behind the level, whatever the tone curve
MeasureValues = dict[str, float]  # by the names of MEASURES, without those that the frame cannot give


@dataclass(frozen=True)
class ImageMeasure:
    label: str
    form: str
    least_sd: float  # of its logarithm between people, which a few renders may understate (assumed)
    lacks: str  # why a frame may not give it


_TOO_FEW, _UNEVEN = (
    "the face is too small, or its skin is clipped",
    "the frame has no even parts that show noise",
)
_FAINT = "the face is too faint or is burnt out"
MEASURES = {
    # One camera takes a large head for a near one, so the level is in doubt by more than skin's reflectance.
    "level": ImageMeasure("level of skin", "{:.1%}", 0.1, _FAINT),
    "skin_c": ImageMeasure("level of skin", "{:.1f} °C", 0.03, _FAINT),
    "skin_noise": ImageMeasure("noise on skin", "{:.2%}", 0.05, _TOO_FEW),
    "shade_noise": ImageMeasure("noise in shade", "{:.2%}", 0.06, _UNEVEN),
    "noise_k": ImageMeasure("noise", "{:.3f} K", 0.06, _UNEVEN),
    "noise_share": ImageMeasure("noise over warmth", "{:.2%}", 0.1, _UNEVEN),
    "grain": ImageMeasure("fine over coarse noise", "{:.2f}", 0.08, _UNEVEN),
    "stripes": ImageMeasure("stripes", "{:.2f}", 0.08, _UNEVEN),
    "edge_px": ImageMeasure("width of edges", "{:.2f} px", 0.04, "the head has too few clear edges"),
    "shading": ImageMeasure("contrast of shading", "{:.2f}", 0.1, _FAINT),
    "shadows": ImageMeasure("contrast of shadows", "{:.2f}", 0.08, _FAINT),
    "warmth_contrast": ImageMeasure("contrast within the face", "{:.2f}", 0.3, _FAINT),
}


@dataclass(frozen=True, eq=False)
class FaceWindow:
    """A part of a frame round a head."""

    box: tuple[slice, slice]  # its corner is on the grid of a JPEG's blocks
    landmarks_px: dict[str, Array]  # from that corner
    px_per_mm: float

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.box
        return rows.stop - rows.start, columns.stop - columns.start

    @cached_property
    def skin(self) -> Array:
        return estimators.skin_mask(self.shape, self.landmarks_px, self.px_per_mm)

    @cached_property
    def face(self) -> Array:
        return estimators.face_mask(self.shape, self.landmarks_px)


def names_for(source: FrameSource) -> list[str]:
    if source.band == "nir":
        return ["level", "skin_noise", "shade_noise", "grain", "edge_px", "shading", "shadows"]
    return [
        *(["skin_c", "noise_k"] if source.radiometry else ["noise_share"]),
        "stripes",
        "edge_px",
        "warmth_contrast",
    ]


def nir_face_readings(head: Frame, window: FaceWindow, darkest: float, white: float) -> MeasureValues:
    """`head` is the window's part of a frame, and `darkest` the whole frame's darkest level."""
    image = head.as_share_of_full_scale()
    level = estimators.skin_level(image, window.face)
    if level - darkest < DIMMEST_SKIN or np.mean(image[window.skin] >= BURNT_OUT * white) > 0.1:
        return _positive(level=level)
    noise, floor = (
        estimators.skin_noise(image, window.skin),
        estimators.least_noise(head.pixels) / head.full_scale,
    )
    deep, half, bright = estimators.shading(image, window.face, window.px_per_mm)
    return _positive(
        level=level,
        skin_noise=None if noise is None else max(noise, floor),
        edge_px=estimators.edge_width_px(image, max(noise or 0.0, floor), BURNT_OUT * white),
        shading=1 - half / bright,
        shadows=1 - deep / bright,
    )


def nir_shade_readings(frame: Frame) -> MeasureValues:
    """With the level at which they were taken, on which noise depends."""
    if not (parts := estimators.even_parts(frame.pixels)):
        return {}
    scale = frame.full_scale
    return {"shade_level": parts.level / scale, "shade_noise": parts.noise / scale, "grain": parts.grain}


def thermal_readings(frame: Frame, window: FaceWindow, source: FrameSource) -> MeasureValues:
    """Counts have no known scale unless the camera is radiometric, so the face's warmth serves as one."""
    whole = frame.pixels.astype(np.float32)
    image, parts = whole[window.box], estimators.even_parts(frame.pixels)
    skin, room = estimators.skin_level(image, window.face), float(np.percentile(whole[::2, ::2], 15))
    noise = parts.noise if parts else 0.0
    readings = _positive(stripes=parts.stripes if parts else None)
    if source.radiometry:
        per_radiance = source.radiometry.counts_per_radiance
        readings |= _positive(
            skin_c=temperature_c(skin / per_radiance), noise_k=noise / per_radiance / RADIANCE_PER_K
        )
    if (warmth := skin - room) <= LEAST_WARMTH_NOISES * noise:
        return readings
    deep, _, bright = estimators.shading(image, window.face, window.px_per_mm)
    return readings | _positive(
        noise_share=noise / warmth,
        edge_px=estimators.edge_width_px(image, noise),
        warmth_contrast=(bright - deep) / warmth,
    )


def _positive(**values: float | Array | None) -> MeasureValues:
    """Measures are compared by their ratios."""
    return {name: float(value) for name, value in values.items() if value is not None and value > 0}
