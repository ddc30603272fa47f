import numpy as np
import pytest

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.running import rendering_ahead
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.journal import Plan
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.twin_take import TwinTake
from eyeshine.scenarios.running.workers import Workers
from eyeshine.twin.people.motion.movement import Movement
from eyeshine.twin.scene import Subject
from eyeshine.twin.truth.faces import truth_at
from tests.playing import arrivals_of
from tests.rigs import ONE_NIR, bright_and_dark, nir, thermal, tiny

POSES = "time_s,yaw_deg,pitch_deg,roll_deg,x_mm,y_mm,z_mm\n0,10,5,-3,20,-10,800\n1,70,5,-3,120,-10,2600\n"
TINY_NIR = {"cameras": {"only": tiny(nir())}}
TIMES_S = np.arange(0, 30, 0.05)


def stream(case):
    return [(each.time_s, each.capture) for each in arrivals_of(case)]


@pytest.mark.parametrize("cameras", [{"a": tiny(nir())}, {"a": tiny(nir()), "b": tiny(thermal(50))}])
def test_a_trajectory_starts_at_the_first_capture(scenario_of, tmp_path, cameras):
    (tmp_path / "poses.csv").write_text(POSES)
    keys = "subjects: [{trajectory: poses.csv}]\nsequence: {captures: 3, interval_s: 0.1}"
    case = scenario_of(f"{keys}\nrig: {{cameras: {cameras}}}").case(0)
    world = case.world()
    assert [time_s for time_s, _ in stream(case)] == pytest.approx([0, 0.1, 0.2], abs=5e-3)
    for time_s, yaw_deg, position_mm in [(0.5, 40, (70, -10, 1700)), (9, 70, (120, -10, 2600))]:
        pose = world.posed(time_s)[0].rig_from_head
        assert pose.angle_to_deg(Transform.from_angles((yaw_deg, 5, -3))) < 1e-6
        assert pose.translation_mm == pytest.approx(position_mm)
    assert world.wall.distance_mm > 2600


def test_a_trajectory_counts_among_a_runs_inputs(scenario_of, tmp_path):
    def inputs(poses):
        (tmp_path / "poses.csv").write_text(poses)
        return Plan.of([scenario_of("subjects: [{trajectory: poses.csv}]")], Options(), (1, 1)).inputs

    assert inputs(POSES) != inputs(POSES.replace("70", "60"))


@pytest.mark.parametrize(
    ("poses", "keys", "cause"),
    [
        (POSES.replace("800", "0.8"), "", "at 0.000 s .* z must be 250"),
        ("1e9 0 0 1 0 0 0 1\n1000000000.5 0 0 1 0 0 0 1\n", "", "set trajectory_start_s"),
        (POSES, "motion: {yaw_deg_s: 5}", "its rates cannot move"),
        (None, "", "poses.csv"),
    ],
)
def test_a_trajectory_that_cannot_be_followed_is_refused(scenario_of, tmp_path, poses, keys, cause):
    if poses:
        (tmp_path / "poses.csv").write_text(poses)
    with pytest.raises(InputError, match=cause):
        scenario_of(f"subjects: [{{trajectory: poses.csv, {keys}}}]")


def test_natural_motion_is_seeded_smooth_and_starts_from_the_stated_pose():
    def yaws_deg(seed, times_s=TIMES_S):
        movement = Movement(Subject(yaw_deg=12, motion="natural"), seed)
        return np.array([movement.poses(time_s)[0].as_angles()[0] for time_s in times_s])

    yaws = yaws_deg(1)
    speeds = np.abs(np.gradient(yaws, TIMES_S))
    assert yaws[0] == pytest.approx(12) and np.ptp(yaws) > 15
    assert 40 < speeds.max() < 200 and np.median(speeds) < 5
    assert yaws_deg(1, [TIMES_S[99]]) == yaws[99] != yaws_deg(2, [TIMES_S[99]])


def test_the_eyes_lead_a_glance():
    movement, times_s = Movement(Subject(motion={"glances_per_min": 30}), 1), np.arange(0, 2, 0.01)
    head = np.array([movement.poses(time_s)[0].as_angles()[0] for time_s in times_s])
    sight = head + [movement.sight(time_s)[0][0] for time_s in times_s]
    assert (head / head[-1])[(sight / sight[-1] > 0.99).argmax()] < 0.2


def test_a_hand_passes_and_speech_moves_the_mouth(world_of):
    world = world_of(rig=ONE_NIR, x_mm=0, y_mm=0, motion={"hands_per_min": 60, "speech": 1})
    before, during = (truth_at(world, time_s)[0] for time_s in (0.01, 0.5))
    assert sum(during.visible["only"].values()) < 0.7 * sum(before.visible["only"].values())
    assert np.ptp([world.posed(t)[0].landmarks_mm["chin"][1] for t in (0, 1.1, 1.2, 1.3)]) > 1


@pytest.mark.parametrize(
    ("rig", "rate_hz"),
    [
        (bright_and_dark(tiny(nir(rate_hz=60))), 30),
        ({"cameras": {"a": tiny(nir()), "b": tiny(thermal(50))}}, 30),
        ({"cameras": {"a": tiny(nir()), "b": tiny(thermal(50, rate_hz=9))}}, 9),
    ],
)
def test_a_stream_has_nir_at_the_cameras_rate(scenario_of, rig, rate_hz):
    taken = stream(scenario_of(f"subjects: []\nrig: {rig}\nsequence: {{captures: 8, interval_s: 0}}").case(0))
    assert np.diff([time_s for time_s, _ in taken]) == pytest.approx(1 / rate_hz, rel=0.02)
    assert all(capture.is_whole for _, capture in taken)


def test_rendering_ahead_gives_the_same_frames(scenario_of, monkeypatch):
    keys = "subjects: [{motion: natural, x_mm: 0, y_mm: 0}]\nsequence: {captures: 7, interval_s: 0}"
    case, calls = scenario_of(f"{keys}\nrig: {TINY_NIR}").case(0), []
    monkeypatch.setattr(rendering_ahead, "MIN_CAPTURES", 2)
    monkeypatch.setattr(rendering_ahead, "_AHEAD_PER_JOB", 1)
    monkeypatch.setattr(Isolation, "call", lambda _, work: calls.append(0) or work())
    with Workers(2) as workers:
        take = rendering_ahead.rendered_ahead(TwinTake.of(case), workers)
        ahead = [(each.time_s, each.capture) for each in take.arrivals(lambda *_: True)]
    assert len(calls) > 3
    for (_, first), (_, second) in zip(ahead, stream(case), strict=True):
        assert np.array_equal(first.nir["only"].pixels, second.nir["only"].pixels)
