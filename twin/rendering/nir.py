"""NIR radiance in W/m²/sr, from lamps with fall-off, beam shape and shadows."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.twin.rendering.background import backdrop_radiance, wall_radiance
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.pixels import footprints_mm, image_circle, in_window
from eyeshine.twin.rendering.shading import lamps_reaching, light_on
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.rendering.strands import FIBRE
from eyeshine.twin.rendering.surfaces import Samples
from eyeshine.twin.rendering.wires import Wire, facets


def nir_radiance(snapshot: Snapshot, camera: Camera, lamps: list[Lamp], fine_eyes: bool = True) -> Array:
    backdrop = snapshot.scenery.backdrop
    behind = backdrop_radiance(snapshot, backdrop, camera, lamps) if backdrop else None

    def render(window: Camera, zoom: float) -> Array:
        view = snapshot.view(window, lenses_are_opaque=False, zoom=zoom)
        image = wall_radiance(snapshot, view, lamps) if behind is None else in_window(behind, camera, window)
        points_mm = [samples.points_mm for _, samples in view.surfaces]
        reached = lamps_reaching(snapshot, lamps, points_mm, window.centre_mm)
        for (material, _), samples, (albedo, gloss), footing, reaching in zip(
            view.surfaces, view.shaded, view.reflectances, view.footings, reached, strict=True
        ):
            diffuse, direct = light_on(snapshot, window, material, samples, gloss, reaching, footing)
            image[samples.pixels] = (albedo * diffuse + direct) / np.pi
        for pixels, transmission in view.through_lenses:  # crossed on the way in and again on the way out
            image[pixels] *= transmission**2
        return image.reshape(window.shape)

    image = snapshot.supersampled(camera, render, eyes_too=fine_eyes)
    for _, cover in snapshot.strands(camera, lenses_are_opaque=False):
        # A strand that dips into the mass beneath it still shows, and is in no shadow.
        clear_mm = cover.samples.points_mm + (2 + cover.samples.footprint_mm) * cover.samples.normals
        (reaching,) = lamps_reaching(snapshot, lamps, [clear_mm], camera.centre_mm, sharing=1)
        diffuse, direct = light_on(snapshot, camera, FIBRE, cover.samples, FIBRE.gloss, reaching, None)
        # Neighbours scatter most of a fibre's highlight, and darken it; black hair keeps a sheen.
        sheen = 3 * cover.seen.reflectances + np.minimum(6 * cover.seen.reflectances, 0.3)
        image = cover.laid_over(image, (cover.seen.reflectances * diffuse + sheen * direct) / np.pi)
    for wire, vertices_mm in snapshot.wires:
        _add_wire(image, snapshot, camera, lamps, wire, vertices_mm)
    _add_glare(image, snapshot, camera, lamps)
    image *= image_circle(camera)
    return image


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
    (reaching,) = lamps_reaching(snapshot, lamps, [points], centre_mm)
    diffuse, direct = light_on(snapshot, camera, wire, samples, wire.gloss, reaching, None)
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
            radiance = irradiance * lamp.past_trees(points[seen]) / np.pi * areas_mm2[seen] / pixel_mm2
            corners, shares = np.divmod(camera.project(points[seen]), 1)
            for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
                columns, rows = (corners + step).astype(int).T
                np.add.at(image, (rows, columns), radiance * np.where(step, shares, 1 - shares).prod(1))
