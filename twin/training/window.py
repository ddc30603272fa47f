"""The part of a camera's frame that a training example needs, so that no more is rendered."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.radiometry import band_radiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.defocus import defocused
from eyeshine.twin.rendering.imager import NirImager
from eyeshine.twin.rendering.nir import nir_radiance
from eyeshine.twin.rendering.optics import Optics
from eyeshine.twin.rendering.pixels import footprints_mm
from eyeshine.twin.rendering.sensors import Bolometer
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.rendering.thermal import thermal_radiance
from eyeshine.twin.world import World

FACE_WINDOW_PX, FACE_WINDOW_MM = 160, 304.0
FINEST_RAYS_MM = 1.6  # near faces are rendered with fewer pixels than the camera has, for speed
ROOM_LIT_SHARE = 0.35  # of the views in a lit room, which are taken without the rig's lamps

Example = dict[str, Array]


class Window:
    """A square of the scene, `span_mm` wide at a point, that is stored at `size_px`."""

    def __init__(
        self, camera: Camera, centre_mm: Array, span_mm: float, size_px: int, finest_mm: float, cropped: bool
    ) -> None:
        footprint_mm, centre = float(footprints_mm(camera, centre_mm)), camera.project(centre_mm)
        self._size_px, self._step_px = size_px, span_mm / size_px / footprint_mm
        self._origin_px = centre - self._step_px * (size_px - 1) / 2
        low, high = np.floor(self._origin_px - 1), np.ceil(2 * centre - self._origin_px + 2)
        if cropped:  # by the edges of the real frame
            low = np.clip(low, 0, np.subtract(camera.shape[::-1], 8))
            high = np.clip(high, low + 8, camera.shape[::-1])
        self._low_px, self._zoom = low, min(footprint_mm / finest_mm, 1.0) if finest_mm else 1.0
        width, height = np.ceil((high - low) * self._zoom).astype(int).tolist()
        self.camera = camera.window(low[0], low[1], width, height, self._zoom)

    def place(self, frame_px: Array) -> Array:
        return (frame_px - self._origin_px) / self._step_px

    def resampled(self, pixels: Array) -> Array:
        step, (x, y) = self._step_px * self._zoom, (self._origin_px - self._low_px + 0.5) * self._zoom - 0.5
        wide = pixels.astype(np.float32) * (257 if pixels.dtype == np.uint8 else 1)
        flags, size = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC, (self._size_px, self._size_px)
        matrix = np.array([[step, 0, x], [0, step, y]])
        window = cv2.warpAffine(wide, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.rint(np.clip(window, 0, 65535)).astype(np.uint16)


def nir_window(
    world: World, snapshot: Snapshot, name: str, window: Camera, step: str, fine_eyes: bool = True
) -> Array:
    """A window of a camera's frame, in the step of the pattern that has this name."""
    rig, source = world.rig, world.rig.schedule.sources[f"{name}_{step}"]
    radiance = nir_radiance(snapshot, window, world.lamps_on(name, source.lights), fine_eyes)
    camera, exposure_s = rig.cameras[name], rig.schedule.exposures[name].longest_s
    imager = NirImager(camera, rig.wavelength_nm, window, world.rng("example", step, repr(window)))
    return imager.read(defocused(radiance, snapshot, window, camera) * np.float32(exposure_s), exposure_s)


def room_lit_window(world: World, snapshot: Snapshot, name: str, window: Camera) -> Array:
    """As a camera with no lamps would expose it, in 16 bits. Training adds the noise."""
    camera, radiance = world.rig.cameras[name], nir_radiance(snapshot, window, world.room_lamps(name), False)
    radiance = cv2.GaussianBlur(defocused(radiance, snapshot, window, camera), (0, 0), 0.6)
    radiance *= Optics(camera, window).shading
    return radiance * (30_000 / (np.percentile(radiance, 95) + 1e-20))


def thermal_window(world: World, snapshot: Snapshot, name: str, window: Camera) -> Array:
    bolometer = Bolometer(world.rig.cameras[name], window.shape, world.rng("example", "bolometer"))
    air_c = world.scene.environment.air_c
    return bolometer.read(thermal_radiance(snapshot, window, air_c), float(band_radiance(air_c)))
