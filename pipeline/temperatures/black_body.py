"""Finds the reference black body near where the rig file puts it, and from it the camera's offset."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.radiometry import BlackBody, band_radiance, temperature_c
from eyeshine.hardware.support.arrays import Array

# The plate is resampled to this many cells a side. It is sought up to half its size from its stated place.
CELLS, MARGIN_CELLS, SEARCH_CELLS = 16, 6, 8
# What stands before it is uneven, or does not end at all four of the plate's edges. All are assumed.
MAX_SLOPE_K, MAX_SPREAD_K, MIN_EDGE_K = 0.25, 0.5, 2.0
MAX_OFFSET_K = 8.0


def plate_radiance(radiance: Array, camera: Camera, body: BlackBody) -> float | None:
    """As the camera reads it. None if the plate is hidden, switched off or elsewhere."""
    seen = _best_match(_rectified(radiance, camera, body))
    seen_c, quarter = temperature_c(seen), CELLS // 4
    middle = slice(MARGIN_CELLS + quarter, -MARGIN_CELLS - quarter)
    inner_c = seen_c[middle, middle]
    level_c = float(np.median(inner_c))
    flanks_c = (seen_c[:3, middle], seen_c[-3:, middle], seen_c[middle, :3], seen_c[middle, -3:])
    is_plate = (
        np.ptp(inner_c.reshape(2, quarter, 2, quarter).mean((1, 3))) < MAX_SLOPE_K
        and inner_c.std() < MAX_SPREAD_K
        and all(level_c - np.median(flank) > MIN_EDGE_K for flank in flanks_c)
        and abs(level_c - body.temperature_c) < MAX_OFFSET_K
    )
    return float(np.median(seen[middle, middle])) if is_plate else None


def true_radiance(body: BlackBody, mirrored: float) -> float:
    return float(body.emissivity * band_radiance(body.temperature_c) + (1 - body.emissivity) * mirrored)


def _rectified(radiance: Array, camera: Camera, body: BlackBody) -> Array:
    side = CELLS + 2 * (MARGIN_CELLS + SEARCH_CELLS)
    along_mm = (np.arange(side) - (side - 1) / 2) * body.size_mm / CELLS
    on_plate_mm = np.stack([*np.meshgrid(along_mm, along_mm), np.zeros((side, side))], -1)
    places_px = np.nan_to_num(camera.project(body.rig_from_plate.apply(on_plate_mm))).astype(np.float32)
    x, y = places_px[..., 0], places_px[..., 1]
    return cv2.remap(radiance, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _best_match(rectified: Array) -> Array:
    square = np.pad(np.ones((CELLS, CELLS), np.float32), MARGIN_CELLS)
    left, top = cv2.minMaxLoc(cv2.matchTemplate(rectified, square, cv2.TM_CCOEFF_NORMED))[3]
    return rectified[top : top + len(square), left : left + len(square)]
