"""One robust least-squares fit of pose, motion, face shape and gaze to everything that was seen.

The cost of the parameters x is

    Σ bands |V (w r) Pᵀ|²  +  Σ pupils |w r|²  +  Σ precision (x - mean)²

where r holds the residuals in expected errors, a row for each view. V and P whiten them across views and
across landmarks, since a network errs alike in both directions. The weights w fall for outliers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from operator import add

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular

from eyeshine.hardware.camera import Band
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.landmarks import Landmarks
from eyeshine.pipeline.fused.parameters import (
    GAZE,
    SHIFT,
    SLACK,
    SPIN,
    TURN,
    VELOCITY,
    CamerasByName,
    HeadState,
    Suspicion,
)
from eyeshine.pipeline.fused.pupils import Pupil
from eyeshine.pipeline.fused.residuals import Observations, linearised
from eyeshine.pipeline.networks import read_arrays

SPIN_SD_RAD_S, VELOCITY_SD_MM_S = np.radians(50), 150.0
GAZE_SD_RAD = np.radians([18, 13])
DRIFT_SD_RAD = np.radians(0.014)  # of a sound calibration; the prior's tails are heavy
KNOCK_SD_RAD = np.radians(20)
# One landmark's errors in two frames go together this much, and less as the views part.
VIEW_CORRELATION, VIEW_REACH_RAD = 0.5, np.radians(50)
PUPIL_SD_PER_SPREAD, PUPIL_FLOOR_PX = 1.25, 0.05
OUTLIER_SPREADS = 3.5
STALE_TURN_RAD, STALE_WEIGHT = 0.01, 0.15
_SETTLED_TURN_RAD, _SETTLED_DRIFT_RAD, _SETTLED_GAZE_RAD = 2e-3, 1e-4, 1e-2
_ITERATIONS = 5


@dataclass(frozen=True, eq=False)
class LandmarkView:
    camera: str
    age_s: float  # the frame's time less the capture's
    landmarks: Landmarks
    readout_s: float = 0.0  # of a rolling shutter, from the first row to the last
    is_lamp_lit: bool = False

    @property
    def points_px(self) -> Array:
        return self.landmarks.points_px


@dataclass(frozen=True, eq=False)
class PupilView:
    camera: str
    age_s: float
    eye: int
    pupil: Pupil
    readout_s: float = 0.0

    @property
    def points_px(self) -> Array:
        return self.pupil.point_px[None]


@dataclass(frozen=True, eq=False)
class _Quadratic:
    """Some evidence's cost near a state: its curvature, and its downhill slope there."""

    information: Array
    gradient: Array

    def __add__(self, other: "_Quadratic") -> "_Quadratic":
        return _Quadratic(self.information + other.information, self.gradient + other.gradient)

    def after(self, step: Array) -> "_Quadratic":
        return _Quadratic(self.information, self.gradient - self.information @ step)


@dataclass(frozen=True, eq=False)
class Fit:
    head: HeadState
    information: Array  # the inverse of the parameters' covariance
    cost: float  # without the pupils, and with no outlier weighted down
    evidence: tuple["_BandEvidence", ...]
    of_landmarks: _Quadratic
    known_shape: Array | None
    # The RMS of residuals that would be 1 if all were as expected: for each band, and for each pupil.
    misfits: tuple[float, ...]
    pupil_misfits: tuple[float, ...] = ()

    @cached_property
    def covariance(self) -> Array:
        return np.linalg.inv(self.information)


def fit_head(
    cameras: CamerasByName,
    start: HeadState,
    views: Sequence[LandmarkView],
    known_shape: Array | None = None,
    suspicion: Suspicion | None = None,
) -> Fit:
    """Gauss-Newton, reweighted against outliers. `known_shape` is from an earlier capture of the face."""
    evidence = tuple(
        _BandEvidence(cameras, band, [view for view in views if view.landmarks.band == band], start)
        for band in dict.fromkeys(view.landmarks.band for view in views)
    )
    head = start.for_cameras(list(dict.fromkeys(view.camera for view in views)), suspicion)
    rough_steps = 3 if suspicion else 1
    for iteration in range(rough_steps + _ITERATIONS):
        is_rough = iteration < rough_steps
        precision, mean = _prior(head, known_shape, is_rough)
        of_landmarks = reduce(add, (each.linearised(cameras, head, not is_rough) for each in evidence))
        cost = float(precision @ (mean - head.values) ** 2) + sum(each.cost for each in evidence)
        information, step = _solved(head, of_landmarks, precision, mean)
        head = head.stepped(step)
        if not is_rough and _is_small(head, step):
            break
    misfits = tuple(each.misfit for each in evidence)
    return Fit(head, information, cost, evidence, of_landmarks.after(step), known_shape, misfits)


def with_pupils(cameras: CamerasByName, fit: Fit, pupils: Sequence[PupilView]) -> Fit:
    """Goes on from what `fit_head` gave. The head moves too little for the landmarks to be redone."""
    head, of_landmarks = fit.head, fit.of_landmarks
    spreads_px = np.array([view.pupil.spread_px for view in pupils])
    sds_px = np.hypot(PUPIL_SD_PER_SPREAD * spreads_px, PUPIL_FLOOR_PX)
    observed = _observed(
        cameras, pupils, [[view.eye] for view in pupils], np.eye(2) / sds_px[:, None, None, None]
    )
    for iteration in range(_ITERATIONS):
        residuals, jacobian = linearised(head, cameras, observed)
        misfits = np.linalg.norm(residuals[:, 0], axis=1)
        weights = 1 / (1 + (misfits / 2.5) ** 2) if iteration else np.ones_like(misfits)
        rows = jacobian.reshape(residuals.size, -1)
        weighted = rows.T * weights.repeat(2)
        evidence = of_landmarks + _Quadratic(weighted @ rows, weighted @ residuals.ravel())
        information, step = _solved(head, evidence, *_prior(head, fit.known_shape, is_rough=False))
        before, head = head, head.stepped(step)
        step[GAZE] = head.values[GAZE] - before.values[GAZE]  # which may have met its limit
        of_landmarks = of_landmarks.after(step)
        if iteration and _is_small(head, step):
            break
    return replace(
        fit,
        head=head,
        information=information,
        of_landmarks=of_landmarks,
        pupil_misfits=tuple(misfits.tolist()),
    )


def _solved(head: HeadState, evidence: _Quadratic, precision: Array, mean: Array) -> tuple[Array, Array]:
    """The information with the prior's, and the step to the least cost."""
    information = evidence.information + np.diag(precision)
    return information, np.linalg.solve(information, evidence.gradient + precision * (mean - head.values))


def _is_small(head: HeadState, step: Array) -> bool:
    """A step this small leaves a far smaller one."""
    parts = ((TURN, _SETTLED_TURN_RAD), (head.drift, _SETTLED_DRIFT_RAD), (GAZE, _SETTLED_GAZE_RAD))
    return all(np.abs(step[part]).max() < least for part, least in parts)


def _observed(
    cameras: CamerasByName,
    views: Sequence[LandmarkView | PupilView],
    landmarks: ArrayLike,
    errors_by_px: Array,
) -> Observations:
    """`errors_by_px` has a 2x2 matrix for each view and point."""
    names, points_px = [view.camera for view in views], np.array([view.points_px for view in views])
    seen, px_by_plane = np.empty_like(points_px, float), np.empty((len(views), 1, 2, 2))
    for name in set(names):
        own = [index for index, each in enumerate(names) if each == name]
        seen[own] = cameras[name].undistort(points_px[own])
        middles = np.column_stack([seen[own].mean(1), np.ones(len(own))])
        px_by_plane[own, 0] = cameras[name].jacobian(middles)[..., :2]
    # A frame's time is that of its middle row.
    ages_s = [
        view.age_s + view.readout_s * (own_px[:, 1] / cameras[view.camera].height_px - 0.5)
        for view, own_px in zip(views, points_px, strict=True)
    ]
    return Observations(names, np.array(landmarks), np.array(ages_s), seen, errors_by_px @ px_by_plane)


def _prior(head: HeadState, known_shape: Array | None, is_rough: bool) -> tuple[Array, Array]:
    """Each parameter's precision and mean."""
    precision, mean = np.zeros((2, len(head.values)))
    precision[SHIFT], mean[SHIFT] = 1e-6, head.values[SHIFT]  # only damps
    precision[SPIN], precision[VELOCITY] = SPIN_SD_RAD_S**-2, VELOCITY_SD_MM_S**-2
    precision[GAZE], precision[SLACK], precision[head.shape] = GAZE_SD_RAD**-2, 1.0, 1.0
    if known_shape is not None:  # the bones are known, though not the expression
        precision[head.shape], mean[head.shape] = 2.5, known_shape
    if head.suspicion:
        precision[head.drift] = DRIFT_SD_RAD**-2
        for name in head.suspicion.cameras:
            precision[head.drift_of(name)] = KNOCK_SD_RAD**-2
    elif is_rough:  # loose at first, so that a large drift is found
        precision[head.drift] = (10 * DRIFT_SD_RAD) ** -2
    else:  # and then Cauchy's, so that a small one is not invented
        precision[head.drift] = 1 / (DRIFT_SD_RAD**2 + 0.3 * head.values[head.drift] ** 2)
    return precision, mean


class _BandEvidence:
    """A band's landmarks. Errors go together across points and views, and must not count many times over."""

    def __init__(
        self, cameras: CamerasByName, band: Band, views: list[LandmarkView], start: HeadState
    ) -> None:
        sights = unit(start.centre_mm - np.array([cameras[view.camera].centre_mm for view in views]))
        nearness = np.exp(-2 * (1 - sights @ sights.T) / VIEW_REACH_RAD**2)
        correlation = VIEW_CORRELATION * nearness + (1 - VIEW_CORRELATION) * np.eye(len(views))
        self._across_views = np.linalg.inv(np.linalg.cholesky(correlation))
        self._across_points = _whitener(band)
        # Like views share their expected errors, or the errors that they have in common would not cancel.
        shares = nearness**4 / (nearness**4).sum(1, keepdims=True)
        spreads = np.tensordot(shares, [view.landmarks.spreads_px for view in views], 1)
        # The face's turn away from the camera that it faces best, as a rotation vector.
        forward = start.rotation[:, 2]
        sight = sights[(sights @ forward).argmax()]
        self.turn_rad = unit(np.cross(sight, forward)) * np.arccos(np.clip(sight @ forward, -1, 1))
        self.is_lamp_lit = any(view.is_lamp_lit for view in views)
        self.band, self.least_spread_px = band, float(spreads.mean((1, 2)).min())
        crop_by_px = np.array([view.landmarks.crop.inverse_axes for view in views])[:, None]
        self._observed = _observed(cameras, views, [range(spreads.shape[1])], crop_by_px / spreads[..., None])
        self._informed_at: tuple[Array, Array] | None = None  # the rotation and the weights

    def linearised(self, cameras: CamerasByName, head: HeadState, robust: bool) -> _Quadratic:
        residuals, jacobian = linearised(head, cameras, self._observed)
        views = len(residuals)
        self.misfit = float(np.sqrt(np.mean(residuals**2) / 2))  # Laplace's variance is 2 spreads squared
        outlying = np.abs(residuals).max((0, 2)).repeat(2) / OUTLIER_SPREADS
        weights = 1 / np.sqrt(1 + outlying**4) if robust else np.ones_like(outlying)
        residuals, jacobian = residuals.reshape(views, -1), jacobian.reshape(views, len(weights), -1)
        self.cost = float(((self._across_views @ residuals @ self._across_points.T) ** 2).sum())
        whitened = self._across_views @ (weights * residuals) @ self._across_points.T
        pulls = weights * (self._across_views.T @ whitened @ self._across_points)

        # The information is most of the work, and does not decide where the fit ends, so it is reused.
        if (
            self._informed_at is None
            or head.suspicion
            or np.abs(head.rotation - self._informed_at[0]).max() > STALE_TURN_RAD
            or np.abs(weights - self._informed_at[1]).max() > STALE_WEIGHT
        ):
            whitened = ((self._across_points * weights) @ jacobian).reshape(views, -1)
            whitened = (self._across_views @ whitened).reshape(pulls.size, -1)
            self._information, self._informed_at = whitened.T @ whitened, (head.rotation, weights)
        return _Quadratic(self._information, pulls.ravel() @ jacobian.reshape(pulls.size, -1))


@cache
def _whitener(band: Band) -> Array:
    covariance = read_arrays(f"landmark_errors_{band}")["covariance"].astype(float)
    return solve_triangular(cholesky(covariance, lower=True), np.eye(len(covariance)), lower=True)
