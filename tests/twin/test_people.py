import json
from pathlib import Path

import numpy as np
import pytest
import trimesh

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.twin.people.head.from_file import read_head
from eyeshine.twin.people.head.shape import head_from_source, parametric_head
from eyeshine.twin.people.head.template import NAMED_POINTS, template
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.scene import Subject
from eyeshine.twin.truth.faces import truth_at


def head_of(identity, stream="evaluation"):
    return parametric_head(Traits.of(stream, identity, Subject()))


def test_an_identity_is_the_same_each_time_and_another_person_in_training():
    assert np.array_equal(head_of(5).vertices_mm, head_of(5).vertices_mm)
    for other in (head_of(6), head_of(5, "training")):
        assert np.abs(other.vertices_mm - head_of(5).vertices_mm).mean() > 1


def test_the_population_spreads_as_adults_do():
    heads = [head_of(identity) for identity in range(150)]
    spacings = [np.linalg.norm(np.subtract(*head.eye_centres_mm)) for head in heads]
    assert np.mean(spacings) == pytest.approx(63, abs=2)  # Dodgson 2004
    assert 3 < np.std(spacings) < 5
    assert np.std([head.points_mm["nose_tip"] for head in heads], axis=0)[1:].min() > 3
    for head in heads[:5]:
        assert head_from_source(head.points_mm).apply(head.vertices_mm) == pytest.approx(
            head.vertices_mm, abs=1e-2
        )


def test_the_documented_reference_head_is_the_assets():
    page = (Path(__file__).parents[2] / "docs/conventions.md").read_text(encoding="utf-8")
    for name, point in zip(NAMED_POINTS, template().reference_mm, strict=True):
        row = next(line for line in page.splitlines() if line.startswith(f"| `{name}`"))
        assert [float(cell) for cell in row.split("|")[2:5]] == pytest.approx(point, abs=0.051)


def test_the_truth_holds_the_pose_and_gaze_that_were_asked_for(world_of):
    truth = truth_at(world_of(yaw_deg=25, pitch_deg=-10, roll_deg=5, gaze_yaw_deg=30), 0.0)[0]
    assert truth.rig_from_head.as_angles() == pytest.approx((25, -10, 5))
    assert truth.rig_from_head.translation_mm == pytest.approx((-50, -50, 1000))
    between_pupils = (truth.landmarks_mm["right_eye"] + truth.landmarks_mm["left_eye"]) / 2
    in_head = truth.rig_from_head.inverse().apply(between_pupils)
    assert in_head == pytest.approx((-5, 0, -8.66), abs=0.8)  # the pupils lie a little off the visual axes
    assert truth.landmarks_px["thermal"]["right_eye"][0] < truth.landmarks_px["thermal"]["left_eye"][0]


@pytest.mark.parametrize(
    ("subject", "camera", "visible"),
    [
        ({}, "nir1", (True, True, True)),
        ({"yaw_deg": 70}, "nir1", (False, True, True)),
        ({"lids_closed": 1}, "nir1", (False, False, True)),
        ({"occluder": "mask"}, "thermal", (True, True, False)),
        ({"eyewear": "clear"}, "thermal", (False, False, True)),
        ({"eyewear": "clear"}, "nir2", (False, False, True)),  # face on, they mirror the rings
        ({"eyewear": "clear", "pitch_deg": 15}, "nir2", (True, True, True)),
    ],
)
def test_visibility(world_of, subject, camera, visible):
    seen = truth_at(world_of(**subject), 0.0)[0].visible[camera]
    assert (seen["right_eye"], seen["left_eye"], seen["mouth_left"]) == visible


def test_heads_turn_at_their_rate_and_blink_at_theirs(world_of):
    movement = world_of(motion={"yaw_deg_s": 90, "blinks_per_min": 20}).people[0].movement
    assert movement.poses(0.035)[0].as_angles()[0] == pytest.approx(3.15, abs=0.02)
    closing = np.array([movement.lids_closed(time_s) > 0.4 for time_s in np.arange(0, 60, 0.03)])
    assert (np.diff(closing.astype(int)) == 1).sum() == pytest.approx(20, abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_is_placed_in_view_of_every_camera(world_of, seed):
    world = world_of(subjects=[{"distance_mm": distance} for distance in (1400, 1700, 2000, 2400)], seed=seed)
    assert all(seen["nose_tip"] for truth in truth_at(world, 0.0) for seen in truth.visible.values())


@pytest.mark.parametrize("case", [130, 163])
def test_no_head_in_a_crowd_is_sunk_in_a_neighbours_chest(case):
    truths = truth_at(Scenario.load("crowd").case(case).world(), 0.0)
    assert all(truth.visible["nir1"]["lower_lip"] for truth in truths)


@pytest.fixture
def mesh_file(tmp_path):
    def write(suffix=".ply", scale=1.0, rename=lambda name: name):
        head, file_from_head = head_of(9), Transform.from_angles((100, 40, -170), (5, 900, -20))
        upper = (head.canonical_mm[head.triangles, 1] < 250).all(1)
        trimesh.Trimesh(scale * file_from_head.apply(head.vertices_mm), head.triangles[upper]).export(
            tmp_path / f"head{suffix}"
        )
        points = {
            rename(name): (scale * file_from_head.apply(head.points_mm[name])).tolist()
            for name in NAMED_POINTS
        }
        (tmp_path / "head.json").write_text(json.dumps(points))
        return tmp_path / f"head{suffix}"

    return write


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".glb"])
def test_a_users_mesh_in_any_orientation_lands_in_the_head_frame(mesh_file, world_of, suffix):
    path = mesh_file(suffix)
    for name in NAMED_POINTS:
        assert read_head(path).points_mm[name] == pytest.approx(head_of(9).points_mm[name], abs=0.01)
    assert truth_at(world_of(mesh=path), 0.0)[0].visible["nir1"]["left_eye"]


@pytest.mark.parametrize(("scale", "tolerance_mm"), [(0.001, 0.01), (1 / 25.4, 0.01), (0.02, 8)])
def test_a_users_mesh_may_be_in_any_unit(mesh_file, scale, tolerance_mm):
    chin_mm = read_head(mesh_file(scale=scale)).points_mm["chin"]
    assert chin_mm == pytest.approx(head_of(9).points_mm["chin"], abs=tolerance_mm)


def swap_sides(name):
    return name.replace("left", "?").replace("right", "left").replace("?", "right")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rename": swap_sides}, "subject's own"),
        ({"rename": lambda name: name.replace("chin", "jaw")}, "chin: is missing"),
    ],
)
def test_a_mesh_that_would_give_a_wrong_truth_is_refused(mesh_file, options, message):
    with pytest.raises(InputError, match=f"head.json.*{message}"):
        read_head(mesh_file(**options))


def test_a_damaged_mesh_is_named(mesh_file):
    path = mesh_file()
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"head\.ply"):
        read_head(path)


def test_the_inside_of_the_mouth_never_breaks_through_the_skin():
    places_mm = np.mgrid[-40:40:1.5, 45:115:1.5, -90:-89].reshape(3, -1).T
    for identity in (635775149, *range(150)):  # the first has a very thin upper lip
        head = head_of(identity)
        hits = RayCaster(head.vertices_mm, head.triangles).trace(
            np.array([0, 70, -900.0]), unit(places_mm - (0, 70, -900))
        )
        corners = head.triangles[hits[hits >= 0]]
        is_inside = ((head.masks["cavity"] > 0.55) & (head.canonical_mm[:, 2] > -22))[corners].all(1)
        heights_mm = head.canonical_mm[corners[is_inside], 1].mean(1)
        assert np.all(np.abs(heights_mm - 72) < 12), identity  # between the lips
