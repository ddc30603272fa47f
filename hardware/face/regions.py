"""The regions of a face whose temperatures are stated, alike in a result and its truth."""

from collections.abc import Mapping

import cv2
import numpy as np

from eyeshine.hardware.face.landmarks import FRONTAL_CAMERA
from eyeshine.hardware.support.arrays import Array

CANTHI, CHEEKS = ("right_inner_canthus", "left_inner_canthus"), ("right_cheek", "left_cheek")
REGIONS = (*CANTHI, "forehead", "nose", *CHEEKS, "mouth")
WARMER_CANTHUS = "inner_canthus"

FRONTAL_MM_PER_PX = FRONTAL_CAMERA.translation_mm[2] / FRONTAL_CAMERA.fx_px
SPOT_PX = 3  # a canthus's temperature is that of its warmest square of this side


def region_masks(landmarks_mm: Mapping[str, Array]) -> dict[str, Array]:
    """Each region's pixels in the frontal view, from landmarks in the head frame."""
    at = landmarks_mm
    masks = {
        "forehead": ellipse(0.35 * at["glabella"] + 0.65 * at["forehead"], (20, 9)),
        "nose": ellipse(at["nose_tip"], (5, 5)),
        "mouth": ellipse((at["upper_lip"] + at["lower_lip"]) / 2, (18, 8)),
    }
    for side, inward_mm in (("right", 2), ("left", -2)):
        masks[f"{side}_inner_canthus"] = ellipse(at[f"{side}_eye_inner"] + (inward_mm, 0, 0), (7, 7))
        corners_mm = [at[f"{side}_{name}"] for name in ("cheekbone", "cheek", "nose_wing")]
        masks[f"{side}_cheek"] = ellipse(np.mean(corners_mm, axis=0), (10, 10))
    return {name: masks[name] for name in REGIONS}


def ellipse(centre_mm: Array, radii_mm: tuple[float, float]) -> Array:
    rows, columns = np.ogrid[: FRONTAL_CAMERA.height_px, : FRONTAL_CAMERA.width_px]
    (x, y), (across, down) = FRONTAL_CAMERA.project(centre_mm), np.divide(radii_mm, FRONTAL_MM_PER_PX)
    return ((columns - x) / across) ** 2 + ((rows - y) / down) ** 2 <= 1


def region_c(region: str, frontal_c: Array, mask: Array) -> float:
    """The mean, or for a canthus the warmest spot. The mask must have a pixel."""
    if region not in CANTHI:
        return float(frontal_c[mask].mean())
    sums, counts = (
        cv2.blur(np.where(mask, each, 0).astype(np.float32), (SPOT_PX, SPOT_PX)) for each in (frontal_c, 1)
    )
    whole = mask & (counts > 0.99 * counts[mask].max())
    return float((sums[whole] / counts[whole]).max())
