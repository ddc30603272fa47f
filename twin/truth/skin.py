"""The true temperatures of a face's regions, and what hides them from the radiometric cameras."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import FRONTAL_CAMERA
from eyeshine.hardware.face.regions import CANTHI, WARMER_CANTHUS, region_c, region_masks
from eyeshine.hardware.face.truth import SkinTruth
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people.body import Body
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.person import Posed
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.rendering.surfaces import Samples

HIDDEN_SHARE = 0.5  # of a region, from which on it counts as hidden
HAIR_INSULATION = 0.15  # hair that takes this share of the skin's warmth, 1.7 K indoors, hides it
_TOLERANCE_MM = 3.0


@dataclass(frozen=True, eq=False)
class FrontalSkin:
    """Each has the shape of the frontal view, and is NaN or False beside the head."""

    temperature_c: Array
    points_mm: Array  # in the rig frame
    under_hair: Array


def skin_truth(snapshot: Snapshot, posed: Posed, cameras: list[Camera]) -> SkinTruth:
    skin, head_from_rig = frontal_skin(snapshot, posed), posed.rig_from_head.inverse()
    masks = region_masks({name: head_from_rig.apply(point) for name, point in posed.landmarks_mm.items()})
    temperatures_c, hidden = {}, []
    for region, whole in masks.items():
        if (mask := whole & np.isfinite(skin.temperature_c)).any():  # a user's mesh may have a hole
            temperatures_c[region] = region_c(region, skin.temperature_c, mask)
            shares = (
                np.mean(skin.under_hair[mask] | out_of_sight(snapshot, camera, skin.points_mm[mask]))
                for camera in cameras
            )
            hidden += [region] if min(shares) >= HIDDEN_SHARE else []
    if canthi := [name for name in CANTHI if name in temperatures_c]:
        temperatures_c = {WARMER_CANTHUS: max(temperatures_c[name] for name in canthi)} | temperatures_c
        hidden += [WARMER_CANTHUS] if set(canthi) <= set(hidden) else []
    return SkinTruth(temperatures_c, tuple(hidden))


def frontal_skin(snapshot: Snapshot, posed: Posed) -> FrontalSkin:
    bare = Snapshot([replace(posed, covering=[], lenses=[])], [], snapshot.wall, "raycast")
    camera = FRONTAL_CAMERA.mounted(FRONTAL_CAMERA.camera_from_rig @ posed.rig_from_head.inverse())
    count = camera.width_px * camera.height_px
    temperature_c, points_mm = np.full(count, np.nan), np.full((count, 3), np.nan)
    under_hair = np.zeros(count, bool)
    for material, samples in bare.view(camera, lenses_are_opaque=True).surfaces:
        points_mm[samples.pixels] = samples.points_mm
        if isinstance(material, Body):
            temperature_c[samples.pixels], under_hair[samples.pixels] = _shaved(material, samples)
        else:
            temperature_c[samples.pixels] = material.temperature(samples)
    shape = camera.shape
    return FrontalSkin(temperature_c.reshape(shape), points_mm.reshape(*shape, 3), under_hair.reshape(shape))


def out_of_sight(snapshot: Snapshot, camera: Camera, points_mm: Array) -> Array:
    """In thermal, to which spectacles are opaque."""
    offsets_mm = points_mm - camera.centre_mm
    ranges_mm = np.linalg.norm(offsets_mm, axis=1)
    rays = offsets_mm / ranges_mm[:, None]
    reached_mm = snapshot.caster.distances_mm(camera.centre_mm, rays)
    for lens in snapshot.lenses:
        reached_mm = np.fmin(reached_mm, lens.enter(camera.centre_mm, rays)[0])
    return (reached_mm < ranges_mm - _TOLERANCE_MM) | ~camera.sees(points_mm)


def _shaved(body: Body, samples: Samples) -> tuple[Array, Array]:
    """The temperature without the hair, and where there was hair."""
    passed, detail = body.warmth_maps
    shaved = replace(body, warmth_maps=(np.ones_like(passed), detail / np.maximum(passed, 1e-3)))
    temperature_c = shaved.temperature(samples)
    is_charted = temperature_c != body.temperature(samples)  # lips are never under the chart's hair
    return temperature_c, is_charted & (
        noise.sample(passed, *chart.texels(samples.attributes)) < 1 - HAIR_INSULATION
    )
