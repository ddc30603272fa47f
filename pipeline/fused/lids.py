"""How far each eye is open, from the lids in NIR frames. The fit's shape prior would hold them open."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from eyeshine.hardware.face.gaze import LIDS
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.eyes import Eyes
from eyeshine.pipeline.fused.fit import LandmarkView
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX
from eyeshine.pipeline.fused.parameters import CamerasByName
from eyeshine.pipeline.reference import reference_head

LEAST_PX_PER_MM = 0.5
MAX_TURN_AWAY_DEG, MAX_TILT_DEG = 50.0, 50.0  # beyond them, the nose or the brow is in the way
MAX_CORNER_SPREAD_MM = 2.0  # the corners show whether the eye is open or shut, unless something covers it
WIDEST_CLOSED_MM = 7.0  # landmarks that are further apart contradict closed lids
CLOSED_LOG_ODDS = -2.0  # of a pupil, in eyes that are in plain sight; chosen on a development seed
SHUT_BIAS_MM = 3.0  # by which the network parts closed lids, on renders


def read_lids(
    cameras: CamerasByName, views: Sequence[LandmarkView], eyes: Eyes
) -> tuple[dict[str, float], bool | None]:
    """The opening of each eye that shows its pupil or its closed lids; and whether the eyes are closed."""
    gaps_mm, with_pupil, openings_mm = _gaps_mm(cameras, views, eyes), {view.eye for view in eyes.pupils}, {}
    for eye, gap_mm in gaps_mm.items():
        if eye in with_pupil:
            openings_mm[EYES[eye]] = max(gap_mm, 0.0)
        elif eye in eyes.closed and gap_mm < WIDEST_CLOSED_MM:
            openings_mm[EYES[eye]] = max(gap_mm - SHUT_BIAS_MM, 0.0)
    if with_pupil:
        return openings_mm, False
    is_closed = gaps_mm and np.mean([eyes.pupil_log_odds[eye] for eye in gaps_mm]) < CLOSED_LOG_ODDS
    return openings_mm, True if is_closed else None


def _gaps_mm(cameras: CamerasByName, views: Sequence[LandmarkView], eyes: Eyes) -> dict[int, float]:
    """Between the lids' landmarks, of each eye that is lit, faces a camera and is not covered."""
    (points, across_lids), pose = _lids(), eyes.fit.head.pose()
    sums, weights = [0.0] * len(EYES), [0.0] * len(EYES)
    in_nir = [view for view in views if view.landmarks.band == "nir"]
    for name in dict.fromkeys(view.camera for view in in_nir):
        x, y, z = (cameras[name].centre_mm - pose.translation_mm) @ pose.rotation
        turn_deg, tilt_deg = math.degrees(math.atan2(x, -z)), math.degrees(math.atan2(y, math.hypot(x, z)))
        facing = [eye for eye, away_deg in enumerate((turn_deg, -turn_deg)) if away_deg < MAX_TURN_AWAY_DEG]
        upper_px, lower_px = cameras[name].project(pose.apply(across_lids))
        by_px = (lower_px - upper_px) / ((lower_px - upper_px) ** 2).sum()
        for marks in (view.landmarks for view in in_nir if view.camera == name):
            if marks.crop.step_px < LEAST_PX_PER_MM * CROP_MM_PER_PX or abs(tilt_deg) > MAX_TILT_DEG:
                continue
            along_mm, spreads = (marks.points_px[points] @ by_px).tolist(), marks.spreads_px[points].tolist()
            for eye in facing:
                upper, lower, inner, outer = spreads[eye]
                if sum(inner + outer) / 4 * CROP_MM_PER_PX < MAX_CORNER_SPREAD_MM:
                    weight = 1 / (upper[1] ** 2 + lower[1] ** 2)
                    sums[eye] += weight * (along_mm[eye][1] - along_mm[eye][0])
                    weights[eye] += weight
    return {eye: sums[eye] / weights[eye] for eye in sorted(eyes.lit) if weights[eye]}


@cache
def _lids() -> tuple[Array, Array]:
    """The numbers of each eye's lids and corners, and two lids 1 mm apart, of which the lower is deeper."""
    head = reference_head()
    points = np.array(
        [[head.names.index(name) for name in (*LIDS[eye], f"{eye}_inner", f"{eye}_outer")] for eye in EYES]
    )
    upper_mm, lower_mm = head.mean_mm[points[:, :2]].mean(0)
    return points, np.array([upper_mm, upper_mm + (lower_mm - upper_mm) / (lower_mm - upper_mm)[1]])
