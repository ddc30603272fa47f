"""How lamps light the points of a surface: fall-off, beam shape, shadows and gloss."""

from functools import lru_cache

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.snapshot import Footing, Snapshot
from eyeshine.twin.rendering.surfaces import Material, Samples

SHADOW_TOLERANCE_MM = 2.0  # keeps facets from shading their neighbours
SUBSURFACE_SHARE = 0.6  # of skin's diffuse light (assumed)
BOUNCED_SHARE = 0.04  # of a lamp's light, which reaches shadows by way of other surfaces (assumed)
_WIRE_LIGHT = 0.8  # the share of a room's soft light that reaches spectacles (assumed)
_COSINE_STEPS = 2**14  # in a table of powers

_Reaching = list[tuple[Lamp, Array | float]]  # each lamp, and which of a surface's points it reaches


def light_on(
    snapshot: Snapshot,
    camera: Camera,
    material: Material,
    samples: Samples,
    gloss: Array | float,
    lamps: _Reaching,
    footing: Footing | None,
) -> tuple[Array, Array]:
    """The irradiance that the albedo scatters, and what gloss and retroreflection return."""
    diffuse, direct = np.zeros((2, len(samples.pixels)), np.float32)
    for lamp, reached in lamps:
        if lamp.spread_deg is None:
            matt, lit, lobes = _illuminate_samples(lamp, reached, samples, material)
        else:
            matt, lit, lobes = _room_light_on(snapshot, lamp, reached, samples, material, footing)
        diffuse += matt
        direct += lit * (gloss * lobes + material.returned(samples, lamp))
    if material.subsurface_mm > 0.4 * samples.footprint_mm:
        scattered = _blurred(diffuse, samples.pixels, camera, material.subsurface_mm / samples.footprint_mm)
        diffuse += SUBSURFACE_SHARE * (scattered - diffuse)
    return diffuse, direct


def _illuminate_samples(
    lamp: Lamp, reached: Array | float, samples: Samples, material: Material
) -> tuple[Array, Array, Array]:
    return illuminate(lamp, reached, samples.points_mm, samples.normals, samples.directions, material)


def _room_light_on(
    snapshot: Snapshot,
    lamp: Lamp,
    reached: Array | float,
    samples: Samples,
    material: Material,
    footing: Footing | None,
) -> tuple[Array, Array, Array]:
    """As `illuminate`, with the fill and with soft shadows."""
    known = footing.room_light if footing else {}
    key = (lamp.axis.tobytes(), lamp.spread_deg, lamp.intensity_w_per_sr, lamp.fill_w_per_m2)
    if key not in known:
        matt, lit, lobes = _illuminate_samples(lamp, reached, samples, material)
        cosines = np.maximum(samples.normals @ -lamp.axis.astype(np.float32), 0)
        if footing:
            source, fill = snapshot.soft_light(lamp, footing)
        else:
            passing = _WIRE_LIGHT * snapshot.soft_light_passing(lamp, samples.points_mm[0])
            source, fill = passing[0] * cosines, passing[1]
        if lamp.is_soft:
            matt = lit * (source + BOUNCED_SHARE * fill)
            lit = lit * np.minimum(source / (cosines + 0.05), 1)
        known[key] = matt + np.float32(lamp.fill_w_per_m2) * fill, lit, lobes
    return known[key]


def illuminate(
    lamp: Lamp,
    reached: Array | float,
    points_mm: Array,
    normals: Array,
    directions: Array,
    material: Material,
) -> tuple[Array, Array, Array]:
    """Irradiance on the surface; the same across the beam, unless shadowed; and a Blinn-Phong lobe."""
    place = np.concatenate([lamp.centre_mm, lamp.axis, [lamp.intensity_w_per_sr * 1e6]]).astype(np.float32)
    surface, shininess = (points_mm, normals, directions, np.float32(material.flatness)), material.shininess
    irradiance, along_beam, cosines, matt, halfway = _geometry(*surface, place)
    if lamp.oval:
        irradiance *= lamp.beam_shares(unit(points_mm - lamp.centre_mm))
    else:
        irradiance *= _powers(lamp.beam_exponent).take(along_beam)
    if lamp.is_soft:  # its shadows are the caller's, and its highlights are as wide as it is
        shininess = round(1 / (1 / shininess + np.radians(lamp.spread_deg or 0) ** 2 / 16), 1)
    lit = irradiance * reached
    lobes = _powers(shininess).take(halfway) * cosines * np.float32((shininess + 8) / 8)
    return lit * matt + np.float32(BOUNCED_SHARE) * irradiance, lit, lobes


def lamps_reaching(
    snapshot: Snapshot, lamps: list[Lamp], surfaces_mm: list[Array], camera_mm: Array, sharing: int = 2
) -> list[_Reaching]:
    """For each surface's points. A lamp's rays go out together, since each cast visits the whole mesh."""
    reaching: list[_Reaching] = [[] for _ in surfaces_mm]
    # Lamps are wide, so a shadow's edge is too: one ray serves `sharing` points, if they are neighbours.
    targets_mm = [points_mm[::sharing] for points_mm in surfaces_mm]
    for lamp in lamps if surfaces_mm else []:
        shares: list[Array | float] = [1.0] * len(surfaces_mm)
        is_ring = np.linalg.norm(lamp.centre_mm - camera_mm) < 1  # its shadows hide behind what casts them
        if not (is_ring or lamp.is_soft):
            is_clear = snapshot.caster.is_clear(lamp.centre_mm, np.vstack(targets_mm), SHADOW_TOLERANCE_MM)
            parts = np.split(is_clear, np.cumsum([len(each) for each in targets_mm[:-1]], dtype=int))
            shares = [
                part.repeat(sharing)[: len(each)] for part, each in zip(parts, surfaces_mm, strict=True)
            ]
        for own, share, points_mm in zip(reaching, shares, surfaces_mm, strict=True):
            own.append((lamp, share if lamp.shadows_mm is None else share * lamp.past_trees(points_mm)))
    return reaching


def _blurred(values: Array, pixels: Array, camera: Camera, sigma_px: float) -> Array:
    """A blur that stays within the given pixels."""
    rows, columns = np.divmod(pixels, camera.width_px)
    rows, columns = rows - rows[0], columns - columns.min()
    layers = np.zeros((2, rows[-1] + 1, columns.max() + 1), np.float32)
    pixels, size = rows * layers.shape[2] + columns, 2 * int(2.5 * sigma_px + 0.5) + 1
    layers[0].ravel()[pixels], layers[1].ravel()[pixels] = values, 1
    total, weight = (cv2.GaussianBlur(layer, (size, size), sigma_px).ravel()[pixels] for layer in layers)
    return total / weight


@lru_cache(32)
def _powers(exponent: float) -> Array:
    return np.linspace(0, 1, _COSINE_STEPS + 1, dtype=np.float32) ** np.float32(exponent)


@compiled(error_model="numpy")
def _geometry(
    points: Array, normals: Array, directions: Array, flatness: float, lamp: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """A bare lamp's irradiance; cosines off its axis and of incidence; the diffuse law; the half cosine."""
    count, zero, one, steps = len(points), np.float32(0), np.float32(1), np.float32(_COSINE_STEPS)
    irradiance, cosines, matt = (
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    along_beam, halfway = np.empty(count, np.int64), np.empty(count, np.int64)
    p, n, d = points.ravel(), normals.ravel(), directions.ravel()
    lamp_x, lamp_y, lamp_z, axis_x, axis_y, axis_z, intensity = lamp
    for i in range(count):
        x, y, z = lamp_x - p[3 * i], lamp_y - p[3 * i + 1], lamp_z - p[3 * i + 2]
        scale = one / np.sqrt(x * x + y * y + z * z)
        x, y, z = x * scale, y * scale, z * scale
        irradiance[i] = intensity * scale * scale
        along_beam[i] = min(max(-(x * axis_x + y * axis_y + z * axis_z), zero), one) * steps + 0.5
        cosines[i] = max(x * n[3 * i] + y * n[3 * i + 1] + z * n[3 * i + 2], zero)
        seen = abs(d[3 * i] * n[3 * i] + d[3 * i + 1] * n[3 * i + 1] + d[3 * i + 2] * n[3 * i + 2])
        matt[i] = cosines[i] * (
            one - flatness + flatness * np.float32(2.1) / (cosines[i] + seen + np.float32(0.1))
        )
        x, y, z = x - d[3 * i], y - d[3 * i + 1], z - d[3 * i + 2]
        facing = (x * n[3 * i] + y * n[3 * i + 1] + z * n[3 * i + 2]) / np.sqrt(x * x + y * y + z * z + 1e-9)
        halfway[i] = min(max(facing, zero), one) * steps + 0.5
    return irradiance, along_beam, cosines, matt, halfway
