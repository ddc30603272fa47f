"""The frontal view: a head's surface, projected into an image and sampled (Hassner et al. 2015)."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.reference import reference_head

# Soft symmetry. Crowding is how many frontal pixels share a place in the thermal image; 1 is face on.
CROWDING_SIGMA_PX = 5.0
MIN_IMBALANCE = 0.08  # between the halves' mean crowding
EYE_RADIUS_PX = 9.0

# The depth test.
DEPTH_CELL_MM, DEPTH_TOLERANCE_MM = 2.5, 7.0
FACING_COSINES = (0.15, 0.5)  # from unusable to fully usable
_MAX_CELLS_ACROSS = 256


def with_soft_symmetry(image: Array, camera: Camera, rig_from_head: Transform) -> Array:
    """Section 2.E: the mean of the raw view and one whose worse half leans on the mirror of the better."""
    surface = reference_head().surface_mm
    raw, local = _sampled(image, camera, rig_from_head, surface)
    on_head = np.isfinite(raw)
    cells = _cells(local[:, on_head], 2 * FRONTAL_CAMERA.translation_mm[2] / FRONTAL_CAMERA.fx_px)
    counts = np.zeros(raw.shape)
    counts[on_head] = np.bincount(cells)[cells] / 4
    crowding = cv2.GaussianBlur(counts, (0, 0), CROWDING_SIGMA_PX)
    crowding /= cv2.GaussianBlur(on_head.astype(float), (0, 0), CROWDING_SIGMA_PX) + 1e-6

    rows, columns = np.indices(raw.shape)
    leftward = columns - FRONTAL_CAMERA.cx_px
    imbalance = (counts * np.sign(leftward)).sum() / (counts.sum() + 1e-6)
    if abs(imbalance) < MIN_IMBALANCE:
        return raw
    worse_half = np.clip(0.5 + np.sign(imbalance) * leftward / 8, 0, 1)
    mirrored_share = worse_half * (1 - np.exp(-1.5 * np.maximum(crowding - 1, 0)))
    for x, y in FRONTAL_CAMERA.project(reference_head().points_mm(EYES)):
        mirrored_share *= 1 - np.exp(-((np.hypot(columns - x, rows - y) / EYE_RADIUS_PX) ** 4))
    return (raw + _mirrored_in(raw, mirrored_share)) / 2


def with_depth_test(image: Array, camera: Camera, rig_from_head: Transform, surface_mm: Array) -> Array:
    """What the head hides from the camera, or shows only at a grazing angle, comes from the other side."""
    raw, unhidden, facing = surface_view(image, camera, rig_from_head, surface_mm)
    usable = unhidden * ((facing - FACING_COSINES[0]) / (FACING_COSINES[1] - FACING_COSINES[0])).clip(0, 1)
    usable = cv2.GaussianBlur(usable, (0, 0), 2.0)
    mirror = usable[:, ::-1]
    return _mirrored_in(raw, np.clip(1.3 * (mirror - usable) / (mirror + 1e-3), 0, 1))


def surface_view(
    image: Array, camera: Camera, rig_from_head: Transform, surface_mm: Array
) -> tuple[Array, Array, Array]:
    """The image on the surface, 1 where the head does not hide it, and the cosine of the view angle."""
    raw, local = _sampled(image, camera, rig_from_head, surface_mm)
    on_head = np.isfinite(raw)
    cells, depths = _cells(local[:, on_head], DEPTH_CELL_MM), local[2, on_head]
    nearest = np.full(cells.max(initial=0) + 1, np.inf, np.float32)
    np.minimum.at(nearest, cells, depths)
    unhidden = np.zeros_like(raw)
    unhidden[on_head] = depths < nearest[cells] + DEPTH_TOLERANCE_MM
    down, across = np.gradient(local, axis=(1, 2))
    normals = down[[1, 2, 0]] * across[[2, 0, 1]] - down[[2, 0, 1]] * across[[1, 2, 0]]
    facing = np.nan_to_num(
        -(normals * local).sum(0) / np.sqrt((normals**2).sum(0) * (local**2).sum(0) + 1e-9)
    )
    return raw, unhidden, facing


def _sampled(
    image: Array, camera: Camera, rig_from_head: Transform, surface_mm: Array
) -> tuple[Array, Array]:
    """Eqs. 8 and 9, with the camera's own distortion; and the surface (3, rows, columns) in its frame."""
    pose = camera.camera_from_rig @ rig_from_head
    local = pose.rotation @ surface_mm.reshape(-1, 3).T + pose.translation_mm[:, None]
    local = local.astype(np.float32).reshape(3, *surface_mm.shape[:2])
    places = np.nan_to_num(np.array(camera.distort_xy(local[0] / local[2], local[1] / local[2]), np.float32))
    raw = cv2.remap(np.asarray(image, np.float32), *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return raw + 0 * local[2], local  # NaN beside the head


def _cells(local_mm: Array, cell_mm: float) -> Array:
    """A number for each point of (3, n), shared by those that the camera sees in the same place."""
    places = local_mm[:2] * (local_mm[2].mean() / cell_mm / local_mm[2])
    columns, rows = (places - places.min(1, keepdims=True)).clip(0, _MAX_CELLS_ACROSS - 1).astype(np.int64)
    return rows * _MAX_CELLS_ACROSS + columns


def _mirrored_in(raw: Array, share: Array) -> Array:
    return raw + share * np.nan_to_num(raw[:, ::-1] - raw)
