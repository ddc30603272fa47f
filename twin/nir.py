"""NIR radiance in W/m²/sr, from lamps with fall-off, beam shape and shadows."""

import cv2
import numba
import numpy as np

from hardware.camera import Camera
from hardware.geometry import Array
from twin.lamps import Lamp
from twin.snapshot import Snapshot, View, pixel_rays
from twin.surfaces import Material, Samples

SHADOW_TOLERANCE_MM = 2.0  # keeps facets from shading their neighbours
SUBSURFACE_SHARE = 0.6  # of skin's diffuse light (assumed)
BOUNCED_SHARE = 0.04  # of a lamp's light, which reaches shadows by way of other surfaces (assumed)
_WALL_STEP_PX = 4  # the wall's light is smooth, and its shadows are soft


def nir_radiance(snapshot: Snapshot, camera: Camera, lamps: list[Lamp]) -> Array:
    def render(window: Camera) -> Array:
        view = snapshot.view(window, lenses_are_opaque=False)
        image = _wall_radiance(snapshot, view, lamps)
        for material, samples in view.surfaces:
            image[samples.pixels] = _surface_radiance(snapshot, window, material, samples, lamps)
        # The light crosses a lens on its way in and again on its way out.
        return (image * view.transmission**2).reshape(window.shape)

    image = snapshot.supersampled(camera, render, eyes_too=True)
    _add_glare(image, snapshot, camera, lamps)
    return image


def _surface_radiance(
    snapshot: Snapshot, camera: Camera, material: Material, samples: Samples, lamps: list[Lamp]
) -> Array:
    diffuse, direct = np.zeros((2, len(samples.pixels)), np.float32)
    gloss = material.glossiness(samples)
    for lamp in lamps:
        irradiance, cosines, lobes = _illuminate(
            samples.points_mm, samples.normals, samples.directions, *_beam(lamp), float(material.shininess)
        )
        lit = irradiance * _reached(snapshot, lamp, samples.points_mm, samples.camera_mm)
        diffuse += (
            lit * cosines
            + BOUNCED_SHARE * irradiance
            + lamp.fill_w_per_m2 * (1 - 0.4 * samples.normals[:, 1])
        )
        direct += lit * (gloss * lobes + material.returned(samples, lamp))
    if material.subsurface_mm > 0.4 * samples.footprint_mm:
        scattered = _blurred(diffuse, samples.pixels, camera, material.subsurface_mm / samples.footprint_mm)
        diffuse += SUBSURFACE_SHARE * (scattered - diffuse)
    return (material.albedo(samples) * diffuse + direct) / np.pi


def _wall_radiance(snapshot: Snapshot, view: View, lamps: list[Lamp]) -> Array:
    camera, wall, centre = view.camera, snapshot.wall, view.camera.centre_mm
    height, width = (-(-size // _WALL_STEP_PX) for size in camera.shape)
    rays = pixel_rays(camera.window(0, 0, width, height, 1 / _WALL_STEP_PX))
    points, normals = wall.points_mm(centre, rays), np.tile(np.array([0, 0, -1], np.float32), (len(rays), 1))
    light = np.zeros(len(rays), np.float32)
    for lamp in lamps:
        irradiance, cosines, _ = _illuminate(points, normals, rays, *_beam(lamp), 1.0)
        light += (
            irradiance * (cosines * _reached(snapshot, lamp, points, centre) + BOUNCED_SHARE)
            + lamp.fill_w_per_m2
        )
    soft = cv2.GaussianBlur(light.reshape(height, width), (0, 0), 1.0)
    spread = cv2.resize(soft, None, fx=_WALL_STEP_PX, fy=_WALL_STEP_PX)[: camera.height_px, : camera.width_px]
    return spread.ravel() * wall.look_up(wall.albedo_map, centre, view.directions) / np.float32(np.pi)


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
            pixel_mm2 = (camera.camera_from_rig.apply(points[seen])[:, 2] / camera.fx_px) ** 2
            irradiance = lamp.irradiance_w_per_m2(lens.rig_from_lens.translation_mm) / len(lamp.leds_mm)
            radiance = irradiance / np.pi * areas_mm2[seen] / pixel_mm2
            corners, shares = np.divmod(camera.project(points[seen]), 1)
            for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
                columns, rows = (corners + step).astype(int).T
                np.add.at(image, (rows, columns), radiance * np.where(step, shares, 1 - shares).prod(1))


def _beam(lamp: Lamp) -> tuple[Array, Array, float, float]:
    return lamp.centre_mm, lamp.axis, lamp.intensity_w_per_sr, lamp.beam_exponent


@numba.njit(cache=True, fastmath=True)
def _illuminate(
    points: Array,
    normals: Array,
    directions: Array,
    lamp_mm: Array,
    axis: Array,
    intensity: float,
    exponent: float,
    shininess: float,
) -> tuple[Array, Array, Array]:
    """Irradiance across the beam, the cosine of incidence, and a normalised Blinn-Phong lobe."""
    irradiance, cosines = np.empty(len(points), np.float32), np.empty(len(points), np.float32)
    lobes = np.empty(len(points), np.float32)
    for i in range(len(points)):
        x, y, z = lamp_mm[0] - points[i, 0], lamp_mm[1] - points[i, 1], lamp_mm[2] - points[i, 2]
        squared = x * x + y * y + z * z
        scale = 1 / np.sqrt(squared)
        x, y, z = x * scale, y * scale, z * scale
        along_beam = np.float32(max(-(x * axis[0] + y * axis[1] + z * axis[2]), 1e-3))
        irradiance[i] = intensity * 1e6 / squared * along_beam ** np.float32(exponent)
        cosines[i] = max(x * normals[i, 0] + y * normals[i, 1] + z * normals[i, 2], 0.0)
        x, y, z = x - directions[i, 0], y - directions[i, 1], z - directions[i, 2]
        halfway = (x * normals[i, 0] + y * normals[i, 1] + z * normals[i, 2]) / np.sqrt(
            x * x + y * y + z * z + 1e-9
        )
        near_peak = (1 - halfway) * shininess < 8
        lobes[i] = (
            (shininess + 8) / 8 * np.float32(max(halfway, 0.0)) ** np.float32(shininess) * cosines[i]
            if near_peak
            else 0.0
        )
    return irradiance, cosines, lobes
