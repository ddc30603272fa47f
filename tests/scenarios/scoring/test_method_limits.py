import pytest

from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.page import report_html
from eyeshine.scenarios.report.terminal import outcome_lines
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import run_scenario
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.verdicts import check_limits, limits_on_one_case
from eyeshine.scenarios.tools.validating.illustrating import illustrated

DATA = {
    "count": 1,
    "subjects": [{"distance_mm": 1000, "yaw_deg": 5, "pitch_deg": 0, "roll_deg": 0}],
    "limits": {"pose_mae_deg": {"max": 0}, "ok_rate": {"min": 0}},
    "method_limits": {"paper": {"pose_mae_deg": {"max": 30}}},
}


def scenario(**changes):
    return Scenario(Document("mine.yaml", DATA | changes), "mine.yaml")


def test_a_methods_limits_replace_the_general_ones_wholly():
    mine = scenario()
    assert [(limit.metric, limit.bounds.max) for limit in mine.limits_for("paper")] == [("pose_mae_deg", 30)]
    assert mine.limits_for("fused") == mine.limits_for(None) == mine.limits
    assert limits_on_one_case(mine.limits_for("paper")) == DATA["method_limits"]["paper"]
    assert limits_on_one_case(mine.limits_for("fused")) == DATA["limits"]
    assert run_scenario(mine, Options("paper")).passed


def test_the_yardstick_stands_beside_the_judged_method():
    outcome = run_scenario(scenario(), Options("fused", yardstick=True))
    assert not outcome.passed
    papers = f"{outcome.yardsticks['paper']['pose_mae_deg']:.4g}"
    assert papers in next(line for line in outcome_lines(outcome).splitlines() if "pose_mae_deg" in line)
    assert papers in report_html([illustrated(outcome, [], Workers())]).split("<section")[0]


@pytest.mark.parametrize(
    ("given", "place"),
    [({"papr": {}}, "method_limits.papr"), ({"paper": {"pose": {"max": 1}}}, "method_limits.paper.pose")],
)
def test_a_mistake_in_them_is_named(given, place):
    with pytest.raises(InputError, match=place):
        check_limits(scenario(method_limits=given))
