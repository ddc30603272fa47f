import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks import planted_faults
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.results import read_results
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import run_scenario
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.tools.hunt.search import Search
from eyeshine.scenarios.tools.hunt.shrinking import shrunk
from eyeshine.scenarios.tools.hunt.space import SearchSpace

REGRESSIONS = sorted((Path(__file__).parent / "regressions").glob("*.yaml"))


def test_the_search_finds_twice_the_planted_faults_that_chance_does():
    hunted, sampled = planted_faults.measure(range(12))
    assert hunted >= 2 * 5 * (1 - 0.998**300)
    assert 1.8 < sampled < 2.7


@pytest.mark.parametrize(("axes", "budget"), [(0, 20), (1, 1), (3, 37), (9, 120)])
def test_the_budget_is_kept_and_a_failure_is_never_dropped(axes, budget):
    search = Search(lambda point, draw: 2.0, axes, budget, 0)
    assert (len(list(search.run(Workers()))), bool(search.faults)) == (budget, True)


def test_the_cube_spans_ranges_sweeps_and_what_is_left_to_life(scenario_of):
    space = SearchSpace(
        scenario_of(
            "subjects: [{yaw_deg: {uniform: [-80, 80]}, eyewear: {sweep: [none, clear]}, roll_deg: 3}]"
        )
    )
    low, high = (space.settings_at(np.full(len(space.axes), end))["subjects"][0] for end in (0.0, 1.0))
    assert [(low[key], high[key]) for key in ("yaw_deg", "eyewear", "roll_deg", "distance_mm")] == [
        (-80, 80),
        ("none", "clear"),
        (3, 3),
        (600, 1500),
    ]


def test_shrinking_keeps_what_matters_near_its_edge():
    def fails(settings):
        return any(
            each.get("yaw_deg", 0) > 40 and each.get("eyewear") == "clear" for each in settings["subjects"]
        )

    subject = {"yaw_deg": 80.0, "pitch_deg": 20.0, "eyewear": "clear", "motion": {"x_mm_s": 5.0}}
    smaller, _ = shrunk({"subjects": [{"yaw_deg": 1.0}, subject], "environment": {"air_c": 5.0}}, fails)
    assert smaller == {"subjects": [{"yaw_deg": 45.0, "eyewear": "clear"}]}


def test_a_hunts_scenarios_fail_the_same_way_under_validate(eyeshine, tmp_path):
    (tmp_path / "lids.yaml").write_text(
        "subjects: [{lids_closed: {choice: [0, 0, 1]}, distance_mm: 1200, yaw_deg: 0, pitch_deg: 0, gaze_yaw_deg: 0, gaze_pitch_deg: 0}]\n"
        "environment: {air_c: {uniform: [18, 24]}}\nlimits: {two_pupil_rate: {min: 1}, interval_coverage: {max: 0.99}}"
    )
    run = eyeshine(
        "hunt", tmp_path / "lids.yaml", "--budget", 18, "--out", tmp_path / "out", "--jobs", 1, "--json"
    )
    (found,) = run.lines
    assert (run.status, found["trials"], found["drivers"][0]) == (1, 18, "lids_closed")
    assert [(each["misses"], each["settings"]) for each in found["failures"]] == [
        ("two_pupil_rate", {"lids_closed": 1})
    ]
    again = eyeshine("validate", found["failures"][0]["file"], "--out", tmp_path / "again", "--json")
    assert (again.status, [limit["metric"] for limit in again.lines[0]["limits"]]) == (1, ["two_pupil_rate"])
    assert [each.name for each in read_results(tmp_path / "out")] == ["01-two_pupil_rate"]
    assert "Working range" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_pinned_case_is_the_same_case(scenario_of):
    scenario = scenario_of(
        "seed: 4\nsubjects: [{eyewear: {choice: [none, clear]}}]\nrig: {baseline_mm: {uniform: [90, 200]}}"
    )
    case, pinned = scenario.case(7), scenario_of(json.dumps(scenario.pinned(7))).case(0)
    assert (pinned.seed, pinned.scene, pinned.rig.calibration.model_dump()) == (
        case.seed,
        case.scene,
        case.rig.calibration.model_dump(),
    )


@pytest.mark.parametrize("path", REGRESSIONS, ids=lambda path: path.stem)
def test_what_hunts_once_found_wrong_is_right_or_gets_no_answer(path):
    outcome = run_scenario(Scenario.load(str(path)), Options())
    assert outcome.verdicts and outcome.metrics["false_face_rate"] == outcome.metrics["wrong_rate"] == 0
    # These two are in sunglasses and rolled over 40°, and may be missed.
    assert outcome.passed or (path.stem in ("tilted", "adrift") and outcome.metrics["registered_rate"] == 0)
