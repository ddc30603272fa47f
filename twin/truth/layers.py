"""Dense truth: what the ray through the centre of each of a frame's pixels meets."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.accessories import BareSkin
from eyeshine.twin.people.body import Body
from eyeshine.twin.people.eyes import Eye
from eyeshine.twin.people.hair.growth import HairMass
from eyeshine.twin.people.head.scanned import Scanned
from eyeshine.twin.rendering.exposure_moments import row_delays_s
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.snapshot import Snapshot, View
from eyeshine.twin.rendering.strands import StrandCover
from eyeshine.twin.rendering.surfaces import Material, Samples
from eyeshine.twin.rendering.wires import Wire
from eyeshine.twin.room.props import PropMaterial
from eyeshine.twin.truth.faces import GLARE_BLOOM_PX, shown_s
from eyeshine.twin.world import World

MASKS = ("face", "skin", "hair", "lens", "frame", "iris", "pupil", "glare")
# A rolling shutter's rows are traced in bands, within each of which a face moves about this far.
_BAND_TRAVEL_PX, _MAX_BANDS = 0.5, 32
# On the reference head, the face runs from the forehead's landmarks to the chin, and back to the ears.
_FACE_TOP_MM, _FACE_BACK_MM = -53.0, 60.0
_JAW_MM = ((-12.0, 0.0, 23.0, 57.0), (116.0, 114.0, 98.0, 80.0))  # z and y along its lower edge
_FACE_REACH_MM = 130.0  # from its middle, on any head
_LEAST_WALL_COSINE = 0.05  # rays further from the wall's normal show a backdrop that has no place


def layers_of(world: World, capture: Capture, frame: str, faces_only: bool = False) -> dict[str, Array]:
    """By name (docs/layers.md), at the time that the frame's pixels show.

    With `faces_only`, which is quicker, the pixels far from any face are blank.
    """
    source = capture.sources[frame]
    camera, spec = world.cameras[source.camera], world.rig.cameras[source.camera]
    time_s = shown_s(world, capture, frame)
    lamps = world.lamps_on(source.camera, source.lights, time_s) if camera.band == "nir" else []
    times_s = time_s + np.broadcast_to(row_delays_s(camera.height_px, spec.rolling_s), camera.height_px)
    layers = {
        name: each.reshape(*camera.shape, *each.shape[1:])
        for name, each in _blank(math.prod(camera.shape)).items()
    }
    (left, top), (right, bottom) = (
        _round_faces(world, camera, time_s) if faces_only else ((0, 0), camera.shape[::-1])
    )
    for rows in np.array_split(np.arange(camera.height_px), _band_count(world, camera, times_s)):
        first, last = max(int(rows[0]), top), min(int(rows[-1]) + 1, bottom)
        if first < last and left < right:
            window = camera.window(left, first, right - left, last - first)
            for name, band in _traced(world, world.at(float(times_s[rows].mean())), window, lamps).items():
                layers[name][first:last, left:right] = band
    if camera.lens == "fisheye":
        outside = ~camera.in_field(np.indices(camera.shape[::-1]).T)
        for name, nothing in _blank(1).items():
            layers[name][outside] = nothing[0]
    return {name: layer[:, ::-1].copy() if spec.faults.mirrored else layer for name, layer in layers.items()}


def _round_faces(world: World, camera: Camera, time_s: float) -> list[list[int]]:
    """Two corners of a part of the image that holds every face."""
    cube_mm = _FACE_REACH_MM * np.array([*product((-1, 0, 1), repeat=3)])
    corners_mm = [each.rig_from_head.apply(FACE_CENTRE_MM) + cube_mm for each in world.at(time_s).people]
    points_mm, size_px = np.reshape(corners_mm, (-1, 3)), camera.shape[::-1]
    if not len(points_mm):
        return [[0, 0], [0, 0]]
    if not camera.sees(points_mm, -max(size_px)).all():  # a lens's model does not hold so far out
        return [[0, 0], [*size_px]]
    points_px = camera.project(points_mm)
    return np.clip([points_px.min(0), points_px.max(0) + 2], 0, size_px).astype(int).tolist()


def _band_count(world: World, camera: Camera, times_s: Array) -> int:
    if not world.people or times_s[0] == times_s[-1]:
        return 1
    first, last = (
        camera.project([point for posed in world.posed(time_s) for point in posed.landmarks_mm.values()])
        for time_s in times_s[[0, -1]]
    )
    travel_px = np.nan_to_num(np.linalg.norm(last - first, axis=1)).max()
    return int(np.clip(np.ceil(travel_px / _BAND_TRAVEL_PX), 1, min(_MAX_BANDS, camera.height_px)))


def _blank(pixels: int) -> dict[str, Array]:
    numbers: dict[str, Array] = {
        "depth_mm": np.full(pixels, np.nan, np.float32),
        "normals": np.full((pixels, 3), np.nan, np.float32),
        "temperature_c": np.full(pixels, np.nan, np.float32),
        "person": np.full(pixels, -1, np.int8),
        "prop": np.full(pixels, -1, np.int8),
    }
    return numbers | {name: np.zeros(pixels, bool) for name in MASKS}


def _traced(world: World, snapshot: Snapshot, camera: Camera, lamps: list[Lamp]) -> dict[str, Array]:
    view = snapshot.view(camera, lenses_are_opaque=camera.band == "thermal", is_whole=True)
    layers, camera_from_rig = _blank(len(view.directions)), camera.camera_from_rig
    _put_wall(layers, view)
    glass = {lens.material for lens in snapshot.lenses}
    owners = {
        piece.material: index
        for index, posed in enumerate(snapshot.people)
        for pieces in (posed.parts, posed.lenses)
        for piece in pieces
    }
    for material, samples in [*view.surfaces, *_wires_in_nir(world, snapshot, camera)]:
        pixels = samples.pixels
        layers["depth_mm"][pixels] = camera_from_rig.apply(samples.points_mm)[:, 2]
        layers["normals"][pixels] = samples.normals @ camera_from_rig.rotation.T
        layers["temperature_c"][pixels] = material.temperature(samples)
        layers["person"][pixels] = owners.get(material, -1)
        layers["prop"][pixels] = material.place if isinstance(material, PropMaterial) else -1
        masks = {"lens": True} if material in glass else _masks(material, samples)
        for name in MASKS:
            layers[name][pixels] = masks.get(name, False)
    for posed, cover in snapshot.strands(camera, lenses_are_opaque=camera.band == "thermal"):
        _put_strands(layers, camera, cover, snapshot.people.index(posed))
    for pixels, _ in view.through_lenses:
        layers["lens"][pixels] = ~layers["frame"][pixels]
    layers = {name: layer.reshape(*camera.shape, *layer.shape[1:]) for name, layer in layers.items()}
    _put_glare(layers["glare"], snapshot, camera, lamps)
    return layers


def _put_strands(layers: dict[str, Array], camera: Camera, cover: StrandCover, person: int) -> None:
    """Where they cover most of a pixel, it takes their mean."""
    camera_from_rig, shares = camera.camera_from_rig, 1 - cover.passed
    pixels = np.flatnonzero((shares > 0.5) & ~layers["frame"])

    def mean(values: Array) -> Array:
        return cover.laid_over(np.zeros_like(shares), values)[pixels] / shares[pixels]

    normals = np.column_stack([mean(axis) for axis in cover.samples.normals.T])
    layers["depth_mm"][pixels] = mean(camera_from_rig.apply(cover.seen.points_mm)[:, 2])
    layers["normals"][pixels] = unit(normals) @ camera_from_rig.rotation.T
    layers["temperature_c"][pixels] = mean(cover.seen.temperatures_c)
    layers["person"][pixels], layers["prop"][pixels], layers["hair"][pixels] = person, -1, True
    layers["face"][pixels] &= mean(cover.seen.is_on_scalp) < 0.5
    for name in ("skin", "iris", "pupil"):
        layers[name][pixels] = False


def _put_wall(layers: dict[str, Array], view: View) -> None:
    camera, wall = view.camera, view.wall
    layers["temperature_c"][:] = wall.look_up(wall.temperature_map_c, camera.centre_mm, view.directions)
    facing = view.directions[:, 2] > _LEAST_WALL_COSINE
    points_mm = wall.points_mm(camera.centre_mm, view.directions[facing])
    layers["depth_mm"][facing] = camera.camera_from_rig.apply(points_mm)[:, 2]
    layers["normals"][facing] = -camera.camera_from_rig.rotation[:, 2]


def _wires_in_nir(world: World, snapshot: Snapshot, camera: Camera) -> list[tuple[Material, Samples]]:
    """NIR rays pass through spectacle frames, which are laid over the image without refraction."""
    if camera.band != "nir" or not snapshot.wires:
        return []
    people = [replace(posed, lenses=[]) for posed in snapshot.people]
    bare = Snapshot(people, snapshot.things, world.wall, world.renderer, scenery=world.scenery)
    view = bare.view(camera, lenses_are_opaque=True, is_whole=True)
    return [(material, samples) for material, samples in view.surfaces if isinstance(material, Wire)]


def _masks(material: Material, samples: Samples) -> dict[str, Array | bool]:
    if isinstance(material, Scanned):  # its texture does not say what is hair
        return {"face": _is_of_face(samples), "skin": True}
    if isinstance(material, Body):
        is_bare, is_hair = material.cloth_share(samples) < 0.5, material.hair_share(samples) > 0.5
        is_face = _is_of_face(samples) & ~(is_hair & (material.scalp_share(samples) > 0.1))
        return {"face": is_bare & is_face, "skin": is_bare & ~is_hair, "hair": is_bare & is_hair}
    if isinstance(material, Eye):
        is_pupil = material.pupil_coverage(samples) > 0.5
        return {"face": True, "pupil": is_pupil, "iris": (material.iris_coverage(samples) >= 0.5) & ~is_pupil}
    kinds = {"skin": BareSkin, "hair": HairMass, "frame": Wire}
    return {name: isinstance(material, kind) for name, kind in kinds.items()}


def _is_of_face(samples: Samples) -> Array:
    _, y_mm, z_mm = samples.attributes[:, :3].T
    return (y_mm > _FACE_TOP_MM) & (y_mm < np.interp(z_mm, *_JAW_MM)) & (z_mm < _FACE_BACK_MM)


def _put_glare(mask: Array, snapshot: Snapshot, camera: Camera, lamps: list[Lamp]) -> None:
    reach = int(np.ceil(GLARE_BLOOM_PX)) + 1
    steps = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    for lens in snapshot.lenses:
        for lamp in lamps:
            points_mm = lens.glare(lamp.leds_mm, camera.centre_mm)[0]
            seen = camera.sees(points_mm, -GLARE_BLOOM_PX)
            for end_mm in (camera.centre_mm, lamp.centre_mm):
                seen &= snapshot.caster.is_clear(end_mm, points_mm, 0.5)
            spots_px = camera.project(points_mm[seen])[:, None]
            near_px = np.rint(spots_px).astype(int) + steps
            is_inside = ((near_px >= 0) & (near_px < camera.shape[::-1])).all(-1)
            columns, rows = near_px[
                is_inside & (np.linalg.norm(near_px - spots_px, axis=-1) <= GLARE_BLOOM_PX)
            ].T
            mask[rows, columns] = True
