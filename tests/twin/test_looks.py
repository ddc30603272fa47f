"""Hair and clothes."""

import numpy as np
import pytest

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import Transform
from eyeshine.twin.people.clothes import Cloth
from eyeshine.twin.people.locks import Strands
from eyeshine.twin.truth.faces import visible_landmarks


@pytest.mark.parametrize("hair", ["short", "full", "long"])
def test_loose_hair_leaves_the_eyes_clear(world_of, hair):
    for identity in range(6):
        world = world_of(identity=identity, hair=hair)
        snapshot = world.at(0.0)
        (posed,) = snapshot.people
        assert any(isinstance(part.material, Strands) for part in posed.parts)
        assert visible_landmarks(world, snapshot, posed, "thermal")[: len(EYES)].all()


def test_collars_stay_on_the_shoulders_when_the_head_turns(world_of):
    collars = 0
    for seed in range(4):
        (person,) = world_of(seed=seed).people
        ahead, turned = (
            [p for p in person.posed(0.0, head, Transform()).parts if isinstance(p.material, Cloth)]
            for head in (Transform(), Transform.from_angles((50, 0, 0)))
        )
        for before, after in zip(ahead, turned, strict=True):
            assert np.array_equal(before.vertices_mm, after.vertices_mm)
            front_mm = before.vertices_mm[before.vertices_mm[:, 2].argmin()]
            assert front_mm[1] > person.head.points_mm["chin"][1]
            collars += 1
    assert collars
