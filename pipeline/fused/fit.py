"""One robust least-squares fit of pose, motion, face shape and gaze to everything that was seen.

The cost of the parameters x is

    Σ bands |V (w r) Pᵀ|²  +  Σ pupils |w r|²  +  Σ precision (x - mean)²

where r holds the residuals in expected errors, a row for each view. V and P whiten them across views and
across landmarks, since a network errs alike in both directions. The weights w fall for outliers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from eyeshine.hardware.camera import Band, Camera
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
    Cameras,
    HeadState,
    Suspicion,
)
from eyeshine.pipeline.fused.pupils import Pupil
from eyeshine.pipeline.fused.residuals import linearised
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
_ITERATIONS = 6


@dataclass(frozen=True, eq=False)
class LandmarkView:
    camera: str
    age_s: float  # the frame's time less the capture's
    landmarks: Landmarks
    readout_s: float = 0.0  # of a rolling shutter, from the first row to the last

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
class Fit:
    head: HeadState
    information: Array  # the inverse of the parameters' covariance
    cost: float  # without the pupils, and with no outlier weighted down
    evidence: tuple["_BandEvidence", ...]
    known_shape: Array | None
    # The RMS of residuals that would be 1 if all were as expected: for each band, and for each pupil.
    misfits: tuple[float, ...]
    pupil_misfits: tuple[float, ...]

    @cached_property
    def covariance(self) -> Array:
        return np.linalg.inv(self.information)


def fit_head(
    cameras: Cameras,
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
    return _settled(cameras, head, evidence, [], known_shape)


def with_pupils(cameras: Cameras, fit: Fit, pupils: Sequence[PupilView]) -> Fit:
    """Goes on from what `fit_head` gave."""
    return _settled(cameras, fit.head, fit.evidence, pupils, fit.known_shape)


def _settled(
    cameras: Cameras,
    head: HeadState,
    evidence: tuple["_BandEvidence", ...],
    pupils: Sequence[PupilView],
    known_shape: Array | None,
) -> Fit:
    planes = _undistorted(cameras, pupils)
    rough_steps = 0 if pupils else 3 if head.suspicion else 1  # pupils join a fit that has settled
    for iteration in range(rough_steps + _ITERATIONS - 1):
        is_rough = iteration < rough_steps
        precision, mean = _prior(head, known_shape, is_rough)
        information, gradient = np.diag(precision), precision * (mean - head.values)
        cost = float(gradient @ (mean - head.values))
        for each in evidence:
            each.linearise(cameras, head, robust=not is_rough)
            information += each.information
            gradient += each.gradient
            cost += each.cost
        pupil_misfits = []
        for view in pupils:
            residuals, jacobian = _linearised_pupil(cameras, head, view, planes[view])
            pupil_misfits.append(float(np.linalg.norm(residuals)))
            weight = 1 / (1 + (pupil_misfits[-1] / 2.5) ** 2) if iteration else 1.0
            information += weight * jacobian.T @ jacobian
            gradient += weight * residuals @ jacobian
        step = np.linalg.solve(information, gradient)
        head = head.stepped(step)
        if iteration >= max(rough_steps, 1) and _is_small(head, step):
            break
    misfits = tuple(each.misfit for each in evidence)
    return Fit(head, information, cost, evidence, known_shape, misfits, tuple(pupil_misfits))


def _is_small(head: HeadState, step: Array) -> bool:
    """A step this small leaves a far smaller one."""
    parts = ((TURN, _SETTLED_TURN_RAD), (head.drift, _SETTLED_DRIFT_RAD), (GAZE, _SETTLED_GAZE_RAD))
    return all(np.abs(step[part]).max() < least for part, least in parts)


def _undistorted(cameras: Cameras, views: Sequence[LandmarkView | PupilView]) -> dict[object, Array]:
    """Each view's points on the ideal image plane; one call serves a camera."""
    planes: dict[object, Array] = {}
    for name in {view.camera for view in views}:
        own = [view for view in views if view.camera == name]
        planes |= zip(own, cameras[name].undistort([view.points_px for view in own]), strict=True)
    return planes


def _pixel_by_plane(camera: Camera, plane: Array) -> Array:
    return camera.jacobian([*plane, 1.0])[:, :2]


def _ages_s(cameras: Cameras, view: LandmarkView | PupilView) -> Array:
    """When each point was exposed. A frame's time is that of its middle row."""
    return view.age_s + view.readout_s * (view.points_px[:, 1] / cameras[view.camera].height_px - 0.5)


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

    def __init__(self, cameras: Cameras, band: Band, views: list[LandmarkView], start: HeadState) -> None:
        sights = unit(start.centre_mm - np.array([cameras[view.camera].centre_mm for view in views]))
        nearness = np.exp(-2 * (1 - sights @ sights.T) / VIEW_REACH_RAD**2)
        correlation = VIEW_CORRELATION * nearness + (1 - VIEW_CORRELATION) * np.eye(len(views))
        self._across_views, self._across_points = (
            np.linalg.inv(np.linalg.cholesky(correlation)),
            _whitener(band),
        )
        # Like views share their expected errors, or the errors that they have in common would not cancel.
        shares = nearness**4 / (nearness**4).sum(1, keepdims=True)
        spreads = np.tensordot(shares, [view.landmarks.spreads_px for view in views], 1)
        self.band, self.least_spread_px = band, float(spreads.mean((1, 2)).min())
        planes = _undistorted(cameras, views)
        self._observations = [
            (
                view.camera,
                _ages_s(cameras, view),
                planes[view],
                view.landmarks.crop.inverse_axes
                @ _pixel_by_plane(cameras[view.camera], planes[view].mean(0))
                / own[..., None],
            )
            for view, own in zip(views, spreads, strict=True)
        ]
        self._informed_at: tuple[Array, Array] | None = None  # the rotation and the weights

    def linearise(self, cameras: Cameras, head: HeadState, robust: bool) -> None:
        each = [
            linearised(head, cameras[name], name, slice(None), *seen) for name, *seen in self._observations
        ]
        residuals, jacobian = np.array([r for r, _ in each]), np.array([j for _, j in each])
        self.misfit = float(np.sqrt(np.mean(residuals**2) / 2))  # Laplace's variance is 2 spreads squared
        outlying = np.abs(residuals).max((0, 2)).repeat(2) / OUTLIER_SPREADS
        weights = 1 / np.sqrt(1 + outlying**4) if robust else np.ones_like(outlying)
        residuals, jacobian = residuals.reshape(len(each), -1), jacobian.reshape(len(each), len(weights), -1)
        self.cost = float(((self._across_views @ residuals @ self._across_points.T) ** 2).sum())
        whitened = self._across_views @ (weights * residuals) @ self._across_points.T
        pulls = weights * (self._across_views.T @ whitened @ self._across_points)
        self.gradient = pulls.ravel() @ jacobian.reshape(pulls.size, -1)

        # The information is most of the work, and does not decide where the fit ends, so it is reused.
        if (
            self._informed_at is None
            or head.suspicion
            or np.abs(head.rotation - self._informed_at[0]).max() > STALE_TURN_RAD
            or np.abs(weights - self._informed_at[1]).max() > STALE_WEIGHT
        ):
            whitened = ((self._across_points * weights) @ jacobian).reshape(len(each), -1)
            whitened = (self._across_views @ whitened).reshape(pulls.size, -1)
            self.information, self._informed_at = whitened.T @ whitened, (head.rotation, weights)


def _linearised_pupil(
    cameras: Cameras, head: HeadState, view: PupilView, plane: Array
) -> tuple[Array, Array]:
    camera, sd_px = cameras[view.camera], np.hypot(PUPIL_SD_PER_SPREAD * view.pupil.spread_px, PUPIL_FLOOR_PX)
    scales = _pixel_by_plane(camera, plane[0])[None] / sd_px
    chosen = slice(view.eye, view.eye + 1)
    residuals, jacobian = linearised(head, camera, view.camera, chosen, _ages_s(cameras, view), plane, scales)
    return residuals[0], jacobian[0]


@cache
def _whitener(band: Band) -> Array:
    covariance = read_arrays(f"landmark_errors_{band}")["covariance"].astype(float)
    return solve_triangular(cholesky(covariance, lower=True), np.eye(len(covariance)), lower=True)
