"""One robust least-squares fit of pose, motion, face shape and gaze to everything that was seen."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Protocol

import cv2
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
_ITERATIONS = 6


class Cameras(Protocol):
    def __getitem__(self, name: str, /) -> Camera: ...


@dataclass(frozen=True, eq=False)
class LandmarkView:
    camera: str
    age_s: float  # the frame's time less the capture's
    landmarks: Landmarks


@dataclass(frozen=True, eq=False)
class PupilView:
    camera: str
    age_s: float
    eye: int
    pupil: Pupil


@dataclass(frozen=True, eq=False)
class Fit:
    rotation: Array
    values: Array  # the parameters, with TURN always folded into `rotation`
    covariance: Array | None = None
    # For each band, the RMS of residuals that would be 1 if all were as expected.
    misfits: tuple[float, ...] = ()
    pupil_misfits: tuple[float, ...] = ()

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
    calibration: Cameras,
    start: Fit,
    views: list[LandmarkView],
    pupils: list[PupilView],
    known_shape: Array | None = None,
) -> Fit:
    """Gauss-Newton, reweighted against outliers. `known_shape` is from an earlier capture of the face."""
    bands: dict[Band, list[LandmarkView]] = {
        "thermal": [view for view in views if view.camera == "thermal"],
        "nir": [view for view in views if view.camera != "thermal"],
    }
    planes: dict[object, Array] = {
        view: calibration[view.camera].undistort(view.landmarks.points_px) for view in views
    }
    planes |= {view: calibration[view.camera].undistort(view.pupil.point_px) for view in pupils}
    fit = start
    for iteration in range(_ITERATIONS):
        blocks = [
            _band_rows(calibration, fit, band, own, planes, iteration > 0)
            for band, own in bands.items()
            if own
        ]
        pupil_blocks = [_pupil_rows(calibration, fit, view, planes[view], iteration > 0) for view in pupils]
        jacobian = np.vstack([rows for _, rows, _ in blocks + pupil_blocks])
        residuals = np.concatenate([values for values, _, _ in blocks + pupil_blocks])
        precision, mean = _prior(fit, known_shape, iteration)
        information = jacobian.T @ jacobian + np.diag(precision)
        step = np.linalg.solve(information, jacobian.T @ residuals + precision * (mean - fit.values))
        values = fit.values + step
        values[TURN], values[GAZE] = 0, values[GAZE].clip(-0.9, 0.9)
        fit = Fit(cv2.Rodrigues(step[TURN])[0] @ fit.rotation, values)
        if iteration > 1 and np.abs(step[TURN]).max() < 5e-4 and np.abs(step[DRIFT]).max() < 5e-5:
            break
    return replace(
        fit,
        covariance=np.linalg.inv(information),
        misfits=tuple(misfit for *_, misfit in blocks),
        pupil_misfits=tuple(misfit for *_, misfit in pupil_blocks),
    )


def _prior(fit: Fit, known_shape: Array | None, iteration: int) -> tuple[Array, Array]:
    precision, mean = np.zeros((2, len(fit.values)))
    precision[SHIFT], mean[SHIFT] = 1e-6, fit.values[SHIFT]  # only damps
    precision[SPIN], precision[VELOCITY], precision[GAZE] = (
        SPIN_SD_RAD_S**-2,
        VELOCITY_SD_MM_S**-2,
        GAZE_SD_RAD**-2,
    )
    # Loose at first, so that a large drift is found; then Cauchy's, so that a small one is not invented.
    precision[DRIFT] = 1 / (
        (10 * DRIFT_SD_RAD) ** 2 if iteration == 0 else DRIFT_SD_RAD**2 + 0.3 * fit.values[DRIFT] ** 2
    )
    precision[SHAPE] = 1.0
    if known_shape is not None:  # the bones are known, though not the expression
        precision[SHAPE], mean[SHAPE] = 2.5, known_shape
    return precision, mean


_Rows = tuple[Array, Array, float]  # whitened residuals, their derivatives, and the misfit before reweighting


def _band_rows(
    calibration: Cameras,
    fit: Fit,
    band: Band,
    views: list[LandmarkView],
    planes: dict[object, Array],
    robust: bool,
) -> _Rows:
    """Errors go together across landmarks and views; unwhitened, they would count many times over."""
    spreads = np.mean([view.landmarks.spreads_px for view in views], axis=0)
    scaled = np.empty((len(views), *spreads.shape, 1 + len(fit.values)))
    for view, rows in zip(views, scaled, strict=True):
        crop_from_plane = np.linalg.inv(view.landmarks.crop.axes) * calibration[view.camera].focal_px
        rows[:] = _rows(
            calibration, fit, view, slice(None), planes[view], crop_from_plane / spreads[..., None]
        )
    # A Laplace law's variance is twice its spread's square.
    misfit = float(np.sqrt(np.mean(scaled[..., 0] ** 2) / 2))
    if robust:
        scaled /= np.sqrt(1 + (np.abs(scaled[..., 0]).max((0, 2)) / OUTLIER_SPREADS) ** 4)[:, None, None]
    whitened = (_whitener(band) @ scaled.reshape(len(views), spreads.size, -1)).reshape(len(views), -1)
    whitened = (_view_whitener(len(views)) @ whitened).reshape(-1, scaled.shape[-1])
    return whitened[:, 0], whitened[:, 1:], misfit


def _pupil_rows(calibration: Cameras, fit: Fit, view: PupilView, plane: Array, robust: bool) -> _Rows:
    scale = calibration[view.camera].fx_px / np.hypot(
        PUPIL_SD_PER_SPREAD * view.pupil.spread_px, PUPIL_FLOOR_PX
    )
    (rows,) = _rows(
        calibration, fit, view, slice(view.eye, view.eye + 1), plane[None], scale * np.eye(2)[None]
    )
    misfit = float(np.linalg.norm(rows[:, 0]))
    rows /= np.sqrt(1 + robust * (misfit / 2.5) ** 2)
    return rows[:, 0], rows[:, 1:], misfit


def _rows(
    calibration: Cameras, fit: Fit, view: LandmarkView | PupilView, chosen: slice, seen: Array, scales: Array
) -> Array:
    """(n, 2, 1 + parameters): residuals on the ideal image plane and their derivatives, times `scales`."""
    camera, (yaw, pitch) = calibration[view.camera], fit.values[GAZE]
    mount = camera.camera_from_rig
    camera_from_head = mount @ fit.as_seen_by(camera, view.camera, view.age_s)
    looking = [
        [-np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.sin(pitch)],
        [0, np.cos(pitch)],
        [np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.sin(pitch)],
    ]
    turned = fit.shape_mm[chosen] @ camera_from_head.rotation.T
    misses, by_point, by_turn, by_drift = _projected(turned, camera_from_head.translation_mm, seen, scales)
    rows = np.zeros((len(turned), 2, 1 + len(fit.values)))
    rows[..., 0], moves, by_shape = misses, rows[..., 1:], by_point @ camera_from_head.rotation
    moves[..., TURN], moves[..., SHIFT] = by_turn @ mount.rotation, by_point @ mount.rotation
    moves[..., SPIN], moves[..., VELOCITY] = view.age_s * moves[..., TURN], view.age_s * moves[..., SHIFT]
    moves[..., DRIFT], moves[..., SHAPE] = (
        by_drift @ _DRIFT_AXES[view.camera],
        by_shape @ reference_head().modes_mm[chosen],
    )
    eyes = len(EYES) - (chosen.start or 0)
    moves[:eyes, :, GAZE] = PUPIL_REACH_MM * by_shape[:eyes] @ looking
    return rows


def _projected(turned: Array, origin: Array, seen: Array, scales: Array) -> tuple[Array, Array, Array, Array]:
    """Misses, and how they change as each point moves, turns about the head's origin and about the camera."""
    local = turned + origin
    plane = local[:, :2] / local[:, 2:]
    by_point = np.concatenate([scales, -scales @ plane[..., None]], 2) / local[:, 2:, None]
    return (
        (scales @ (seen - plane)[..., None])[..., 0],
        by_point,
        _cross(turned, by_point),
        _cross(local, by_point),
    )


def _cross(points: Array, rows: Array) -> Array:
    """Several times faster than NumPy's on arrays this small."""
    after, before = [1, 2, 0], [2, 0, 1]
    return points[:, None, after] * rows[..., before] - points[:, None, before] * rows[..., after]


@cache
def _view_whitener(views: int) -> Array:
    return np.linalg.inv(np.linalg.cholesky(VIEW_CORRELATION + (1 - VIEW_CORRELATION) * np.eye(views)))


@cache
def _whitener(band: Band) -> Array:
    covariance = read_arrays(f"landmark_errors_{band}")["covariance"].astype(float)
    return solve_triangular(cholesky(covariance, lower=True), np.eye(len(covariance)), lower=True)
