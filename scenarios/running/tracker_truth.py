"""A tracker's file as a recording's truth, as it stands or aligned to a pipeline's results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.formats.time_tables import check_rising
from eyeshine.hardware.formats.trajectory import Trajectory, read_trajectory
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.pipelines import BuiltInMethod
from eyeshine.scenarios.scoring.alignment import solving
from eyeshine.scenarios.scoring.alignment.conventions import CheckedAlignment, checked
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.recording_facts import SolvedAlignment, SolvedTransform

MAX_TRUTH_STEP_S = 1.0  # a head can turn and come back within this
_MAX_SAMPLED = 150


def read_tracker(path: Path, offset_s: float, aligns: bool, recording: Recording) -> Trajectory:
    """Whatever is wrong with it is found before any time is spent on the pipeline."""
    read, times_s = read_trajectory(path), recording.times_s()
    marker, folders = (replace(read, times_s=read.times_s + offset_s), [*recording.capture_folders.values()])
    check_rising(times_s, lambda index: f"--truth needs a recording on one clock: {folders[index]}")
    if (step_s := np.median(np.diff(read.times_s))) > MAX_TRUTH_STEP_S and not _falls_on(marker, times_s):
        raise InputError(
            f"{path}: its poses are {step_s:.3g} s apart, too far to interpolate; are its times in seconds?"
        )
    offsets_s = np.linspace(-solving.MAX_OFFSET_S, solving.MAX_OFFSET_S, 21) if aligns else [0.0]
    if not any(marker.covers(times_s + each).any() for each in offsets_s):
        raise InputError(
            f"{path}: has no pose at any capture's time: it runs from {marker.times_s[0]:.3f} to "
            f"{marker.times_s[-1]:.3f} s, and the recording from {times_s[0]:.3f} to {times_s[-1]:.3f} s; "
            "--truth-offset-s adds to its times"
        )
    if aligns:
        if len(times_s) < solving.MIN_POSES:
            raise solving.Undetermined(
                f"{len(times_s)} captures cannot determine it; it needs {solving.MIN_POSES} or more"
            )
        solving.check_turns(marker, times_s)
    return marker


def _falls_on(marker: Trajectory, times_s: Array) -> bool:
    """Whether there is a pose at the very time of every capture in its span, as for still pictures."""
    within_s = times_s[(times_s >= marker.times_s[0]) & (times_s <= marker.times_s[-1])]
    return bool(np.isin(within_s.round(2), marker.times_s.round(2)).all())


def beside(moments: Sequence[Moment], poses: Trajectory) -> list[Moment]:
    """Each with its true pose. One that lies outside the poses' span, or in a gap, has none."""
    times_s = np.array([each.time_s for each in moments])
    rotations, positions_mm = poses.rotations_at(times_s).as_matrix(), poses.positions_at(times_s)
    places_mm = np.zeros((len(times_s), 3)) if positions_mm is None else positions_mm
    faces = (
        FaceTruth(Transform(*pose), has_position=positions_mm is not None)
        for pose in zip(rotations, places_mm, strict=True)
    )
    return [
        replace(moment, truth=Truth([face]) if is_known else None)
        for moment, face, is_known in zip(moments, faces, poses.covers(times_s), strict=True)
    ]


def aligned(
    moments: Sequence[Moment], marker: Trajectory, witness: Recording | None
) -> tuple[Trajectory, SolvedAlignment]:
    """`witness` is the recording, unless a built-in method is under test, whose frames are Eyeshine's."""
    head = _poses_of((each.time_s, each.result.faces) for each in moments)
    if head is None or len(head.times_s) < solving.MIN_POSES:
        raise solving.Undetermined(
            f"needs {solving.MIN_POSES} captures with one face and its angles, "
            f"and has {len(head.times_s) if head else 0}"
        )
    marker = replace(marker, positions_mm=None) if head.positions_mm is None else marker
    check = CheckedAlignment(solving.align(marker, head), 0.0)
    if witness:
        sample = moments[:: -(-len(moments) // _MAX_SAMPLED)]
        built_in = _poses_of((each.time_s, _built_in_faces(witness, each)) for each in sample)
        check = checked(check.alignment, marker, head, built_in)
    solved, has_position = check.alignment, marker.positions_mm is not None
    return solved.applied_to(marker), SolvedAlignment(
        round(solved.clock_offset_s, 5),
        SolvedTransform.of(solved.rig_from_tracker, has_position),
        SolvedTransform.of(solved.marker_from_head, has_position),
        check.turn_deg,
        check.fault,
    )


def _built_in_faces(recording: Recording, moment: Moment) -> list[Face]:
    with BuiltInMethod("unfiltered").started(moment.calibration, Isolation()) as session:
        return session.register(recording.read(moment.number)[0], moment.number).faces


def _poses_of(timed_faces: Iterable[tuple[float, list[Face]]]) -> Trajectory | None:
    """Of the captures that show one face. It has positions if they all do."""
    posed = {
        time_s: (turn, faces[0].origin_mm)
        for time_s, faces in timed_faces
        if len(faces) == 1 and (turn := faces[0].turn)
    }
    if not posed:
        return None
    turns, origins_mm = zip(*posed.values(), strict=True)
    positions_mm = None if any(each is None for each in origins_mm) else np.array(origins_mm)
    return Trajectory(
        np.array([*posed]), Rotation.from_matrix([each.rotation for each in turns]), positions_mm
    )
