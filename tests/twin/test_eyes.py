import numpy as np
import pytest

from eyeshine.twin.people.eye_builds import draw_eye_builds
from eyeshine.twin.people.eyes import Eye
from eyeshine.twin.truth.faces import truth_at
from tests.rigs import nir


def eyes_of(world):
    return [part.material for part in world.posed(0.0)[0].eyes]


def test_the_visual_axes_follow_the_gaze_and_the_optical_axes_point_outward(world_of):
    right, left = eyes_of(world_of(gaze_pitch_deg=20))
    assert np.degrees(np.arcsin([right.visual_axis[1], left.visual_axis[1]])) == pytest.approx(20)
    assert right.optical_axis[0] < right.visual_axis[0] - 0.02
    assert left.optical_axis[0] > left.visual_axis[0] + 0.02


def test_the_true_eye_is_the_off_centre_pupil(world_of):
    world = world_of()
    for eye, name in zip(eyes_of(world), ("right_eye", "left_eye"), strict=True):
        offset_mm = np.cross(world.posed(0.0)[0].landmarks_mm[name] - eye.centre_mm, eye.optical_axis)
        assert np.linalg.norm(offset_mm) == pytest.approx(np.hypot(*eye.build.pupil_offset_mm))
        assert np.linalg.norm(offset_mm) > 0.05


def test_eyes_differ_between_people_and_mirror_each_other():
    rng = np.random.default_rng(0)
    axes_deg = np.array([[eye.optical_axis_deg for eye in draw_eye_builds(rng)] for _ in range(500)])
    assert axes_deg.mean(0) == pytest.approx(np.array([[-5, 2.2], [5, 2.2]]), abs=0.2)
    assert axes_deg.std(0) == pytest.approx(1.5, abs=0.15)
    assert np.corrcoef(axes_deg[..., 0].T)[0, 1] == pytest.approx(-0.8, abs=0.06)


def test_a_person_has_the_same_eyes_at_every_sitting(world_of):
    first, again, other = (
        [eye.build for eye in eyes_of(world_of(identity=identity, yaw_deg=yaw_deg))]
        for identity, yaw_deg in ((4, 0), (4, 20), (5, 0))
    )
    assert first == again != other


@pytest.mark.parametrize("lids_closed", [0, 0.4, 1])
def test_the_true_opening_is_the_height_of_eyeball_that_shows(world_of, lids_closed):
    world = world_of(lids_closed=lids_closed, hair="bald")
    snapshot, eye = world.at(0.0), world.at(0.0).people[0].eyes[0].material
    origins_mm = eye.centre_mm + np.array([(0, y_mm, -25) for y_mm in np.arange(-12, 12, 0.1)])
    hits = snapshot.caster.trace(origins_mm, np.tile([0.0, 0, 1], (len(origins_mm), 1)))
    showing_mm = 0.1 * sum(snapshot.material_of(hit) is eye for hit in hits)
    assert truth_at(world, 0.0)[0].eye_openings_mm["right_eye"] == pytest.approx(showing_mm, abs=1.2)


def close_up(world_of, **subject):
    """The radiance at each sample of the right eye and of the skin, under a lamp beside the camera."""
    rig = {
        "cameras": {"only": nir(focal_px=1500)},
        "lights": {"lamp": {"at": "only", "offset_mm": [40, 0, 0]}},
    }
    world = world_of(rig, distance_mm=500, x_mm=30, y_mm=0, beard="none", **subject)
    radiance = world.nir_radiance("only", ("lamp",), False, 0, 0.001).ravel()
    return radiance, world.at(0.0).view(world.cameras["only"], lenses_are_opaque=False).surfaces


@pytest.mark.parametrize("identity", range(4))
def test_the_sclera_is_darker_than_the_cheek_and_the_iris_darker_still(world_of, identity):
    radiance, ((_, skin), (eye, ball), *_) = close_up(world_of, identity=identity)
    is_cheek = np.linalg.norm(skin.attributes[:, :2] - (-35, 25), axis=1) < 8
    iris, pupil = eye.iris_coverage(ball), eye.pupil_coverage(ball)
    cheek, sclera = np.median(radiance[skin.pixels[is_cheek]]), np.median(radiance[ball.pixels[iris == 0]])
    assert np.median(radiance[ball.pixels[(iris == 1) & (pupil == 0)]]) < sclera < 0.8 * cheek


@pytest.mark.parametrize("identity", range(6))
def test_lids_close_by_a_true_share_and_then_hide_the_whole_eye(world_of, identity):
    def showing(closed):
        _, surfaces = close_up(world_of, identity=identity, lids_closed=closed)
        return sum(len(samples.pixels) for material, samples in surfaces if isinstance(material, Eye))

    assert showing(0.5) / showing(0) == pytest.approx(0.5, abs=0.06)
    assert showing(1) == 0
