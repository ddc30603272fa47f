"""Which way an eye points, from where its pupil lies against its socket and against its glints."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.capture import FrameSource
from eyeshine.hardware.face.landmarks import EYES, PUPIL_REACH_MM
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import CameraFrames
from eyeshine.pipeline.fused.fit import PUPIL_SD_PER_SPREAD, PupilView
from eyeshine.pipeline.fused.glints import CORNEA_RADIUS_MM, GlintPattern, find_glints
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.fused.pupil_rim import rim_shift
from eyeshine.pipeline.fused.pupils import Pupil
from eyeshine.pipeline.reference import reference_head

CORNEA_TO_PUPIL_MM = 4.8  # from the centre of curvature: a Hirschberg ratio of 21 prism dioptres a millimetre
LEAST_PX_PER_MM = 0.5  # for glints
# A pupil that is lit from this near the lens may shine, and then passes for a glint in a coarser frame.
BRIGHT_PUPIL_RAD, COARSE_PX_PER_MM = np.radians(1.5), 1.2
UNKNOWN_LAMP_MM = 70.0  # at least this far from the lens, in any direction (assumed)
GLINT_SD_PX, CLEAR_CONTRAST = 0.15, 0.6  # a fainter glint is placed less well
MAX_TILT = np.sin(np.radians(50))  # of an eye from the lens; a spot further from the pupil is on the sclera
# Where a lid cuts the pupil the network errs more than it says, and alike in every view.
NETWORK_SD_PER_SPREAD = 2.0
MAX_RIM_SDS = 4.0  # from the network's pupil, whose errors have long tails
MAX_READINGS = 4  # of the spots near a pupil; more of them are glare


@dataclass(frozen=True, eq=False)
class Axis:
    angles_rad: Array  # yaw and pitch in the head
    by_shift: Array  # (2, 3): their derivative by a shift of the pupil, in mm along the head's axes
    from_camera_rad: Array  # the part of them that is owed to the pupil's offset, and grows with it
    sd_mm: float  # of that offset, as the image gives it
    contrast: float = 0.0  # of its glints


@dataclass(frozen=True, eq=False)
class EyeAxes:
    """Of one eye in one camera."""

    eye: int
    mm_per_px: float
    by_socket: Axis
    by_glints: list[Axis]  # one for each reading of the spots
    lamp_sd_mm: float  # how far the glints may be from where they are taken to be


def eye_axes(
    group: CameraFrames, pupils: Sequence[PupilView], sockets: HeadState, head: HeadState
) -> Iterator[EyeAxes]:
    """`sockets` is fitted without the pupils, which would drag the sockets along; `head` is the final fit."""
    camera, reference = group.camera, reference_head()
    age_s = pupils[0].age_s + group.readout_s * (pupils[0].pupil.point_px[1] / camera.height_px - 0.5)
    centres_mm = (
        reference.mean_mm[: len(EYES)] + reference.modes_mm[: len(EYES)] @ sockets.values[sockets.shape]
    )
    mount = sockets.camera_from_rig(camera, group.name)
    centres_mm = mount.apply(sockets.pose(age_s).apply(centres_mm))
    head_from_camera = (mount.rotation @ head.pose(age_s).rotation).T
    centres_px, jacobians = camera.project_local(centres_mm), camera.jacobian(centres_mm)
    for view in pupils:
        centre_mm, jacobian, pupil = centres_mm[view.eye], jacobians[view.eye], view.pupil
        px_per_mm, shift_by_px, to_lens = _seen_from(jacobian, centre_mm, head_from_camera)
        offset_px = pupil.point_px - centres_px[view.eye]
        angles, by_shift, from_camera = _axis(shift_by_px, offset_px, to_lens, PUPIL_REACH_MM)
        by_socket = Axis(angles, by_shift, from_camera, PUPIL_SD_PER_SPREAD * pupil.spread_px / px_per_mm)
        by_glints, lamp_sd_mm = [], 0.0
        for pixels, source, pupil_px in _frames_with_glints(group, pupil, centre_mm, px_per_mm):
            pattern = GlintPattern.of(source, centre_mm, jacobian, px_per_mm)
            for offset_px, sd_px, contrast in _pupil_offsets(pixels, pupil_px, pupil.spread_px, pattern):
                angles, by_shift, from_camera = _axis(shift_by_px, offset_px, to_lens, CORNEA_TO_PUPIL_MM)
                by_glints.append(Axis(angles, by_shift, from_camera, sd_px / px_per_mm, contrast))
            if by_glints:
                doubt_mm = 0.0 if source.lamps else max(source.light_offset_mm or 0.0, UNKNOWN_LAMP_MM)
                lamp_sd_mm = CORNEA_RADIUS_MM / 2 * doubt_mm / math.hypot(*centre_mm)
                break
        yield EyeAxes(view.eye, 1 / px_per_mm, by_socket, by_glints, lamp_sd_mm)


def _frames_with_glints(
    group: CameraFrames, pupil: Pupil, eye_mm: Array, px_per_mm: float
) -> Iterator[tuple[Array, FrameSource, Array]]:
    """Each with the pupil's place in it. The one in which the pupil is dark comes first."""
    places = [(-1, pupil.point_px + pupil.to_face_lit_px)] * group.has_pupil_pair + [(0, pupil.point_px)]
    least_offset_mm = BRIGHT_PUPIL_RAD * math.hypot(*eye_mm) if px_per_mm < COARSE_PX_PER_MM else 0.0
    for index, pupil_px in places if px_per_mm > LEAST_PX_PER_MM else []:
        source = group.sources[index]
        if source.light_offset_mm is not None and source.light_offset_mm >= least_offset_mm:
            yield group.frames[index].pixels, source, pupil_px


def _pupil_offsets(
    pixels: Array, pupil_px: Array, spread_px: float, pattern: GlintPattern
) -> Iterator[tuple[Array, float, float]]:
    """For each reading of the glints: the pupil's offset from the cornea, its doubt, and their contrast."""
    glints, step_px = find_glints(pixels, pupil_px, pattern), pattern.step_px
    scale, network_sd = pattern.px_per_mm / step_px, NETWORK_SD_PER_SPREAD * spread_px / step_px
    for cornea in glints.corneas if len(glints.corneas) <= MAX_READINGS else []:
        offset, sd = glints.pupil - cornea[:2], network_sd
        tilt = offset / (scale * CORNEA_TO_PUPIL_MM)
        if math.hypot(*tilt) > MAX_TILT:
            continue
        x, y, rim_sd = rim_shift(glints.patch, glints.pupil, tilt, glints.spots, scale)
        if math.hypot(x, y) < MAX_RIM_SDS * math.hypot(sd, rim_sd):
            share = sd**2 / (sd**2 + rim_sd**2)
            offset, sd = offset + (share * x, share * y), sd * math.sqrt(1 - share)
        glint_sd = GLINT_SD_PX * math.sqrt(max(CLEAR_CONTRAST / cornea[2], 1))
        yield step_px * offset, step_px * math.hypot(sd, glint_sd), float(cornea[2])


def _seen_from(jacobian: Array, eye_mm: Array, head_from_camera: Array) -> tuple[float, Array, Array]:
    """Pixels a millimetre; and in the head's axes, the shift (3, 2) for a pixel and the way to the lens."""
    (a, b), (_, d) = (jacobian @ jacobian.T).tolist()
    determinant = a * d - b * b
    shift_by_px = head_from_camera @ jacobian.T @ [[d, -b], [-b, a]] / determinant
    return determinant**0.25, shift_by_px, head_from_camera @ eye_mm / -math.hypot(*eye_mm)


def _axis(
    shift_by_px: Array, offset_px: Array, to_lens: Array, reach_mm: float
) -> tuple[Array, Array, Array]:
    """An Axis's fields, for a pupil `reach_mm` from a centre, and `offset_px` from it in the image."""
    across_mm = shift_by_px @ offset_px
    across = across_mm / max(reach_mm, math.hypot(*across_mm) / 0.97)
    along = math.sqrt(1 - across @ across)
    x, y, z = (across + along * to_lens).tolist()
    level = math.hypot(x, z, 1e-9)
    by_direction = np.array([[z / level**2, 0.0, -x / level**2], [-x * y / level, level, -z * y / level]])
    by_across = by_direction - (by_direction @ to_lens)[:, None] * (to_lens + across / along)
    return np.array([math.atan2(-x, -z), math.atan2(y, level)]), by_across / reach_mm, by_across @ across
