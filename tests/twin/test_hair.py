"""Strands: how they are drawn, how many are grown, and what carries them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import Transform
from eyeshine.twin.rendering.strands import StrandCover, Strands
from eyeshine.twin.truth.faces import visible_landmarks

CAMERA = Camera(width_px=64, height_px=64, fx_px=1000, fy_px=1000, cx_px=32, cy_px=32)  # 1 mm a pixel at 1 m
PLACES_MM = st.tuples(st.floats(-25, 25), st.floats(-25, 25))


def cover_of(start_mm, end_mm, width_mm, mesh_at_mm=np.inf):
    points_mm = np.array([[*start_mm, 1000], [*end_mm, 1000]], np.float32)
    ones = np.ones(2, np.float32)
    strand = Strands(points_mm, -points_mm / 1000, np.array([width_mm, 0], np.float32), ones, ones, ones > 0)
    return StrandCover.of(strand, CAMERA, np.full(64 * 64, mesh_at_mm, np.float32), 1.0)


def area_mm2(strands):
    lengths_mm = np.linalg.norm(np.diff(strands.points_mm, axis=0), axis=1)
    return np.sum(
        lengths_mm * (strands.widths_mm[:-1] > 0) * (strands.widths_mm[:-1] + strands.widths_mm[1:]) / 2
    )


@given(PLACES_MM, PLACES_MM, st.floats(0.05, 3))
def test_a_strand_covers_its_own_area_in_any_direction(start_mm, end_mm, width_mm):
    cover = cover_of(start_mm, end_mm, width_mm)
    tapered_mm2 = np.hypot(*np.subtract(start_mm, end_mm)) * width_mm / 2
    assert np.sum(1 - cover.passed) == pytest.approx(tapered_mm2, rel=0.02, abs=0.01)
    assert cover.laid_over(np.ones(64 * 64, np.float32), np.ones(2)) == pytest.approx(1, abs=1e-5)


def test_a_strand_behind_a_mesh_is_hidden():
    assert cover_of((-9, 0), (9, 4), 1, mesh_at_mm=990).passed.min() == 1
    assert cover_of((-9, 0), (9, 4), 1, mesh_at_mm=1010).passed.min() < 0.7


def test_a_distant_head_has_fewer_strands_that_cover_as_much(world_of):
    (posed,) = world_of(hair="long", beard="full").posed(0.0)
    near, far = (posed.strands(footprint_mm, None) for footprint_mm in (0.15, 3.0))
    assert len(far.points_mm) < len(near.points_mm) / 8
    assert area_mm2(far) == pytest.approx(area_mm2(near), rel=0.15)


@pytest.mark.parametrize("hair", ["short", "full", "long"])
def test_hair_leaves_the_eyes_clear_unless_it_is_an_occluder(world_of, hair):
    def hidden(**subject):
        world = world_of(hair=hair, **subject)
        snapshot, camera = world.at(0.0), world.cameras["thermal"]
        ((posed, cover),) = snapshot.strands(camera, lenses_are_opaque=True)
        columns, rows = np.rint(camera.project([posed.landmarks_mm[eye] for eye in EYES])).astype(int).T
        is_seen = visible_landmarks(world, snapshot, posed, "thermal")[: len(EYES)]
        return np.sum(~is_seen | (cover.passed.reshape(camera.shape)[rows, columns] < 0.5))

    assert [hidden(identity=identity) for identity in range(5)] == [0] * 5
    assert sum(hidden(identity=identity, seed=identity, occluder="hair") for identity in range(4)) >= 3


def test_a_beard_goes_with_the_jaw_and_lashes_with_the_lids(world_of):
    def lowest_mm(**subject):
        (posed,) = world_of(identity=2, beard="full", **subject).posed(0.0)
        grown = posed.hair.strands(posed.skin.vertices_mm, posed.rig_from_head, posed.rig_from_body, 0.2)
        _, beard, *_, lashes = (strands.points_mm[:, 1].mean() for _, strands in grown)
        return np.array([beard, lashes])

    assert (lowest_mm(expression="surprise") - lowest_mm())[0] > 2
    assert (lowest_mm(lids_closed=1) - lowest_mm())[1] > 4


def test_the_ends_of_long_hair_stay_on_the_shoulders_when_the_head_turns(world_of):
    people = [world_of(identity=identity, hair="long").people[0] for identity in range(4)]
    ahead, turned = (
        np.vstack([person.posed(0.0, head, Transform()).strands(2.0, None).points_mm for person in people])
        for head in (Transform(), Transform.from_angles((50, 0, 0)))
    )
    moved_mm = np.linalg.norm(turned - ahead, axis=1)
    assert moved_mm[ahead[:, 1] > 180].mean() < 0.25 * moved_mm[ahead[:, 1] < 0].mean()


def test_a_macro_lens_draws_only_the_strands_in_its_view(world_of):
    camera = {"band": "nir", "width_px": 640, "height_px": 480, "focal_px": 20_000}
    world = world_of(
        {"cameras": {"eye": camera}}, distance_mm=250, x_mm=-31, y_mm=17, hair="long", beard="full"
    )
    ((_, cover),) = world.at(0.0).strands(world.cameras["eye"], lenses_are_opaque=False)
    assert 0.05 < 1 - cover.passed.mean() < 0.9  # a brow
    assert len(cover.samples.pixels) < 1000
