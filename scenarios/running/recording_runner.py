"""Runs a pipeline on a recording, and judges it by the same scorer and rules as a scenario."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import FIVE_POINTS
from eyeshine.hardware.face.truth import Truth
from eyeshine.hardware.formats.recording import FIRST_TWIN, Recording
from eyeshine.hardware.formats.trajectory import Trajectory
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.threads import one_thread
from eyeshine.pipeline.results import Face, Registration
from eyeshine.scenarios.cases.limits import Bounds, Limit
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.labelled_truth import LABELLED, read_labelled_truth
from eyeshine.scenarios.running.limits_file import read_limits_file, stated_limits
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.running.playing import in_place_of, play
from eyeshine.scenarios.running.results_file import ResultsFile
from eyeshine.scenarios.running.sources import recorded_takes
from eyeshine.scenarios.running.tracker_truth import aligned, beside, read_tracker
from eyeshine.scenarios.running.under_test import PipelineUnderTest
from eyeshine.scenarios.running.workers import with_progress
from eyeshine.scenarios.scoring.alignment.conventions import MAX_TURN_DEG
from eyeshine.scenarios.scoring.alignment.solving import Undetermined
from eyeshine.scenarios.scoring.exposure import frame_warnings
from eyeshine.scenarios.scoring.judging import judged_stream
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.recording_facts import (
    RecordingFacts,
    SolvedAlignment,
    TruthKind,
    camera_pairs,
    in_stretches,
)
from eyeshine.scenarios.scoring.records import CaptureScore
from eyeshine.scenarios.scoring.scorer import score_of
from eyeshine.scenarios.scoring.scores import Need, Scores
from eyeshine.scenarios.scoring.studies.study import Study, checked_by
from eyeshine.scenarios.scoring.verdicts import Verdict, check_limits, verdicts_on

_MOSTLY_SCORED = Limit("scored_rate", Bounds(min=0.7))
_SAME_FRAMES = Limit("alignment_turn_deg", Bounds(max=MAX_TURN_DEG))
_KEYS_OF_LIMITS = {"format_version", "name", "description", "limits", "method_limits"}


@dataclass(frozen=True)
class RecordingTest:
    recording: Path
    truth: Path | None = None
    truth_offset_s: float = 0.0  # added to the truth's times
    align: bool = False
    limits: str | None = None  # a file, or a built-in scenario
    events: Path | None = None  # a file of labels


def run_recording(
    test: RecordingTest, options: Options, by: Sequence[str] = (), command: str = ""
) -> tuple[Outcome, dict[int, Moment]]:
    """With the moments by their captures' numbers. These have neither frames nor the twin's truth."""
    recording = Recording(test.recording, with_assumed_geometry=options.calibration is not None)
    limits = _read_limits(test.recording, test.limits)
    if test.truth is None and (test.align or (test.truth_offset_s and not test.events)):
        raise InputError("--align and --truth-offset-s need a file of poses: add --truth FILE")
    labelled = read_labelled_truth(test.events, test.truth_offset_s, recording) if test.events else None
    marker = read_tracker(test.truth, test.truth_offset_s, test.align, recording) if test.truth else None
    rendered = next(filter(None, map(recording.capture_truth, recording.capture_folders)), None)
    kind: TruthKind = "file" if marker else "twin" if rendered else "none"
    if by and kind == "none":
        raise InputError("--by needs the recording's true poses: add --truth FILE")
    has = _what_it_has(marker, test.align, rendered)
    has = has & ~LABELLED | labelled.has if labelled else has
    by, moments, scores = checked_by(by, [None], has), [], []
    warnings = list(labelled.warnings) if labelled else []
    if isinstance(tested := options.pipeline, ResultsFile):
        tested = tested.read_for(recording)
        if lacking := len(recording) - len(tested.lines or {}):
            warnings.append(
                f"{lacking} of {len(recording)} captures have no line in {tested.path}, and so no faces"
            )
    with one_thread, closing(Isolation()) as isolation:
        loaded = tested.check_loads(isolation)
        played = _played(recording, tested, options.calibration, isolation, kind, warnings)
        for moment in with_progress(played, len(recording), str(test.recording)):
            moment = replace(moment, labels=labelled.by_capture[moment.number]) if labelled else moment
            scores.append(score_of(moment) if moment.truth else None)
            moments.append(_lightened(moment))
        alignment = None
        if marker:
            moments, alignment = _beside_tracker(
                moments, marker, test.align, None if options.pipeline.method else recording, warnings
            )
    if kind != "twin":
        scores = [score_of(each) if each.truth or kind == "none" else None for each in moments]
    captures = [
        score or _without_pose(each)
        for score, each in zip(scores, moments, strict=True)
        if score or each.error or labelled
    ]
    captures = judged_stream(captures) if labelled else captures  # as one, since an event may span a break
    if kind != "twin" and not moments[-1].case:
        captures = in_stretches(captures, moments[0].time_s)
    tracks = {(each.case, face.track) for each in moments for face in each.result.faces}
    facts = RecordingFacts(
        path=str(test.recording),
        fingerprint=recording.fingerprint(),
        command=command,
        is_rendered=rendered is not None,
        truth=kind,
        truth_file=str(test.truth) if test.truth else None,
        captures=len(moments),
        unscored=scores.count(None),
        tracks=sum(track is not None for _, track in tracks),
        alignment=alignment,
        camera_pairs=camera_pairs(moments) if kind == "none" else [],
        warnings=warnings,
        shortfall=recording.shortfall,
        start_s=min(each.time_s for each in moments),
        events_file=str(test.events) if test.events else None,
    )
    outcome = _judged(limits, options, captures, facts, has, by)
    # The earliest recordings say that they are rendered only by holding the truth.
    twin_version = recording.twin_version or (FIRST_TWIN if rendered else None)
    outcome = replace(outcome, pipeline_file=loaded.path, twin_version=twin_version)
    return outcome, {each.number: each for each in moments}


def _without_pose(moment: Moment) -> CaptureScore:
    """An error of the pipeline and its warnings count even where there is no true pose."""
    score = score_of(replace(_without_faces(moment), truth=Truth([])))
    return replace(score, has_truth=bool(moment.error))


def _without_faces(moment: Moment) -> Moment:
    """Their warnings stay, as anybody's."""
    states = {*moment.result.states, *(each for face in moment.result.faces for each in face.states)}
    return replace(moment, result=Registration([], states=tuple(sorted(states))))


def _read_limits(recording: Path, reference: str | None) -> Scenario:
    if reference is None:
        return Scenario(Document(str(recording), {}), recording.resolve().name)
    scenario = read_limits_file(reference)
    check_limits(scenario)
    if scenario.recognition:
        raise InputError(f"{reference}: is a recognition scenario, and a recording is scored for pose")
    return scenario


def _what_it_has(marker: Trajectory | None, aligns: bool, rendered: Truth | None) -> Need:
    if marker:
        has = Need.POSES | (Need.NOTHING if marker.positions_mm is None else Need.POSITIONS)
        return Need.RECORDING | has | (Need.NOTHING if aligns else Need.CLOCK)
    if rendered:  # earlier releases wrote nothing of the rig
        lacking = Need.DEVICES | (Need.RIG if rendered.faults is None else Need.NOTHING)
        return Need.RECORDING | Need.TWIN & ~lacking
    return Need.RECORDING | Need.NO_TRUTH


def _played(
    recording: Recording,
    tested: PipelineUnderTest,
    calibration: Path | None,
    isolation: Isolation,
    kind: TruthKind,
    warnings: list[str],
) -> Iterator[Moment]:
    """With no truth, each of several cameras is also fitted alone, to hold them against each other."""
    failures: dict[str, str] = {}
    fits_alone = kind == "none" and tested.method != "paper" and not isinstance(tested, ResultsFile)
    for take in recorded_takes(recording, reads_truth=kind == "twin"):
        if take.calibration is None:
            raise InputError(
                f"{recording.folder}: has no measured calibration, so no pose; import its frames with one"
            )
        take.calibration = in_place_of(take.calibration, calibration)
        cameras = take.calibration.cameras
        with ExitStack() as stack:
            session = stack.enter_context(tested.started(take.calibration, isolation))
            alone = {
                name: stack.enter_context(tested.started(Calibration.of({name: camera}), isolation))
                for name, camera in cameras.items()
                if fits_alone and len(cameras) > 1
            }
            for moment in play(take, session):
                parts = {name: part for name in alone if (part := _of_camera(moment.frames, name)).frames}
                found = {
                    name: alone[name].register(part, moment.number).faces for name, part in parts.items()
                }
                yield replace(moment, faces_alone=found)
            failures |= {name: each.error for name, each in alone.items() if each.error}
    warnings += [f"the pipeline cannot be run on {name} alone: {error}" for name, error in failures.items()]


def _of_camera(capture: Capture, name: str) -> Capture:
    frames = capture.of_camera(name)
    return Capture(frames, {frame: capture.sources[frame] for frame in frames}, capture.continues)


def _lightened(moment: Moment) -> Moment:
    """Without pictures, since an hour's results are held at once."""

    def light(face: Face) -> Face:
        names = [name for name in FIVE_POINTS if name in face.landmarks_px] or list(face.landmarks_px)[:5]
        points_px = {name: face.landmarks_px[name].copy() for name in names}
        return replace(face, frontal=None, embedding=None, landmarks_px=points_px)

    result = replace(moment.result, faces=list(map(light, moment.result.faces)))
    alone = {name: list(map(light, own)) for name, own in moment.faces_alone.items()}
    return replace(moment, capture=None, truth=None, result=result, faces_alone=alone)


def _beside_tracker(
    moments: list[Moment], marker: Trajectory, aligns: bool, witness: Recording | None, warnings: list[str]
) -> tuple[list[Moment], SolvedAlignment | None]:
    has_faces = any(each.result.faces for each in moments)
    if not aligns:
        moments = beside(moments, marker)
        if has_faces and not any(map(_is_on_the_truth, moments)):
            warnings.append(
                "faces were found, but none where the truth is; if it is in a tracker's frame, add --align"
            )
        return moments, None
    try:
        poses, alignment = aligned(moments, marker, witness)
    except Undetermined as refusal:
        if has_faces and not any(each.error for each in moments):
            raise
        # The pipeline is at fault and not the input, so there is a verdict to give.
        warnings.append(f"every face counts as missed, because of {refusal}")
        return beside(list(map(_without_faces, moments)), marker), None
    return beside(moments, poses), alignment


def _is_on_the_truth(moment: Moment) -> bool:
    return bool(moment.truth) and any(
        f.status != "missed" and not f.is_misplaced for f in score_of(moment).faces
    )


def _judged(
    limits: Scenario,
    options: Options,
    captures: list[CaptureScore],
    facts: RecordingFacts,
    has: Need,
    by: Sequence[str],
) -> Outcome:
    """A scenario's limits on what this truth cannot give are skipped, unless they are on the pose."""
    alignment, given = facts.alignment, options.limits(limits)
    whole = {
        _MOSTLY_SCORED.metric: None if facts.shortfall else 1 - facts.unscored / facts.captures,
        _SAME_FRAMES.metric: alignment.turn_deg if alignment else None,
    }
    study = Study(None, Scores(captures, has=has, given=whole), by)
    is_borrowed = bool(limits.document.data.keys() - _KEYS_OF_LIMITS)
    may_be_judged = has if facts.events_file and facts.truth == "none" else has | Need.POSES | Need.CLOCK
    skipped = [each for each in given if is_borrowed and METRICS[each.metric].needs not in may_be_judged]
    skipped = [] if skipped == given else skipped
    # Every pass needs these, unless a limit of the user's takes the place of one.
    own = {
        each.metric for each in given if each.metric != _MOSTLY_SCORED.metric or each.bounds.min is not None
    }
    needed = [
        each for each in (_MOSTLY_SCORED, _SAME_FRAMES)[: 2 if alignment else 1] if each.metric not in own
    ]
    kept = [*needed, *(each for each in given if each not in skipped)]
    causes = {
        _MOSTLY_SCORED.metric: facts.shortfall,
        _SAME_FRAMES.metric: alignment.fault if alignment else "there is no --align",
    }
    verdicts = [
        replace(each, why_unmeasured=cause, cause=cause) if (cause := causes.get(each.limit.metric)) else each
        for each in verdicts_on(kept, study)
        if not (each.passed and each.limit in needed)
    ]
    stated = stated_limits(limits)
    named = Document(facts.path, stated | {"name": Path(facts.path).resolve().name[:200] or "recording"})
    return Outcome(
        scenario=Scenario(named, facts.path),
        options=options,
        study=study,
        verdicts=verdicts,
        skipped=[Verdict(each, None, False) for each in skipped],
        errors=dict(sorted({each.case: each.error for each in reversed(captures) if each.error}.items())),
        warnings=frame_warnings(
            [[each.exposure_faults for each in own.captures] for own in study.scores.by_case.values()]
        ),
        recording=facts,
    )
