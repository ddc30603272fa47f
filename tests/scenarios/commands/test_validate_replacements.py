"""`validate --rig` and `--limits`, and the table in which several scenarios end."""

import json
import re
import shlex
from html import unescape
from pathlib import Path

import pytest

from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.verdict_table import MAX_FIGURES, VerdictTable
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.studies.study import Study
from eyeshine.scenarios.scoring.verdicts import Verdict
from eyeshine.scenarios.tools.page.explorer.starts import starts_in
from tests.rigs import FACING, nir, tiny

# It warns from 0.4 s on, but only on a rig that has a camera by the mirror.
PIPELINE = """
from eyeshine import Face, Registration

class Mine:
    def __init__(self, calibration):
        self.sees = "mirror" in calibration.cameras

    def register(self, capture):
        states = ["distracted"] * (self.sees and capture.time_s > 0.4)
        return Registration([Face(position_mm=(0, 0, 750), states=states)])
"""
MINE = ("--pipeline", "mine:Mine")
REPLACED = ("--rig", "mirror.yaml", "--limits", "protocol.yaml", *MINE)


def write(name, data):
    Path(name).write_text(json.dumps(data))


def rig(name, x_mm):
    return {"format_version": 2, "zones": "car", "cameras": {name: tiny(nir(x_mm))}}


def drive(*script, **keys):
    own = {"count": 1, "rig": rig("column", 0), "sequence": {"interval_s": 0.5}}
    return own | {"subjects": [FACING | {"script": script}], "limits": {"detected_rate": {"min": 0}}} | keys


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PIPELINE)
    write("mirror.yaml", rig("mirror", -100))
    write("protocol.yaml", {"event_detected_rate": {"min": 0.95}, "false_events_per_hour": {"max": 0}})
    write("glance.yaml", drive({"look_at": "lap", "for_s": 1, "expect": "distracted"}))
    write("calm.yaml", drive({"look_at": "road", "for_s": 1}, name="calm | dry"))


def test_a_rig_and_limits_lead_to_one_table_and_to_commands_that_keep_them(eyeshine):
    run = eyeshine("validate", "glance.yaml", "calm.yaml", *REPLACED, "--out", "out", "--jobs", 1)
    *rows, tally = (re.split(r"  +", line) for line in run.out.splitlines()[-4:])
    assert (run.status, tally) == (1, ["1 of 2 scenarios passed"])
    assert rows[:2] == [
        ["scenario", "verdict", "event_detected_rate", "false_events_per_hour"],
        ["glance", "pass", "1 (min 0.95)", "0 (max 0)"],
    ]
    assert rows[2][:2] == ["calm | dry", "FAIL"] and re.fullmatch(r"FAIL \d+ \(max 0\)", *rows[2][2:])
    markdown, page = (Path("out", name).read_text("utf-8") for name in ("verdicts.md", "report.html"))
    assert "| calm \\| dry | **FAIL** |  | **FAIL** " in markdown and "rig of mirror.yaml" in markdown
    assert "1 (min 0.95)" in page.partition('id="verdicts"')[2].partition("</table>")[0]

    replay = next(each for each in re.findall("<code>(.*?)</code>", page) if "calm.yaml" in each)
    words = shlex.split(unescape(replay).partition("&& ")[2].removesuffix(")"))
    assert str(Path("mirror.yaml").absolute()) in words
    (again,) = eyeshine(*words[1:], "--json", "--jobs", 1).lines
    assert [(each["metric"], each["passed"]) for each in again["limits"]] == [
        ("false_events_per_hour", False)
    ]

    Path("mirror.yaml").unlink()
    start, _ = starts_in("out", None, Options("mine:Mine"))
    assert list(start.scenario.case(0).rig.cameras) == ["mirror"]
    assert [each.metric for each in start.scenario.limits] == ["event_detected_rate", "false_events_per_hour"]


def test_a_rig_counts_by_its_keys_in_resuming_merging_and_comparing(eyeshine):
    def validate(out, *others):
        return eyeshine("validate", "glance.yaml", *REPLACED, "--out", out, "--jobs", 1, *others)

    validate("1", "--shard", "1/2")
    write("copy.yaml", rig("mirror", -100))
    validate("2", "--shard", "2/2", "--rig", "copy.yaml")
    assert eyeshine("merge", "1", "2", "--out", "before", *MINE).status == 0
    assert "Resuming with 1" in validate("1", "--shard", "1/2").err

    write("mirror.yaml", rig("pillar", 100))
    assert "Resuming" not in validate("1", "--shard", "1/2").err
    assert "is from other scenarios" in eyeshine("merge", "1", "2", "--out", "mixed", *MINE).err
    validate("after")
    (compared,) = eyeshine("compare", "before", "after", "--json").lines
    assert "settings differ" in compared["note"]
    assert "--rig mirror.yaml --limits protocol.yaml" in compared["worse_cases"][0]["command"]


@pytest.mark.parametrize(
    ("x_mm", "zones", "sides"),
    [(0, "car", {"left", "right"}), (-370, "car", {"left"}), (370, "right_hand_car", {"right"})],
)
def test_a_camera_off_the_drivers_centre_is_tried_only_in_the_car_that_it_fits(x_mm, zones, sides):
    either = Scenario.of({"environment": {"place": "car", "driver_side": {"choice": ["left", "right"]}}})
    fitted = either.on_rig(rig("cam", x_mm) | {"zones": zones})
    assert {fitted.case(index).scene.environment.driver_side for index in range(10)} == sides


@pytest.mark.parametrize(
    ("option", "given", "cause"),
    [
        ("--rig", {"zones": "car", "camras": {}}, "given.yaml, line 1: camras: unknown key"),
        ("--limits", {"limits": {"zone_acuracy": {"min": 1}}}, "given.yaml, line 1: limits.zone_acuracy"),
        ("--limits", {"event_detected_rate": {"min": 1}}, "does not suit calm.yaml: no step expects"),
        (
            "--limits",
            {"ok_rate": {"min": 1, "each": "hats"}},
            "given.yaml: does not suit calm.yaml: limits.ok",
        ),
        ("--limits", {"count": 1}, "given.yaml: holds no limits"),
    ],
)
def test_a_replacement_that_cannot_serve_is_refused(eyeshine, option, given, cause):
    write("given.yaml", given)
    run = eyeshine("validate", "calm.yaml", option, "given.yaml", "--out", "out")
    assert run.status == 2 and cause in run.err


def test_the_table_shows_a_limits_worst_part_and_hides_no_miss():
    metrics = ["ok_rate", "detected_rate", "registered_rate", "zone_accuracy", "box_iou", "two_pupil_rate"]
    scenario = Scenario.of({"limits": {name: {"min": 0.5} for name in metrics}})
    first, *middle, last = scenario.limits
    verdicts = [Verdict(first, value, value >= 0.5) for value in (0.9, 0.2, 0.4)]
    verdicts += [*(Verdict(each, 1.0, True) for each in middle), Verdict(last, None, False)]
    outcomes = [Outcome(scenario, Options(), Study(), own) for own in (verdicts, [])]
    table = VerdictTable.of(outcomes)
    cells = list(map(str, table.rows[0].cells))
    assert (len(cells), table.tally) == (MAX_FIGURES + 1, "0 of 2 scenarios passed")
    assert (cells[0], cells[-1]) == ("FAIL 0.2 (min 0.5)", "FAIL two_pupil_rate not measured (min 0.5)")
