import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine import InputError, Scenario, render
from eyeshine.hardware.face.gaze import gaze_in_rig_deg
from eyeshine.hardware.geometry import unit
from eyeshine.twin.people.motion.aiming import EYE_REACH_DEG
from eyeshine.twin.people.motion.channel import Channel
from eyeshine.twin.people.motion.movement import Movement, Placing
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.scene import Subject
from eyeshine.twin.script import events_of
from eyeshine.twin.truth.faces import truth_at

SMALL = {"cameras": {"cam": {"band": "nir", "width_px": 160, "height_px": 120, "fov_deg": 40}}}
ORIGIN_MM, AHEAD = np.array([0, 0, 1000.0]), {"look_at": [0, 0, 0], "for_s": 1}


def movement_of(*script, seed=0, motion="still"):
    return Movement(Subject(script=script, motion=motion), seed, Placing(ORIGIN_MM, {}))


def scenario_with(*script, **keys):
    return Scenario.of({"count": 1, "rig": SMALL, "subjects": [{"script": script}]} | keys)


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_head_makes_its_share_of_the_turn_after_the_eyes(share):
    movement = movement_of(AHEAD, {"look_at": [-7000, 0, -9000], "head_share": share, "for_s": 2})
    times_s = np.arange(0.9, 2, 0.005)
    heads = [movement.poses(time_s)[0] for time_s in times_s]
    head_deg = np.array([head.as_angles()[0] for head in heads])
    sight_deg = np.array(
        [gaze_in_rig_deg(h, movement.sight(t)[0])[0] for h, t in zip(heads, times_s, strict=True)]
    )
    assert sight_deg[-1] == pytest.approx(35, abs=0.5)
    assert head_deg[-1] == pytest.approx(share * 35, abs=0.5)
    arrived = np.argmax(sight_deg > 34)
    assert 0.06 < times_s[arrived] - 1 < 0.12  # the main sequence
    assert head_deg[arrived] <= 0.1 * head_deg[-1] + 0.01
    assert np.diff(head_deg).max() / 0.005 < 200


@given(st.tuples(st.floats(-900, 900), st.floats(-500, 900), st.floats(-3000, 700)), st.integers(0, 99))
def test_the_eyes_hold_a_point_while_the_head_sways(target_mm, seed):
    movement = movement_of(AHEAD, {"look_at": target_mm, "for_s": 3}, seed=seed, motion="natural")
    for time_s in (2.5, 3.9):
        head, (gaze_deg, focus_mm) = movement.poses(time_s)[0], movement.sight(time_s)
        offset_mm = target_mm - ORIGIN_MM - head.translation_mm
        assert np.all(gaze_deg > EYE_REACH_DEG[0]) and np.all(gaze_deg < EYE_REACH_DEG[1])
        assert focus_mm == pytest.approx(np.linalg.norm(offset_mm))
        yaw_deg = np.degrees(np.arctan2(-offset_mm[0], -offset_mm[2]))
        assert gaze_in_rig_deg(head, gaze_deg)[0] == pytest.approx(yaw_deg, abs=1e-4)


def test_both_eyes_converge_on_a_near_point_and_no_lid_is_in_the_way(world_of):
    for identity, target_mm in enumerate([(0, 0, 750), (-50, 300, 680), (100, 150, 600)]):
        script = [{"look_at": target_mm, "head_share": 0, "for_s": 1}]
        posed = world_of(identity=identity, script=script, motion="still").posed_one(0, 0.5)
        skin = RayCaster(posed.skin.vertices_mm, posed.skin.triangles)
        for eye in (each.material for each in posed.eyes):
            assert eye.visual_axis == pytest.approx(unit(target_mm - eye.centre_mm), abs=1e-6)
            start_mm = eye.centre_mm + 10 * eye.visual_axis
            assert skin.distances_mm(start_mm[None], eye.visual_axis[None])[0] > 100


def test_the_lids_close_at_their_speed_by_a_true_share_and_open_after_the_step(world_of):
    script = [{"for_s": 1}, {"lids_closed": 0.8, "closing_s": 2, "for_s": 3}, {"for_s": 1}]
    world = world_of(rig=SMALL, script=script, motion="still")
    openings_mm = [truth_at(world, time_s)[0].eye_openings_mm["left_eye"] for time_s in (0.5, 2, 3.5, 4.5)]
    assert np.divide(openings_mm, openings_mm[0]) == pytest.approx([1, 0.6, 0.2, 1], abs=0.04)


def test_blinks_and_sway_go_on_under_a_script_unless_it_is_to_be_still():
    times_s = np.arange(0, 20, 0.05)
    for keys, is_alive in (({}, True), ({"motion": {"speech": 1}}, True), ({"motion": "still"}, False)):
        movement = Movement(Subject(script=[AHEAD | {"for_s": 20}], **keys), 1, Placing(ORIGIN_MM, {}))
        assert (max(map(movement.lids_closed, times_s)) > 0.8) == is_alive
        assert (0.2 < np.ptp([movement.poses(t)[0].as_angles()[0] for t in times_s[::10]]) < 6) == is_alive


def test_a_yawn_opens_the_mouth_wider_than_talk_and_both_end():
    movement = movement_of({"for_s": 1}, {"mouth": "talk", "for_s": 4}, {"mouth": "yawn", "for_s": 4})
    widest = [
        max(movement.mouth_actions(t).get("jawOpen", 0) for t in np.arange(*span_s, 0.02))
        for span_s in ((0, 1), (1, 5), (5, 9), (9.3, 10))
    ]
    assert widest == pytest.approx([0, 0.26, 0.9, 0], abs=0.03)


def test_a_lean_takes_the_head_toward_its_target_and_leaves_the_feet(world_of):
    script = [AHEAD, {"lean_deg": 20, "lean_toward": [-3000, 0, 1000], "for_s": 2}]
    world = world_of(script=script, motion="still")
    before, after = world.posed_one(0, 0.5), world.posed_one(0, 2.5)
    x_mm, y_mm, _ = after.rig_from_head.translation_mm - before.rig_from_head.translation_mm
    assert -280 < x_mm < -210 and 20 < y_mm < 70
    feet = before.skin.vertices_mm[:, 1] > 1200
    assert after.skin.vertices_mm[feet] == pytest.approx(before.skin.vertices_mm[feet], abs=0.1)


@pytest.mark.parametrize(
    ("keys", "hidden"),
    [
        ({"hold": "hand"}, {"chin_front"}),
        ({"hold": "hand", "hold_at": "eyes"}, {"right_eye", "left_eye"}),
        ({"hold": "phone", "hold_at": [0, 0, 0]}, {"nose_bridge"}),
    ],
)
def test_what_is_held_hides_its_part_of_the_face(world_of, keys, hidden):
    world = world_of(rig=SMALL, x_mm=0, y_mm=0, script=[AHEAD, keys | {"for_s": 1}], motion="still")
    before, during, after = (truth_at(world, time_s)[0].visible["cam"] for time_s in (0.5, 1.9, 3))
    assert hidden <= {name for name in before if before[name] and not during[name]}
    assert after == before


@given(
    st.lists(st.tuples(st.floats(0.01, 1), st.floats(0.05, 2), st.floats(-50, 50)), min_size=1, max_size=8)
)
def test_a_channel_never_jumps_and_ends_at_its_last_target(moves):
    gaps_s, lengths_s, targets = np.array(moves).T
    channel = Channel(np.cumsum(gaps_s), lengths_s, np.append(0, targets)[:, None])
    values = np.array([channel.at(time_s)[0] for time_s in np.arange(0, gaps_s.sum() + 2.1, 0.01)])
    fastest = (1.875 * np.abs(np.diff(np.append(0, targets))) / lengths_s).sum()
    assert values[[0, -1]] == pytest.approx([0, targets[-1]])
    assert np.abs(np.diff(values)).max() <= 0.01 * fastest + 1e-9


def test_a_step_calls_each_time_and_a_group_once():
    glance = [{"for_s": 2, "expect": "a", "within_s": 1}, {"for_s": 0.5, "allow": ["b"]}]
    script = Subject(script=[{"for_s": 4}, {"repeat": 2, "steps": glance, "expect": "c"}]).script
    assert [(e.warning, e.start_s, e.end_s, e.within_s) for e in events_of(script)] == [
        ("c", 4, 9, 5),
        ("a", 4, 6, 1),
        ("b", 6, 6.5, None),
        ("a", 6.5, 8.5, 1),
        ("b", 8.5, 9, None),
    ]


def test_each_case_lasts_as_long_as_its_script_and_its_deadlines():
    scenario = scenario_with({"for_s": {"sweep": [0.2, 0.5, 1]}, "expect": "a", "within_s": 0.3}, count=2)
    assert [scenario.case(index).sequence.captures for index in range(6)] == [4, 4, 6, 6, 11, 11]
    shots = render(scenario)
    assert len(shots) == 42
    assert [scenario.capture_at(place) for place in (3, 4, 19, 20, 41)] == [
        (0, 3),
        (1, 0),
        (3, 5),
        (4, 0),
        (5, 10),
    ]
    assert [shots[place].capture.time_s for place in (8, 13)] == pytest.approx([0, 0.5], abs=0.02)
    assert Scenario.of(scenario.pinned(2)).case(0).sequence == scenario.case(2).sequence
    assert scenario_with(AHEAD, sequence={"captures": 3}).case(0).sequence.captures == 3


def test_captures_are_numbered_on_where_a_length_is_drawn():
    scenario = scenario_with({"for_s": {"normal": [2, 0.5]}}, count=5)
    lengths = [scenario.case(index).sequence.captures for index in range(5)]
    assert len(set(lengths)) > 1
    assert np.diff([scenario.first_capture(index) for index in range(6)]).tolist() == lengths


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            {"look_at": [3000, 0, 500], "head_share": 0.1},
            r"script\[1\].head_share: the eyes cannot reach .* needs 0\.\d+",
        ),
        (
            {"look_at": [0, -3000, 0], "head_share": {"uniform": [0, 1]}},
            r"script\[1\].head_share: the eyes cannot",
        ),
        ({"look_at": "scren"}, r"script\[1\].look_at: no zone is called 'scren'; did you mean screen"),
        ({"look_at": [1, 2]}, r"script\[1\].look_at\[2\]: is missing"),
        ({"head_share": 0.5}, r"script\[1\].head_share: goes with look_at"),
        ({"lids_closed": 1, "closing_s": 2}, "closing_s: is longer than the step"),
        ({"steer_deg": 30}, "steer_deg: is for the driver"),
        ({"for_s": None}, r"script\[1\].for_s: is missing"),
        ({"steps": [AHEAD]}, "for_s: belongs to one of the group's steps"),
        (
            {"for_s": None, "repeat": 20_000, "steps": [AHEAD | {"repeat": 20_000}]},
            "past the limit of 20,000",
        ),
        ({"for_s": 86_400}, "past the limit of 100,000"),
    ],
)
def test_a_step_that_cannot_be_followed_is_refused_with_its_key(step, message):
    zones = {"screen": {"at_mm": [0, 0, 0], "size_mm": [500, 300, 0]}}
    with pytest.raises(InputError, match=message):
        scenario_with(AHEAD, {"for_s": 1} | step, environment={"zones": zones})


def test_a_trajectory_moves_the_eyes_the_lids_and_the_mouth(tmp_path, world_of):
    heading = "time_s,yaw_deg,pitch_deg,roll_deg,gaze_yaw_deg,gaze_pitch_deg,lids_closed,mouth_open\n"
    (path := tmp_path / "a.csv").write_text(
        heading + "0,0,0,0,0,0,0,0\n1,0,0,0,,,1,0.5\n2,0,0,0,20,-10,0,1\n"
    )
    world = world_of(rig=SMALL, trajectory=path, motion="natural")
    first, middle, last = (truth_at(world, time_s)[0] for time_s in (0, 1, 2))
    assert middle.gaze_deg == pytest.approx([10, -5]) and last.gaze_deg == pytest.approx([20, -10])
    assert (middle.eyes_closed, last.eyes_closed) == (True, False)
    assert last.landmarks_mm["chin"][1] - first.landmarks_mm["chin"][1] > 12
    path.write_text(heading + "0,0,0,0,0,0,0,0\n1,0,0,0,0,0,80,0\n")
    with pytest.raises(InputError, match="line 3: lids_closed: must be 0 to 1, not 80"):
        world_of(trajectory=path)
