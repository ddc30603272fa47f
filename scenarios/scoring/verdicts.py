"""What a pass needs beyond its numbers: that the pipeline ran, and that there was something to measure."""

from dataclasses import replace

from eyeshine.scenarios.scoring.eye_safety import IRRADIANCE_METRICS
from eyeshine.scenarios.scoring.limits import Bounds, Limit, Verdict
from eyeshine.scenarios.scoring.pose import CaptureScore
from eyeshine.scenarios.scoring.pose_metrics import SCORED_RATE, Metrics

ERROR_RATE = "pipeline_error_rate"
# These need no result from the pipeline.
_OF_THE_RUN = ("cases", "faces", "device_fault_rate", ERROR_RATE, SCORED_RATE, *IRRADIANCE_METRICS)


def with_errors_judged(verdicts: list[Verdict], error_rate: float) -> list[Verdict]:
    """For a run with errors. None is allowed, unless a limit says how many are."""
    if any(each.limit.metric == ERROR_RATE and each.limit.bounds.max is not None for each in verdicts):
        return verdicts
    return [Verdict(Limit(ERROR_RATE, Bounds(max=0)), error_rate, False), *verdicts]


def without_empty_passes(
    verdicts: list[Verdict], captures: list[CaptureScore], metrics: Metrics
) -> list[Verdict]:
    """A pipeline that finds nothing is never wrong, and that must not count as meeting a limit."""
    limited, judged = {verdict.limit.metric for verdict in verdicts}, []
    for verdict in verdicts:
        is_missed = verdict.value is not None and not verdict.passed
        if not is_missed and (why := _why_empty(verdict.limit, captures, metrics, limited)):
            verdict = replace(verdict, value=None, passed=False, interval=None, why_unmeasured=why)
        judged.append(verdict)
    return judged


def _why_empty(limit: Limit, captures: list[CaptureScore], metrics: Metrics, limited: set[str]) -> str | None:
    """A scenario can expect an empty result, by a limit on the rate that shows it."""
    if limit.metric in _OF_THE_RUN:
        return None
    if metrics.get("enrolled_rate") == 0:
        return None if "enrolled_rate" in limited else "nobody was enrolled"
    if captures and all(capture.error for capture in captures):
        return "the pipeline always failed"
    if captures and all(capture.fault or capture.error for capture in captures):
        return None if "device_fault_rate" in limited else "no capture was taken"
    faces = [face for capture in limit.restricted(captures) for face in capture.faces]
    if faces and all(face.status == "missed" for face in faces) and limit.metric != "flash_rate":
        return None if "registered_rate" in limited else "no face was registered"
    return None
