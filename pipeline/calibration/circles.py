"""Circles of either polarity and any size, as the ellipses that a camera makes of them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from eyeshine.hardware.support.arrays import Array

THRESHOLDS = 24
MIN_AREA_PX2 = 14.0
MAX_ROUGHNESS = 0.05  # of a contour about its ellipse, as a share of the radius
MAX_ELONGATION = 4.0
MAX_SWELLING = 2.5  # of a blurred circle's radius from its edge to the outermost threshold (assumed)
MAX_BLOBS = 4000
EDGE_RAYS = 48


@dataclass(frozen=True, eq=False)
class Blob:
    centre_px: Array
    axes_px: Array  # maps the unit circle onto the ellipse

    @property
    def radius_px(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.axes_px))))


def dark_blobs(image: Array) -> list[Blob]:
    """Ellipses that keep their place over several thresholds, each once, drawn where its edge is steepest."""
    smooth = cv2.GaussianBlur(image, (0, 0), 0.8)
    gradient = np.hypot(*np.gradient(smooth))
    darkest, lightest = np.percentile(smooth, [0.2, 99.8])
    even = np.linspace(darkest, lightest, THRESHOLDS + 2)[1:-1]
    found, steepness = [], []
    # The quantiles serve a faint board beside something much brighter.
    for threshold in (*even, *np.percentile(smooth[::3, ::3], np.linspace(4, 96, THRESHOLDS // 2))):
        contours, _ = cv2.findContours(
            (smooth < threshold).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
        )
        # Outer borders run anticlockwise; the others are light holes.
        outer = [
            c[:, 0] for c in contours if len(c) >= 10 and -cv2.contourArea(c, oriented=True) >= MIN_AREA_PX2
        ]
        for contour in outer:
            if blob := _ellipse_along(contour, image.shape):
                found.append(blob)
                steepness.append(gradient[contour[:, 1], contour[:, 0]].mean())
    if not found:
        return []
    centres = np.array([blob.centre_px for blob in found])
    radii = np.array([blob.radius_px for blob in found])
    tree, taken, stable = KDTree(centres), np.zeros(len(found), bool), []
    for index in np.argsort(steepness)[::-1]:
        if not taken[index]:
            same = np.array(tree.query_ball_point(centres[index], 0.5 * radii[index]))
            same = same[~taken[same] & (np.abs(np.log(radii[same] / radii[index])) < np.log(MAX_SWELLING))]
            taken[same] = True
            if len(same) >= 2:
                stable.append((len(same), found[index]))
    return [blob for _, blob in sorted(stable, key=lambda pair: -pair[0])[:MAX_BLOBS]]


def edge_points_px(image: Array, blob: Blob) -> Array:
    """Round a dark blob, where the grey is halfway between that just inside and just outside."""
    turn = np.linspace(0, 2 * np.pi, EDGE_RAYS, endpoint=False)
    outward = np.column_stack([np.cos(turn), np.sin(turn)]) @ blob.axes_px.T
    radii = np.linalg.norm(outward, axis=1, keepdims=True)
    along = radii + np.linspace(-1, 1, 25) * np.minimum(0.6 * radii, 3 + 0.06 * radii)
    samples = blob.centre_px + along[..., None] * (outward / radii)[:, None]
    profiles = ndimage.map_coordinates(image, [samples[..., 1], samples[..., 0]], order=1, mode="nearest")
    inside, outside = profiles[:, :3].mean(1, keepdims=True), profiles[:, -3:].mean(1, keepdims=True)
    # The dark share of the profile's middle places the edge with less noise than one crossing would.
    dark = np.clip(1.4 * (outside - profiles) / np.maximum(outside - inside, 1e-9) - 0.2, 0, 1)
    edges = along[:, :1] + np.trapezoid(dark, along, axis=1)[:, None]
    return blob.centre_px + edges * outward / radii


def circle_through(points: Array) -> tuple[Array, Array]:
    """Centres and radii of circles (..., points, 2), with the points that stray from each counting little."""
    origin, weights = points.mean(-2, keepdims=True), np.ones(points.shape[:-1])
    design = np.concatenate([2 * (points - origin), weights[..., None]], -1)
    squares = ((points - origin) ** 2).sum(-1)
    for _ in range(3):
        weighted = np.swapaxes(design * weights[..., None], -1, -2)
        solution = np.linalg.solve(weighted @ design, weighted @ squares[..., None])[..., 0]
        misses = np.abs(squares - (design @ solution[..., None])[..., 0])
        weights = 1 / (1 + (misses / (4 * np.median(misses, axis=-1, keepdims=True) + 1e-12)) ** 2)
    return origin[..., 0, :] + solution[..., :2], np.sqrt(solution[..., 2] + (solution[..., :2] ** 2).sum(-1))


def _ellipse_along(contour: Array, shape: tuple[int, ...]) -> Blob | None:
    if contour.min() == 0 or (contour.max(0) >= np.subtract(shape[::-1], 1)).any():
        return None
    centre, diameters, angle_deg = cv2.fitEllipse(contour)
    if not 2 < min(diameters) <= max(diameters) < MAX_ELONGATION * min(diameters):
        return None
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    turn, radii = np.array([[cos, -sin], [sin, cos]]), np.array(diameters) / 2
    roughness = np.std(np.linalg.norm((contour - centre) @ turn / radii, axis=1))
    is_smooth = roughness < MAX_ROUGHNESS + 0.3 / radii.min()
    return Blob(np.array(centre), turn * (radii + 0.5)) if is_smooth else None
