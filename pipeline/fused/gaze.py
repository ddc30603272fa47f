"""One gaze from every eye's axes, by generalised least squares. No prior pulls it toward straight ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.face.gaze import gaze_angles_deg, gaze_direction
from eyeshine.hardware.face.landmarks import PUPIL_REACH_MM
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.fused.eye_axes import Axis, EyeAxes, eye_axes
from eyeshine.pipeline.fused.eyes import Eyes
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.results import Face

MAX_UNCERTAINTY_DEG = 20.0  # which is about as far as people look from straight ahead

# The landmarks round an eye follow its pupil a little, so the pupil seems to turn less than it does. These
# belong to the present networks: benchmarks/gaze_without_glints.py measures the gains again.
SOCKET_GAINS = np.array([0.92, 0.75])
SOCKET_SD_MM = np.array([0.5, 0.75, 1.0])  # of both rotation centres together, along the head's axes
OWN_SOCKET_SD_MM, SOCKET_SD_PX = 0.35, 0.35
SHARED_SCATTER = 0.4  # of the variance between views; the rest is mirrored between the eyes, and cancels

# From the pupil's axis to the line of sight, which differs between people: inward and up, and for each eye.
KAPPA_SD_RAD, OWN_KAPPA_SD_RAD = np.radians([3.0, 2.0]), np.radians(0.9)
HIRSCHBERG_SD = 0.095  # as a share (Hasebe et al. 1998)
OFFSET_CORRELATIONS = (0.2, 0.5)  # of two offsets' errors: in different eyes, and in one eye from two cameras

MAX_SDS = 3.3  # further than this from the rest of the evidence, a spot is not the lamps' glint
CLEARLY_LIKELIER = 3.0  # in twice the logarithm of the likelihood


@dataclass(frozen=True, eq=False)
class Gaze:
    in_head_deg: Array
    in_rig_deg: Array
    uncertainty_deg: Array  # half the 95 % interval of the yaw and pitch in the rig
    glints: int  # the views of an eye whose glints it rests on

    def added_to(self, face: Face) -> Face:
        return replace(
            face,
            gaze_deg=self.in_head_deg,
            gaze_rig_deg=self.in_rig_deg,
            gaze_uncertainty_deg=self.uncertainty_deg,
            glints=self.glints,
        )


def find_gaze(groups: Sequence[CameraFrames], sockets: HeadState, eyes: Eyes) -> Gaze | None:
    """`sockets` is the head as it was fitted before the pupils. None where the gaze cannot be known."""
    if not (seen := axes_in(groups, sockets, eyes)):
        return None
    rough, rough_covariance = _from_sockets(seen)
    chosen = [(each, axis) for each in seen if (axis := _likeliest(each, rough, rough_covariance))]
    angles, covariance = rough, rough_covariance
    while chosen:
        *refined, misfits = _with_glints(rough, rough_covariance, chosen)
        if misfits.max() < MAX_SDS:
            angles, covariance = refined
            break
        chosen.pop(int(misfits.argmax()))
    if not 1.96 * np.degrees(np.sqrt(covariance.diagonal().max())) < MAX_UNCERTAINTY_DEG:
        return None
    # The axes were measured in the rig, and only written in the head's frame, so the pose adds no error.
    rotation, in_head_deg = eyes.fit.head.rotation, np.degrees(angles)
    direction = rotation @ gaze_direction(in_head_deg)
    in_rig_deg = gaze_angles_deg(direction)
    by_angles = _tangents(in_rig_deg, -1) @ rotation @ _tangents(in_head_deg, 1).T
    sds_deg = np.degrees(np.sqrt((by_angles @ covariance @ by_angles.T).diagonal()))
    return Gaze(in_head_deg, in_rig_deg, 1.96 * sds_deg, len(chosen))


def axes_in(groups: Sequence[CameraFrames], sockets: HeadState, eyes: Eyes) -> list[EyeAxes]:
    return [
        axes
        for group in groups
        if (pupils := [view for view in eyes.pupils if view.camera == group.name])
        for axes in eye_axes(group, pupils, sockets, eyes.fit.head)
    ]


def _tangents(angles_deg: Array, power: int) -> Array:
    """(2, 3): a direction's derivative by yaw and pitch, or with a power of -1 theirs by the direction."""
    sin_yaw, sin_pitch = np.sin(np.radians(angles_deg))
    cos_yaw, cos_pitch = np.cos(np.radians(angles_deg))
    scale = cos_pitch**power
    return np.array(
        [[-cos_yaw * scale, 0, sin_yaw * scale], [sin_yaw * sin_pitch, cos_pitch, cos_yaw * sin_pitch]]
    )


def _from_sockets(seen: list[EyeAxes]) -> tuple[Array, Array]:
    """The gaze and its covariance. Every view errs alike, since they share the fitted sockets."""
    weights = np.array([1 / (each.by_socket.sd_mm**2 + OWN_SOCKET_SD_MM**2) for each in seen])
    own_variance = len(seen) / weights.sum() / len({each.eye for each in seen})
    weights /= weights.sum()
    own = np.array([each.by_socket.angles_rad for each in seen])
    mean = weights @ own
    # Spectacles displace the pupils, and the two eyes then disagree.
    own_variance = max(own_variance, SHARED_SCATTER * PUPIL_REACH_MM**2 * (weights @ (own - mean) ** 2).sum())
    by_shift = (weights @ [each.by_socket.by_shift.ravel() for each in seen]).reshape(2, 3) / SOCKET_GAINS[
        :, None
    ]
    variances = SOCKET_SD_MM**2 + own_variance + (SOCKET_SD_PX * min(each.mm_per_px for each in seen)) ** 2
    return mean / SOCKET_GAINS, by_shift * variances @ by_shift.T


def _likeliest(seen: EyeAxes, rough: Array, covariance: Array) -> Axis | None:
    """The sun and spectacles make spots too. Where two readings are about as likely, neither counts."""
    if len(seen.by_glints) < 2:
        return next(iter(seen.by_glints), None)
    gaps = np.array([axis.angles_rad for axis in seen.by_glints]) - rough
    precision = np.linalg.inv(covariance + np.diag(KAPPA_SD_RAD**2))
    costs = ((gaps @ precision) * gaps).sum(1) - 2 * np.log([axis.contrast for axis in seen.by_glints])
    best, second = np.argsort(costs)[:2]
    return seen.by_glints[best] if costs[second] - costs[best] > CLEARLY_LIKELIER else None


def _with_glints(
    rough: Array, rough_covariance: Array, chosen: list[tuple[EyeAxes, Axis]]
) -> tuple[Array, Array, Array]:
    """The gaze, its covariance, and by how many standard deviations each glint departs from all the rest."""
    count = len(chosen)
    measured = np.concatenate([axis.angles_rad for _, axis in chosen])
    # Whatever the gaze, the glints' angles less the sockets' have this covariance.
    precision = np.linalg.inv(_glint_covariance(chosen) + np.tile(rough_covariance, (count, count)))
    pulls = precision @ (measured - np.tile(rough, count))
    total = precision.reshape(count, 2, count, 2).sum((0, 2))
    return (
        rough + rough_covariance @ pulls.reshape(count, 2).sum(0),
        rough_covariance - rough_covariance @ total @ rough_covariance,
        np.sqrt((pulls**2 / precision.diagonal()).reshape(count, 2).sum(1)),
    )


def _glint_covariance(chosen: list[tuple[EyeAxes, Axis]]) -> Array:
    """Of the yaw and pitch of each, in turn."""
    eye, sd_mm, lamp_mm = np.array(
        [(seen.eye, axis.sd_mm, seen.lamp_sd_mm) for seen, axis in chosen]
    ).T.repeat(2, 1)
    index = np.arange(len(eye))
    is_pitch, same_eye, same_view = index % 2, eye[:, None] == eye, index[:, None] // 2 == index // 2
    shifts = np.where(same_view, 1, np.where(same_eye, *OFFSET_CORRELATIONS[::-1])) * sd_mm[:, None] * sd_mm
    shifts += lamp_mm[:, None] * lamp_mm
    by_shift = np.concatenate([axis.by_shift for _, axis in chosen])
    scale = HIRSCHBERG_SD * np.concatenate([axis.from_camera_rad for _, axis in chosen])
    kappa = np.where(is_pitch, KAPPA_SD_RAD[1], (2 * eye - 1) * KAPPA_SD_RAD[0])  # inward is mirrored
    personal = (kappa[:, None] * kappa + same_eye * OWN_KAPPA_SD_RAD**2) * (is_pitch[:, None] == is_pitch)
    return shifts * (by_shift @ by_shift.T) + scale[:, None] * scale + personal
