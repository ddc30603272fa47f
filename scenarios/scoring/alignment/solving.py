"""Brings a tracker's poses of a marker into the rig's frame, onto the head and onto the recording's clock.

    rig_from_head(t) = rig_from_tracker @ tracker_from_marker(t + clock_offset_s) @ marker_from_head

A scan over the offset, with the rotations in closed form, starts a robust least-squares fit of everything.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from eyeshine.hardware.formats.trajectory import Trajectory
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

MAX_OFFSET_S = 1.0
MIN_POSES = 15
# A motion must do more than this, as an RMS, to stand out from a pipeline's own errors (assumed).
MIN_TURN_DEG, MIN_DISTINCTION_DEG = 1.0, 0.75
_OTHER_OFFSET_S = 0.3  # an offset this far from the solved one must fit worse
_SCANNED_S = np.arange(-1.05, 1.051, 0.01) * MAX_OFFSET_S
_MAX_SCANNED, _MAX_FITTED = 300, 5000  # poses
_OUTLIER_DEG = 15.0
_LEAST_SPREADS = (0.01, 0.01, 0.01, 0.1, 0.1, 0.1)  # of the misses, in degrees and millimetres
_MAD_TO_SD, _ROBUST_SDS = 1.4826, 2.4
# The columns of the fit's values.
_TRACKER_TURN, _MARKER_TURN, _OFFSET = np.s_[:3], np.s_[3:6], 6
_TRACKER_SHIFT, _MARKER_SHIFT = np.s_[7:10], np.s_[10:]


class Undetermined(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"--align: {cause}")


@dataclass(frozen=True, eq=False)
class Alignment:
    rig_from_tracker: Transform
    marker_from_head: Transform
    clock_offset_s: float  # by which the tracker's clock is ahead of the recording's

    def applied_to(self, marker: Trajectory) -> Trajectory:
        return Trajectory(
            marker.times_s - self.clock_offset_s, *self.head_poses(marker.rotations, marker.positions_mm)
        )

    def misses(self, marker: Trajectory, head: Trajectory) -> tuple[float, float | None]:
        """The median gap between a pipeline's poses and the aligned truth, in degrees and in millimetres."""
        true = self.applied_to(marker)
        head = _thinned(head, np.flatnonzero(true.covers(head.times_s)), _MAX_FITTED)
        gap_deg = np.degrees(np.median((true.rotations_at(head.times_s) * head.rotations.inv()).magnitude()))
        if (true_mm := true.positions_at(head.times_s)) is None or head.positions_mm is None:
            return float(gap_deg), None
        # Across the line of sight alone, since one camera knows a face's range far less well.
        gaps_mm = np.cross(true_mm - head.positions_mm, unit(head.positions_mm))
        return float(gap_deg), float(np.median(np.linalg.norm(gaps_mm, axis=1)))

    def head_poses(self, rotations: Rotation, positions_mm: Array | None) -> tuple[Rotation, Array | None]:
        outer, inner = (
            Rotation.from_matrix(each.rotation) for each in (self.rig_from_tracker, self.marker_from_head)
        )
        if positions_mm is not None:
            origins_mm = rotations.as_matrix() @ self.marker_from_head.translation_mm + positions_mm
            positions_mm = self.rig_from_tracker.apply(origins_mm)
        return outer * rotations * inner, positions_mm


def align(marker: Trajectory, head: Trajectory) -> Alignment:
    """`head` is what a pipeline found. Raises Undetermined unless the marker's motion fixes one answer."""
    # Times since 1970 are too coarse for the fit's finite differences.
    marker, head = (replace(each, times_s=each.times_s - head.times_s[0]) for each in (marker, head))
    few = _thinned(head, np.arange(len(head.times_s)), _MAX_SCANNED)
    check_turns(marker, few.times_s)
    offset_s = float(_SCANNED_S[_scanned_misses_deg(marker, few).argmin()])
    covered = np.flatnonzero(marker.covers(head.times_s + offset_s))
    if len(covered) < MIN_POSES:
        raise Undetermined(
            f"needs {MIN_POSES} captures with one face and a true pose, and has {len(covered)}"
        )
    _check_offset_is_unique(marker, _thinned(head, covered, _MAX_SCANNED).times_s, offset_s)
    alignment = _fitted(marker, _thinned(head, covered, _MAX_FITTED), offset_s)
    if abs(alignment.clock_offset_s) > _SCANNED_S[-2]:
        raise Undetermined(
            f"the clocks seem over {MAX_OFFSET_S:g} s apart; bring them nearer with --truth-offset-s"
        )
    return alignment


def check_turns(marker: Trajectory, times_s: Array) -> None:
    """A turn about one axis leaves the frames free to turn about it too, and the marker to slide along it."""
    rotations = marker.rotations_at(times_s)
    turns_deg = (rotations * rotations.mean().inv()).as_rotvec(degrees=True)
    second_deg, first_deg = np.sqrt(np.linalg.eigvalsh(turns_deg.T @ turns_deg / len(times_s)).clip(0))[1:]
    if second_deg < MIN_TURN_DEG:
        motion = "hardly turns" if first_deg < MIN_TURN_DEG else "turns about one axis only"
        raise Undetermined(
            f"the head {motion} (RMS {first_deg:.1f}°, and {second_deg:.1f}° across that), which cannot "
            "determine the tracker's frame or the marker's place; record it both turning and nodding"
        )


def _check_offset_is_unique(marker: Trajectory, times_s: Array, offset_s: float) -> None:
    """On the marker's motion alone, so that a poor pipeline gets a poor score and not a refusal."""
    check_turns(marker, times_s + offset_s)
    misses_deg = _scanned_misses_deg(
        marker, Trajectory(times_s, marker.rotations_at(times_s + offset_s), None)
    )
    misses_deg[np.abs(_SCANNED_S - offset_s) < _OTHER_OFFSET_S] = np.inf
    if misses_deg.min() < MIN_DISTINCTION_DEG:
        raise Undetermined(
            f"clock offsets of {offset_s:.2f} s and {_SCANNED_S[misses_deg.argmin()]:.2f} s fit alike; "
            "a motion this slow, steady or repetitive cannot determine the offset, "
            "so record the head looking about freely"
        )


def _thinned(poses: Trajectory, among: Array, most: int) -> Trajectory:
    kept = among[:: -(-len(among) // most)]
    positions_mm = None if poses.positions_mm is None else poses.positions_mm[kept]
    return Trajectory(poses.times_s[kept], poses.rotations[kept], positions_mm)


def _scanned_misses_deg(marker: Trajectory, head: Trajectory) -> Array:
    """For each offset that leaves the two enough time in common, the RMS miss of the best rotations."""
    covered = [marker.covers(head.times_s + offset_s) for offset_s in _SCANNED_S]
    least, misses_deg = max(3, max(each.sum() for each in covered) / 2), np.full(len(_SCANNED_S), np.inf)
    for index, (offset_s, is_covered) in enumerate(zip(_SCANNED_S, covered, strict=True)):
        if is_covered.sum() >= least:
            true, found = marker.rotations_at(head.times_s[is_covered] + offset_s), head.rotations[is_covered]
            outer, inner = _rotations_between(true, found)
            gaps_deg = np.degrees((outer * true * inner * found.inv()).magnitude())
            misses_deg[index] = np.sqrt(np.mean(np.minimum(gaps_deg, _OUTLIER_DEG) ** 2))
    return misses_deg


def _rotations_between(marker: Rotation, head: Rotation) -> tuple[Rotation, Rotation]:
    """Each turn away from the mean is the same turn for both, seen in the rig's frame and the tracker's."""
    in_rig, in_tracker = ((each * each.mean().inv()).as_rotvec() for each in (head, marker))
    # Rotation.align_vectors would warn of a pipeline whose pose never changes.
    left, _, right = np.linalg.svd(in_rig.T @ in_tracker)
    outer = Rotation.from_matrix(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)
    return outer, ((outer * marker).inv() * head).mean()


def _fitted(marker: Trajectory, head: Trajectory, offset_s: float) -> Alignment:
    def alignment_of(values: Array) -> Alignment:
        tracker, marker = (
            Transform.from_rotvec(values[turn], values[shift] if has_positions else (0, 0, 0))
            for turn, shift in ((_TRACKER_TURN, _TRACKER_SHIFT), (_MARKER_TURN, _MARKER_SHIFT))
        )
        return Alignment(tracker, marker, float(values[_OFFSET]))

    def misses(values: Array) -> Array:
        """Each pose's, in degrees and then in millimetres."""
        times_s = head.times_s + values[_OFFSET]
        rotations, positions_mm = alignment_of(values).head_poses(
            marker.rotations_at(times_s), marker.positions_at(times_s)
        )
        turns_deg = (rotations * head.rotations.inv()).as_rotvec(degrees=True)
        if positions_mm is None or head.positions_mm is None:
            return turns_deg
        return np.hstack([turns_deg, positions_mm - head.positions_mm])

    def weighted(values: Array, spreads: Array) -> Array:
        return (misses(values) / spreads).ravel()

    true, true_mm = marker.rotations_at(head.times_s + offset_s), marker.positions_at(head.times_s + offset_s)
    outer, inner = _rotations_between(true, head.rotations)
    values, has_positions = np.r_[outer.as_rotvec(), inner.as_rotvec(), offset_s], False
    if true_mm is not None and head.positions_mm is not None:
        # Given the rotations, the two translations are linear.
        design = np.concatenate(
            [np.broadcast_to(np.eye(3), (len(true), 3, 3)), (outer * true).as_matrix()], 2
        )
        wanted_mm = head.positions_mm - true_mm @ outer.as_matrix().T
        values = np.r_[values, np.linalg.lstsq(design.reshape(-1, 6), wanted_mm.ravel())[0]]
        has_positions = True
    for _ in range(2):  # one camera knows a face's range far less well than its direction
        spreads = _MAD_TO_SD * np.median(np.abs(misses(values)), axis=0)
        spreads = np.maximum(spreads, _LEAST_SPREADS[: len(spreads)])
        values = least_squares(
            weighted, values, args=(spreads,), loss="cauchy", f_scale=_ROBUST_SDS, x_scale="jac", max_nfev=60
        ).x
    return alignment_of(values)
