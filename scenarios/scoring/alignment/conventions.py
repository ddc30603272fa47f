"""Whether an alignment has hidden a pipeline's wrong signs or axes.

Reversing two angles is the same as giving the rig's frame and the head's half a turn each, which an alignment
takes up without a trace in the rotations. Only something that knows the rig's frame can tell.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.formats.trajectory import Trajectory
from eyeshine.hardware.geometry import Transform
from eyeshine.scenarios.scoring.alignment.solving import MIN_POSES, Alignment, Undetermined, align

MAX_TURN_DEG = 60.0  # more than two sound alignments differ by, and less than any mix-up of axes
# Positions decide if one half turn fits this many times better than any other, and by this much (assumed).
_DECISIVE_RATIO, _DECISIVE_MM = 2.0, 2.0
_SOUND_SHARE = 0.5  # of the head's motion, by which the built-in method may miss and still be a witness
_HALF_TURNS = {
    "yaw and roll": Rotation.from_rotvec([np.pi, 0, 0]),
    "pitch and roll": Rotation.from_rotvec([0, np.pi, 0]),
    "yaw and pitch": Rotation.from_rotvec([0, 0, np.pi]),
}


@dataclass(frozen=True, eq=False)
class CheckedAlignment:
    alignment: Alignment  # to score by
    turn_deg: float | None  # from that to the one that the pipeline's results gave; None if nothing can tell
    fault: str | None = None


def checked(
    solved: Alignment, marker: Trajectory, head: Trajectory, built_in: Trajectory | None
) -> CheckedAlignment:
    """`built_in` is what the built-in method found in the same frames."""
    reference = _by_built_in(marker, built_in) or _by_positions(solved, marker, head)
    if reference is None:
        # A tracker's frame that comes out near the rig's is no accident.
        if (turn_deg := solved.rig_from_tracker.angle_to_deg(Transform())) <= MAX_TURN_DEG:
            return CheckedAlignment(solved, round(turn_deg, 3))
        why = "neither the truth's positions nor the built-in method can check the pipeline's signs"
        return CheckedAlignment(solved, None, why)
    in_rig = Rotation.from_matrix(solved.rig_from_tracker.rotation @ reference.rig_from_tracker.rotation.T)
    in_head = Rotation.from_matrix(reference.marker_from_head.rotation.T @ solved.marker_from_head.rotation)
    rig_deg, head_deg = _size_deg(in_rig), _size_deg(in_head)
    turn_deg = round(max(rig_deg, head_deg), 3)
    if turn_deg <= MAX_TURN_DEG:
        return CheckedAlignment(solved, turn_deg)
    fault = f"the pipeline's rig frame is turned by {rig_deg:.0f}°, and its head frame by {head_deg:.0f}°"
    for angles, half_turn in _HALF_TURNS.items():
        if max(_size_deg(in_rig * half_turn), _size_deg(in_head * half_turn)) < MAX_TURN_DEG / 2:
            fault = f"the pipeline's {angles} have the wrong sign"
    return CheckedAlignment(replace(reference, clock_offset_s=solved.clock_offset_s), turn_deg, fault)


def _by_built_in(marker: Trajectory, found: Trajectory | None) -> Alignment | None:
    if found is None or len(found.times_s) < MIN_POSES:
        return None
    try:
        alignment = align(marker, found)
    except Undetermined:
        return None
    motion_deg = np.degrees(np.median((found.rotations * found.rotations.mean().inv()).magnitude()))
    return alignment if alignment.misses(marker, found)[0] < _SOUND_SHARE * motion_deg else None


def _by_positions(solved: Alignment, marker: Trajectory, head: Trajectory) -> Alignment | None:
    if marker.positions_mm is None:
        return None
    try:
        flipped = [replace(head, rotations=turn * head.rotations * turn) for turn in _HALF_TURNS.values()]
        fits = [(solved, head), *((align(marker, each), each) for each in flipped)]
    except Undetermined:
        return None
    gaps_mm = np.array([alignment.misses(marker, poses)[1] for alignment, poses in fits])
    best_mm, next_mm = np.sort(gaps_mm)[:2]
    # Two half turns may fit alike, and still both rule out the pipeline's own frames.
    rival_mm = next_mm if gaps_mm.argmin() == 0 else gaps_mm[0]
    is_decisive = rival_mm > max(_DECISIVE_RATIO * best_mm, best_mm + _DECISIVE_MM)
    return fits[gaps_mm.argmin()][0] if is_decisive else None


def _size_deg(turn: Rotation) -> float:
    return float(np.degrees(turn.magnitude()))
