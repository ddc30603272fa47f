import numpy as np
import pytest
import trimesh

from eyeshine import InputError, Scenario, render
from eyeshine.hardware.rig.car import car_zones
from eyeshine.twin.people.accessories import BareSkin
from eyeshine.twin.rendering.nir import nir_radiance
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.room.car.wheel import RADIUS_MM
from eyeshine.twin.truth.faces import truth_at

CAB = {"preset": "cab", "cameras": {"column": {"width_px": 320, "height_px": 200}}}
CAMERA = {"width_px": 160, "height_px": 120, "fov_deg": 60}
PAIR = {
    "cameras": {
        "cam": CAMERA | {"band": "nir"},
        "heat": CAMERA | {"band": "thermal", "position_mm": [30, 0, 0]},
    },
    "lights": {"lamp": {"position_mm": [400, 0, 0], "aim_at_mm": [0, 0, 1000], "half_angle_deg": 60}},
}
LOW_SUN = {"light": "sun", "ambient_lux": 100_000, "light_azimuth_deg": -55, "light_elevation_deg": 5}
ROAD = {"look_at": "road", "for_s": 1.5}


@pytest.fixture
def car_of(world_of):
    def build(environment=None, rig=CAB, seed=3, **subject):
        environment = {"place": "car"} | (environment or {})
        return world_of(rig, environment, [{"hair": "cropped"} | subject], seed)

    return build


def on_face(world, lamps, time_s=0.0):
    """The radiance at each landmark."""
    image, camera = nir_radiance(world.at(time_s), world.cameras["column"], lamps), world.cameras["column"]
    columns, rows = (
        np.rint(camera.project(list(world.posed_one(0, time_s).landmarks_mm.values()))).astype(int).T
    )
    return image[rows, columns]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("stature_mm", [1450, 2000])
def test_a_driver_of_any_stature_holds_the_wheel_and_can_look_at_every_zone(car_of, side, stature_mm):
    zones = list(car_zones("left"))
    script = [{"look_at": zone, "for_s": 2} for zone in zones]
    world = car_of({"driver_side": side}, stature_mm=stature_mm, script=script, motion="still")
    faces = [truth_at(world, 2 * place + 1.9)[0] for place in range(len(zones))]
    assert [face.zone for face in faces] == zones
    assert np.sign(faces[zones.index("passenger")].gaze_rig_deg[0]) == (1 if side == "left" else -1)
    assert all(faces[0].visible["column"][point] for point in ("left_eye", "right_eye", "nose_tip", "chin"))
    hands = [part for part in world.posed_one(0, 1.0).covering if isinstance(part.material, BareSkin)]
    from_hub_mm = [np.linalg.norm(hand.vertices_mm.mean(0) - (0, 325, 260)) for hand in hands]
    assert from_hub_mm == pytest.approx([RADIUS_MM] * 2, abs=40)
    assert world.posed_one(0, 1.0).skin.vertices_mm[:, 1].min() > -235  # under the roof
    assert world.posed_one(0, 1.0).skin.vertices_mm[:, 1].max() < 1150  # with bent legs


def test_a_taller_driver_sits_higher_and_further_back(car_of):
    short, tall = (car_of(stature_mm=mm).posed_one(0, 0).rig_from_head.translation_mm for mm in (1500, 1900))
    assert tall - short == pytest.approx([0, -125, 220], abs=20)
    given = car_of(x_mm=10, y_mm=20, distance_mm=650).posed_one(0, 0).rig_from_head.translation_mm
    assert given == pytest.approx([10, 20, 650])


def test_a_turned_wheel_hides_the_face_whether_it_is_steered_or_set(car_of):
    steered = car_of(script=[ROAD, {"steer_deg": 90, "for_s": 2}], motion="still")
    shares = [truth_at(steered, time_s)[0].visible_shares["column"] for time_s in (1, 3, 5)]
    assert shares[0] == shares[2] > 0.8 and shares[1] < 0.4
    assert truth_at(car_of({"wheel_deg": 90}), 0)[0].visible_shares["column"] < 0.4


def test_the_sun_reaches_the_face_through_the_windows_alone(car_of):
    def sunlit(**keys):
        world = car_of(LOW_SUN | {"light_fill_share": 0} | keys)
        return on_face(world, world.room_lamps("column"))

    assert sunlit(light_elevation_deg=80).mean() < 0.15 * sunlit().mean()
    assert sunlit(light_azimuth_deg=55, driver_side="right").mean() == pytest.approx(sunlit().mean(), rel=0.3)
    # As the sun rises, the roof's shadow moves down the face, and each point is either lit or not.
    shares = sunlit(light_elevation_deg=25) / sunlit()
    assert np.percentile(shares, 10) < 0.25 and np.percentile(shares, 90) > 0.6


def test_the_backdrop_looks_as_it_would_if_it_were_rendered_for_each_frame(car_of):
    world = car_of()
    camera, lamps, now = world.cameras["column"], world.lamps_on("column", ["left", "right"]), world.at(0)
    exact = nir_radiance(
        Snapshot(now.people, [*now.things, *now.scenery.parts], world.wall, "raycast"), camera, lamps
    )
    cached = nir_radiance(now, camera, lamps)
    assert np.median(np.abs(cached - exact)[exact > 0] / exact[exact > 0]) < 0.08


def test_the_shadows_of_trees_pass_over_the_face(car_of):
    world = car_of(LOW_SUN | {"light_changes": [{"for_s": 9, "shadows_m_s": 14}]})
    levels = [
        on_face(world, world.room_lamps("column", time_s), time_s).mean() for time_s in np.arange(0, 1, 0.1)
    ]
    assert max(levels) > 3 * min(levels)


def test_the_exposure_and_the_pupils_follow_a_tunnel():
    camera = CAMERA | {"band": "nir", "fov_deg": 30, "rate_hz": 30, "sensor": {"filter": "longpass"}}
    environment = LOW_SUN | {"place": "car", "light_changes": [{"for_s": 1}, {"for_s": 2, "ambient_lux": 0}]}
    keys = {"count": 1, "rig": {"cameras": {"cam": camera}}, "environment": environment}
    shots = render(keys | {"sequence": {"captures": 39}, "subjects": [{"yaw_deg": 0, "pitch_deg": 0}]})
    day, dark, day_again = (shots[place] for place in (8, 28, 38))
    exposures_s = [shot.capture.frames["cam"].exposure_s for shot in (day, dark, day_again)]
    assert exposures_s[1] > 3 * exposures_s[0]
    assert exposures_s[2] == pytest.approx(exposures_s[0], rel=0.3)
    assert dark.truths[0].pupil_mm > day.truths[0].pupil_mm + 1.5


@pytest.fixture
def with_prop(tmp_path):
    def shot(extents=(0.1, 0.2, 0.01), subjects=(), **keys):
        trimesh.creation.box(extents).export(tmp_path / "box.stl")
        prop = {"mesh": tmp_path / "box.stl", "unit": "m", "at_mm": [0, 0, 500]} | keys
        return render({"count": 1, "rig": PAIR, "subjects": subjects, "environment": {"props": [prop]}})[0]

    return shot


def test_a_prop_shows_in_both_bands_and_in_the_layers(with_prop):
    shot = with_prop(temperature_c=60)
    layers = shot.layers("cam")
    is_prop = layers["prop"] == 0
    assert is_prop.sum() == pytest.approx(100 * 200 * (shot.calibration["cam"].fx_px / 495) ** 2, rel=0.08)
    assert layers["depth_mm"][is_prop] == pytest.approx(495, abs=0.5)
    assert np.abs(layers["normals"][is_prop] - (0, 0, -1)).max() < 1e-3  # its edges are not rounded
    assert layers["temperature_c"][is_prop] == pytest.approx(60)
    assert (
        shot.capture.frames["heat"].pixels[60, 72] > with_prop().capture.frames["heat"].pixels[60, 72] + 100
    )


def test_a_prop_has_its_reflectance_and_casts_a_shadow(world_of, tmp_path):
    trimesh.creation.box((150, 300, 5)).export(path := tmp_path / "box.obj")

    def middle(*props):
        world = world_of(PAIR, {"props": props}, x_mm=0, y_mm=-40)
        return world.nir_radiance("cam", ("lamp",), False, 0, 0.001)[57:63, 77:83].mean()

    dark, light = (middle({"mesh": path, "at_mm": [0, 0, 500], "reflectance": each}) for each in (0.2, 0.6))
    assert light / dark == pytest.approx(3, rel=0.01)
    assert middle({"mesh": path, "at_mm": [200, 0, 500]}) < 0.15 * middle()


def test_a_prop_hides_a_face_and_a_floor_may_reach_behind_the_camera(with_prop):
    person = [{"x_mm": 0, "y_mm": 0, "distance_mm": 1000}]
    assert with_prop(subjects=person).truths[0].visible_shares["cam"] < 0.2
    layers = with_prop((50, 50, 0.01), up="z", at_mm=[0, 305, 0]).layers("cam")
    assert (layers["prop"][70:] == 0).all() and (layers["prop"][:59] == -1).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"unit": None}, "box.stl: would be 0.2 mm across; give its unit"),
        ({"mesh": "none.stl"}, "no such mesh file"),
    ],
)
def test_a_bad_prop_is_refused(with_prop, keys, message):
    with pytest.raises(InputError, match=message):
        with_prop(**keys)


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"place": "car", "clutter": 3}, "clutter: is for place: room"),
        ({"wheel_deg": 9}, "is for place: car"),
    ],
)
def test_a_key_of_the_other_place_is_refused(environment, message):
    with pytest.raises(InputError, match=message):
        Scenario.of({"environment": environment})


def test_the_pipeline_gets_the_rigs_zones_and_the_truth_has_the_cars():
    shifted = {"road": {"at_mm": [0, 9000, -19_000], "size_mm": [9000, 3000, 0], "on_task": True}}
    keys = {
        "count": 1,
        "subjects": [{"script": [ROAD]}],
        "environment": {"place": "car", "driver_side": "right"},
    }
    assert Scenario.of(keys | {"rig": CAB}).case(0).believed_calibration().zones == car_zones("right")
    shot = render(keys | {"rig": CAB | {"zones": shifted}})[0]
    assert shot.calibration.zones["road"].at_mm == (0, 9000, -19_000)
    assert shot.truths[0].zone == "road"
    assert render(keys | {"rig": CAB | {"zones": None}})[0].calibration.zones == {}
