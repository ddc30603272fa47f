"""`eyeshine validate --recording`: scores a pipeline on a recording, and writes the reports."""

import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.formats.time_tables import check_rising
from eyeshine.hardware.formats.trajectory import Trajectory, read_trajectory
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.report.cases_csv import write_cases_csv
from eyeshine.scenarios.report.commands import absolute_reference, from_anywhere, with_absolute_paths
from eyeshine.scenarios.report.outputs import reporting_in
from eyeshine.scenarios.report.recording_page import Footage, write_recording_reports
from eyeshine.scenarios.running.isolated_pipeline import check_own_pipeline, check_timeout
from eyeshine.scenarios.running.isolation import Isolation, use_one_thread
from eyeshine.scenarios.running.runner import Options, Outcome
from eyeshine.scenarios.running.workers import with_progress
from eyeshine.scenarios.scoring.pose import CaptureScore
from eyeshine.scenarios.scoring.recorded.alignment import (
    MAX_OFFSET_S,
    MIN_POSES,
    Undetermined,
    align,
    check_turns,
)
from eyeshine.scenarios.scoring.recorded.conventions import CheckedAlignment, checked
from eyeshine.scenarios.scoring.recorded.facts import (
    RecordingFacts,
    SolvedAlignment,
    SolvedTransform,
    TruthKind,
)
from eyeshine.scenarios.scoring.recorded.judging import judged, read_limits_for
from eyeshine.scenarios.scoring.recorded.replay import Replayed, built_in_poses, poses_of, replay
from eyeshine.scenarios.scoring.recorded.scoring import against_truth, camera_pairs, cases_of, without_truth
from eyeshine.scenarios.scoring.recorded.truth import TRUTH_FILE, TrueFace, truths_along, twin_truth
from eyeshine.scenarios.scoring.studies.study import checked_by

_Truths = list[list[TrueFace] | None]  # by capture; None where the truth says nothing
MAX_TRUTH_STEP_S = 1.0  # a head can turn and come back within this


@dataclass(frozen=True)
class RecordingTest:
    recording: Path
    truth: Path | None = None
    truth_offset_s: float = 0.0  # added to the truth's times
    align: bool = False
    limits: str | None = None  # a file, or a built-in scenario
    pictures: bool = False  # whether the report may show real people

    def command(self, options: Options) -> str:
        words = ["eyeshine", "validate", "--recording", str(self.recording.absolute())]
        words += with_absolute_paths(options).as_arguments()
        for option, value in (
            ("--truth", self.truth and self.truth.absolute()),
            ("--truth-offset-s", self.truth_offset_s),
            ("--limits", self.limits and absolute_reference(self.limits)),
        ):
            words += [option, str(value)] if value else []
        words += ["--align"] if self.align else []
        return from_anywhere(shlex.join([*words, "--out", "out/again"]), options)


def validate_recording(test: RecordingTest, out: Path, options: Options, by: Sequence[str] = ()) -> Outcome:
    by = checked_by(by, [None])
    with reporting_in(out):
        return _validated(test, out, options, by)


def _validated(test: RecordingTest, out: Path, options: Options, by: Sequence[str]) -> Outcome:
    recording = Recording(test.recording, with_assumed_geometry=options.calibration is not None)
    check_timeout(options.case_timeout_s)
    limits = read_limits_for(test.recording, test.limits)
    is_rendered = any((folder / TRUTH_FILE).exists() for folder in recording.capture_folders.values())
    kind: TruthKind = "file" if test.truth else "twin" if is_rendered else "none"
    if by and kind == "none":
        raise InputError("--by needs the recording's true poses: add --truth FILE")
    marker = _checked_truth(test, recording)

    use_one_thread()
    each_alone = (
        kind == "none" and recording.calibration is not None and len(recording.calibration.cameras) > 1
    )
    with closing(Isolation()) as isolation:
        file = (
            check_own_pipeline(options.method, isolation, options.case_timeout_s) if options.is_own else None
        )
        results = replay(recording, options, isolation, each_alone and options.method != "paper")
        replayed = list(with_progress(results, len(recording), str(test.recording)))

    facts = RecordingFacts(
        path=str(test.recording),
        fingerprint=recording.fingerprint(),
        command=test.command(options),
        is_rendered=is_rendered,
        truth=kind,
        truth_file=str(test.truth) if test.truth else None,
        captures=len(replayed),
        unscored=0,
        tracks=len(
            {(each.take, face.track) for each in replayed for face in each.faces if face.track is not None}
        ),
        shortfall=recording.shortfall,
    )
    truths: _Truths = [None] * len(replayed)
    if kind == "none":
        captures = [without_truth(*each) for each in zip(cases_of(replayed), replayed, strict=True)]
        facts = replace(facts, camera_pairs=camera_pairs(replayed), warnings=_failures_alone(replayed))
    elif marker is None:
        truths = [
            twin_truth(recording.capture_folders[each.number], each.calibration.main) for each in replayed
        ]
        captures, truths, facts = _scored(replayed, truths, facts)
    else:
        to_check = recording if options.is_own else None
        captures, truths, facts = (
            _scored_after_aligning(replayed, marker, facts, to_check)
            if test.align
            else _scored_on_poses(replayed, marker, facts)
        )
    outcome = replace(judged(limits, options, captures, facts, by), pipeline_file=str(file) if file else None)
    write_cases_csv([outcome], out, {each.number: each.time_s for each in replayed})
    write_recording_reports(outcome, facts, Footage(recording, replayed, truths), out, test.pictures)
    return outcome


def _checked_truth(test: RecordingTest, recording: Recording) -> Trajectory | None:
    """Whatever is wrong with it is found before any time is spent on the pipeline."""
    if test.truth is None:
        if test.align or test.truth_offset_s:
            raise InputError("--align and --truth-offset-s need a file of poses: add --truth FILE")
        return None
    read, times_s = read_trajectory(test.truth), recording.times_s()
    marker, folders = (
        replace(read, times_s=read.times_s + test.truth_offset_s),
        [*recording.capture_folders.values()],
    )
    check_rising(times_s, lambda index: f"--truth needs a recording on one clock: {folders[index]}")
    if (step_s := np.median(np.diff(read.times_s))) > MAX_TRUTH_STEP_S and not _falls_on(marker, times_s):
        raise InputError(
            f"{test.truth}: its poses are {step_s:.3g} s apart, too far to interpolate;"
            " are its times in seconds?"
        )
    offsets_s = np.linspace(-MAX_OFFSET_S, MAX_OFFSET_S, 21) if test.align else [0.0]
    if not any(marker.covers(times_s + offset_s).any() for offset_s in offsets_s):
        raise InputError(
            f"{test.truth}: has no pose at any capture's time: it runs from {marker.times_s[0]:.3f} to "
            f"{marker.times_s[-1]:.3f} s, and the recording from {times_s[0]:.3f} to {times_s[-1]:.3f} s; "
            "--truth-offset-s adds to its times"
        )
    if test.align:
        if len(times_s) < MIN_POSES:
            raise Undetermined(f"{len(times_s)} captures cannot determine it; it needs {MIN_POSES} or more")
        check_turns(marker, times_s)
    return marker


def _falls_on(marker: Trajectory, times_s: Array) -> bool:
    """Whether there is a pose at the very time of every capture in its span, as for still pictures."""
    within_s = times_s[(times_s >= marker.times_s[0]) & (times_s <= marker.times_s[-1])]
    return bool(np.isin(within_s.round(2), marker.times_s.round(2)).all())


def _scored_on_poses(
    replayed: list[Replayed], marker: Trajectory, facts: RecordingFacts
) -> tuple[list[CaptureScore], _Truths, RecordingFacts]:
    times_s = np.array([each.time_s for each in replayed])
    captures, truths, facts = _scored(replayed, truths_along(marker, times_s), facts)
    is_all_missed = all(face.status == "missed" for each in captures for face in each.faces)
    if is_all_missed and any(each.faces for each in replayed):
        advice = "faces were found, but none where the truth is; if it is in a tracker's frame, add --align"
        facts = replace(facts, warnings=[advice])
    return captures, truths, facts


def _scored_after_aligning(
    replayed: list[Replayed], marker: Trajectory, facts: RecordingFacts, to_check: Recording | None
) -> tuple[list[CaptureScore], _Truths, RecordingFacts]:
    """`to_check` is the recording, unless a built-in method is under test, whose frames are Eyeshine's."""
    times_s = np.array([each.time_s for each in replayed])
    head = poses_of((each.time_s, each.faces) for each in replayed)
    try:
        if head is None or len(head.times_s) < MIN_POSES:
            count = len(head.times_s) if head else 0
            raise Undetermined(f"needs {MIN_POSES} captures with one face, and has {count}")
        solved = align(marker, head)
    except Undetermined as refusal:
        if not any(each.error for each in replayed) and any(each.faces for each in replayed):
            raise
        # The pipeline is at fault and not the input, so there is a verdict to give.
        unplaced = [replace(each, faces=[]) for each in replayed]
        facts = replace(facts, warnings=[f"every face counts as missed, because of {refusal}"])
        return _scored(unplaced, truths_along(marker, times_s), facts)
    check = CheckedAlignment(solved, 0.0)
    if to_check:
        check = checked(solved, marker, head, built_in_poses(to_check, replayed))
    solved, has_position = check.alignment, marker.positions_mm is not None
    alignment = SolvedAlignment(
        round(solved.clock_offset_s, 5),
        SolvedTransform.of(solved.rig_from_tracker, has_position),
        SolvedTransform.of(solved.marker_from_head, has_position),
        check.turn_deg,
        check.fault,
    )
    return _scored(
        replayed, truths_along(solved.applied_to(marker), times_s), replace(facts, alignment=alignment)
    )


def _scored(
    replayed: list[Replayed], truths: _Truths, facts: RecordingFacts
) -> tuple[list[CaptureScore], _Truths, RecordingFacts]:
    """An error of the pipeline counts even where there is no truth."""
    captures = [
        against_truth(case, each, truth or [])
        for case, each, truth in zip(cases_of(replayed), replayed, truths, strict=True)
        if truth is not None or each.error
    ]
    return captures, truths, replace(facts, unscored=truths.count(None))


def _failures_alone(replayed: list[Replayed]) -> list[str]:
    errors = {name: error for each in replayed for name, error in each.errors_alone.items()}
    return [f"the pipeline cannot be run on {name} alone: {error}" for name, error in errors.items()]
