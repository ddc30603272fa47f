"""Lens models, in OpenCV's conventions.

A lens maps directions in the camera's frame to bent points: pixels less the principal point, over the focal
length. The ideal image plane is z = 1.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, TypeVar

import numpy as np
from numpy.polynomial import Polynomial

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array

LensKind = Literal["pinhole", "rational", "fisheye"]

# The terms of each model, in the order of OpenCV's distortion coefficients.
LENS_TERMS: dict[LensKind, tuple[str, ...]] = {
    "pinhole": ("k1", "k2", "p1", "p2", "k3"),
    "rational": ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"),
    "fisheye": ("k1", "k2", "k3", "k4"),
}
FIELD_LIMIT_RAD = float(np.radians(85))  # off axis; a margin beyond the widest field supported, 160°
_FISHEYE_HALF_FIELD_RAD = float(np.radians(80))
_PLANE_LIMIT_RAD = float(np.radians(89))  # the ideal image plane has no points at 90°
_POLE_CLEARANCE = 0.95  # of a pole's radius: nearer than this, the curve describes no real lens (assumed)
_NEWTON_STEPS = 30
_TABLE_SIZE = 512

Pair = tuple[Array, Array]
_Values = TypeVar("_Values", float, Array)


@dataclass(frozen=True)
class BrownLens:
    """Brown-Conrady distortion. With k4, k5 or k6 it is OpenCV's rational model."""

    k1: float = 0.0
    k2: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k3: float = 0.0
    k4: float = 0.0
    k5: float = 0.0
    k6: float = 0.0

    def bend(self, x: Array, y: Array) -> Pair:
        """Bent points of points on the ideal image plane."""
        r2 = x * x + y * y
        radial = self._radial(r2)
        bent_x = x * radial + 2 * self.p1 * x * y + self.p2 * (r2 + 2 * x * x)
        bent_y = y * radial + 2 * self.p2 * x * y + self.p1 * (r2 + 2 * y * y)
        return bent_x, bent_y

    def project(self, local: Array) -> Pair:
        plane = local[..., :2] / local[..., 2:]
        return self.bend(plane[..., 0], plane[..., 1])

    def admits(self, local: Array) -> Array:
        """Whether the model holds for points. Far outside the field it folds them back into the image."""
        r2 = (local[..., 0] ** 2 + local[..., 1] ** 2) / np.maximum(local[..., 2], 1e-9) ** 2
        before_tangential_fold = self._radial(r2) ** 2 > 36 * (self.p1**2 + self.p2**2) * r2
        return (local[..., 2] > 0) & (r2 < self._fold_radius**2) & before_tangential_fold

    def unbend(self, bent_x: Array, bent_y: Array) -> Pair:
        """The inverse of `bend`. Points that the lens does not reach are put where it ends."""
        if self._is_rational:
            return self._unbend_from_table(bent_x, bent_y)
        shrink = np.maximum(self._radial(bent_x**2 + bent_y**2), 0.7)
        x, y, converged = self._newton(bent_x / shrink, bent_y / shrink, bent_x, bent_y)
        if converged and (x * x + y * y < self._fold_radius**2).all():
            return x, y
        return self._unbend_from_table(bent_x, bent_y)

    def directions(self, bent_x: Array, bent_y: Array) -> Array:
        x, y = self.unbend(bent_x, bent_y)
        return unit(np.stack([x, y, np.ones_like(x)], -1))

    def jacobian(self, local: Array) -> Array:
        """The derivative (..., 2, 3) of `project`."""
        depth = local[..., 2]
        x, y = local[..., 0] / depth, local[..., 1] / depth
        xx, xy, yy = self._slopes(x, y)
        rows = [np.stack([by_x, by_y, -by_x * x - by_y * y], -1) for by_x, by_y in ((xx, xy), (xy, yy))]
        return np.stack(rows, -2) / depth[..., None, None]

    def is_one_to_one(self, bent_radius: float) -> bool:
        """Whether the lens reaches this far from the axis before it folds back or meets a pole."""
        return self._fold_radius * self._radial(self._fold_radius**2) >= bent_radius

    @cached_property
    def field_radius(self) -> float:
        """How far from the axis bent points lie within the field."""
        radius = min(self._fold_radius, float(np.tan(FIELD_LIMIT_RAD)))
        return radius * self._radial(radius**2)

    @property
    def _is_rational(self) -> bool:
        return bool(self.k4 or self.k5 or self.k6)

    @cached_property
    def _fold_radius(self) -> float:
        """On the ideal image plane, where the radial curve stops rising."""
        above, below = Polynomial([1, self.k1, self.k2, self.k3]), Polynomial([1, self.k4, self.k5, self.k6])
        slope = above * below + Polynomial([0, 2]) * (above.deriv() * below - above * below.deriv())
        widest = float(np.tan(_PLANE_LIMIT_RAD))
        return min(_first_zero(slope, widest), _POLE_CLEARANCE * _first_zero(below, 2 * widest))

    def _radial(self, r2: _Values) -> _Values:
        above = 1 + r2 * (self.k1 + r2 * (self.k2 + r2 * self.k3))
        return above / self._denominator(r2) if self._is_rational else above

    def _denominator(self, r2: _Values) -> _Values:
        return 1 + r2 * (self.k4 + r2 * (self.k5 + r2 * self.k6))

    def _slopes(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """The entries xx, xy and yy of the derivative of `bend`, which is symmetric."""
        r2 = x * x + y * y
        radial, slope = self._radial(r2), self.k1 + r2 * (2 * self.k2 + 3 * self.k3 * r2)
        if self._is_rational:
            slope_below = self.k4 + r2 * (2 * self.k5 + 3 * self.k6 * r2)
            slope = (slope - radial * slope_below) / self._denominator(r2)
        xx = radial + 2 * x * x * slope + 2 * self.p1 * y + 6 * self.p2 * x
        yy = radial + 2 * y * y * slope + 6 * self.p1 * y + 2 * self.p2 * x
        return xx, 2 * (x * y * slope + self.p1 * x + self.p2 * y), yy

    def _newton(self, x: Array, y: Array, target_x: Array, target_y: Array) -> tuple[Array, Array, bool]:
        with np.errstate(all="ignore"):  # where there is no solution, the steps run away
            for _ in range(_NEWTON_STEPS):
                bent_x, bent_y = self.bend(x, y)
                miss_x, miss_y = bent_x - target_x, bent_y - target_y
                if not x.size or (miss_x**2 + miss_y**2).max() < 1e-18:
                    return x, y, True
                xx, xy, yy = self._slopes(x, y)
                determinant = xx * yy - xy * xy
                x = x - (yy * miss_x - xy * miss_y) / determinant
                y = y - (xx * miss_y - xy * miss_x) / determinant
        return x, y, False

    def _unbend_from_table(self, bent_x: Array, bent_y: Array) -> Pair:
        """Newton's method from the inverse of the radial curve, which keeps it short of a fold."""
        radii = np.tan(np.linspace(0, np.arctan(self._fold_radius), _TABLE_SIZE))
        bent_radius = np.maximum(np.hypot(bent_x, bent_y), 1e-12)
        scale = np.interp(bent_radius, radii * self._radial(radii**2), radii) / bent_radius
        start_x, start_y = bent_x * scale, bent_y * scale
        x, y, _ = self._newton(start_x, start_y, bent_x, bent_y)
        with np.errstate(all="ignore"):
            back_x, back_y = self.bend(x, y)
            solved = (np.hypot(back_x - bent_x, back_y - bent_y) < 1e-6) & (np.hypot(x, y) <= radii[-1])
        return np.where(solved, x, start_x), np.where(solved, y, start_y)


@dataclass(frozen=True)
class FisheyeLens:
    """OpenCV's fisheye and Kalibr's equidistant model: a polynomial in the angle off axis."""

    k1: float = 0.0
    k2: float = 0.0
    k3: float = 0.0
    k4: float = 0.0

    def bend(self, x: Array, y: Array) -> Pair:
        """Bent points of points on the ideal image plane."""
        return self._project(x, y, 1.0)

    def project(self, local: Array) -> Pair:
        return self._project(local[..., 0], local[..., 1], local[..., 2])

    def admits(self, local: Array) -> Array:
        """Whether points lie within the field."""
        off_axis_rad = np.arctan2(np.hypot(local[..., 0], local[..., 1]), local[..., 2])
        return (local[..., 2] > 0) & (off_axis_rad <= min(self._fold_rad, FIELD_LIMIT_RAD))

    def unbend(self, bent_x: Array, bent_y: Array) -> Pair:
        """The inverse of `bend`. Points beyond 89° are put at 89°."""
        radius = np.maximum(np.hypot(bent_x, bent_y), 1e-12)
        scale = np.tan(np.minimum(self._angle_rad(radius), _PLANE_LIMIT_RAD)) / radius
        return bent_x * scale, bent_y * scale

    def directions(self, bent_x: Array, bent_y: Array) -> Array:
        """True beyond 90° too. Points that the lens does not reach are put where it ends."""
        radius = np.maximum(np.hypot(bent_x, bent_y), 1e-12)
        angle_rad = self._angle_rad(radius)
        scale = np.sin(angle_rad) / radius
        return np.stack([bent_x * scale, bent_y * scale, np.cos(angle_rad)], -1)

    def jacobian(self, local: Array) -> Array:
        """The derivative (..., 2, 3) of `project`."""
        across, depth = local[..., :2], local[..., 2:]
        aside = np.maximum(np.linalg.norm(across, axis=-1, keepdims=True), 1e-12)
        outward, angle_rad = across / aside, np.arctan2(aside, depth)
        # Round the axis a point is scaled as its radius is; away from it, by the slope of the curve.
        scale, slope = self._radius(angle_rad) / aside, self._slope(angle_rad) / (aside**2 + depth**2)
        by_outward_step = np.concatenate([(slope * depth - scale) * outward, -slope * aside], -1)
        return scale[..., None] * np.eye(2, 3) + outward[..., None] * by_outward_step[..., None, :]

    def is_one_to_one(self, bent_radius: float) -> bool:
        """Whether the lens reaches this far from the axis, or 80°, before it folds back."""
        return self._fold_rad >= _FISHEYE_HALF_FIELD_RAD or self._radius(self._fold_rad) >= bent_radius

    @cached_property
    def field_radius(self) -> float:
        """How far from the axis bent points lie within the field."""
        return self._radius(min(self._fold_rad, FIELD_LIMIT_RAD))

    @cached_property
    def _fold_rad(self) -> float:
        return _first_zero(Polynomial([1, 3 * self.k1, 5 * self.k2, 7 * self.k3, 9 * self.k4]), np.pi)

    def _project(self, x: Array, y: Array, z: Array | float) -> Pair:
        aside = np.maximum(np.hypot(x, y), 1e-12)
        scale = self._radius(np.arctan2(aside, z)) / aside
        return x * scale, y * scale

    def _radius(self, angle_rad: _Values) -> _Values:
        a2 = angle_rad * angle_rad
        return angle_rad * (1 + a2 * (self.k1 + a2 * (self.k2 + a2 * (self.k3 + a2 * self.k4))))

    def _slope(self, angle_rad: Array) -> Array:
        a2 = angle_rad * angle_rad
        return 1 + a2 * (3 * self.k1 + a2 * (5 * self.k2 + a2 * (7 * self.k3 + a2 * 9 * self.k4)))

    def _angle_rad(self, radius: Array) -> Array:
        """The inverse of `_radius`: from a table, and then by Newton's method."""
        angles_rad = np.linspace(0, self._fold_rad, _TABLE_SIZE)
        angle_rad = np.interp(radius, self._radius(angles_rad), angles_rad)
        for _ in range(3):
            step = (self._radius(angle_rad) - radius) / np.maximum(self._slope(angle_rad), 1e-6)
            angle_rad = np.clip(angle_rad - np.clip(step, -angles_rad[1], angles_rad[1]), 0, self._fold_rad)
        return angle_rad


Lens = BrownLens | FisheyeLens


@lru_cache(256)  # a camera's windows share its lens, whose fold is found once
def lens_of(kind: LensKind, coefficients: tuple[float, ...]) -> Lens:
    return FisheyeLens(*coefficients) if kind == "fisheye" else BrownLens(*coefficients)


def _first_zero(in_squares: Polynomial, limit: float) -> float:
    """The least x > 0 at which a polynomial in x² that starts at 1 is zero, or else the limit."""
    # The reversed polynomial has the reciprocal roots. It is monic, so tiny high terms do no harm.
    roots = np.roots(in_squares.coef)
    largest = roots.real[np.abs(roots.imag) < 1e-9].max(initial=limit**-2)
    return float(largest**-0.5)
