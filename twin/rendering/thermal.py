"""Radiance over 8-14 µm in W/m²/sr: what a surface emits, plus what it mirrors of its surroundings."""

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.radiometry import band_radiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.pixels import image_circle, in_window
from eyeshine.twin.rendering.snapshot import Snapshot

# Fresnel emission of water, which stands in for skin, by the cosine of the view angle.
_COSINES = np.cos(np.radians([90, 85, 80, 70, 60, 45, 0]))
_EMISSIVITIES = np.array([0.0, 0.42, 0.66, 0.874, 0.947, 0.978, 0.985])
_GRAZING_COSINE, _NEIGHBOUR_MM = 0.6, 100.0
_COARSEST_FOR_MIRRORING_MM = 3.0  # the strips of skin that mirror more skin are narrower than this


def emissivity(cosines: Array) -> Array:
    return np.interp(cosines, _COSINES, _EMISSIVITIES)


def thermal_radiance(snapshot: Snapshot, camera: Camera, surroundings_c: float) -> Array:
    mirrored, wall = band_radiance(surroundings_c), snapshot.wall
    behind = None
    if backdrop := snapshot.scenery.backdrop:
        behind = backdrop.known(
            ("thermal", repr(camera)),
            lambda: thermal_radiance(Snapshot([], backdrop.parts, wall, "raycast"), camera, surroundings_c),
        )

    def render(window: Camera, zoom: float) -> Array:
        view = snapshot.view(window, lenses_are_opaque=True, zoom=zoom)
        if behind is None:
            image = wall.look_up(band_radiance(wall.temperature_map_c), window.centre_mm, view.directions)
        else:
            image = in_window(behind, camera, window)
        for material, samples in view.surfaces:
            cosines = -np.einsum("ij,ij->i", samples.normals, samples.directions)
            emitted = material.emissivity * emissivity(np.abs(cosines))
            if snapshot.people and material.emissivity == 1 and samples.pixel_mm < _COARSEST_FOR_MIRRORING_MM:
                # Where skin mirrors more skin, as beside the nose, it loses nothing.
                grazing = np.flatnonzero(cosines < _GRAZING_COSINE)
                normals = samples.normals[grazing]
                onward = samples.directions[grazing] + 2 * cosines[grazing, None] * normals
                reach_mm = snapshot.near_faces.distances_mm(
                    samples.points_mm[grazing] + 0.3 * normals, onward
                )
                emitted[grazing[reach_mm < _NEIGHBOUR_MM]] = 1
            image[samples.pixels] = mirrored + emitted * (
                band_radiance(material.temperature(samples)) - mirrored
            )
        return image.reshape(window.shape)

    image = snapshot.supersampled(camera, render, eyes_too=False)
    for _, cover in snapshot.strands(camera, lenses_are_opaque=True):
        image = cover.laid_over(image, band_radiance(cover.seen.temperatures_c))
    image *= image_circle(camera)
    return image
