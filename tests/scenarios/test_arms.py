"""The arms of a sweep differ in the swept setting alone."""

import json

import numpy as np
import pytest

from eyeshine.scenarios.cases.scenario import Scenario, built_in_names


def cases(scenario):
    return [scenario.case(index) for index in range(len(scenario))]


def test_an_arm_is_the_scenario_with_that_value_fixed(scenario_of):
    text = "count: 3\nsubjects: [{eyewear: %s, yaw_deg: {normal: [0, 20]}}]"
    options = [f"{{kind: {kind}, power_dioptres: {{uniform: [-6, 4]}}}}" for kind in ("clear", "coated")]
    swept = cases(scenario_of(text % f"{{sweep: [{', '.join(options)}]}}"))
    fixed = [case for option in options for case in cases(scenario_of(text % option))]
    assert [(case.seed, case.scene) for case in swept] == [(case.seed, case.scene) for case in fixed]
    assert [case.seed for case in swept[:3]] == [case.seed for case in swept[3:]]
    assert len({case.seed for case in swept}) == 3


def test_unpaired_arms_have_people_of_their_own(scenario_of):
    unpaired = cases(scenario_of("count: 2\npaired: false\nsubjects: [{eyewear: {sweep: [none, clear]}}]"))
    assert [case.seed for case in unpaired] == [case.seed for case in cases(scenario_of("count: 4"))]


def test_the_built_in_sweeps_meet_a_new_sitting_in_every_case():
    for name in ("paper-grid", "eyeglasses", "occlusion", "reflex", "pictures", "knocked"):
        assert name in built_in_names() and not Scenario.load(name).arms.are_paired


def test_a_value_that_is_drawn_again_in_one_arm_leaves_the_rest_shared(scenario_of):
    drawn = cases(scenario_of("count: 8\nsubjects: [{lids_closed: {sweep: [0, {normal: [0, 0.2]}]}}]"))
    for first, second in zip(drawn[:8], drawn[8:], strict=True):
        (plain,), (lidded,) = first.scene.subjects, second.scene.subjects
        assert lidded.lids_closed > 0 and lidded.model_copy(update={"lids_closed": 0}) == plain


def test_people_stand_in_one_place_that_every_arm_sees(scenario_of):
    scenario = scenario_of(
        "count: 2\nsubjects: [{distance_mm: 1100, yaw_deg: {sweep: [0, 50]}}]\nrig: {baseline_mm: {sweep: [70, 220]}}"
    )
    places_mm = []
    for case in cases(scenario):
        (posed,) = (world := case.world()).posed(0.0)
        places_mm.append(posed.rig_from_head.translation_mm)
        assert all(each.sees(posed.landmarks_mm["nose_tip"]) for each in world.cameras.cameras.values())
    by_arm = np.reshape(places_mm, (4, 2, 3))
    assert by_arm == pytest.approx(np.array([by_arm[0]] * 4)) and np.ptp(by_arm[0, :, 0]) > 1
    pinned = scenario_of(json.dumps(scenario.pinned(5))).case(0)
    assert (pinned.seed, pinned.scene) == (scenario.case(5).seed, scenario.case(5).scene)


def test_arms_that_see_no_common_place_keep_their_own_faces_in_view(scenario_of):
    camera = "{band: nir, width_px: 320, height_px: 240, fov_deg: 30, position_mm: {sweep: [[-600, 0, 0], [600, 0, 0]]}}"
    for case in cases(scenario_of(f"count: 1\nrig: {{cameras: {{only: {camera}}}}}")):
        assert case.scene.subjects[0].x_mm is None


def test_every_arm_has_the_same_clients_and_strangers(scenario_of):
    drawn = cases(
        scenario_of(
            "count: 3\nrecognition: {enrolled: 4, strangers: 2}\nsubjects: [{eyewear: {sweep: [none, clear]}}]"
        )
    )
    by_arm = {False: [], True: []}
    for case in (case for case in drawn if case.turn.role != "enrolment"):
        by_arm[case.scene.subjects[0].eyewear is None].append((case.turn.person, case.seed))
    assert by_arm[False] == by_arm[True] and [person for person, _ in by_arm[True]] == [0, 1, 2, 4, 5]
    assert [case.turn.person for case in drawn[10:]] == [0, 1, 2, 3]
    assert len({case.seed for case in drawn}) == 9


def test_a_case_names_every_setting_that_varied(scenario_of):
    scenario = scenario_of(
        "count: 1\nsubjects: [{roll_deg: {sweep: [0, {sweep: [1, {uniform: [5, 6]}]}]}, hair: {choice: [long]}}]\n"
        "rig: {preset: paper, lights: {face: {offset_mm: {sweep: [[0, -80, 0]]}}}}"
    )
    settings = {each.name: (each.value, each.is_swept) for each in scenario.settings_of(2)}
    subject = scenario.case(2).scene.subjects[0]
    assert settings["subjects.0.roll_deg"] == ("{uniform: [5, 6]}", True)
    assert settings["subjects.0.roll_deg.drawn"] == (subject.roll_deg, False)
    assert settings["subjects.0.distance_mm"] == (subject.distance_mm, False)
    assert settings["subjects.0.hair"] == ("long", False)
    assert settings["rig.lights.face.offset_mm"] == ("[0, -80, 0]", True)
    assert scenario.settings_of(1)[0].value == 1
