import numpy as np
import pytest

from eyeshine.twin.rendering import shapes, soft_light
from eyeshine.twin.rendering.nir import nir_radiance
from eyeshine.twin.rendering.surfaces import vertex_normals
from eyeshine.twin.rendering.wires import wire_part
from eyeshine.twin.world import World

UNLIT = {
    "cameras": {"cam": {"band": "nir", "width_px": 200, "height_px": 200, "focal_px": 500}},
    "lights": {},
}


def seen(world_of, **environment):
    """The image, and the mean round a landmark."""
    room = {"ambient_lux": 500, "light": "tungsten", "wall": "plain", "light_elevation_deg": 10} | environment
    world = world_of(rig=UNLIT, environment=room, x_mm=0, y_mm=0, identity=1, beard="none")
    image = nir_radiance(world.at(0), world.cameras["cam"], world.room_lamps("cam"))

    def near(landmark):
        x, y = np.rint(world.cameras["cam"].project(world.at(0).people[0].landmarks_mm[landmark])).astype(int)
        return image[y - 3 : y + 4, x - 3 : x + 4].mean()

    return image, near


def test_the_light_comes_from_where_the_scenario_says(world_of):
    (left, _), (_, front), (_, behind) = (seen(world_of, light_azimuth_deg=deg) for deg in (80, 0, 180))
    assert left[100:125, 72:90].mean() > 1.5 * left[100:125, 110:128].mean()
    assert behind("forehead") < 0.5 * front("forehead")


def test_a_ceiling_light_leaves_the_eyes_in_shade(world_of):
    low, high = (seen(world_of, light_azimuth_deg=0, light_elevation_deg=deg)[1] for deg in (0, 70))
    assert high("left_eye") / high("forehead") < 0.75 * low("left_eye") / low("forehead")


def test_a_white_wall_outshines_the_face_and_a_furnished_one_is_not_plain(world_of):
    plain, near = seen(world_of, light_azimuth_deg=0, wall_reflectance=0.9, wall_gap_mm=400)
    furnished, _ = seen(world_of, light_azimuth_deg=0, wall="furnished", wall_gap_mm=3000)
    assert plain[:25].mean() > 1.2 * near("forehead")
    assert plain[:25].std() / plain[:25].mean() < 0.1 < furnished[:25].std() / furnished[:25].mean()


def test_a_ball_casts_the_soft_shadow_that_its_size_gives():
    floor = shapes.sheet(
        np.stack(np.meshgrid(np.arange(-200, 201, 20.0), np.arange(-200, 201, 20.0), [100.0]), -1)[:, :, 0]
    )
    vertices, triangles = shapes.joined([floor, shapes.ellipsoid((40, 40, 40), rings=21)])
    toward = soft_light.cone(np.array([0, 0, -1.0]), 45, 200)
    normals = vertex_normals(vertices, triangles)
    light = soft_light.irradiance(vertices, normals, triangles, np.zeros(3), toward, np.ones((200, 1)))
    open_floor, under_ball = light[[0, 220], :, 0].max(1)
    assert open_floor == pytest.approx(-toward[:, 2].sum(), rel=0.01)
    assert under_ball / open_floor == pytest.approx(1 - 0.4**2 / 0.5, abs=0.04)  # by the squares of the sines


def test_a_wire_thinner_than_a_pixel_is_an_even_line(world_of):
    room = {"ambient_lux": 500, "light": "tungsten", "wall": "plain", "light_spread_deg": 30}
    empty = world_of(rig=UNLIT, environment=room, subjects=[])
    wire = wire_part([np.linspace((-150, -13, 1000), (150, 9, 1000), 4)], 0.5, reflectance=0.0)
    wired = World(empty.scene, empty.rig, empty.seed, props=[wire])
    bare, crossed = (nir_radiance(w.at(0), w.cameras["cam"], w.room_lamps("cam")) for w in (empty, wired))
    assert (1 - crossed / bare).sum(0)[40:160] == pytest.approx(0.5, abs=0.05)  # 1 mm, in pixels of 2 mm
