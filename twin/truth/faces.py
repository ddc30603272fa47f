"""Each face as it was at a moment, and what of it each camera could see."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, pupil_frame
from eyeshine.hardware.face.events import CLOSED_SHARE
from eyeshine.hardware.face.gaze import gaze_direction
from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.face.orders import CONTOUR_ROWS
from eyeshine.hardware.face.truth import Contour, FaceTruth, PersonTraits
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.radiometry import COUNTS_PER_RADIANCE
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.person import Person, Posed
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.rendering.thermal import thermal_radiance
from eyeshine.twin.truth.skin import skin_truth
from eyeshine.twin.world import World

# How far behind the first surface a landmark may lie and still count as seen. A pupil is behind its cornea.
SKIN_TOLERANCE_MM, PUPIL_TOLERANCE_MM = 3.0, 5.5
# An LED's mirror image burns out this far round itself, and hides a pupil whose centre is about as near.
GLARE_BLOOM_PX, GLARE_COVER_MM = 3.0, 1.0
LEAST_SHARE_THROUGH_LENS = 0.003  # in and out again; with less, skin is under one level in 255
_FACE_OUTLINE = ("forehead", "brow_outer", "cheekbone", "cheek", "chin_side")


def truth_at(world: World, time_s: float) -> list[FaceTruth]:
    snapshot, cameras, faces = world.at(time_s), world.cameras.cameras, []
    main = cameras[world.cameras.main]
    radiometric = [cameras[name] for name in world.rig.radiometric_names]
    for person, posed in zip(world.people, snapshot.people, strict=True):
        names, points = list(posed.landmarks_mm), np.array(list(posed.landmarks_mm.values()))
        local_mm = main.camera_from_rig.apply(posed.rig_from_head.translation_mm)
        depth_mm = np.linalg.norm(local_mm) if main.lens == "fisheye" else local_mm[2]
        frontal, mask = _frontal_view(world, person, time_s) if main.band == "thermal" else (None, None)
        ibug68, *lids = _contours(world, snapshot, posed)
        faces.append(
            FaceTruth(
                identity=person.traits.identity,
                rig_from_head=posed.rig_from_head,
                gaze_deg=posed.gaze_deg,
                pupil_mm=posed.optics.pupil_mm,
                lids_closed=posed.lids_closed,
                landmarks_mm=posed.landmarks_mm,
                landmarks_px={c: dict(zip(names, pixels_of(world, c, points), strict=True)) for c in cameras},
                visible={
                    c: dict(zip(names, visible_landmarks(world, snapshot, posed, c).tolist(), strict=True))
                    for c in cameras
                },
                ibug68=ibug68,
                lids=dict(zip(EYES, lids, strict=True)),
                face_width_px=float(person.head.face_width_mm * main.fx_px / depth_mm),
                traits=traits_of(person),
                frontal=frontal,
                frontal_mask=mask,
                skin=skin_truth(snapshot, posed, radiometric) if radiometric else None,
                zone=_zone_of(world, posed),
                step=step.words
                if (acting := person.movement.acting) and (step := acting.step_at(time_s))
                else None,
            )
        )
    return faces


def _zone_of(world: World, posed: Posed) -> str | None:
    if not world.zones or posed.lids_closed >= CLOSED_SHARE:
        return None
    head = posed.rig_from_head
    return world.zones.zone_at(head.translation_mm, head.rotation @ gaze_direction(posed.gaze_deg))


def _contours(world: World, snapshot: Snapshot, posed: Posed) -> list[Contour]:
    cameras, points_mm = world.cameras.cameras, posed.contours_mm
    points_px = {name: pixels_of(world, name, points_mm) for name in cameras}
    visible = {}
    for name, camera in cameras.items():
        rays, ranges_mm = rays_to(camera, points_mm)
        is_bare = snapshot.caster.distances_mm(camera.centre_mm, rays) > ranges_mm - SKIN_TOLERANCE_MM
        visible[name] = is_bare & in_sight(snapshot, camera, points_mm)
    return [
        Contour(
            points_mm[rows], {c: points_px[c][rows] for c in cameras}, {c: visible[c][rows] for c in cameras}
        )
        for rows in CONTOUR_ROWS
    ]


def pixels_of(world: World, camera_name: str, points_mm: Array) -> Array:
    """Where a camera's frames show some points, even if the frames are mirrored."""
    return world.rig.cameras[camera_name].as_shown(world.cameras[camera_name].project(points_mm))


def shown_s(world: World, capture: Capture, frame: str) -> float:
    """The middle of the time that a frame's pixels show, which may be earlier than its stamp."""
    spec = world.rig.cameras[capture.sources[frame].camera]
    lag_s = spec.sensor.latency_s + spec.sensor.time_constant_s if spec.band == "thermal" else 0.0
    return capture.frames[frame].time_s - spec.faults.stale_s - lag_s


def visible_landmarks(
    world: World, snapshot: Snapshot, posed: Posed, camera_name: str, through_glare: bool = False
) -> Array:
    camera, points = world.cameras[camera_name], np.array(list(posed.landmarks_mm.values()))
    rays, ranges = rays_to(camera, points)
    reached = snapshot.caster.distances_mm(camera.centre_mm, rays)
    seen = reached > ranges - SKIN_TOLERANCE_MM
    # A pupil shows if the first thing that its ray meets is its own eyeball.
    hits = snapshot.caster.trace(camera.centre_mm, rays[: len(EYES)])
    on_eye = [snapshot.material_of(hit) is eye.material for hit, eye in zip(hits, posed.eyes, strict=True)]
    seen[: len(EYES)] = on_eye & (reached > ranges - PUPIL_TOLERANCE_MM)[: len(EYES)]
    if camera.band == "nir" and not through_glare:
        seen[: len(EYES)] &= ~under_glare(world, posed, camera_name)
    return seen & in_sight(snapshot, camera, points)


def rays_to(camera: Camera, points_mm: Array) -> tuple[Array, Array]:
    """Unit directions, and ranges in mm."""
    offsets_mm = points_mm - camera.centre_mm
    ranges_mm = np.linalg.norm(offsets_mm, axis=1)
    return offsets_mm / ranges_mm[:, None], ranges_mm


def in_sight(snapshot: Snapshot, camera: Camera, points_mm: Array) -> Array:
    """Whether points are in the image, and behind no spectacle lens that is opaque to this camera."""
    seen = camera.sees(points_mm)
    for lens in snapshot.lenses:
        if camera.band == "thermal" or lens.transmission**2 < LEAST_SHARE_THROUGH_LENS:
            rays, ranges_mm = rays_to(camera, points_mm)
            seen &= lens.enter(camera.centre_mm, rays)[0] > ranges_mm
    return seen


def under_glare(world: World, posed: Posed, name: str, frame: str | None = None) -> Array:
    """For each pupil, whether spectacles mirror the lamps over its middle; by default in the pupil frame."""
    camera, sources = world.cameras[name], world.rig.schedule.sources
    spots_px = glare_px(
        posed, camera, world.lamps_on(name, sources[frame or pupil_frame(sources, name)].lights, posed.time_s)
    )
    pupils_mm = posed.apparent_pupils_mm(camera.centre_mm)
    reach_px = GLARE_COVER_MM * camera.fx_px / np.linalg.norm(pupils_mm - camera.centre_mm, axis=1)
    gaps_px = np.linalg.norm(camera.project(pupils_mm)[:, None] - spots_px, axis=2)
    return gaps_px.min(1, initial=np.inf) < reach_px + GLARE_BLOOM_PX


def glare_px(posed: Posed, camera: Camera, lamps: list[Lamp]) -> Array:
    """Where a person's spectacles mirror the LEDs of some lamps in a camera's image."""
    lenses = [lens for lens in posed.lenses if lens.reflectance]
    points = [lens.glare(lamp.leds_mm, camera.centre_mm)[0] for lens in lenses for lamp in lamps]
    return camera.project(np.vstack([np.empty((0, 3)), *points]))


def _frontal_view(world: World, person: Person, time_s: float) -> tuple[Array, Array]:
    upright = Transform(translation_mm=np.array(FRONTAL_CAMERA.translation_mm))
    posed = person.posed(time_s, upright, upright)
    camera = FRONTAL_CAMERA.changed(translation_mm=(0.0, 0.0, 0.0))
    alone = Snapshot([posed], [], world.wall, world.renderer, floor_slope=0.05)
    radiance = thermal_radiance(alone, camera, world.scene.environment.air_c)
    outline = [posed.landmarks_mm[f"{side}_{name}"] for side in ("right", "left") for name in _FACE_OUTLINE]
    hull = cv2.convexHull(
        np.round(camera.project([*outline, posed.landmarks_mm["chin_front"]])).astype(np.int32)
    )
    mask = cv2.fillConvexPoly(np.zeros(camera.shape, np.uint8), hull, 1).astype(bool)
    return cv2.GaussianBlur(radiance, (0, 0), 0.6) * COUNTS_PER_RADIANCE, mask


def traits_of(person: Person) -> PersonTraits:
    traits, eyewear = person.traits, person.subject.eyewear
    return PersonTraits(
        age_years=round(float(traits.age_years), 1),
        sex=traits.sex,
        skin_darkness=round(traits.skin_darkness, 3),
        hair=str(traits.hair),
        beard=str(traits.beard),
        pupil_mm=round(person.optics.pupil_mm, 2),
        eyewear=eyewear.kind if eyewear else "none",
    )
