"""The controls of scripts and places."""

import pytest

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.tools.page.explorer.controls import texts_of
from eyeshine.twin.environment import Environment
from eyeshine.twin.script import ScriptStep

DRIVE = """
rig: {cameras: {cam: {band: nir, width_px: 160, height_px: 100, fov_deg: 60}}}
subjects:
  - script:
      - {look_at: road, steer_deg: 20, for_s: 1}
      - {repeat: 2, expect: Out of Bed, steps: [{look_at: Pad, for_s: 0.5}]}
environment:
  place: car
  driver_side: right
  wheel_deg: 10
  ambient_lux: 5000
  light_changes: [{for_s: 1}, {for_s: 1, ambient_lux: 0}]
  zones: {Pad: {at_mm: [0, 200, 0], size_mm: [100, 100, 0]}}
  props: [{mesh: card.obj, at_mm: [0, 0, 300]}]
"""
ROOM = "rig: cab\nsubjects: [{in_bed: true}]\nenvironment: {wall: plain, clutter: 2}"
FIRST, INNER, PLACE = "subjects.0.script.0", "subjects.0.script.1.steps.0", "environment.place"


@pytest.fixture(autouse=True)
def card(tmp_path):
    (tmp_path / "card.obj").write_text("v 0 0 0\nv 50 0 0\nv 0 50 0\nf 1 2 3\n")


def controls_in(case):
    return {each.key: each for group in case.groups for each in group.controls}


def test_every_value_has_a_control_that_takes_its_own_text_back(edited):
    opened = edited(DRIVE)
    own = texts_of(opened.case)
    assert {f"{INNER}.{name}" for name in ScriptStep.model_fields.keys() - {"steps"}} <= own.keys()
    assert (own["subjects.0.distance_mm"], own["environment.light_changes.0.ambient_lux"]) == ("", "")
    assert edited(DRIVE, own).case.scene == opened.case.scene
    assert {"Pad", "lap"} <= set(controls_in(opened)[f"{INNER}.look_at"].options)
    assert [key for key in own if key.endswith(("mesh", "trajectory"))] == []


def test_edits_reach_the_saved_file_and_the_stream_follows_the_script(edited, scenario_of):
    edits = {
        f"{FIRST}.look_at": "-100, 50, 0",
        f"{INNER}.for_s": "1.5",
        f"{INNER}.allow": "sleep, dozing off",
        "subjects.0.script.1.repeat": "3",
        "environment.light_changes.0.ambient_lux": "70",
        "environment.props.0.at_mm": "0, 10, 350",
        "environment.driver_side": "left",
        "environment.wheel_deg": "-45",
    }
    before, changed = texts_of(edited(DRIVE).case), edited(DRIVE, edits)
    saved = scenario_of(changed.saved_scenario("fused").text).case(0)
    assert texts_of(saved) == before | edits | {"sequence.captures": "56"}
    assert (saved.scene, saved.seed) == (changed.case.scene, changed.case.seed)


def test_captures_that_are_set_stay_until_they_are_cleared(edited):
    fixed, longer = DRIVE + "sequence: {captures: 4}", {f"{FIRST}.for_s": "2"}
    cases = (edited(fixed, edits).case for edits in (longer, longer | {"sequence.captures": ""}))
    assert [each.sequence.captures for each in cases] == [4, 31]


@pytest.mark.parametrize(("source", "place"), [(DRIVE, "room"), (ROOM, "car")], ids=["room", "car"])
def test_another_place_has_its_own_controls_and_none_of_the_others_settings(edited, source, place):
    moved = edited(source, {PLACE: place})
    scene, controls = moved.case.scene, controls_in(moved)
    assert scene.environment.place == place
    assert ("distance_mm" in scene.subjects[0].model_fields_set) == (place == "room")
    tried = {"wall": "plain", "wall_gap_mm": 900, "wall_reflectance": 0.5, "clutter": 1}
    for name, value in (tried | {"driver_side": "left", "wheel_deg": 5}).items():
        try:
            suits = bool(Environment(place=place, **{name: value}))
        except ValueError:
            suits = False
        assert (f"environment.{name}" in controls) == suits


def test_steps_of_light_give_way_to_a_word_and_come_back(edited):
    key = "environment.light_changes"
    word, steps = (edited(DRIVE, {key: text}) for text in ("night", "steps"))
    assert word.case.scene.environment.light_changes == "night"
    assert "steps" in controls_in(word)[key].options and f"{key}.0.for_s" not in controls_in(word)
    assert steps.case.scene == edited(DRIVE).case.scene


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({f"{FIRST}.look_at": "1, 2"}, "a zone's name, or a point"),
        ({f"{FIRST}.look_at": "raod"}, r"script\[0\].look_at: no zone .* did you mean road"),
        ({f"{FIRST}.look_at": "passenger", f"{FIRST}.head_share": "0"}, "the eyes cannot reach"),
        ({"environment.props.0.mesh": "other.obj"}, "no control"),
        ({PLACE: "boat"}, "environment.place"),
    ],
)
def test_what_makes_no_case_is_refused_with_its_cause(edited, edits, cause):
    with pytest.raises(InputError, match=cause):
        edited(DRIVE, edits).saved_scenario("fused")
