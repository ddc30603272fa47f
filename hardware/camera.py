"""A pinhole camera with Brown-Conrady distortion, in OpenCV's conventions."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from hardware.documents import Settings
from hardware.geometry import Array, Transform, unit

MAX_SIDE_PX = 4096
_NEWTON_STEPS = 30


class Camera(Settings):
    width_px: int = Field(ge=1, le=MAX_SIDE_PX)
    height_px: int = Field(ge=1, le=MAX_SIDE_PX)
    fx_px: float = Field(gt=0)
    fy_px: float = Field(gt=0)
    cx_px: float
    cy_px: float
    k1: float = 0.0
    k2: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k3: float = 0.0
    # camera_from_rig, as OpenCV's stereo calibration gives it. The translation is not the camera's position.
    rotation_rad: tuple[float, float, float] = (0.0, 0.0, 0.0)
    translation_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _lens_is_one_to_one(self) -> Self:
        corners = np.array([[0, 0], [self.width_px - 1, self.height_px - 1]])
        reach = np.hypot(*np.abs((corners - self.principal_px) / self.focal_px).max(0))
        radii = np.linspace(0, 3 * reach, 600)
        distorted = radii * self._radial(radii**2)
        rising = np.logical_and.accumulate(np.diff(distorted) > 0)
        if not (distorted[1:][rising] >= reach).any():
            raise ValueError("the distortion k1, k2, k3 folds back inside the image")
        return self

    def changed(self, **fields: object) -> "Camera":
        """A copy that is not validated again, for cameras derived from a valid one."""
        current = {name: getattr(self, name) for name in Camera.model_fields}
        return Camera.model_construct(None, **(current | fields))

    def mounted(self, camera_from_rig: Transform) -> "Camera":
        rotation, translation = camera_from_rig.as_rotvec().tolist(), camera_from_rig.translation_mm.tolist()
        return self.changed(rotation_rad=tuple(rotation), translation_mm=tuple(translation))

    def as_opencv(self) -> tuple[Array, Array]:
        """The camera matrix and the distortion coefficients."""
        matrix = np.array([[self.fx_px, 0, self.cx_px], [0, self.fy_px, self.cy_px], [0, 0, 1]])
        return matrix, np.array([[self.k1, self.k2, self.p1, self.p2, self.k3]])

    @cached_property
    def camera_from_rig(self) -> Transform:
        return Transform.from_rotvec(self.rotation_rad, self.translation_mm)

    @property
    def centre_mm(self) -> Array:
        return self.camera_from_rig.inverse().translation_mm

    @property
    def focal_px(self) -> Array:
        return np.array([self.fx_px, self.fy_px])

    @property
    def principal_px(self) -> Array:
        return np.array([self.cx_px, self.cy_px])

    @property
    def shape(self) -> tuple[int, int]:
        return self.height_px, self.width_px

    def project(self, points_mm: ArrayLike) -> Array:
        """Pixels (..., 2) of points (..., 3) in the rig frame."""
        local = self.camera_from_rig.apply(points_mm)
        return self.distort(local[..., :2] / local[..., 2:])

    def sees(self, points_mm: ArrayLike, margin_px: float = 0.0) -> Array:
        """Whether points are in front of the camera and at least a margin inside its image."""
        local = self.camera_from_rig.apply(points_mm)
        plane = local[..., :2] / np.maximum(local[..., 2:], 1e-9)
        pixels = self.distort(plane)
        limit = np.array([self.width_px, self.height_px]) - 0.5 - margin_px
        inside = ((pixels >= margin_px - 0.5) & (pixels <= limit)).all(-1)
        # Far outside the field, the polynomial can fold points back into the image.
        unfolded = self._radial((plane**2).sum(-1)) > 0.5
        return inside & unfolded & (local[..., 2] > 0)

    def distort(self, plane: Array) -> Array:
        """Pixels of points (..., 2) on the ideal image plane z = 1."""
        return np.stack(self.distort_xy(plane[..., 0], plane[..., 1]), -1)

    def distort_xy(self, x: Array, y: Array) -> tuple[Array, Array]:
        bent_x, bent_y = self._bend(x, y)
        return bent_x * self.fx_px + self.cx_px, bent_y * self.fy_px + self.cy_px

    def undistort(self, pixels: ArrayLike) -> Array:
        """The inverse of `distort`, by Newton's method run to convergence."""
        target = (np.asarray(pixels, float) - self.principal_px) / self.focal_px
        target_x, target_y = target[..., 0], target[..., 1]
        shrink = np.maximum(self._radial(target_x**2 + target_y**2), 0.7)
        x, y = target_x / shrink, target_y / shrink
        for _ in range(_NEWTON_STEPS):
            bent_x, bent_y = self._bend(x, y)
            miss_x, miss_y = bent_x - target_x, bent_y - target_y
            if not x.size or (miss_x**2 + miss_y**2).max() < 1e-18:
                break
            r2 = x * x + y * y
            radial, slope = self._radial(r2), self.k1 + r2 * (2 * self.k2 + 3 * self.k3 * r2)
            xx = radial + 2 * x * x * slope + 2 * self.p1 * y + 6 * self.p2 * x
            yy = radial + 2 * y * y * slope + 6 * self.p1 * y + 2 * self.p2 * x
            xy = 2 * (x * y * slope + self.p1 * x + self.p2 * y)
            determinant = xx * yy - xy * xy
            x, y = (
                x - (yy * miss_x - xy * miss_y) / determinant,
                y - (xx * miss_y - xy * miss_x) / determinant,
            )
        return np.stack([x, y], -1)

    def rays(self, pixels: ArrayLike) -> Array:
        """Unit directions (..., 3) through pixels, in the rig frame."""
        plane = self.undistort(pixels)
        return unit(np.concatenate([plane, np.ones_like(plane[..., :1])], -1)) @ self.camera_from_rig.rotation

    def window(
        self, left_px: float, top_px: float, width_px: int, height_px: int, zoom: float = 1
    ) -> "Camera":
        """The camera whose image starts at a pixel of this one, with pixels `zoom` times finer."""
        return self.changed(
            width_px=width_px,
            height_px=height_px,
            fx_px=self.fx_px * zoom,
            fy_px=self.fy_px * zoom,
            cx_px=(self.cx_px - left_px + 0.5) * zoom - 0.5,
            cy_px=(self.cy_px - top_px + 0.5) * zoom - 0.5,
        )

    def _radial(self, r2: Array) -> Array:
        return 1 + r2 * (self.k1 + r2 * (self.k2 + r2 * self.k3))

    def _bend(self, x: Array, y: Array) -> tuple[Array, Array]:
        r2 = x * x + y * y
        radial = self._radial(r2)
        bent_x = x * radial + 2 * self.p1 * x * y + self.p2 * (r2 + 2 * x * x)
        bent_y = y * radial + 2 * self.p2 * x * y + self.p1 * (r2 + 2 * y * y)
        return bent_x, bent_y
