"""NIR radiance in W/m²/sr, from lamps with fall-off, beam shape and shadows."""

from functools import lru_cache

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.snapshot import Snapshot, View, pixel_rays
from eyeshine.twin.rendering.surfaces import Material, Samples

SHADOW_TOLERANCE_MM = 2.0  # keeps facets from shading their neighbours
SUBSURFACE_SHARE = 0.6  # of skin's diffuse light (assumed)
BOUNCED_SHARE = 0.04  # of a lamp's light, which reaches shadows by way of other surfaces (assumed)
_WALL_STEP_PX = 4  # the wall's light is smooth, and its shadows are soft
_COSINE_STEPS = 2**14  # in a table of powers


def nir_radiance(snapshot: Snapshot, camera: Camera, lamps: list[Lamp], fine_eyes: bool = True) -> Array:
    def render(window: Camera) -> Array:
        view = snapshot.view(window, lenses_are_opaque=False)
        image = _wall_radiance(snapshot, view, lamps)
        for (material, samples), (albedo, gloss) in zip(view.surfaces, view.reflectances, strict=True):
            diffuse, direct = _light_on(snapshot, window, material, samples, gloss, lamps)
            image[samples.pixels] = (albedo * diffuse + direct) / np.pi
        for pixels, transmission in view.through_lenses:  # crossed on the way in and again on the way out
            image[pixels] *= transmission**2
        return image.reshape(window.shape)

    image = snapshot.supersampled(camera, render, eyes_too=fine_eyes)
    _add_glare(image, snapshot, camera, lamps)
    return image


def _light_on(
    snapshot: Snapshot,
    camera: Camera,
    material: Material,
    samples: Samples,
    gloss: Array | float,
    lamps: list[Lamp],
) -> tuple[Array, Array]:
    """The irradiance that the albedo scatters, and what gloss and retroreflection return."""
    diffuse, direct = np.zeros((2, len(samples.pixels)), np.float32)
    for lamp in lamps:
        matt, lit, lobes = _illuminate(
            snapshot,
            lamp,
            samples.points_mm,
            samples.normals,
            samples.directions,
            samples.camera_mm,
            material.shininess,
        )
        diffuse += matt
        if lamp.fill_w_per_m2:
            diffuse += lamp.fill_w_per_m2 * (1 - 0.4 * samples.normals[:, 1])
        direct += lit * (gloss * lobes + material.returned(samples, lamp))
    if material.subsurface_mm > 0.4 * samples.footprint_mm:
        scattered = _blurred(diffuse, samples.pixels, camera, material.subsurface_mm / samples.footprint_mm)
        diffuse += SUBSURFACE_SHARE * (scattered - diffuse)
    return diffuse, direct


def _wall_radiance(snapshot: Snapshot, view: View, lamps: list[Lamp]) -> Array:
    if not view.shows_wall:
        return np.zeros(len(view.directions), np.float32)
    camera, centre = view.camera, view.camera.centre_mm
    height, width = (-(-size // _WALL_STEP_PX) for size in camera.shape)
    rays = pixel_rays(camera.window(0, 0, width, height, 1 / _WALL_STEP_PX))
    points, normals = view.wall.points_mm(centre, rays), np.zeros_like(rays)
    normals[:, 2] = -1
    light = np.zeros(len(rays), np.float32)
    for lamp in lamps:
        light += _illuminate(snapshot, lamp, points, normals, rays, centre, 1.0)[0] + lamp.fill_w_per_m2
    soft = cv2.GaussianBlur(light.reshape(height, width) / np.float32(np.pi), (0, 0), 1.0)
    spread = cv2.resize(soft, None, fx=_WALL_STEP_PX, fy=_WALL_STEP_PX)[: camera.height_px, : camera.width_px]
    return spread.ravel() * view.wall_albedo


def _illuminate(
    snapshot: Snapshot,
    lamp: Lamp,
    points_mm: Array,
    normals: Array,
    directions: Array,
    camera_mm: Array,
    shininess: float,
) -> tuple[Array, Array, Array]:
    """Irradiance on the surface; the same across the beam, unless shadowed; and a Blinn-Phong lobe."""
    place = np.concatenate([lamp.centre_mm, lamp.axis, [lamp.intensity_w_per_sr * 1e6]]).astype(np.float32)
    irradiance, along_beam, cosines, halfway = _geometry(points_mm, normals, directions, place)
    irradiance *= _powers(lamp.beam_exponent).take(along_beam)
    lit = irradiance * _reached(snapshot, lamp, points_mm, camera_mm)
    lobes = _powers(shininess).take(halfway) * cosines * np.float32((shininess + 8) / 8)
    return lit * cosines + np.float32(BOUNCED_SHARE) * irradiance, lit, lobes


def _reached(snapshot: Snapshot, lamp: Lamp, points_mm: Array, camera_mm: Array) -> Array | float:
    if np.linalg.norm(lamp.centre_mm - camera_mm) < 1:  # a ring's shadows hide behind what casts them
        return 1.0
    # Lamps are wide, so a shadow's edge is too: one ray serves two neighbouring points.
    return np.repeat(snapshot.caster.is_clear(lamp.centre_mm, points_mm[::2], SHADOW_TOLERANCE_MM), 2)[
        : len(points_mm)
    ]


def _blurred(values: Array, pixels: Array, camera: Camera, sigma_px: float) -> Array:
    """A blur that stays within the given pixels."""
    layers = np.zeros((2, camera.height_px * camera.width_px), np.float32)
    layers[0, pixels], layers[1, pixels] = values, 1
    total, weight = (
        cv2.GaussianBlur(layer.reshape(camera.shape), (0, 0), sigma_px).ravel()[pixels] for layer in layers
    )
    return total / weight


def _add_glare(image: Array, snapshot: Snapshot, camera: Camera, lamps: list[Lamp]) -> None:
    """Each LED's image in each spectacle surface, shared between the four nearest pixels."""
    for lens in snapshot.lenses:
        for lamp in lamps:
            points, areas_mm2 = lens.glare(lamp.leds_mm, camera.centre_mm)
            seen = camera.sees(points, 1.0) & snapshot.caster.is_clear(camera.centre_mm, points, 0.5)
            seen &= snapshot.caster.is_clear(lamp.centre_mm, points, 0.5)
            pixel_mm2 = _footprints_mm(camera, points[seen]) ** 2
            irradiance = lamp.irradiance_w_per_m2(lens.rig_from_lens.translation_mm) / len(lamp.leds_mm)
            radiance = irradiance / np.pi * areas_mm2[seen] / pixel_mm2
            corners, shares = np.divmod(camera.project(points[seen]), 1)
            for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
                columns, rows = (corners + step).astype(int).T
                np.add.at(image, (rows, columns), radiance * np.where(step, shares, 1 - shares).prod(1))


def _footprints_mm(camera: Camera, points_mm: Array) -> Array:
    local_mm = camera.camera_from_rig.apply(points_mm)
    return (np.linalg.norm(local_mm, axis=1) if camera.lens == "fisheye" else local_mm[:, 2]) / camera.fx_px


@lru_cache(32)
def _powers(exponent: float) -> Array:
    return np.linspace(0, 1, _COSINE_STEPS + 1, dtype=np.float32) ** np.float32(exponent)


@compiled(fastmath=True, error_model="numpy")
def _geometry(
    points: Array, normals: Array, directions: Array, lamp: Array
) -> tuple[Array, Array, Array, Array]:
    """A bare lamp's irradiance, and three cosines: off the beam's axis, of incidence, and halfway."""
    count, zero, one, steps = len(points), np.float32(0), np.float32(1), np.float32(_COSINE_STEPS)
    irradiance, cosines = np.empty(count, np.float32), np.empty(count, np.float32)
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
        x, y, z = x - d[3 * i], y - d[3 * i + 1], z - d[3 * i + 2]
        facing = (x * n[3 * i] + y * n[3 * i + 1] + z * n[3 * i + 2]) / np.sqrt(x * x + y * y + z * z + 1e-9)
        halfway[i] = min(max(facing, zero), one) * steps + 0.5
    return irradiance, along_beam, cosines, halfway
