import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario, built_in_names
from eyeshine.scenarios.scoring.verdicts import check_limits


def subjects(scenario):
    return [scenario.case(index).scene.subjects[0] for index in range(len(scenario))]


def test_the_first_sweep_varies_slowest_and_count_fastest(scenario_of):
    scenario = scenario_of("count: 2\nsubjects: [{pitch_deg: {sweep: [1, 2]}, yaw_deg: {sweep: [-30, 30]}}]")
    expected = [(pitch, yaw) for pitch in (1, 2) for yaw in (-30, 30) for _ in range(2)]
    assert [(subject.pitch_deg, subject.yaw_deg) for subject in subjects(scenario)] == expected


def test_distributions_and_what_is_left_to_vary_as_in_life(scenario_of):
    drawn = subjects(
        scenario_of(
            "count: 400\nsubjects:\n- identity: random\n  distance_mm: {uniform: [600, 700]}\n"
            "  yaw_deg: {choice: [-5, 5]}\n  pitch_deg: {normal: [10, 2]}\n  lids_closed: {normal: [0, 0.1]}"
        )
    )
    values = {
        key: np.array([getattr(subject, key) for subject in drawn]) for key in type(drawn[0]).model_fields
    }
    assert (values["distance_mm"].min(), values["distance_mm"].max()) == pytest.approx((600, 700), abs=2)
    assert set(values["yaw_deg"]) == {-5, 5}
    assert (values["pitch_deg"].mean(), values["pitch_deg"].std()) == pytest.approx((10, 2), abs=0.3)
    assert values["lids_closed"].min() > 0  # drawn again, not clipped
    assert np.abs(values["roll_deg"]).max() == pytest.approx(15, abs=0.3)
    assert values["gaze_yaw_deg"].std() == pytest.approx(15, abs=1.5)


def test_fixing_one_setting_leaves_the_others_as_they_were(scenario_of):
    free, fixed = scenario_of("seed: 4").case(3), scenario_of("seed: 4\nsubjects: [{yaw_deg: 1}]").case(3)
    assert fixed.scene.subjects[0] == free.scene.subjects[0].model_copy(update={"yaw_deg": 1})
    assert fixed.seed == free.seed != scenario_of("seed: 5").case(3).seed


def test_a_scenario_as_people_type_it(scenario_of):
    clean = scenario_of("subjects: [{eyewear: clear, distance_mm: 1000, hair: long}]")
    typed = scenario_of(
        "\ufeffname: 2024\r\nsubjects:\r\n  - eyewear: Clear\r\n    distance_mm: 1e3\r\n    hair: 'LONG '\r\nlimits:\r\n"
    )
    assert (typed.name, typed.case(0).scene) == ("2024", clean.case(0).scene)


def test_a_rig_file_and_its_calibration_are_found_beside_the_file_that_names_them(scenario_of, tmp_path):
    usual = scenario_of("{}").case(0).rig.calibration
    usual.of(usual.cameras | {"thermal": usual.thermal.changed(fx_px=900.0)}).write(
        tmp_path / "rigs/cameras.json"
    )
    (tmp_path / "rigs/wide.yaml").write_text("calibration: cameras.json\nbaseline_mm: 200")
    cameras = scenario_of("rig: rigs/wide.yaml").case(0).rig.calibration
    assert (
        math.dist(cameras["nir1"].centre_mm, cameras["nir2"].centre_mm),
        cameras.thermal.fx_px,
    ) == pytest.approx((200, 900))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a scenario"),
        ("sed: 1", "line 1: sed: unknown key; did you mean seed"),
        (
            "subjects:\n  - hair: long\n    yaw: 3",
            r"line 3: subjects\[0\].yaw: unknown key; did you mean yaw_deg",
        ),
        ("subjects: [{eyewear: {powr: 1}}]", "eyewear.powr: .*power_dioptres"),
        ("subjects: [{eyewear: {choice: [none, goggles]}}]", "eyewear.kind: .*'sunglasses'"),
        ("subjects: [{yaw_deg: {unifrom: [1, 2]}}]", "did you mean uniform"),
        ("subjects: [{yaw_deg: {uniform: [2, 1]}}]", "yaw_deg.uniform: the low end"),
        ("subjects: [{yaw_deg: {normal: [0]}}]", "two numbers"),
        ("subjects: [{yaw_deg: {sweep: []}}]", "list of values"),
        ("subjects: [{yaw_deg: .nan}]", "yaw_deg: .*finite"),
        ("subjects: [{distance_mm: {uniform: [0.6, 1.5]}}]", "distance_mm: should be greater"),
        ("subjects: [{identity: {uniform: [1, 9]}}]", "identity: .*integer"),
        ("subjects: [{}, {}, {}, {}, {}]", "subjects: .*at most 4"),
        ("subjects: {yaw_deg: 3}", "subjects: should be a valid list"),
        ("rig: {nir: {bit: 8}}", "rig.nir.bit: .*bits"),
        ("count: 1000000000", "count: .*past the limit"),
        ("limits: {pose_mae: {max: 1}}", "did you mean pose_mae_deg"),
        ("limits: {pose_mae_deg: 3}", "limits.pose_mae_deg: expected"),
        ("limits: {pose_mae_deg: {}}", "needs min, max or both"),
        ("limits: {registered_rate: {min: 95}}", "not a percentage"),
    ],
)
def test_a_malformed_scenario_is_named_by_file_and_key(scenario_of, text, message):
    with pytest.raises(InputError, match=f"case.yaml.*{message}"):
        check_limits(scenario_of(text))


KEYS = st.sampled_from(
    [
        "subjects",
        "rig",
        "limits",
        "environment",
        "sweep",
        "choice",
        "uniform",
        "eyewear",
        "mesh",
        "ok_rate",
        "nir",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from(["x", "", "none"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
)


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_structure_gives_cases_or_a_message(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("fuzz") / "any.yaml"
    path.write_text(json.dumps(data))
    try:
        assert Scenario.load(str(path)).case(0).index == 0
    except InputError as error:
        assert str(path.parent) in str(error)


@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_scenario_has_limits_and_enough_cases(name):
    scenario = Scenario.load(name)
    assert (scenario.name, bool(scenario.limits)) == (name, True)
    captures = scenario.first_capture(len(scenario))
    assert captures >= (8 if name in ("quick", "empty") else 200)
