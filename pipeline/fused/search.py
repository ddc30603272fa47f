"""Shows a calibrated camera's frame to the detector upright, and at the scales at which it knows faces."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop, angle_of, is_plain_view
from eyeshine.pipeline.fused.detector import INPUT_SHAPE, MAX_CANDIDATES, Proposal, propose_faces
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, crop_round

NEAREST_MM, FARTHEST_MM = 400.0, 2500.0
KNOWN_PX_PER_MM = (0.053, 0.55)  # in the detector's input, as it was trained
LEAST_PX_PER_MM = {"nir": 0.25, "thermal": 0.12}  # in the frame; a smaller face is not worth a finer search
MAX_LEAN_RAD = np.radians(15)  # of an upright person in the image, before the image is turned
_FINE_PX_PER_MM, _TILE_OVERLAP_PX = 0.065, 32


def proposals_in(camera: Camera, pixels: Array) -> list[Proposal]:
    """The likeliest first."""
    lean_rad = angle_of(camera.camera_from_rig.rotation[:2, 1]) - np.pi / 2
    lean_rad = lean_rad if np.cos(lean_rad) < np.cos(MAX_LEAN_RAD) else 0.0
    whole = float(max(np.divide(pixels.shape, INPUT_SHAPE)))
    found = []
    for shrink in _shrinks(camera, whole):
        if shrink >= whole and not lean_rad:
            found += propose_faces(camera.band, pixels, zoom=whole / shrink)
        else:
            found += _in_tiles(camera, pixels, shrink, lean_rad)
    likeliest = sorted(found, key=lambda proposal: -proposal[1])[:MAX_CANDIDATES]
    return [(_upright(camera, crop, bool(lean_rad)), score) for crop, score in likeliest]


def _shrinks(camera: Camera, whole: float) -> list[float]:
    """`whole` fits the frame into the detector. Others are for faces that are then too small or large."""
    smallest = max(camera.fx_px / FARTHEST_MM, LEAST_PX_PER_MM[camera.band])
    largest = min(camera.fx_px / NEAREST_MM, min(camera.shape) / 170)  # a face that fills the frame
    shrinks = [whole]
    if smallest / whole < KNOWN_PX_PER_MM[0]:
        shrinks.append(smallest / _FINE_PX_PER_MM)
    if largest / whole > KNOWN_PX_PER_MM[1]:
        shrinks.append(2 * whole)
    return shrinks


def _in_tiles(camera: Camera, pixels: Array, shrink: float, lean_rad: float) -> Iterator[Proposal]:
    method = cv2.INTER_AREA if shrink >= 1 else cv2.INTER_LINEAR
    small = cv2.resize(pixels.astype(np.float32), None, fx=1 / shrink, fy=1 / shrink, interpolation=method)
    turned = Crop((np.array(small.shape[::-1]) - 1) / 2, 1.0, lean_rad, 1)
    extent_px, tile_px = np.abs(turned.axes.T) @ small.shape[::-1], np.array(INPUT_SHAPE[::-1])
    spare_px = np.maximum(extent_px - tile_px, 0)
    counts = 1 + np.ceil(spare_px.round() / (tile_px - _TILE_OVERLAP_PX)).astype(int)
    across, down = (
        np.linspace(-spare / 2, spare / 2, count) for spare, count in zip(spare_px, counts, strict=True)
    )
    background = float(np.percentile(small, 10))
    for middle_px in np.stack(np.meshgrid(across, down), -1).reshape(-1, 2):
        origin_px = turned.to_frame(middle_px - (tile_px - 1) / 2)
        matrix, flags = np.column_stack([turned.axes, origin_px]), cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        tile = cv2.warpAffine(small, matrix, INPUT_SHAPE[::-1], flags=flags, borderValue=background)
        for crop, score in propose_faces(camera.band, tile):
            centre_px = (origin_px + turned.axes @ crop.centre_px + 0.5) * shrink - 0.5
            yield replace(crop, centre_px=centre_px, step_px=crop.step_px * shrink), score


def _upright(camera: Camera, crop: Crop, leans: bool) -> Crop:
    """Turned and sheared as an upright face is at that place in the image."""
    centre_mm = camera.centre_mm + camera.rays(crop.centre_px) * camera.fx_px * CROP_MM_PER_PX / crop.step_px
    if not leans and is_plain_view(camera, centre_mm):
        return crop
    upright = crop_round(camera, Transform(translation_mm=centre_mm - FACE_CENTRE_MM))
    return replace(upright, centre_px=crop.centre_px, step_px=crop.step_px)
