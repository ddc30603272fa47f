"""The pipelines on the twin, and the harness's power to fail them."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from eyeshine.scenarios.cases.scenario import BUILT_IN, Scenario
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import CaseResult, Run, run_scenario
from eyeshine.scenarios.tools.validating.scenarios import QUICK_SUITE


def missed(outcome):
    return {verdict.limit.name: verdict.measured for verdict in outcome.verdicts if not verdict.passed}


@pytest.mark.parametrize("method", ["fused", "paper"])
@pytest.mark.parametrize("name", QUICK_SUITE)
def test_the_default_suite_keeps_its_limits(name, method):
    assert missed(run_scenario(Scenario.load(name), Options(method))) == {}


def test_the_default_suite_fails_a_pipeline_that_errs_half_as_much_again():
    scenario = Scenario.load("quick")
    captures = run_scenario(scenario, Options()).captures
    worse = [
        replace(
            each,
            faces=[replace(f, angle_errors_deg=[1.5 * e for e in f.angle_errors_deg]) for f in each.faces],
        )
        for each in captures
    ]
    outcome = Run(scenario, Options()).judged([CaseResult(each.case, [each]) for each in worse])
    assert list(missed(outcome)) == ["pose_mae_deg"]


@pytest.mark.parametrize(
    ("fault", "method", "limit"),
    [
        ("calibration_error: {baseline_mm: 5}", "paper", "eye_error_mm"),
        ("calibration_error: {baseline_mm: 5}", "fused", "eye_error_mm"),
        ("relays: {swapped: true}", "paper", "registered_rate"),
        ("thermal: {mirrored: true}", "paper", "landmark_error"),
        ("thermal: {mirrored: true}", "fused", "ok_rate"),
    ],
)
def test_a_faulty_rig_misses_a_limit_that_a_sound_one_keeps(scenario_of, fault, method, limit):
    text = (BUILT_IN / "quick.yaml").read_text(encoding="utf-8").replace("count: 16", "count: 6")
    assert limit not in missed(run_scenario(scenario_of(text), Options(method)))
    assert limit in missed(run_scenario(scenario_of(f"{text}rig: {{{fault}}}"), Options(method)))


def test_heads_from_a_model_that_the_twin_has_nothing_to_do_with(scenario_of, real_data):
    meshes = json.dumps([str(path) for path in sorted((real_data / "heads").glob("*.ply"))])
    scenario = scenario_of(
        f"count: 10\npaired: false\nsubjects: [{{mesh: {{sweep: {meshes}}}, yaw_deg: {{uniform: [-45, 45]}}, pitch_deg: {{uniform: [-30, 30]}}}}]\n"
        "limits: {registered_rate: {min: 0.97}, pose_mae_deg: {max: 3}, wrong_rate: {max: 0}, ok_rate: {min: 0.6}}"
    )
    assert missed(run_scenario(scenario, Options())) == {}


def test_a_real_scan_with_closed_eyes_gets_its_pose(scenario_of, real_data):
    mesh = json.dumps(str(real_data / "scan" / "LeePerrySmith.glb"))
    scenario = scenario_of(
        f"count: 12\nsubjects: [{{mesh: {mesh}, yaw_deg: {{uniform: [-45, 45]}}}}]\n"
        "limits: {registered_rate: {min: 0.9}, pose_mae_deg: {max: 3}, wrong_rate: {max: 0}}"
    )
    assert missed(run_scenario(scenario, Options())) == {}


def test_a_case_is_the_same_alone_in_a_suite_and_on_two_processes(scenario_of):
    scenario = scenario_of("count: 3\nsubjects: [{eyewear: {choice: [none, clear]}}]")
    suite = run_scenario(scenario, Options()).captures
    assert run_scenario(scenario, Options(), jobs=2).captures == suite
    assert run_scenario(scenario, Options(only_case=2)).captures == suite[2:]


def test_a_process_that_has_just_compiled_gives_what_one_that_loads_the_cache_does(scenario_of, tmp_path):
    scenario = scenario_of("count: 6\nsubjects: [{eyewear: {choice: [none, clear]}}]")
    program = (
        "import sys; from eyeshine import Options, Scenario, run_scenario;"
        "print(run_scenario(Scenario.load(sys.argv[1]), Options()).captures)"
    )
    (cache := tmp_path / "numba").mkdir(0o700)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", program, scenario.reference]
    first = subprocess.check_output(command, env=environment, text=True)
    assert any(cache.rglob("*.nbc")) and "gaze_error_deg" in first
    assert subprocess.check_output(command, env=environment, text=True) == first
