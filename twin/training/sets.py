"""Labelled arrays from a world. Only the window needed is rendered, through the usual sensor models."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM, FRONTAL_CAMERA
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.template import template
from eyeshine.twin.rendering.pixels import footprints_mm, pixel_rays
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.rendering.sensors import with_automatic_gain
from eyeshine.twin.scene import MAX_SUBJECTS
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
from eyeshine.twin.truth.faces import visible_landmarks
from eyeshine.twin.world import World

EYE_WINDOW_PX, EYE_WINDOW_MM = 56, 42.0
ROOM_ZOOM, NIR_ROOM_ZOOM = 0.25, 0.5
NOT_A_FACE_SHARE = 0.07
_PAIR_TIMES_S: dict[str, float] = {"eye": 0.0, "face": -0.035}


def landmark_names() -> list[str]:
    return [*EYES, *template().landmark_vertices]


def face_example(world: World) -> Example:
    """A thermal window round the first subject's face."""
    rng, snapshot, head = world.rng("example"), world.at(0.0), world.people[0].head
    posed = snapshot.people[0]
    centre_mm, is_face = posed.rig_from_head.apply(FACE_CENTRE_MM), rng.random() > NOT_A_FACE_SHARE
    if not is_face:
        places = [centre_mm + rng.uniform((-250, 230, 50), (250, 500, 100))]
        places += [thing.vertices_mm.mean(0) * rng.uniform(0.7, 1.4) for thing in world.things]
        centre_mm = places[rng.integers(len(places))]
    points = np.array(list(posed.landmarks_mm.values()))
    shape = posed.rig_from_head.inverse().apply(points)
    shape[: len(EYES)] = head.eye_centres_mm
    example = {"is_face": np.array(is_face), "shape_mm": shape, "face_width_mm": np.array(head.face_width_mm)}
    example["angles_deg"] = posed.rig_from_head.as_angles()

    camera = world.cameras.thermal
    window = Window(camera, centre_mm, FACE_WINDOW_MM, FACE_WINDOW_PX, FINEST_RAYS_MM, cropped=is_face)
    example["thermal"] = window.resampled(thermal_window(world, snapshot, world.cameras.main, window.camera))
    example["thermal_px"] = window.place(camera.project(points))
    return example


def room_example(world: World, automatic_gain: bool) -> Example:
    """The whole thermal view at a quarter of its size."""
    camera = _shrunk(world.cameras.thermal, ROOM_ZOOM)
    counts = thermal_window(world, world.at(0.0), world.cameras.main, camera)
    picture = (
        with_automatic_gain(counts, world.rng("gain")).astype(np.uint16) * 8 if automatic_gain else counts
    )
    return {"thermal": picture, "faces": _faces_in(world, world.cameras.main, camera)}


def nir_room_example(world: World) -> Example:
    """The whole view of a one-camera rig at half its size."""
    name = world.cameras.main
    camera = _shrunk(world.cameras[name], NIR_ROOM_ZOOM)
    if world.scene.environment.ambient_lux and world.rng("example").random() < ROOM_LIT_SHARE:
        pixels = room_lit_window(world, world.at(0.0), name, camera).clip(max=65535).astype(np.uint16)
    else:
        pixels = nir_window(world, world.at(0.0), name, camera, "face", fine_eyes=False)
    return {"nir": pixels, "faces": _faces_in(world, name, camera)}


def face_window(world: World, name: str) -> tuple[Camera, Array, Array]:
    """The part of a camera's frame round the first subject's face: its camera, pixels and true landmarks."""
    posed = world.at(0.0).people[0]
    centre_mm = posed.rig_from_head.apply(FACE_CENTRE_MM)
    camera = Window(world.cameras[name], centre_mm, 240, FACE_WINDOW_PX, 1.25, cropped=False).camera
    pixels = (
        thermal_window(world, world.at(0.0), name, camera)
        if camera.band == "thermal"
        else nir_window(world, world.at(0.0), name, camera, "face", fine_eyes=False)
    )
    return camera, pixels, camera.project(list(posed.landmarks_mm.values()))


def _shrunk(camera: Camera, zoom: float) -> Camera:
    return camera.window(0, 0, int(camera.width_px * zoom), int(camera.height_px * zoom), zoom)


def _faces_in(world: World, name: str, camera: Camera) -> Array:
    """For each face: its centre, its pixels per millimetre, and its pixels from forehead to chin."""
    snapshot, faces = world.at(0.0), np.full((MAX_SUBJECTS, 4), np.nan)
    for index, posed in enumerate(snapshot.people):
        if visible_landmarks(world, snapshot, posed, name).mean() > 0.1:
            centre_mm = posed.rig_from_head.apply(FACE_CENTRE_MM)
            scale = 1 / float(footprints_mm(camera, centre_mm))
            height_mm = np.linalg.norm(posed.landmarks_mm["chin"] - posed.landmarks_mm["forehead"])
            faces[index] = (*camera.project(centre_mm), scale, scale * height_mm)
    return faces


def flash_pair_example(world: World) -> Example:
    """One camera's whole face-lit and eye-lit frames, with the pupils that show in them."""
    name = str(world.rng("example").choice(world.rig.names("nir")))
    camera, snapshot = world.cameras[name], world.at(0.0)
    posed = snapshot.people[0]
    visible = visible_landmarks(world, snapshot, posed, name)[: len(EYES)]
    return {
        "pupils_px": camera.project(posed.apparent_pupils_mm(camera.centre_mm))[visible],
        **{
            lighting: nir_window(world, world.at(time_s), name, camera, lighting)
            for lighting, time_s in _PAIR_TIMES_S.items()
        },
    }


def reference_surface_mm() -> Array:
    """The reference head's point at each pixel of the frontal view; NaN beside the head."""
    asset = template()
    on_head = (asset.mean_mm[:, 1] < 150) & (asset.masks["ears"] < 0.5)
    rays, centre = pixel_rays(FRONTAL_CAMERA), FRONTAL_CAMERA.centre_mm
    distances = RayCaster(asset.mean_mm, asset.triangles[on_head[asset.triangles].all(1)]).distances_mm(
        centre, rays
    )
    distances = np.where(distances < 1100, distances, 1100).reshape(FRONTAL_CAMERA.shape)
    distances = cv2.morphologyEx(distances, cv2.MORPH_OPEN, np.ones((9, 1)))  # spans the open lids and lips
    distances[distances >= 1100] = np.nan
    return centre + rays.reshape(*FRONTAL_CAMERA.shape, 3) * distances[..., None]


def eye_example(world: World) -> Example:
    """For each of the first subject's eyes, an eye-lit and a face-lit window from one camera."""
    name = str(world.rng("eye example").choice(world.rig.names("nir")))
    camera, snapshot = world.cameras[name], world.at(0.0)
    posed, centres = snapshot.people[0], world.people[0].head.eye_centres_mm - (0, 0, 10)
    pupils_px = camera.project(posed.apparent_pupils_mm(camera.centre_mm))
    example = {"pupil_visible": visible_landmarks(world, snapshot, posed, name)[: len(EYES)]}
    images = []
    for lighting, time_s in _PAIR_TIMES_S.items():
        # Each window follows its eye socket, as registration will make it.
        sockets = world.at(time_s).people[0].rig_from_head.apply(centres)
        windows = [
            Window(camera, socket, EYE_WINDOW_MM, EYE_WINDOW_PX, 0.0, cropped=False) for socket in sockets
        ]
        images.append(
            [
                window.resampled(nir_window(world, world.at(time_s), name, window.camera, lighting))
                for window in windows
            ]
        )
        if lighting == "eye":
            example["pupil_px"] = np.array(
                [w.place(pupil) for w, pupil in zip(windows, pupils_px, strict=True)]
            )
    return example | {"eyes": np.swapaxes(images, 0, 1)}
