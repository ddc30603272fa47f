"""One robust least-squares fit of pose, motion, face shape and gaze to everything that was seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Protocol

import cv2
import numba
import numpy as np
from scipy.linalg import cholesky, solve_triangular

from hardware.camera import Camera
from hardware.face import EYES, PUPIL_REACH_MM
from hardware.geometry import Array, Transform
from pipeline.fused.landmarks import Band, Landmarks
from pipeline.fused.pupils import Pupil
from pipeline.networks import read_arrays
from pipeline.reference import reference_head

# The parameters, in order. Drift is a small turn of camera 2 about x and z, and of the thermal camera about
# x and y. Camera 2's turn about y looks like a change of range together with the last of these.
TURN, SHIFT, SPIN, VELOCITY = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12)
GAZE, DRIFT, SHAPE = slice(12, 14), slice(14, 18), slice(18, None)
_DRIFT_AXES = {
    "nir1": np.zeros((3, 4)),
    "nir2": np.eye(4)[[0, 3, 1]] * (1, 1, 0, 0),
    "thermal": np.eye(4)[[2, 3, 0]] * (0, 0, 1, 1),
}

SPIN_SD_RAD_S, VELOCITY_SD_MM_S = np.radians(50), 150.0
GAZE_SD_RAD = np.radians([18, 13])
DRIFT_SD_RAD = np.radians(0.025)  # of a sound calibration; the prior's tails are heavy
VIEW_CORRELATION = 0.5  # between one landmark's errors in two NIR frames
PUPIL_SD_PER_SPREAD, PUPIL_FLOOR_PX = 1.25, 0.05
OUTLIER_SPREADS = 3.5
STALE_TURN_RAD, STALE_WEIGHT = 0.01, 0.15
_SETTLED_RAD = ((TURN, 2e-3), (DRIFT, 1e-4), (GAZE, 1e-2))  # steps this small leave far smaller ones
_ITERATIONS = 6


class Cameras(Protocol):
    def __getitem__(self, name: str, /) -> Camera: ...


@dataclass(frozen=True, eq=False)
class LandmarkView:
    camera: str
    age_s: float  # the frame's time less the capture's
    landmarks: Landmarks

    @property
    def points_px(self) -> Array:
        return self.landmarks.points_px


@dataclass(frozen=True, eq=False)
class PupilView:
    camera: str
    age_s: float
    eye: int
    pupil: Pupil

    @property
    def points_px(self) -> Array:
        return self.pupil.point_px[None]


@dataclass(frozen=True, eq=False)
class Fit:
    rotation: Array
    values: Array  # the parameters, with TURN always folded into `rotation`
    information: Array | None = None  # the inverse of their covariance
    # For each band, the RMS of residuals that would be 1 if all were as expected.
    misfits: tuple[float, ...] = ()
    pupil_misfits: tuple[float, ...] = ()
    evidence: tuple["_BandEvidence", ...] = ()

    @classmethod
    def from_landmarks(cls, camera: Camera, thermal: Landmarks) -> "Fit | None":
        """The mean head's pose by PnP, as a start."""
        head = reference_head()
        plane = camera.undistort(thermal.points_px)
        if not np.isfinite(plane).all() or plane.std(0).min() < 1e-3:
            return None
        found, rotvec, translation = cv2.solvePnP(
            head.points_mm(head.names), plane, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP
        )
        if not found or translation[2, 0] < 100:
            return None
        pose = camera.camera_from_rig.inverse() @ Transform.from_rotvec(rotvec.ravel(), translation.ravel())
        values = np.zeros(SHAPE.start + head.modes_mm.shape[2])
        values[SHIFT] = pose.translation_mm
        return cls(pose.rotation, values)

    @cached_property
    def covariance(self) -> Array:
        assert self.information is not None
        return np.linalg.inv(self.information)

    @cached_property
    def shape_mm(self) -> Array:
        """The landmarks in the head frame, with the eyes as pupils."""
        head, (yaw, pitch) = reference_head(), self.values[GAZE]
        shape = head.mean_mm + head.modes_mm @ self.values[SHAPE]
        shape[: len(EYES)] += PUPIL_REACH_MM * np.array(
            [-np.sin(yaw) * np.cos(pitch), np.sin(pitch), -np.cos(yaw) * np.cos(pitch)]
        )
        return shape

    def pose(self, age_s: float = 0.0) -> Transform:
        """`rig_from_head`, at the capture's time or a moment from it."""
        turn = cv2.Rodrigues(self.values[SPIN] * age_s)[0]
        return Transform(turn @ self.rotation, self.values[SHIFT] + self.values[VELOCITY] * age_s)

    def as_seen_by(self, camera: Camera, name: str, age_s: float = 0.0) -> Transform:
        """The pose at which the calibrated camera would see what the drifted one does."""
        mount = camera.camera_from_rig
        drift = Transform(cv2.Rodrigues(_DRIFT_AXES[name] @ self.values[DRIFT])[0])
        return mount.inverse() @ drift @ mount @ self.pose(age_s)


def fit_head(
    calibration: Cameras, start: Fit, views: list[LandmarkView], known_shape: Array | None = None
) -> Fit:
    """Gauss-Newton, reweighted against outliers. `known_shape` is from an earlier capture of the face."""
    bands: dict[Band, list[LandmarkView]] = {
        "thermal": [view for view in views if view.camera == "thermal"],
        "nir": [view for view in views if view.camera != "thermal"],
    }
    evidence = [_BandEvidence(calibration, band, own) for band, own in bands.items() if own]
    return _settled(calibration, replace(start, evidence=tuple(evidence)), [], known_shape)


def with_pupils(calibration: Cameras, fit: Fit, pupils: list[PupilView]) -> Fit:
    """Goes on from what `fit_head` gave."""
    return _settled(calibration, fit, pupils, None)


def _settled(calibration: Cameras, fit: Fit, pupils: list[PupilView], known_shape: Array | None) -> Fit:
    evidence, planes = fit.evidence, _undistorted(calibration, pupils)
    for iteration in range(_ITERATIONS):
        is_rough = iteration == 0 and not pupils  # pupils join a fit that has settled
        precision, mean = _prior(fit, known_shape, is_rough)
        information, gradient = np.diag(precision), precision * (mean - fit.values)
        for each in evidence:
            each.linearise(calibration, fit, robust=not is_rough)
            information += each.information
            gradient += each.gradient
        pupil_blocks = [_pupil_rows(calibration, fit, view, planes[view], iteration > 0) for view in pupils]
        if pupils:
            stacked = np.vstack([rows for rows, _ in pupil_blocks])
            information += stacked[:, 1:].T @ stacked[:, 1:]
            gradient += stacked[:, 0] @ stacked[:, 1:]
        step = np.linalg.solve(information, gradient)
        values = fit.values + step
        values[TURN], values[GAZE] = 0, values[GAZE].clip(-0.9, 0.9)
        fit = Fit(cv2.Rodrigues(step[TURN])[0] @ fit.rotation, values)
        if iteration and all(np.abs(step[part]).max() < least for part, least in _SETTLED_RAD):
            break
    return replace(
        fit,
        information=information,
        evidence=evidence,
        misfits=tuple(each.misfit for each in evidence),
        pupil_misfits=tuple(misfit for _, misfit in pupil_blocks),
    )


def _undistorted(calibration: Cameras, views: Sequence[LandmarkView | PupilView]) -> dict[object, Array]:
    """Each view's points on the ideal image plane; one call serves a camera."""
    planes: dict[object, Array] = {}
    for name in {view.camera for view in views}:
        own = [view for view in views if view.camera == name]
        planes |= zip(own, calibration[name].undistort([view.points_px for view in own]), strict=True)
    return planes


def _prior(fit: Fit, known_shape: Array | None, is_rough: bool) -> tuple[Array, Array]:
    precision, mean = np.zeros((2, len(fit.values)))
    precision[SHIFT], mean[SHIFT] = 1e-6, fit.values[SHIFT]  # only damps
    precision[SPIN], precision[VELOCITY], precision[GAZE] = (
        SPIN_SD_RAD_S**-2,
        VELOCITY_SD_MM_S**-2,
        GAZE_SD_RAD**-2,
    )
    # Loose at first, so that a large drift is found; then Cauchy's, so that a small one is not invented.
    precision[DRIFT] = 1 / (
        (10 * DRIFT_SD_RAD) ** 2 if is_rough else DRIFT_SD_RAD**2 + 0.3 * fit.values[DRIFT] ** 2
    )
    precision[SHAPE] = 1.0
    if known_shape is not None:  # the bones are known, though not the expression
        precision[SHAPE], mean[SHAPE] = 2.5, known_shape
    return precision, mean


class _BandEvidence:
    """A band's landmarks. Errors go together across points and views, and must not count many times over."""

    def __init__(self, calibration: Cameras, band: Band, views: list[LandmarkView]) -> None:
        self._planes = _undistorted(calibration, views)
        self._views, self._spreads = views, np.mean([view.landmarks.spreads_px for view in views], axis=0)
        self._across_points, self._across_views = _whitener(band), _view_whitener(len(views))
        self._informed_at: tuple[Array, Array] | None = None  # the rotation and the weights

    def linearise(self, calibration: Cameras, fit: Fit, robust: bool) -> None:
        rows = np.empty((len(self._views), *self._spreads.shape, 1 + len(fit.values)))
        for view, own in zip(self._views, rows, strict=True):
            crop_from_plane = view.landmarks.crop.inverse_axes * calibration[view.camera].focal_px
            scales = crop_from_plane / self._spreads[..., None]
            own[:] = _rows(calibration, fit, view, slice(None), self._planes[view], scales)
        residuals = rows[..., 0].copy()
        self.misfit = float(np.sqrt(np.mean(residuals**2) / 2))  # Laplace's variance is 2 spreads squared
        weights = 1 / np.sqrt(1 + robust * (np.abs(residuals).max((0, 2)) / OUTLIER_SPREADS) ** 4).repeat(2)
        rows = rows.reshape(len(rows), len(weights), -1)
        whitened = self._across_views @ (weights * rows[..., 0]) @ self._across_points.T
        pulls = weights * (self._across_views.T @ whitened @ self._across_points)
        self.gradient = (pulls.ravel() @ rows.reshape(pulls.size, -1))[1:]

        # The information is most of the work, and does not decide where the fit ends, so it is reused.
        if self._informed_at is None or (
            np.abs(fit.rotation - self._informed_at[0]).max() > STALE_TURN_RAD
            or np.abs(weights - self._informed_at[1]).max() > STALE_WEIGHT
        ):
            whitened = ((self._across_points * weights) @ rows).reshape(len(rows), -1)
            whitened = (self._across_views @ whitened).reshape(pulls.size, -1)
            self.information, self._informed_at = (whitened.T @ whitened)[1:, 1:], (fit.rotation, weights)


def _pupil_rows(
    calibration: Cameras, fit: Fit, view: PupilView, plane: Array, robust: bool
) -> tuple[Array, float]:
    """Whitened residuals beside their derivatives, and the misfit before reweighting."""
    scale = calibration[view.camera].fx_px / np.hypot(
        PUPIL_SD_PER_SPREAD * view.pupil.spread_px, PUPIL_FLOOR_PX
    )
    (rows,) = _rows(calibration, fit, view, slice(view.eye, view.eye + 1), plane, scale * np.eye(2)[None])
    misfit = float(np.linalg.norm(rows[:, 0]))
    rows /= np.sqrt(1 + robust * (misfit / 2.5) ** 2)
    return rows, misfit


def _rows(
    calibration: Cameras, fit: Fit, view: LandmarkView | PupilView, chosen: slice, seen: Array, scales: Array
) -> Array:
    """(n, 2, 1 + parameters): residuals on the ideal image plane and their derivatives, times `scales`."""
    mount, head = calibration[view.camera].camera_from_rig, reference_head()
    drift_axes = _DRIFT_AXES[view.camera]
    seen_from = (
        mount.rotation,
        mount.translation_mm,
        cv2.Rodrigues(drift_axes @ fit.values[DRIFT])[0],
        drift_axes,
    )
    pose, points = (
        fit.pose(view.age_s),
        (fit.shape_mm[chosen], head.modes_mm[chosen], len(EYES) - (chosen.start or 0)),
    )
    return _differentiated(
        *seen_from, pose.rotation, pose.translation_mm, view.age_s, fit.values[GAZE], *points, seen, scales
    )


@numba.njit(cache=True, fastmath=True)
def _differentiated(
    mount_rotation: Array,
    mount_mm: Array,
    drift: Array,
    drift_axes: Array,
    rotation: Array,
    position_mm: Array,
    age_s: float,
    gaze: Array,
    shape_mm: Array,
    modes_mm: Array,
    eyes: int,
    seen: Array,
    scales: Array,
) -> Array:
    """The columns follow the order of the parameters."""
    to_camera, origin = drift @ (mount_rotation @ rotation), drift @ (mount_rotation @ position_mm + mount_mm)
    rows, (yaw, pitch) = np.zeros((len(shape_mm), 2, 19 + modes_mm.shape[2])), gaze
    by_yaw = (-np.cos(yaw) * np.cos(pitch), 0.0, np.sin(yaw) * np.cos(pitch))
    by_pitch = (np.sin(yaw) * np.sin(pitch), np.cos(pitch), np.cos(yaw) * np.sin(pitch))
    turned = shape_mm @ to_camera.T
    for i, (tx, ty, tz) in enumerate(turned):
        x, y, z = tx + origin[0], ty + origin[1], tz + origin[2]
        for axis in range(2):
            row, (a, b) = rows[i, axis], scales[i, axis]
            row[0] = a * (seen[i, 0] - x / z) + b * (seen[i, 1] - y / z)
            gx, gy, gz = a / z, b / z, -(a * x + b * y) / (z * z)  # how the row changes as the point moves
            about_head = (ty * gz - tz * gy, tz * gx - tx * gz, tx * gy - ty * gx)
            about_camera = (y * gz - z * gy, z * gx - x * gz, x * gy - y * gx)
            for j, by_point in enumerate((gx, gy, gz)):
                by_shape = gx * to_camera[0, j] + gy * to_camera[1, j] + gz * to_camera[2, j]
                for k in range(3):
                    row[1 + k] += about_head[j] * mount_rotation[j, k]
                    row[4 + k] += by_point * mount_rotation[j, k]
                row[13] += (i < eyes) * PUPIL_REACH_MM * by_shape * by_yaw[j]
                row[14] += (i < eyes) * PUPIL_REACH_MM * by_shape * by_pitch[j]
                for k in range(4):
                    row[15 + k] += about_camera[j] * drift_axes[j, k]
                for k in range(modes_mm.shape[2]):
                    row[19 + k] += by_shape * modes_mm[i, j, k]
            for k in range(6):
                row[7 + k] = age_s * row[1 + k]
    return rows


@cache
def _view_whitener(views: int) -> Array:
    return np.linalg.inv(np.linalg.cholesky(VIEW_CORRELATION + (1 - VIEW_CORRELATION) * np.eye(views)))


@cache
def _whitener(band: Band) -> Array:
    covariance = read_arrays(f"landmark_errors_{band}")["covariance"].astype(float)
    return solve_triangular(cholesky(covariance, lower=True), np.eye(len(covariance)), lower=True)
