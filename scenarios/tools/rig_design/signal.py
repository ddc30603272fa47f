"""What each camera makes of a reference face. The twin renders it, without the rig's `faults`."""

from dataclasses import dataclass

import cv2
import numpy as np

from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.capture import Frame
from eyeshine.hardware.capturing.auto_exposure import ExposureControl
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.radiometry import RADIANCE_PER_K, band_radiance
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.irradiance import by_light_w_per_m2
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.imager import NirImager
from eyeshine.twin.rendering.sensors import Bolometer, electrons_per_exposure
from eyeshine.twin.rendering.signal_to_noise import nir_noise_e, thermal_snr
from eyeshine.twin.scene import Scene, Subject
from eyeshine.twin.truth.signal import SKIN_POINTS
from eyeshine.twin.world import World

_SEED, _METERINGS = 0, 12
_PATCH_RADIUS_MM = 5.0


@dataclass(frozen=True)
class FrameFigures:
    """A figure is None where the camera does not see the face, or where it does not apply to the band."""

    name: str
    lights: tuple[str, ...] = ()
    snr: float | None = None  # of one pixel of skin, over its noise in time
    saturation: float | None = None  # skin's linear level over white; above 1, by how much it is burnt out
    irradiance_w_per_m2: float | None = None  # at the eye, while its lights are on


@dataclass(frozen=True)
class CameraFigures:
    name: str
    band: Band
    field_deg: tuple[float, float]
    sees_whole_face: bool
    face_width_px: float | None
    exposure_s: float | None
    exposure_is_automatic: bool
    black_saturation: float | None  # what `saturation` is without any light
    frames: list[FrameFigures]


def reference_world(rig: Rig, place_mm: Array) -> World:
    """One adult who keeps still and faces along z, in a dark room."""
    x_mm, y_mm, z_mm = place_mm.tolist()
    subject = Subject(
        identity=1, hair="cropped", beard="none", expression="neutral", x_mm=x_mm, y_mm=y_mm, distance_mm=z_mm
    )
    return World(Scene(subjects=[subject]), rig, _SEED)


def skin_mask(world: World, name: str) -> Array:
    """Patches on the forehead, cheeks, nose and chin, as far as a camera sees them."""
    camera, landmarks_mm = world.cameras[name], world.posed(0.0)[0].landmarks_mm
    points_mm = np.array([landmarks_mm[each] for each in SKIN_POINTS])
    is_seen = camera.sees(points_mm) & world.at(0.0).caster.is_clear(camera.centre_mm, points_mm, 5.0)
    mask = np.zeros(camera.shape, np.uint8)
    for point_mm in points_mm[is_seen]:
        radius_px = int(_width_px(camera, point_mm, _PATCH_RADIUS_MM))
        cv2.circle(mask, np.rint(camera.project(point_mm)).astype(int).tolist(), radius_px, 1, cv2.FILLED)
    return mask > 0


def examine_camera(world: World, name: str) -> tuple[CameraFigures, dict[str, Frame]]:
    """Its figures, and its frames."""
    camera, posed, skin = world.cameras[name], world.posed(0.0)[0], skin_mask(world, name)
    is_nir, exposure_s, tone = camera.band == "nir", None, world.rig.cameras[name].sensor.tone
    if is_nir:
        exposure_s, figures, frames = _nir_frames(world, name, skin)
    else:
        figures, frames = _thermal_frame(world, name, skin)
    width_px = _width_px(camera, posed.rig_from_head.translation_mm, world.people[0].head.face_width_mm)
    return CameraFigures(
        name=name,
        band=camera.band,
        field_deg=camera.field_deg,
        sees_whole_face=bool(camera.sees(list(posed.landmarks_mm.values())).all()),
        face_width_px=width_px if skin.any() else None,
        exposure_s=exposure_s,
        exposure_is_automatic=is_nir and world.rig.schedule.exposures[name].is_automatic,
        black_saturation=tone.black / tone.white if is_nir else None,
        frames=figures,
    ), frames


def eye_mm(world: World) -> Array:
    return np.mean([world.posed(0.0)[0].landmarks_mm[eye] for eye in EYES], axis=0)


def _nir_frames(world: World, name: str, skin: Array) -> tuple[float, list[FrameFigures], dict[str, Frame]]:
    rig, camera = world.rig, world.rig.cameras[name]
    lights = {frame: each.lights for frame, each in rig.schedule.sources.items() if each.camera == name}
    radiances = {frame: world.nir_radiance(name, own, False, 0.0, 0.0) for frame, own in lights.items()}
    imager = NirImager(camera, rig.wavelength_nm, world.cameras[name], world.rng(name, "sensor"))
    control = ExposureControl(rig.schedule.exposures[name])
    for _ in range(_METERINGS):
        exposure_s = control.exposure_s
        frames = {
            frame: Frame(imager.read(exposure_s * each, exposure_s), 0.0) for frame, each in radiances.items()
        }
        control.adapt(frames.values())
        if abs(control.exposure_s / exposure_s - 1) < 0.02:
            break
    spec, at_eye, figures = camera.sensor, by_light_w_per_m2(rig, eye_mm(world)), []
    for frame, radiance in radiances.items():
        snr = saturation = None
        if skin.any():
            collected = exposure_s * float(np.median(imager.optics.image(radiance)[skin]))
            signal_e = collected * electrons_per_exposure(spec, rig.wavelength_nm)
            charge_e = signal_e + spec.dark_current_e_per_s * exposure_s
            saturation = (charge_e / spec.full_well_e + spec.black_level) / spec.tone.white
            snr = signal_e / nir_noise_e(camera, charge_e) if saturation < 1 else 0.0
        irradiance = float(sum(at_eye[light] for light in lights[frame]))
        figures.append(FrameFigures(frame, lights[frame], snr, saturation, irradiance))
    return exposure_s, figures, frames


def _thermal_frame(world: World, name: str, skin: Array) -> tuple[list[FrameFigures], dict[str, Frame]]:
    """The signal is how much warmer than the room the skin looks."""
    camera, radiance, snr = world.rig.cameras[name], world.thermal_radiance(name, 0.0), None
    room = float(band_radiance(world.scene.environment.air_c))
    if skin.any():
        contrast_k = (float(np.median(radiance[skin])) - room) / RADIANCE_PER_K
        snr = thermal_snr(camera, contrast_k)
    pixels = Bolometer(camera, skin.shape, world.rng(name, "sensor")).read(radiance, room)
    return [FrameFigures(name, snr=snr)], {name: Frame(pixels, 0.0)}


def _width_px(camera: Camera, point_mm: Array, width_mm: float) -> float:
    """Of something level that is turned toward the camera."""
    across = unit(np.cross([1e-9, 1, 0], point_mm - camera.centre_mm))
    left_px, right_px = camera.project(point_mm + np.outer((-width_mm / 2, width_mm / 2), across))
    return float(np.linalg.norm(right_px - left_px))
