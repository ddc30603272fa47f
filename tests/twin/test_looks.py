"""Clothes, hats, smiles, and the settings for skin, stature and warmth."""

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial import KDTree

from benchmarks.look_alikes import rendered
from benchmarks.mean_face import faces_in, gap
from eyeshine.hardware.geometry import Transform
from eyeshine.twin.people.body import Body
from eyeshine.twin.people.clothes import Cloth, draw_cloth_reflectance
from eyeshine.twin.people.eyewear import Glass
from eyeshine.twin.people.hats import Panelled
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.scene import Subject
from eyeshine.twin.truth.faces import truth_at
from tests.rigs import ONE_NIR, nir, thermal

CLOSE = {"distance_mm": 500, "x_mm": 0, "y_mm": -20, "identity": 1}
RADIOMETRIC = {"cameras": {"heat": thermal(radiometric=True)}}


def samples_of(world, kind, camera="only"):
    view = world.at(0.0).view(world.cameras[camera], lenses_are_opaque=camera == "heat")
    return next(each for each in view.surfaces if isinstance(each[0], kind))


def test_the_mean_face_is_near_the_mean_real_one(real_data, tmp_path):
    assert gap(*map(faces_in, (real_data / "nir-people", rendered("nir-people", real_data, tmp_path)))) < 0.35


@pytest.mark.parametrize("seed", range(6))
def test_a_collar_stays_on_the_body_when_the_head_turns(world_of, seed):
    (person,) = world_of(seed=seed).people
    for yaw_deg in (0, 50):
        posed = person.posed(0.0, Transform.from_angles((yaw_deg, 0, 0)), Transform())
        (collar,) = [part for part in posed.parts if isinstance(part.material, Cloth)]
        corners_mm = posed.skin.vertices_mm[posed.skin.triangles]
        skin_mm = np.einsum(
            "sk,tkj->stj",
            np.random.default_rng(0).dirichlet([1] * 3, 30),
            corners_mm[corners_mm[:, 0, 1] < 300],
        )
        seam_mm = collar.vertices_mm[: len(collar.vertices_mm) // 7]
        assert np.percentile(KDTree(skin_mm.reshape(-1, 3)).query(seam_mm)[0], 90) < 6


def test_most_clothes_are_bright():
    rng = np.random.default_rng(0)
    assert 0.7 < np.mean([draw_cloth_reflectance(rng) > 0.4 for _ in range(300)]) < 0.95


@pytest.mark.parametrize(("hat", "shades_the_eyes"), [("cap", True), ("beanie", False)])
def test_only_a_caps_brim_keeps_light_from_above_off_the_nose(world_of, hat, shades_the_eyes):
    (posed,) = world_of(occluder=hat).posed(0.0)
    (worn,) = [part for part in posed.parts if isinstance(part.material, Panelled)]
    upward = np.array([[0, -0.9, -0.436]])
    reached_mm = RayCaster(worn.vertices_mm, worn.triangles).distances_mm(
        posed.landmarks_mm["nose_tip"], upward
    )
    assert (reached_mm[0] < 200) == shades_the_eyes


def test_several_occluders_each_hide_their_own_landmarks(world_of):
    def hidden(occluder):
        (face,) = truth_at(world_of(ONE_NIR, **CLOSE, occluder=occluder), 0.0)
        return {name for name, is_seen in face.visible["only"].items() if not is_seen}

    assert hidden(["mask", "beanie"]) == hidden("mask") | hidden("beanie")
    assert hidden("mask") - hidden("beanie") and hidden("beanie") - hidden("mask")


def test_occluders_are_a_word_or_a_list_with_one_hat():
    assert Subject(occluder="none") == Subject(occluder=[]) == Subject()
    assert Subject(occluder=["hand", "Cap"]) == Subject(occluder=["cap", "none", "hand"])
    with pytest.raises(ValidationError, match="room for one"):
        Subject(occluder=["cap", "beanie"])


def test_a_laugh_shows_teeth_and_deepens_the_folds(world_of):
    (calm, shut), (laughing, shown) = (
        samples_of(world_of({"cameras": {"only": nir(focal_px=700)}}, **CLOSE, expression=name), Body)
        for name in ("neutral", "laugh")
    )
    teeth_mm2 = [np.sum(each.attributes[:, -1] > 0.5) * each.footprint_mm**2 for each in (shut, shown)]
    assert teeth_mm2[0] < 50 and teeth_mm2[1] > 100
    assert laughing.folds.depths_mm.sum() > 1.2 * calm.folds.depths_mm.sum()


def test_skin_darkness_darkens_the_skin_and_changes_nothing_else(world_of):
    (light, here), (dark, there) = (
        samples_of(world_of(ONE_NIR, **CLOSE, skin_darkness=each), Body) for each in (0, 1)
    )
    is_face = np.linalg.norm(here.attributes[:, :2] - (0, 30), axis=1) < 40
    assert np.array_equal(here.points_mm, there.points_mm)
    assert np.median((dark.albedo(there) / light.albedo(here))[is_face]) == pytest.approx(0.7, abs=0.01)


def test_a_taller_person_is_larger_and_stands_higher(world_of):
    short, tall = (world_of(identity=1, y_mm=None, stature_mm=mm).posed(0.0)[0] for mm in (1550, 1900))
    assert np.ptp(tall.skin.vertices_mm[:, 1]) - np.ptp(short.skin.vertices_mm[:, 1]) == pytest.approx(
        350, abs=50
    )
    assert (short.rig_from_head.translation_mm - tall.rig_from_head.translation_mm)[1] == pytest.approx(
        328, abs=1
    )


def test_a_fever_warms_the_canthi_and_cold_air_leaves_its_mark_for_minutes(world_of):
    def skin_c(**subject):
        (face,) = truth_at(world_of(RADIOMETRIC, **CLOSE, **subject), 0.0)
        return np.array([face.skin.temperatures_c[region] for region in ("inner_canthus", "left_cheek")])

    usual = skin_c()
    assert 1.3 < (skin_c(core_c=39) - usual)[0] < 2
    arrived, later, settled = (usual - skin_c(outdoors_c=0, indoors_s=s) for s in (0, 300, 7200))
    assert 2 < arrived[0] < arrived[1] - 2
    assert np.all((later > 0.1 * arrived) & (later < 0.7 * arrived))
    assert settled == pytest.approx(0, abs=0.05)


def test_a_spectacle_lens_is_warmer_toward_the_nose(world_of):
    glass, samples = samples_of(world_of(RADIOMETRIC, **CLOSE, eyewear="clear"), Glass, "heat")
    warm_c, from_nose_mm = glass.temperature(samples), np.abs(samples.points_mm[:, 0])
    assert np.corrcoef(warm_c, from_nose_mm)[0, 1] < -0.5
    assert np.ptp(warm_c) > 1
