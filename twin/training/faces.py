"""Windows round one person's face from several sides, with the layers that let training restyle them."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.person import Posed
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.training.window import (
    FACE_WINDOW_MM,
    FACE_WINDOW_PX,
    FINEST_RAYS_MM,
    ROOM_LIT_SHARE,
    Example,
    Window,
    nir_window,
    room_lit_window,
    thermal_window,
)
from eyeshine.twin.world import World

VIEWS = 3
NOT_A_FACE_SHARE = 0.05
MOST_YAW_DEG, MOST_PITCH_DEG = 85.0, 55.0
AWAY_YAW_DEG = 112.0
_PERSON_REACH_MM = 600.0
_FEATURES_CENTRE_MM, _FEATURES_RADII_MM = (0.0, 38.0, -15.0), (64.0, 80.0, 62.0)  # brows to chin


def face_examples(band: Band, world: World) -> Example:
    """The first view is the scene's own; in the others the whole person is turned."""
    return _stacked([_view(band, world, index, False) for index in range(VIEWS)])


def turned_away_examples(band: Band, world: World) -> Example:
    """Heads from behind, which are no faces."""
    return _stacked([_view(band, world, index, True) for index in range(1, VIEWS + 1)])


def _stacked(views: list[Example]) -> Example:
    return {key: np.array([view[key] for view in views]) for key in views[0]}


def _view(band: Band, world: World, index: int, is_away: bool) -> Example:
    rng = world.rng(f"{band} face", index)
    posed = _turned(world, rng, is_away) if index else world.posed(0.0)[0]
    snapshot = Snapshot(
        [posed], world.things_at(0.0, [posed]), world.wall, world.renderer, scenery=world.scenery
    )
    centre_mm, is_face = posed.rig_from_head.apply(FACE_CENTRE_MM), rng.random() > NOT_A_FACE_SHARE
    if not is_face:
        places = [centre_mm + rng.uniform((-250, 170, 50), (250, 500, 100))]
        places += [thing.vertices_mm.mean(0) * rng.uniform(0.7, 1.4) for thing in world.things]
        centre_mm = places[rng.integers(len(places))]
    sources = world.rig.schedule.sources
    frame = str(rng.choice([name for name, source in sources.items() if source.band == band]))
    name = sources[frame].camera
    camera, step = world.cameras[name], frame.removeprefix(f"{name}_")
    window = Window(camera, centre_mm, FACE_WINDOW_MM, FACE_WINDOW_PX, FINEST_RAYS_MM, cropped=is_face)
    if band == "thermal":
        pixels = thermal_window(world, snapshot, name, window.camera)
    elif world.scene.environment.ambient_lux and rng.random() < ROOM_LIT_SHARE:
        pixels = room_lit_window(world, snapshot, name, window.camera)
    else:
        pixels = nir_window(world, snapshot, name, window.camera, step, fine_eyes=index == 0)
    return {
        "is_face": np.array(is_face and not is_away),
        "angles_deg": (camera.camera_from_rig @ posed.rig_from_head).as_angles(),
        band: window.resampled(pixels),
        f"{band}_px": window.place(camera.project(list(posed.landmarks_mm.values()))),
        "layers": np.array([window.resampled(layer * 255) for layer in _layers(snapshot, window.camera)])
        .clip(max=255)
        .astype(np.uint8),
    }


def _turned(world: World, rng: np.random.Generator, is_away: bool) -> Posed:
    person = world.people[0]
    head, body = person.movement.poses(0.0)
    at = Transform(translation_mm=world.posed(0.0)[0].rig_from_head.translation_mm - head.translation_mm)
    pitch_deg = np.clip(rng.normal(0, 21), -MOST_PITCH_DEG, MOST_PITCH_DEG)
    yaw_deg = (
        rng.uniform(AWAY_YAW_DEG, 360 - AWAY_YAW_DEG) if is_away else rng.uniform(-MOST_YAW_DEG, MOST_YAW_DEG)
    )
    wanted = Transform.from_angles((yaw_deg, pitch_deg, rng.normal(0, 9)))
    turn = at @ Transform(translation_mm=head.translation_mm) @ wanted @ head.inverse()
    return person.posed(0.0, turn @ head, turn @ body)


def _layers(snapshot: Snapshot, camera: Camera) -> Array:
    """From 0 to 1: the person, the features, albedo, openness to the light, and the normal's x and y."""
    view = snapshot.view(camera, lenses_are_opaque=False)
    head_from_rig = snapshot.people[0].rig_from_head.inverse()
    person, features, albedo, depth_mm, across, down = np.zeros((6, len(view.directions)), np.float32)
    for (_, samples), (reflectance, _) in zip(view.surfaces, view.reflectances, strict=True):
        on_head_mm, pixels = head_from_rig.apply(samples.points_mm), samples.pixels
        person[pixels] = np.linalg.norm(on_head_mm, axis=1) < _PERSON_REACH_MM
        reach = np.linalg.norm((on_head_mm - _FEATURES_CENTRE_MM) / _FEATURES_RADII_MM, axis=1)
        features[pixels], albedo[pixels] = np.clip(1 + 2 * (1 - reach), 0, 1), reflectance
        depth_mm[pixels] = on_head_mm @ (head_from_rig.rotation @ camera.camera_from_rig.rotation[2])
        across[pixels], down[pixels], _ = (samples.normals @ camera.camera_from_rig.rotation.T).T
    # A hollow, such as an eye socket, lies deeper than its surroundings and gets less of a room's light.
    sigma_px = 0.03 * max(camera.shape)
    total, weight = (
        cv2.GaussianBlur(each.reshape(camera.shape), (0, 0), sigma_px).ravel()
        for each in (depth_mm * person, person)
    )
    openness = 1 / (1 + np.maximum(depth_mm - total / (weight + 1e-6), 0) / 8)
    layers = [person, features, albedo, openness, (across + 1) / 2, (down + 1) / 2]
    return np.reshape(layers, (-1, *camera.shape))
