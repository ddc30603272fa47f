"""Gaze as angles and as a direction, and an eye's opening, for results and truth alike (docs/gaze.md)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array

LIDS = {eye: (eye.replace("eye", "upper_lid"), eye.replace("eye", "lower_lid")) for eye in EYES}


def gaze_direction(angles_deg: ArrayLike) -> Array:
    """The unit vector of a yaw and a pitch. It is -z at zero, as the nose is."""
    yaw, pitch = np.radians(angles_deg)
    return np.array([-np.sin(yaw) * np.cos(pitch), np.sin(pitch), -np.cos(yaw) * np.cos(pitch)])


def gaze_angles_deg(direction: Array) -> Array:
    x, y, z = direction
    return np.degrees([np.arctan2(-x, -z), np.arctan2(y, np.hypot(x, z))])


def gaze_in_rig_deg(rig_from_head: Transform, in_head_deg: ArrayLike) -> Array:
    return gaze_angles_deg(rig_from_head.rotation @ gaze_direction(in_head_deg))


def lid_gaps_mm(rig_from_head: Transform, landmarks_mm: Mapping[str, ArrayLike]) -> dict[str, float]:
    """From the middle of the upper lid down to that of the lower, for each eye that has those landmarks."""
    down = rig_from_head.rotation[:, 1]
    return {
        eye: max(float(np.subtract(landmarks_mm[lower], landmarks_mm[upper]) @ down), 0.0)
        for eye, (upper, lower) in LIDS.items()
        if upper in landmarks_mm and lower in landmarks_mm
    }
