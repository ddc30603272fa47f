"""Where in a thermal frame faces may be. The landmark network has the last word on each."""

import cv2
import numpy as np
from scipy.special import expit

from hardware.geometry import Array
from pipeline.crops import Crop
from pipeline.fused.landmarks import CROP_MM_PER_PX, CROP_PX
from pipeline.networks import run_network

INPUT_SHAPE, STRIDE_PX = (128, 160), 4
TYPICAL_PX_PER_MM = 0.17  # the network gives the logarithm of the scale over this
MIN_SCORE = 0.1
MAX_CANDIDATES = 12


def propose_faces(thermal: Array) -> list[Crop]:
    """Crops for the landmark network, the likeliest first."""
    shrink = max(np.divide(thermal.shape, INPUT_SHAPE))
    small = cv2.resize(
        thermal.astype(np.float32), None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA
    )
    padded = np.pad(small, [(0, missing) for missing in np.subtract(INPUT_SHAPE, small.shape)], "edge")
    logits, across, down, log_scales = run_network("detector", padded[None, None])[0][0]
    peaks = (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (expit(logits) > MIN_SCORE)
    crops = []
    for row, column in sorted(np.argwhere(peaks).tolist(), key=lambda cell: -logits[*cell])[:MAX_CANDIDATES]:
        cells = np.array([column + across[row, column], row + down[row, column]])
        px_per_mm = TYPICAL_PX_PER_MM * float(np.exp(log_scales[row, column].clip(-2, 2))) * shrink
        crops.append(Crop((cells + 0.5) * STRIDE_PX * shrink - 0.5, CROP_MM_PER_PX * px_per_mm, 0.0, CROP_PX))
    return crops
