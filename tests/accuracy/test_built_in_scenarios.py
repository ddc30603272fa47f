"""`make accuracy`: every built-in scenario keeps its limits, at a size that would show a 50 % regression.

The errors of single cases spread by about 0.6 of their mean, so 60 cases give that mean to 8 %.
"""

from dataclasses import replace

import numpy as np
import pytest

from eyeshine.hardware.support.documents import Document
from eyeshine.scenarios.cases.scenario import Scenario, built_in_names
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import Run

CASES = 60
# Streams have 20 captures a case, and crowds several faces.
OTHER_SIZES = {"stream": 4, "crowd": 30, "overlap": 40, "glare": 100, "empty-clutter": 200}
# A limit on an interval's coverage needs all the cases.
WHOLE = (
    "baseline",
    "nominal",
    "one-nir",
    "two-nir",
    "one-thermal",
    "nir-and-thermal",
    "cab",
    "door",
    "bedside",
)
# A recognition scenario needs its enrolment, so it is made smaller rather than sampled.
SMALLER = {
    "service-trial": {"count": 100, "enrolled": 60, "clients": 50, "strangers": 50, "stranger_attempts": 100},
    "second-sitting": {"count": 200, "enrolled": 100},
    "pictures": {"count": 20, "enrolled": 20},
    "thermal-turned": {"count": 100, "enrolled": 50},
}
# Strangers score lower against a small gallery, so the whole trial's limit would hide a regression.
LIMITS_WHEN_SMALLER = {"service-trial": {"equal_error_rate": {"max": 0.06}}}
# A scripted case has 60 to 300 captures. These are evenly spaced, and each scenario starts one case later.
# The limits on so few allow one more event to be false, and where more than one is in time, one to be missed.
SCRIPTED_METRICS = (
    "event_detected_rate",
    "false_events_per_hour",
    "zone_accuracy",
    "closed_eye_accuracy",
    "pose_mae_deg",
)
SCRIPTED = {
    "distraction-owl": ([0, 6, 12], (0.6, 150, 0.85, 0.7, 1.05)),
    "distraction-lizard": ([1, 7, 13], (0.6, 150, 0.58, 0.88, 1.35)),
    "distraction-lean": ([2, 8, 14], (0.3, 300, 0.4, 0.7, 2.5)),
    "short-distraction": ([3, 12], (0.5, 90, 0.78, 0.88, 1.2)),
    "phone-use": ([4, 13], (0.5, 90, 0.58, 0.8, 1.4)),
    "eu-distraction": ([5, 11, 17], (0.6, 120, 0.46, 0.85, 1.15)),
    "microsleep": ([6, 12, 0], (0.6, 200, 0.83, 0.9, 0.9)),
    "sleep": ([7, 13, 1], (0.6, 150, 0.74, 0.9, 1.15)),
    "ordinary-driving": ([8, 39], (None, 60, 0.8, 0.85, 1.35)),
}
REGRESSION = 1.5


def at_gate_size(name):
    scenario = Scenario.load(name)
    if name in SCRIPTED:
        (cases, bounds), data = SCRIPTED[name], scenario.document.data
        limits = {
            metric: dict.fromkeys(data["limits"][metric], bound)
            for metric, bound in zip(SCRIPTED_METRICS, bounds, strict=True)
            if bound is not None
        }
        return Scenario(Document(scenario.document.source, data | {"limits": limits}), name), cases
    if name in SMALLER:
        sizes, data = dict(SMALLER[name]), scenario.document.data
        data = data | {"count": sizes.pop("count"), "recognition": data["recognition"] | sizes}
        data["limits"] = data["limits"] | LIMITS_WHEN_SMALLER.get(name, {})
        scenario = Scenario(Document(scenario.document.source, data), name)
    is_whole = scenario.recognition or name in WHOLE
    count = len(scenario) if is_whole else min(OTHER_SIZES.get(name, CASES), len(scenario))
    return scenario, np.linspace(0, len(scenario) - 1, count).round().astype(int).tolist()


def missed(outcome):
    return {each.limit.name: each.measured for each in outcome.verdicts if not each.passed}


def made_worse(result):
    def worse(face):
        return replace(
            face, angle_errors_deg=face.angle_errors_deg and [REGRESSION * e for e in face.angle_errors_deg]
        )

    return replace(
        result, captures=[replace(each, faces=list(map(worse, each.faces))) for each in result.captures]
    )


def with_states(result, states):
    captures = [
        replace(each, shared_states=states(each), faces=[replace(face, states=()) for face in each.faces])
        for each in result.captures
    ]
    return replace(result, captures=captures)


@pytest.mark.parametrize("name", built_in_names())
def test_it_keeps_limits_that_a_regression_would_miss(name, record_property):
    scenario, cases = at_gate_size(name)
    options = Options(yardstick="paper" in scenario.document.data.get("method_limits", {}))
    results = [Run(scenario, options).result(case) for case in cases]
    by_method = {"fused": results}
    if options.yardstick:  # on the same renders
        by_method["paper"] = [replace(each, captures=each.yardstick) for each in results]

    for method, own in by_method.items():
        outcome = Run(scenario, Options(method)).judged(own)
        record_property(method, outcome.metrics)
        assert outcome.verdicts, "a built-in scenario needs limits"
        assert missed(outcome) == {}, method
        if outcome.metrics.get("pose_mae_deg") and (
            method == "fused" or outcome.metrics["registered_rate"] > 0.5
        ):
            assert "pose_mae_deg" in missed(
                Run(scenario, Options(method)).judged(list(map(made_worse, own)))
            ), method

    if name in SCRIPTED:  # a warning that comes and goes every other second, whatever the driver does
        jumpy = [with_states(each, lambda at: ("distracted",) * (at.capture // 10 % 2)) for each in results]
        assert "false_events_per_hour" in missed(Run(scenario, Options()).judged(jumpy))
    if scenario.expects_warnings:
        silent = [with_states(each, lambda at: ()) for each in results]
        assert "event_detected_rate" in missed(Run(scenario, Options()).judged(silent))
