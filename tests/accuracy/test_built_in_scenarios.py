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
REGRESSION = 1.5


def at_gate_size(name):
    scenario = Scenario.load(name)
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
