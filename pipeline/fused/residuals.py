"""How far the head's projected points are from those that a camera saw, and the derivatives of that."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face import EYES, PUPIL_REACH_MM
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.pipeline.fused.parameters import (
    GAZE,
    GAZE_AT,
    SHAPE_AT,
    SHIFT_AT,
    SLACK_AT,
    SPIN,
    SPIN_AT,
    TURN_AT,
    VELOCITY,
    VELOCITY_AT,
    HeadState,
)
from eyeshine.pipeline.reference import reference_head


def linearised(
    state: HeadState, camera: Camera, name: str, chosen: slice, ages_s: Array, seen: Array, scales: Array
) -> tuple[Array, Array]:
    """Residuals (n, 2) of some landmarks, and their projections' derivatives (n, 2, parameters).

    `seen` (n, 2) is on the ideal image plane, `ages_s` (n) is when each point was exposed, and `scales`
    (n, 2, 2) turns a distance on that plane into expected errors. A residual is seen less projected.
    """
    age_s, mount = float(ages_s.mean()), state.camera_from_rig(camera, name)
    pose = state.pose(age_s)
    arms_mm = state.shape_mm[chosen] @ pose.rotation.T
    points_mm = arms_mm + pose.translation_mm
    if np.ptp(ages_s):  # the rows of a rolling shutter
        points_mm += (ages_s - age_s)[:, None] * (
            np.cross(state.values[SPIN], arms_mm) + state.values[VELOCITY]
        )
    local_mm = mount.apply(points_mm)
    residuals = np.einsum("nij,nj->ni", scales, seen - local_mm[:, :2] / local_mm[:, 2:])

    by_local = _by_camera_point(local_mm, scales)
    by_rig = by_local @ mount.rotation
    by_head = by_rig @ pose.rotation
    jacobian = np.zeros((*residuals.shape, len(state.values)))
    _fill_pose_and_shape(jacobian, by_rig, by_head, arms_mm, ages_s, reference_head().modes_mm[chosen])
    _fill_turn(jacobian, state.drift_of(name).start, local_mm, by_local)
    eyes = max(len(EYES) - (chosen.start or 0), 0)
    jacobian[:eyes, :, GAZE_AT:SLACK_AT] = by_head[:eyes] @ _pupil_by_gaze(*state.values[GAZE])
    if state.suspicion:
        moves = state.drift_rotation(name) @ state.slack_axes(camera, name)
        jacobian[..., SLACK_AT:SHAPE_AT] = by_local @ moves
    return residuals, jacobian


def _pupil_by_gaze(yaw: float, pitch: float) -> Array:
    by_yaw = (-np.cos(yaw) * np.cos(pitch), 0.0, np.sin(yaw) * np.cos(pitch))
    by_pitch = (np.sin(yaw) * np.sin(pitch), np.cos(pitch), np.cos(yaw) * np.sin(pitch))
    return PUPIL_REACH_MM * np.array([by_yaw, by_pitch]).T


@compiled(fastmath=True)
def _by_camera_point(local_mm: Array, scales: Array) -> Array:
    """(n, 2, 3): the scaled projection's derivative by the point in the camera's frame."""
    derivatives = np.empty((len(local_mm), 2, 3))
    for i, (x, y, z) in enumerate(local_mm):
        for axis, (across, down) in enumerate(scales[i]):
            derivatives[i, axis] = across / z, down / z, -(across * x + down * y) / (z * z)
    return derivatives


@compiled(fastmath=True)
def _fill_turn(jacobian: Array, first_column: int, arms_mm: Array, by_point: Array) -> None:
    """A small turn moves a point by its cross product with the arm from the pivot."""
    for i, (x, y, z) in enumerate(arms_mm):
        for axis, (a, b, c) in enumerate(by_point[i]):
            jacobian[i, axis, first_column : first_column + 3] = y * c - z * b, z * a - x * c, x * b - y * a


@compiled(fastmath=True)
def _fill_pose_and_shape(
    jacobian: Array, by_rig: Array, by_head: Array, arms_mm: Array, ages_s: Array, modes_mm: Array
) -> None:
    _fill_turn(jacobian, TURN_AT, arms_mm, by_rig)
    for i in range(len(jacobian)):
        for axis, row in enumerate(jacobian[i]):
            for k in range(3):
                row[SHIFT_AT + k] = by_rig[i, axis, k]
                row[SPIN_AT + k] = ages_s[i] * row[TURN_AT + k]
                row[VELOCITY_AT + k] = ages_s[i] * by_rig[i, axis, k]
                for mode in range(modes_mm.shape[2]):
                    row[SHAPE_AT + mode] += by_head[i, axis, k] * modes_mm[i, k, mode]
