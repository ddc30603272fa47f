"""Limits for a recording, and its verdict by the same rule as a scenario's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.runner import Options, Outcome
from eyeshine.scenarios.scoring.gaze import GAZE_METRICS
from eyeshine.scenarios.scoring.limits import Bounds, Limit, Verdict
from eyeshine.scenarios.scoring.pose import CaptureScore
from eyeshine.scenarios.scoring.pose_metrics import (
    ALIGNMENT_TURN,
    METRICS,
    OF_A_WHOLE_RECORDING,
    SCORED_RATE,
    Metrics,
    pose_intervals,
    summarise,
)
from eyeshine.scenarios.scoring.recorded.conventions import MAX_TURN_DEG
from eyeshine.scenarios.scoring.recorded.facts import RecordingFacts, TruthKind
from eyeshine.scenarios.scoring.studies.scores import Scores
from eyeshine.scenarios.scoring.studies.study import Study
from eyeshine.scenarios.scoring.temperatures import TEMPERATURE_METRICS
from eyeshine.scenarios.scoring.verdicts import ERROR_RATE, with_errors_judged, without_empty_passes

_OF_ANY_RECORDING = {
    "cases",
    "faces",
    "registered_rate",
    "ok_rate",
    "flash_rate",
    "track_switch_rate",
    *("jitter_deg", "dropout_rate", "dropouts_per_min", "recovery_s"),
    ERROR_RATE,
    *OF_A_WHOLE_RECORDING,
}
_OF_POSE = {
    *("wrong_rate", "false_face_rate", "interval_coverage", "pose_geodesic_deg", "lag_ms"),
    *("pose_mae_deg", "yaw_mae_deg", "pitch_mae_deg", "roll_mae_deg"),
}
_WITH_POSES = (
    _OF_ANY_RECORDING
    | _OF_POSE
    | {"position_error_mm", "range_coverage", "two_pupil_rate", "drift_reported_rate"}
)
MEASURABLE: dict[TruthKind, set[str]] = {
    "none": _OF_ANY_RECORDING | {"camera_disagreement_deg"},
    "file": _WITH_POSES,
    "twin": _WITH_POSES
    | {"gaze_error_deg", "eye_error_mm", "eye_error_thermal_px", "landmark_error", "landmark_failure_rate"}
    | GAZE_METRICS.keys()
    | TEMPERATURE_METRICS.keys(),
}
_ABSORBED_BY_ALIGNMENT = {"lag_ms"}
_MOSTLY_SCORED = Limit(SCORED_RATE, Bounds(min=0.7))
_SAME_FRAMES = Limit(ALIGNMENT_TURN, Bounds(max=MAX_TURN_DEG))
_KEYS_OF_LIMITS = ("name", "description", "limits", "method_limits")


def read_limits_for(recording: Path, reference: str | None) -> Scenario:
    """A scenario, a file with only `limits`, or a file with only what would stand under that key."""
    if reference is None:
        return Scenario(Document(str(recording), {}), recording.resolve().name)
    document = Document.read(Path(reference)) if Path(reference).is_file() else None
    if document and isinstance(document.data, dict) and document.data.keys() & METRICS.keys():
        scenario = Scenario(Document(document.source, {"limits": document.data}), reference)
    else:
        scenario = Scenario.load(reference)
    if scenario.recognition:
        raise InputError(f"{reference}: is a recognition scenario, and a recording is scored for pose")
    if not any(scenario.limits_for(method) for method in ("fused", "paper")):
        raise InputError(f"{reference}: holds no limits")
    return scenario


def judged(
    limits: Scenario,
    options: Options,
    captures: list[CaptureScore],
    facts: RecordingFacts,
    by: Sequence[str] = (),
) -> Outcome:
    """A scenario's limits on what this truth cannot give are skipped, unless they are on the pose."""
    measurable = MEASURABLE[facts.truth] - (_ABSORBED_BY_ALIGNMENT if facts.alignment else set())
    metrics = {name: value if name in measurable else None for name, value in summarise(captures).items()}
    metrics[SCORED_RATE] = None if facts.shortfall else 1 - facts.unscored / facts.captures
    metrics[ALIGNMENT_TURN] = facts.alignment.turn_deg if facts.alignment else None
    is_borrowed = bool(limits.document.data.keys() - {"format_version", *_KEYS_OF_LIMITS})
    given = limits.limits_for(options.method)
    skipped = [each for each in given if is_borrowed and each.metric not in measurable | _OF_POSE]
    skipped = [] if skipped == given else skipped
    verdicts = [_verdict(limit, captures, metrics, facts) for limit in given if limit not in skipped]
    verdicts = _missed_by_default(given, metrics, facts) + verdicts
    study = Study(None, Scores(captures), metrics, by)
    verdicts = without_empty_passes(study.for_each_arm(verdicts), captures, metrics)
    errors: dict[int, str] = {}
    for capture in (capture for capture in captures if capture.error):
        errors.setdefault(capture.case, str(capture.error))
    if errors:
        verdicts = with_errors_judged(verdicts, metrics[ERROR_RATE] or 0.0)
    kept = {key: value for key, value in limits.document.data.items() if key in ("limits", "method_limits")}
    named = Document(facts.path, kept | {"name": Path(facts.path).resolve().name[:200] or "recording"})
    return Outcome(
        metrics,
        pose_intervals(metrics, captures),
        verdicts,
        {},
        captures,
        scenario=Scenario(named, facts.path),
        options=options,
        errors=errors,
        skipped=skipped,
        recording=facts,
        study=study,
    )


def _missed_by_default(given: list[Limit], metrics: Metrics, facts: RecordingFacts) -> list[Verdict]:
    """What every pass needs, unless a limit of the user's takes its place."""
    own = {limit.metric for limit in given if limit.metric != SCORED_RATE or limit.bounds.min is not None}
    needed = [_MOSTLY_SCORED, _SAME_FRAMES] if facts.alignment else [_MOSTLY_SCORED]
    verdicts = [_verdict(limit, [], metrics, facts) for limit in needed if limit.metric not in own]
    return [verdict for verdict in verdicts if not verdict.passed]


def _verdict(limit: Limit, captures: list[CaptureScore], metrics: Metrics, facts: RecordingFacts) -> Verdict:
    truth, alignment = facts.truth, facts.alignment
    if limit.metric == SCORED_RATE:
        return replace(limit.on(metrics, {}), why_unmeasured=facts.shortfall or "")
    if limit.metric == ALIGNMENT_TURN:
        fault = (alignment.fault or "") if alignment else "there is no --align"
        return replace(limit.on(metrics, {}), why_unmeasured=fault, cause=fault)
    if alignment and limit.metric in _ABSORBED_BY_ALIGNMENT:
        return Verdict(limit, None, False, why_unmeasured="--align absorbs it")
    if limit.metric in MEASURABLE[truth] and not (
        truth == "none" and (limit.bounds.within or limit.bounds.each)
    ):
        return limit.judge(captures, None)
    why = "there is no truth" if truth == "none" else "this truth cannot give it"
    return Verdict(limit, None, False, why_unmeasured=why)
