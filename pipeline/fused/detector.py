"""Faces in a frame: a heat map proposes them, and a second network looks at each more closely."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from scipy.special import expit

from eyeshine.hardware.camera import Band
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, CROP_PX
from eyeshine.pipeline.networks import run_network

INPUT_SHAPE, STRIDE_PX = (128, 160), 4
TYPICAL_PX_PER_MM = 0.17  # the network gives the logarithm of the scale over this
MIN_SCORE = 0.1
MAX_CANDIDATES = 16
VERIFIER_PX, VERIFIER_MM_PER_PX = 48, 5.5
MIN_LOG_ODDS = -3.0  # low, since the landmark network has its say after

Proposal = tuple[Crop, float]  # a crop for the landmark network, and the evidence for a face in it


def propose_faces(
    band: Band, image: Array, zoom: float = 1.0, heat_maps: Callable[[Array], Array] | None = None
) -> list[Proposal]:
    """The likeliest first. `heat_maps` stands for the shipped network while another is being trained."""
    shrink = max(np.divide(image.shape, INPUT_SHAPE)) / zoom
    method = cv2.INTER_AREA if shrink >= 1 else cv2.INTER_LINEAR
    small = cv2.resize(image.astype(np.float32), None, fx=1 / shrink, fy=1 / shrink, interpolation=method)
    missing = np.subtract(INPUT_SHAPE, small.shape)
    margin = missing // 2 * (zoom < 1)
    edges = np.column_stack([margin, missing - margin])
    padded = (
        np.pad(small, edges, constant_values=np.percentile(small, 10))
        if zoom < 1
        else np.pad(small, edges, "edge")
    )
    padded = padded[None, None]
    logits, across, down, log_scales = (
        heat_maps(padded) if heat_maps else run_network(f"detector_{band}", padded)[0]
    )[0]
    peaks = (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (expit(logits) > MIN_SCORE)
    proposals = []
    for row, column in sorted(np.argwhere(peaks).tolist(), key=lambda cell: -logits[*cell])[:MAX_CANDIDATES]:
        cells = np.array([column + across[row, column], row + down[row, column]])
        px_per_mm = TYPICAL_PX_PER_MM * float(np.exp(log_scales[row, column].clip(-2, 2))) * shrink
        centre_px = ((cells + 0.5) * STRIDE_PX - margin[::-1]) * shrink - 0.5
        crop = Crop(centre_px, CROP_MM_PER_PX * px_per_mm, 0.0, CROP_PX)
        proposals.append((crop, float(expit(logits[row, column]))))
    return proposals


def verified(band: Band, image: Array, proposals: list[Proposal]) -> list[Proposal]:
    """The proposals that may be faces, each with the log odds that both networks together give it."""
    if not proposals:
        return []
    log_odds = 2 * np.log(np.array([score for _, score in proposals]) / 0.3)
    if band == "thermal":  # a NIR face has so much detail that the landmark network can judge it alone
        images = np.array([with_surroundings(crop, VERIFIER_PX).cut(image) for crop, _ in proposals])
        log_odds += run_network("verifier", images[:, None])[0]
    return [(crop, float(c)) for (crop, _), c in zip(proposals, log_odds, strict=True) if c > MIN_LOG_ODDS]


def with_surroundings(crop: Crop, size_px: int) -> Crop:
    return replace(crop, step_px=crop.step_px * VERIFIER_MM_PER_PX / CROP_MM_PER_PX, size_px=size_px)
