"""NIR radiance in W/m²/sr, from lamps with fall-off, beam shape and shadows."""

from functools import lru_cache

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.pixels import footprints_mm, image_circle, pixel_rays
from eyeshine.twin.rendering.snapshot import Footing, Snapshot, View
from eyeshine.twin.rendering.strands import FIBRE
from eyeshine.twin.rendering.surfaces import Material, Samples
from eyeshine.twin.rendering.wires import Wire, facets

SHADOW_TOLERANCE_MM = 2.0  # keeps facets from shading their neighbours
SUBSURFACE_SHARE = 0.6  # of skin's diffuse light (assumed)
BOUNCED_SHARE = 0.04  # of a lamp's light, which reaches shadows by way of other surfaces (assumed)
_WALL_STEP_PX = 4  # the wall's light is smooth, and its shadows are soft
_WIRE_LIGHT = 0.8  # the share of a room's soft light that reaches spectacles (assumed)
_HEAD_RADIUS_MM = 110.0
_COSINE_STEPS = 2**14  # in a table of powers

_Reaching = list[tuple[Lamp, Array | float]]  # each lamp, and which of a surface's points it reaches


def nir_radiance(snapshot: Snapshot, camera: Camera, lamps: list[Lamp], fine_eyes: bool = True) -> Array:
    def render(window: Camera, zoom: float) -> Array:
        view = snapshot.view(window, lenses_are_opaque=False, zoom=zoom)
        image = _wall_radiance(snapshot, view, lamps)
        points_mm = [samples.points_mm for _, samples in view.surfaces]
        reached = _reached(snapshot, lamps, points_mm, window.centre_mm)
        for (material, _), samples, (albedo, gloss), footing, reaching in zip(
            view.surfaces, view.shaded, view.reflectances, view.footings, reached, strict=True
        ):
            diffuse, direct = _light_on(snapshot, window, material, samples, gloss, reaching, footing)
            image[samples.pixels] = (albedo * diffuse + direct) / np.pi
        for pixels, transmission in view.through_lenses:  # crossed on the way in and again on the way out
            image[pixels] *= transmission**2
        return image.reshape(window.shape)

    image = snapshot.supersampled(camera, render, eyes_too=fine_eyes)
    for _, cover in snapshot.strands(camera, lenses_are_opaque=False):
        # A strand that dips into the mass beneath it still shows, and is in no shadow.
        clear_mm = cover.samples.points_mm + (2 + cover.samples.footprint_mm) * cover.samples.normals
        (reaching,) = _reached(snapshot, lamps, [clear_mm], camera.centre_mm, sharing=1)
        diffuse, direct = _light_on(snapshot, camera, FIBRE, cover.samples, FIBRE.gloss, reaching, None)
        # Neighbours scatter most of a fibre's highlight, and darken it; black hair keeps a sheen.
        sheen = 3 * cover.seen.reflectances + np.minimum(6 * cover.seen.reflectances, 0.3)
        image = cover.laid_over(image, (cover.seen.reflectances * diffuse + sheen * direct) / np.pi)
    for wire, vertices_mm in snapshot.wires:
        _add_wire(image, snapshot, camera, lamps, wire, vertices_mm)
    _add_glare(image, snapshot, camera, lamps)
    image *= image_circle(camera)
    return image


def _light_on(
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
    return _illuminate(lamp, reached, samples.points_mm, samples.normals, samples.directions, material)


def _room_light_on(
    snapshot: Snapshot,
    lamp: Lamp,
    reached: Array | float,
    samples: Samples,
    material: Material,
    footing: Footing | None,
) -> tuple[Array, Array, Array]:
    """As `_illuminate`, with the fill and with soft shadows."""
    known = footing.room_light if footing else {}
    key = (lamp.axis.tobytes(), lamp.spread_deg, lamp.intensity_w_per_sr, lamp.fill_w_per_m2)
    if key not in known:
        matt, lit, lobes = _illuminate_samples(lamp, reached, samples, material)
        cosines = np.maximum(samples.normals @ -lamp.axis.astype(np.float32), 0)
        source, fill = snapshot.soft_light(lamp, footing) if footing else (_WIRE_LIGHT * cosines, _WIRE_LIGHT)
        if lamp.is_soft:
            matt = lit * (source + BOUNCED_SHARE * fill)
            lit = lit * np.minimum(source / (cosines + 0.05), 1)
        known[key] = matt + np.float32(lamp.fill_w_per_m2) * fill, lit, lobes
    return known[key]


def _wall_radiance(snapshot: Snapshot, view: View, lamps: list[Lamp]) -> Array:
    if not view.shows_wall:
        return np.zeros(len(view.directions), np.float32)
    camera, centre = view.camera, view.camera.centre_mm
    height, width = (-(-size // _WALL_STEP_PX) for size in camera.shape)
    rays = pixel_rays(camera.window(0, 0, width, height, 1 / _WALL_STEP_PX))
    points, normals = view.wall.points_mm(centre, rays), np.zeros_like(rays)
    normals[:, 2] = -1
    light, room_w_per_m2 = np.zeros(len(rays), np.float32), 0.0
    for lamp, reached in _reached(snapshot, lamps, [points], centre)[0]:
        if lamp.is_soft:
            light += _soft_light_on_wall(snapshot, lamp, points)
        else:
            light += _illuminate(lamp, reached, points, normals, rays, Material())[0] + lamp.fill_w_per_m2
        room_w_per_m2 += lamp.room_w_per_m2
    soft = cv2.GaussianBlur(light.reshape(height, width) / np.float32(np.pi), (0, 0), 1.0)
    spread = cv2.resize(soft, None, fx=_WALL_STEP_PX, fy=_WALL_STEP_PX)[: camera.height_px, : camera.width_px]
    radiance = spread.ravel() * view.wall_albedo
    if room_w_per_m2:
        radiance += float(room_w_per_m2 / np.pi) * view.wall_glow
    return radiance


def _soft_light_on_wall(snapshot: Snapshot, lamp: Lamp, points_mm: Array) -> Array:
    """It fades away from the source, and each head casts a blurred shadow."""
    axis = lamp.axis.astype(np.float32)
    source = (lamp.room_w_per_m2 - lamp.fill_w_per_m2) * (0.25 + 0.75 * max(axis[2], 0))  # some grazes it
    light = source * (1 - 0.5 * np.tanh(points_mm[:, :2] @ axis[:2] / 1500))
    for person in snapshot.people:
        offsets_mm = points_mm - person.rig_from_head.apply([0, 30, 70]).astype(np.float32)
        behind_mm = np.maximum(offsets_mm @ axis, 0)
        aside_mm2 = np.einsum("ij,ij->i", offsets_mm, offsets_mm) - behind_mm**2
        size_mm2 = _HEAD_RADIUS_MM**2 + (behind_mm * float(np.tan(np.radians(lamp.spread_deg or 0)))) ** 2
        light *= 1 - _HEAD_RADIUS_MM**2 / size_mm2 * np.exp(-np.minimum(aside_mm2 / size_mm2, 20))
    return light + lamp.fill_w_per_m2


def _illuminate(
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


def _reached(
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
        for own, share in zip(reaching, shares, strict=True):
            own.append((lamp, share))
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


def _add_wire(
    image: Array, snapshot: Snapshot, camera: Camera, lamps: list[Lamp], wire: Wire, vertices_mm: Array
) -> None:
    centre_mm, footprint_mm = camera.centre_mm, float(footprints_mm(camera, vertices_mm).mean())
    points, normals, areas_mm2 = facets(wire, vertices_mm, centre_mm, footprint_mm)
    strips = points.shape[1]
    middles_mm = points[:, strips // 2]
    seen = camera.sees(middles_mm) & snapshot.caster.is_clear(centre_mm, middles_mm, 0.5 + wire.radius_mm)
    if not seen.any():
        return
    # A wire is so thin that its projection is linear across it.
    first, last = camera.project(points[seen, 0]), camera.project(points[seen, -1])
    places_px = (first[:, None] + np.linspace(0, 1, strips)[:, None] * (last - first)[:, None]).reshape(-1, 2)
    directions = np.repeat(unit(middles_mm[seen] - centre_mm).astype(np.float32), strips, 0)
    points, normals = points[seen].reshape(-1, 3), normals[seen].reshape(-1, 3)
    samples = Samples(np.arange(len(points)), points, directions, normals, points, footprint_mm, centre_mm)
    (reaching,) = _reached(snapshot, lamps, [points], centre_mm)
    diffuse, direct = _light_on(snapshot, camera, wire, samples, wire.gloss, reaching, None)
    covers = (areas_mm2[seen] / footprints_mm(camera, middles_mm[seen])[:, None] ** 2).ravel()
    _lay_over(image, places_px, covers, (wire.reflectance * diffuse + direct) / np.pi)


@compiled(error_model="numpy")
def _lay_over(image: Array, places_px: Array, covers: Array, radiances: Array) -> None:
    """Each facet covers a share of the four nearest pixels."""
    left, top = max(int(places_px[:, 0].min()), 0), max(int(places_px[:, 1].min()), 0)
    window = image[
        top : max(int(places_px[:, 1].max()) + 2, 0), left : max(int(places_px[:, 0].max()) + 2, 0)
    ]
    covered, light = np.zeros(window.shape), np.zeros(window.shape)
    for i in range(len(covers)):
        x, y = places_px[i, 0] - left, places_px[i, 1] - top
        for row in range(max(int(y), 0), min(int(y) + 2, window.shape[0])):
            for column in range(max(int(x), 0), min(int(x) + 2, window.shape[1])):
                share = covers[i] * max(1 - abs(x - column), 0) * max(1 - abs(y - row), 0)
                covered[row, column] += share
                light[row, column] += share * radiances[i]
    for row in range(window.shape[0]):
        for column in range(window.shape[1]):
            share = covered[row, column]
            window[row, column] = window[row, column] * max(1 - share, 0) + light[row, column] / max(share, 1)


def _add_glare(image: Array, snapshot: Snapshot, camera: Camera, lamps: list[Lamp]) -> None:
    """Each LED's image in each spectacle surface, shared between the four nearest pixels."""
    for lens in snapshot.lenses:
        for lamp in lamps:
            points, areas_mm2 = lens.glare(lamp.leds_mm, camera.centre_mm)
            seen = camera.sees(points, 1.0) & snapshot.caster.is_clear(camera.centre_mm, points, 0.5)
            seen &= snapshot.caster.is_clear(lamp.centre_mm, points, 0.5)
            pixel_mm2 = footprints_mm(camera, points[seen]) ** 2
            irradiance = lamp.irradiance_w_per_m2(lens.rig_from_lens.translation_mm) / len(lamp.leds_mm)
            radiance = irradiance / np.pi * areas_mm2[seen] / pixel_mm2
            corners, shares = np.divmod(camera.project(points[seen]), 1)
            for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
                columns, rows = (corners + step).astype(int).T
                np.add.at(image, (rows, columns), radiance * np.where(step, shares, 1 - shares).prod(1))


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
