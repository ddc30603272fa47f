"""Each region's temperature in one camera's view of a face, or why it has none."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.face.regions import CANTHI, REGIONS, ellipse, region_c, region_masks
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.temperatures.cover import covered_regions
from eyeshine.pipeline.temperatures.skin_view import SkinView

IMPLAUSIBLE = "implausible"
MOST_WARMEST_C = 41.5  # of a face's warmest skin, in a high fever (assumed)
ROOMS_C, LEAST_WARMEST_C = (12.0, 22.0), (22.0, 26.0)  # what a wind leaves of it in each such room (assumed)
SURROUNDINGS_C = (-60.0, 60.0)  # from a clear sky to a parked car (assumed)
MIN_CONTRAST_K = 3.0  # with less, skin cannot be told from what covers it
MIN_IN_SIGHT = 0.5  # of a region
# A canthus and the nose's tip are about 10 mm across, and the other regions 20 mm.
SMALL_REGIONS, COARSEST_FOR_SMALL_MM, COARSEST_MM = (*CANTHI, "nose"), 5.5, 9.0
# On a turned head the nose's tip lies on its outline, so it is read this far toward the camera.
NOSE_SHIFT_PX, NOSE_SHIFTS_MM = 2.2, (4.0, 10.0)
MAX_NOSE_SPAN_K = 2.0  # with more, its pixels are mixed with what lies behind it


@dataclass(frozen=True)
class Reading:
    temperature_c: float
    detail_px_per_mm: float  # which tells the better of two cameras


Readings = dict[str, Reading | str]  # by region; a text is the reason for withholding it


def withheld(reason: str) -> Readings:
    return dict.fromkeys(REGIONS, reason)


def read_regions(view: SkinView, spreads: dict[str, float]) -> Readings:
    if not view.in_sight.any():
        return withheld("out_of_sight")
    if not _is_plausible(view.warmest_c, view.surroundings_c):
        return withheld(IMPLAUSIBLE)
    if view.warmest_c - view.surroundings_c < MIN_CONTRAST_K:
        return withheld("low_contrast")
    masks = region_masks(view.landmarks_mm)
    covered = covered_regions(view, masks, spreads)
    masks["nose"] = _near_side_of_nose(view)
    return {region: _reading(view, region, mask, region in covered) for region, mask in masks.items()}


def _is_plausible(warmest_c: float, room_c: float) -> bool:
    least_c = np.interp(room_c, ROOMS_C, LEAST_WARMEST_C)
    return bool(least_c < warmest_c < MOST_WARMEST_C and SURROUNDINGS_C[0] < room_c < SURROUNDINGS_C[1])


def _reading(view: SkinView, region: str, mask: Array, is_covered: bool) -> Reading | str:
    seen = mask & view.in_sight
    if 1 / view.px_per_mm > (COARSEST_FOR_SMALL_MM if region in SMALL_REGIONS else COARSEST_MM):
        return "too_few_pixels"
    if seen.sum() <= MIN_IN_SIGHT * mask.sum():
        return "out_of_sight"
    if is_covered:
        return "covered"
    detail_px_per_mm = view.px_per_mm * float(view.cosines[seen].mean())
    if region != "nose":
        return Reading(region_c(region, view.temperature_c, seen), detail_px_per_mm)
    coldest_c, median_c, warmest_c = np.percentile(view.temperature_c[seen], [10, 50, 90]).tolist()
    return Reading(median_c, detail_px_per_mm) if warmest_c - coldest_c < MAX_NOSE_SPAN_K else "uneven"


def _near_side_of_nose(view: SkinView) -> Array:
    shift_mm = np.clip(NOSE_SHIFT_PX / view.px_per_mm, *NOSE_SHIFTS_MM)
    return ellipse(view.landmarks_mm["nose_tip"] + shift_mm * view.toward_camera * (1, 0.5, 0), (5, 5))
