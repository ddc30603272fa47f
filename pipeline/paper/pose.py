"""Section 2.D: head pose from five landmarks, or from the two eyes alone."""

import cv2
import numpy as np
from scipy.linalg import block_diag, null_space

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES, FIVE_POINTS
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.uncertainty import TurnError

# A five-point pose is believed only where it agrees with what stereo measured.
MAX_MISFIT_MM = 7.0
MAX_RANGE_RATIO = 1.25
MAX_EYE_LINE_DEG = 14.0
GAZE_SD_MM, LANDMARK_SD_MM = 2.0, 1.3


def pose_from_five_points(camera: Camera, points_px: Array, eyes_mm: Array) -> Transform | None:
    """`rig_from_head`, or None where the landmarks fit no head at the measured eyes."""
    model, plane = reference_head().points_mm(FIVE_POINTS), camera.undistort(points_px)
    _, *start = cv2.solvePnP(model, plane, np.eye(3), None, flags=cv2.SOLVEPNP_EPNP)
    # EPnP does not minimise Eq. 6, and may take the mirrored branch of a distant face: refine it and a rival.
    rival = camera.camera_from_rig @ pose_from_two_eyes(camera, eyes_mm)
    starts = (start, (rival.as_rotvec()[:, None], rival.translation_mm[:, None].copy()))
    eye_line = unit(eyes_mm[1] - eyes_mm[0])
    best: tuple[float, Transform | None] = (MAX_MISFIT_MM, None)
    for rotation, translation in starts:
        if not np.isfinite([rotation, translation]).all():
            continue
        rotation, translation = cv2.solvePnPRefineLM(model, plane, np.eye(3), None, rotation, translation)
        camera_from_head = Transform.from_rotvec(rotation.ravel(), translation.ravel())
        local = camera_from_head.apply(model)
        misfit_mm = np.sqrt(((local[:, :2] - plane * local[:, 2:]) ** 2).sum(1).mean())
        ratio = local[:2, 2].mean() / camera.camera_from_rig.apply(eyes_mm)[:, 2].mean()
        turn = camera.camera_from_rig.rotation.T @ camera_from_head.rotation
        agrees = 1 / MAX_RANGE_RATIO < ratio < MAX_RANGE_RATIO
        if agrees and turn[:, 0] @ eye_line > np.cos(np.radians(MAX_EYE_LINE_DEG)) and misfit_mm < best[0]:
            best = (misfit_mm, _at_the_eyes(turn, eyes_mm))
    return best[1]


def turn_error(camera: Camera, rig_from_head: Transform, points_px: Array, eyes_mm: Array) -> TurnError:
    """How far the pose may be from the true one if faces vary, which Eq. 6 assumes they do not."""
    head, model = reference_head(), reference_head().points_mm(FIVE_POINTS)
    head_from_rig = rig_from_head.inverse()
    rays = camera.rays(points_px) @ rig_from_head.rotation
    # Stereo measured the eyes in all three directions; the other points are known only across their rays.
    measured = block_diag(np.eye(6), *(null_space(ray[None]).T for ray in rays[2:]))
    offsets = (
        np.vstack([head_from_rig.apply(eyes_mm), np.tile(head_from_rig.apply(camera.centre_mm), (3, 1))])
        - model
    )
    gaze = GAZE_SD_MM * np.vstack([np.eye(3), np.eye(3), np.zeros((9, 3))])[:, :2]
    modes = np.hstack([head.modes_mm[[head.names.index(name) for name in FIVE_POINTS]].reshape(15, -1), gaze])
    covariance = measured @ (modes @ modes.T + LANDMARK_SD_MM**2 * np.eye(15)) @ measured.T
    motions = measured @ np.column_stack(
        [*(np.cross(axis, model).ravel() for axis in np.eye(3)), np.tile(np.eye(3), (5, 1))]
    )
    weighted = np.linalg.solve(covariance, motions).T
    spread = np.linalg.inv(weighted @ motions)
    likely_turn, rotation = (spread @ weighted @ measured @ offsets.ravel())[:3], rig_from_head.rotation
    return TurnError(rotation @ spread[:3, :3] @ rotation.T, rotation @ likely_turn)


def pose_from_two_eyes(camera: Camera, eyes_mm: Array) -> Transform:
    """Assumes no pitch. The paper's printed frame is 90° off in pitch; this is the corrected one."""
    across = unit(eyes_mm[1] - eyes_mm[0])
    inward = unit(np.cross(across, camera.camera_from_rig.rotation[1]))
    return _at_the_eyes(np.column_stack([across, np.cross(inward, across), inward]), eyes_mm)


def _at_the_eyes(rotation: Array, eyes_mm: Array) -> Transform:
    """Stereo knows the range some fifty times better than PnP does."""
    return Transform(rotation, eyes_mm.mean(0) - rotation @ reference_head().points_mm(EYES).mean(0))
