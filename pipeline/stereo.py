"""Triangulation (Zhou et al., Eqs. 1-4), on undistorted points."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array


def triangulate(*views: tuple[Camera, Array]) -> tuple[Array, Array]:
    """Points (n, 3) in the rig frame from each camera's matches (n, 2), and each one's RMS miss in pixels."""
    equations = []
    for camera, pixels in views:
        pose = camera.camera_from_rig
        projection = np.column_stack([pose.rotation, pose.translation_mm])
        equations.append(projection[:2] - camera.undistort(pixels)[..., None] * projection[2])
    system = np.concatenate(equations, axis=1)
    products = system.swapaxes(1, 2) @ system
    points = -np.linalg.solve(products[:, :3, :3] + 1e-12 * np.eye(3), products[:, :3, 3:])[..., 0]
    squared = [((camera.project(points) - pixels) ** 2).sum(1) for camera, pixels in views]
    return points, np.sqrt(np.mean(squared, axis=0))
