"""The pipeline uses whatever views it is given."""

import numpy as np
import pytest

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import create_pipeline
from eyeshine.pipeline.wake import shows_warm_or_moving_target
from eyeshine.scenarios.running.shots import shoot
from eyeshine.twin.devices import twin_devices
from tests.rigs import FACING, ONE_NIR, ONE_THERMAL, TWO_NIR, nir, thermal


def faces_in(shot):
    """From left to right, each of them checked against the truth."""
    faces = create_pipeline(shot.calibration).register(shot.capture).faces
    faces.sort(key=lambda face: face.rig_from_head.translation_mm[0])
    for face, truth in zip(faces, shot.truths, strict=True):
        assert face.rig_from_head.angle_to_deg(truth.rig_from_head) < 7
        assert np.linalg.norm(face.rig_from_head.translation_mm - truth.rig_from_head.translation_mm) < 100
    return faces


@pytest.mark.parametrize("seeing", ["left", "right", "heat"])
def test_a_face_that_only_one_camera_has_in_view(seeing):
    cameras = {"left": nir(-60), "right": nir(60), "heat": thermal()}
    cameras = {
        name: keys if name == seeing else keys | {"aim_at_mm": [600, 0, 750]}
        for name, keys in cameras.items()
    }
    (face,) = faces_in(shoot(1, rig={"cameras": cameras}, environment={"clutter": 6}, **FACING))
    assert (face.cameras, face.reasons) == ((seeing,), ("no_nir_face",) if seeing == "heat" else ())


@pytest.mark.parametrize("second", [nir, thermal])
def test_two_people_are_matched_across_a_wide_baseline(second):
    cameras = {"left": nir(-350, width_px=400), "right": second(350, width_px=400)}
    people = [FACING | {"x_mm": x_mm, "yaw_deg": x_mm / 10} for x_mm in (-140, 140)]
    faces = faces_in(shoot(2, people, rig={"cameras": cameras}))
    assert [(face.status, set(face.cameras)) for face in faces] == [("ok", {"left", "right"})] * 2


@pytest.mark.parametrize(("preset", "blind"), [("door", "nir"), ("door", "heat"), ("paper", "thermal")])
def test_it_goes_on_degraded_when_a_camera_is_blind(preset, blind):
    (face,) = faces_in(
        shoot(3, rig={"preset": preset, "cameras": {blind: {"faults": {"dead": True}}}}, **FACING)
    )
    assert f"dead_camera:{blind}" in face.reasons
    assert blind not in face.cameras


@pytest.mark.parametrize("subjects", [[], [FACING]])
def test_a_thermal_camera_that_sets_its_own_gain_wakes_for_a_person_alone(world_of, subjects):
    for seed in range(6):
        world = world_of(rig={"cameras": {"heat": thermal(bits=8)}}, subjects=subjects, seed=seed)
        camera = twin_devices(world).thermal["heat"]
        assert shows_warm_or_moving_target(camera.read(0), camera.read(camera.period_s)) == bool(subjects), (
            seed
        )


def test_range_is_far_less_certain_with_one_camera_than_with_two():
    ranges_mm = []
    for rig in (ONE_NIR, TWO_NIR):
        shot = shoot(4, rig=rig, **FACING)
        (face,) = faces_in(shot)
        error_mm = face.rig_from_head.translation_mm[2] - shot.truth.rig_from_head.translation_mm[2]
        ranges_mm.append(face.position_uncertainty_mm[2])
        assert abs(error_mm) < 1.5 * ranges_mm[-1]
    assert ranges_mm[0] > 4 * ranges_mm[1]


@pytest.mark.parametrize(("rig", "lack"), [(TWO_NIR, "a thermal camera"), (ONE_THERMAL, "two NIR cameras")])
def test_the_papers_method_names_the_cameras_that_a_rig_lacks(world_of, rig, lack):
    with pytest.raises(InputError, match=f"needs {lack}, which this rig lacks"):
        create_pipeline(world_of(rig=rig, subjects=[]).cameras, "paper")


def test_the_papers_method_names_the_lights_that_a_rig_lacks():
    shot = shoot(subjects=[], rig={"cameras": TWO_NIR["cameras"] | ONE_THERMAL["cameras"]})
    with pytest.raises(InputError, match="needs frames lit in turn"):
        create_pipeline(shot.calibration, "paper").register(shot.capture)
