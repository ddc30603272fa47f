"""How far the head's projected points are from those that the cameras saw, and the derivatives of that."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.face.landmarks import EYES, PUPIL_REACH_MM
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.parameters import (
    GAZE,
    SHIFT,
    SLACK,
    SPIN,
    TURN,
    VELOCITY,
    CamerasByName,
    HeadState,
)
from eyeshine.pipeline.reference import reference_head

# An arm times this, as a 3x3 matrix, is how a point at its end moves with a small turn about each axis.
_MOVE_BY_TURN = np.cross(np.eye(3), np.eye(3)[:, None]).transpose(0, 2, 1).reshape(3, 9)


@dataclass(frozen=True, eq=False)
class Observations:
    """As many points in each of several views. The arrays' first two axes count views and points."""

    cameras: list[str]  # of each view
    landmarks: Array  # their numbers; one row serves if all the views have the same
    ages_s: Array  # when each was exposed
    seen: Array  # on the ideal image plane
    scales: Array  # 2x2 matrices, which turn a distance on that plane into expected errors


def linearised(state: HeadState, cameras: CamerasByName, observed: Observations) -> tuple[Array, Array]:
    """Residuals (views, points, 2), seen less projected, and the projections' derivatives by parameter."""
    mounts = {name: state.camera_from_rig(cameras[name], name) for name in set(observed.cameras)}
    to_cameras = np.array([mounts[name].rotation for name in observed.cameras])
    offsets_mm = np.array([mounts[name].translation_mm for name in observed.cameras])[:, None]
    ages_s, view_ages_s = observed.ages_s[..., None], observed.ages_s.mean(1)
    rotations = np.array([state.rotation_at(age_s) for age_s in view_ages_s])

    arms_mm = state.shape_mm[observed.landmarks] @ rotations.mT
    move_by_turn = _move_by_turn(arms_mm)
    points_mm = arms_mm + state.values[SHIFT] + ages_s * state.values[VELOCITY]
    row_ages_s = ages_s - view_ages_s[:, None, None]  # of a rolling shutter
    points_mm += row_ages_s * (move_by_turn @ state.values[SPIN])
    local_mm = points_mm @ to_cameras.mT + offsets_mm
    plane, scales = local_mm[..., :2, None] / local_mm[..., 2:, None], observed.scales
    residuals = (scales @ (observed.seen[..., None] - plane))[..., 0]

    by_local = np.concatenate([scales, -scales @ plane], -1) / local_mm[..., 2:, None]
    by_rig = _times(by_local, to_cameras)
    by_head = _times(by_rig, rotations)
    jacobian = np.zeros((*residuals.shape, len(state.values)))
    jacobian[..., TURN] = by_turn = by_rig @ move_by_turn
    jacobian[..., SHIFT] = by_rig
    jacobian[..., SPIN], jacobian[..., VELOCITY] = ages_s[..., None] * by_turn, ages_s[..., None] * by_rig
    is_pupil = (observed.landmarks < len(EYES))[..., None, None]
    jacobian[..., GAZE] = is_pupil * _times(by_head, _pupil_by_gaze(*state.values[GAZE]))
    np.matmul(by_head, reference_head().modes_mm[observed.landmarks], out=jacobian[..., state.shape])
    by_drift = by_local @ _move_by_turn(local_mm)
    for view, name in enumerate(observed.cameras):
        jacobian[view, ..., state.drift_of(name)] = by_drift[view]
        if state.suspicion:
            moves = state.drift_rotation(name) @ state.slack_axes(cameras[name], name)
            jacobian[view, ..., SLACK] = by_local[view] @ moves
    return residuals, jacobian


def _move_by_turn(arms_mm: Array) -> Array:
    return (arms_mm @ _MOVE_BY_TURN).reshape(*arms_mm.shape, 3)


def _times(derivatives: Array, matrices: Array) -> Array:
    """One product for each view, which is far quicker than one for each point."""
    return (derivatives.reshape(len(derivatives), -1, 3) @ matrices).reshape(*derivatives.shape[:3], -1)


def _pupil_by_gaze(yaw: float, pitch: float) -> Array:
    by_yaw = (-np.cos(yaw) * np.cos(pitch), 0.0, np.sin(yaw) * np.cos(pitch))
    by_pitch = (np.sin(yaw) * np.sin(pitch), np.cos(pitch), np.cos(yaw) * np.sin(pitch))
    return PUPIL_REACH_MM * np.array([by_yaw, by_pitch]).T
