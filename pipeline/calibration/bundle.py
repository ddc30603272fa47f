"""Bundle adjustment of lenses, mounts and the board's poses.

The cost is the sum of squared distances, in pixels, between where the board's points were seen and where the
cameras project them. The first camera's mount is fixed.
"""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import ValidationError
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array

MAX_STEPS = 60
MIN_NOISE_PX = 0.02  # no real detector does better (assumed)
_NUDGE = 1e-7  # for derivatives by a lens's parameters, in most of which the projection is linear
_POSE_SIZE = 6  # a turn and a shift


@dataclass(frozen=True, eq=False)
class BoardPoints:
    """All the points that one camera saw."""

    views: Array  # the view that each point is from
    board_mm: Array
    pixels: Array


Observed = dict[str, BoardPoints]


@dataclass(frozen=True, eq=False)
class Bundle:
    cameras: dict[str, Camera]
    free: dict[str, tuple[str, ...]]  # the fields of each camera that are fitted, starting with fx_px
    rig_from_board: dict[int, Transform]  # by view

    def residuals_px(self, name: str, seen: BoardPoints) -> Array:
        turned, shifts = self._placed(seen)
        return self.cameras[name].project(turned + shifts) - seen.pixels

    def cost_px2(self, observed: Observed) -> float:
        return float(sum((self.residuals_px(name, seen) ** 2).sum() for name, seen in observed.items()))

    def variance_px2(self, observed: Observed) -> float:
        """Of one coordinate of one point."""
        count = sum(seen.pixels.size for seen in observed.values())
        return max(self.cost_px2(observed) / count, MIN_NOISE_PX**2)

    def adjusted(self, observed: Observed, keep_sound: bool = False) -> "Bundle":
        """By Levenberg-Marquardt. With `keep_sound`, no step may make a lens fold back inside its image."""
        bundle, cost, damping = self, self.cost_px2(observed), 1e-6
        normal, gradient = self._normal_equations(observed)
        for _ in range(MAX_STEPS):
            trial = bundle._stepped(_solved(normal, -gradient, damping))
            trial_cost = trial.cost_px2(observed)
            has_settled = abs(cost - trial_cost) <= 1e-6 * cost
            if trial_cost <= cost and (not keep_sound or all(map(is_sound, trial.cameras.values()))):
                bundle, cost, damping = trial, trial_cost, max(damping / 10, 1e-13)
                normal, gradient = bundle._normal_equations(observed)
            else:
                damping *= 30
            if has_settled:
                break
        return bundle

    def focal_sds(self, observed: Observed) -> dict[str, float]:
        """The standard deviation of each focal length, as a share of it."""
        normal, variance, sds = self._normal_equations(observed)[0], self.variance_px2(observed), {}
        for name, column in self._columns()[0].items():
            spread = _solved(normal, np.eye(1, normal.shape[0], column)[0], 1e-13)[column]
            sds[name] = float(np.sqrt(abs(spread) * variance) / abs(self.cameras[name].fx_px))
        return sds

    def _columns(self) -> tuple[dict[str, int], dict[str, int], int]:
        """Where each lens, each mount and the board's poses start among the parameters."""
        starts = np.cumsum([0, *(len(self.free[name]) for name in self.cameras)]).tolist()
        mounts = {name: starts[-1] + _POSE_SIZE * index for index, name in enumerate(list(self.cameras)[1:])}
        return dict(zip(self.cameras, starts, strict=False)), mounts, starts[-1] + _POSE_SIZE * len(mounts)

    def _pose_indices(self, seen: BoardPoints) -> Array:
        views = np.array(list(self.rig_from_board))
        order = views.argsort()
        return order[np.searchsorted(views, seen.views, sorter=order)]

    def _placed(self, seen: BoardPoints) -> tuple[Array, Array]:
        """The points turned as their board is, and that board's shift."""
        poses, indices = self.rig_from_board.values(), self._pose_indices(seen)
        rotations = np.array([pose.rotation for pose in poses])[indices]
        shifts = np.array([pose.translation_mm for pose in poses])[indices]
        return np.einsum("nij,nj->ni", rotations, seen.board_mm), shifts

    def _normal_equations(self, observed: Observed) -> tuple[sparse.csc_array, Array]:
        lenses, mounts, poses = self._columns()
        width, jacobians, residuals = poses + _POSE_SIZE * len(self.rig_from_board), [], []
        for name, seen in observed.items():
            camera, (turned, shifts) = self.cameras[name], self._placed(seen)
            local = camera.camera_from_rig.apply(turned + shifts)
            pixels, by_local = camera.project_local(local), camera.jacobian(local)
            nudged = [camera.changed(**{key: getattr(camera, key) + _NUDGE}) for key in self.free[name]]
            by_lens = np.stack([each.project_local(local) - pixels for each in nudged], -1) / _NUDGE
            by_pose = _by_turn_and_shift(turned, by_local @ camera.camera_from_rig.rotation)
            blocks = [(lenses[name], by_lens), (poses + _POSE_SIZE * self._pose_indices(seen), by_pose)]
            if name in mounts:
                blocks.append((mounts[name], _by_turn_and_shift(local, by_local)))
            jacobians.append(_sparse_rows(blocks, width))
            residuals.append((pixels - seen.pixels).ravel())
        jacobian = sparse.vstack(jacobians)
        return (jacobian.T @ jacobian).tocsc(), jacobian.T @ np.concatenate(residuals)

    def _stepped(self, step: Array) -> "Bundle":
        (lenses, mounts, poses), cameras = self._columns(), {}
        for name, camera in self.cameras.items():
            changes = zip(self.free[name], step[lenses[name] :].tolist(), strict=False)
            cameras[name] = camera.changed(**{key: getattr(camera, key) + change for key, change in changes})
            if name in mounts:
                moved = Transform.from_rotvec(*step[mounts[name] :][:_POSE_SIZE].reshape(2, 3))
                cameras[name] = cameras[name].mounted(moved @ camera.camera_from_rig)
        turns, shifts = np.hsplit(step[poses:].reshape(-1, _POSE_SIZE), 2)
        rig_from_board = {
            view: Transform(turn @ pose.rotation, pose.translation_mm + shift)
            for (view, pose), turn, shift in zip(
                self.rig_from_board.items(), Rotation.from_rotvec(turns).as_matrix(), shifts, strict=True
            )
        }
        return replace(self, cameras=cameras, rig_from_board=rig_from_board)


def is_sound(camera: Camera) -> bool:
    try:
        return bool(Camera.model_validate(camera.model_dump()))
    except ValidationError:
        return False


def _by_turn_and_shift(points_mm: Array, by_point: Array) -> Array:
    """The derivative (points, 2, 6) of pixels by a small turn of points about the origin, and by a shift."""
    return np.concatenate([np.cross(points_mm[:, None], by_point), by_point], -1)


def _sparse_rows(blocks: list[tuple[int | Array, Array]], width: int) -> sparse.csr_array:
    """From blocks (points, 2, parameters), each with its first column, which may differ between points."""
    values = np.concatenate([block for _, block in blocks], -1)
    columns = [
        np.broadcast_to(np.reshape(first, (-1, 1, 1)) + np.arange(block.shape[2]), block.shape)
        for first, block in blocks
    ]
    starts = np.arange(0, values.size + 1, values.shape[2])
    return sparse.csr_array(
        (values.ravel(), np.concatenate(columns, -1).ravel(), starts), (len(starts) - 1, width)
    )


def _solved(normal: sparse.csc_array, right: Array, damping: float) -> Array:
    scale = 1 / np.sqrt(normal.diagonal() + 1e-30)  # the parameters' units differ by many orders
    scaled = sparse.diags_array(scale) @ normal @ sparse.diags_array(scale)
    return np.nan_to_num(
        scale * spsolve((scaled + damping * sparse.eye_array(len(scale))).tocsc(), scale * right)
    )
