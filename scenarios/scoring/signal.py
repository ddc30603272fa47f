"""How well a face's pupils and skin show in the frames. These tell rigs apart where the pose does not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, by_light_offset
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.radiometry import band_radiance
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.results import Face
from eyeshine.twin.people.eyes import EyeOptics
from eyeshine.twin.people.person import Posed
from eyeshine.twin.rendering.sensors import BLACK_LEVEL, COUNTS_PER_K, RADIANCE_PER_K
from eyeshine.twin.rendering.signal_to_noise import nir_noise_e, thermal_snr
from eyeshine.twin.truth.faces import FaceTruth, posed_in_frame, under_glare, visible_landmarks
from eyeshine.twin.world import World

FOUND_WITHIN_MM = 1.0
SKIN_POINTS = ("forehead", "right_cheekbone", "left_cheekbone", "nose_bridge", "chin")
_BURNT_OUT = 0.998 - BLACK_LEVEL

SIGNAL_METRICS = {
    "pupil_found_rate": "Share of the pupils in sight that are reported within 1 mm",
    "pupil_error_mm": "Median error of a reported pupil in the image, scaled to the eye's distance",
    "pupil_error_px": "Median error of a reported pupil in the image",
    "pupil_contrast": "Median Michelson contrast of pupil and iris, whichever is the brighter",
    "pupil_contrast_swing": "Median gain in signed contrast from the off-axis light to the one by the lens",
    "pupil_glare_rate": "Share of the pupils in sight whose middle is under a spectacle reflection",
    "pupil_glare_any_frame_rate": "Share of the pupils in sight that are under glare in any lit frame",
    "pupil_snr": "Median difference of pupil and iris over one pixel's noise",
    "nir_snr": "Median signal-to-noise ratio of one pixel of skin in NIR; 0 if it is burnt out",
    "thermal_snr": "Median contrast of the face with the room over one pixel's noise, in thermal",
}
SIGNAL_MEDIANS = tuple(name for name in SIGNAL_METRICS if not name.endswith("_rate"))


@dataclass(frozen=True)
class PupilView:
    """One pupil that a camera has in sight, in the frame that is lit from nearest the lens."""

    contrast: float  # above zero for a bright pupil; zero under glare, which is not the pupil's light
    contrast_swing: float | None  # less that in the frame lit from furthest off; None with one frame
    snr: float
    under_glare: bool
    under_glare_in_any_frame: bool
    error_px: float | None  # None unless the pipeline reported it
    error_mm: float | None


@dataclass(frozen=True)
class FaceSignal:
    pupils: dict[str, PupilView]  # by CAMERA.EYE
    nir_snr: dict[str, float]  # by camera
    thermal_snr: float | None  # in the main camera


def face_signal(
    world: World, capture: Capture, subject: int, truth: FaceTruth, face: Face | None
) -> FaceSignal:
    """Read at the true places, so a face that the pipeline missed has it too."""
    snapshot, pupils, snrs = world.at(capture.time_s), {}, {}
    at_capture, person = snapshot.people[subject], world.people[subject]
    for name in world.cameras.names("nir") if capture.nir else ():
        is_seen = visible_landmarks(world, snapshot, at_capture, name, through_glare=True)
        seen = {point for point, shows in zip(at_capture.landmarks_mm, is_seen, strict=True) if shows}
        frames = by_light_offset(capture.sources, name)
        is_still = person.movement.is_still
        poses = [at_capture if is_still else posed_in_frame(world, capture, f, subject) for f in frames]
        images = [_Image.of(world, capture, *each) for each in zip(frames, poses, strict=True)]
        if skin := [point for point in SKIN_POINTS if point in seen]:
            snrs[name] = images[0].skin_snr(skin)
        found_px = face.pupils_px.get(name, {}) if face else {}
        for index, eye in enumerate(EYES):
            if eye in seen:
                pupils[f"{name}.{eye}"] = _pupil_view(images, index, person.optics, found_px.get(eye))
    return FaceSignal(pupils, snrs, _thermal_snr(world, truth))


def signal_samples(signals: Sequence[FaceSignal | None]) -> dict[str, Sequence[float | None]]:
    known = [each for each in signals if each]
    pupils = [pupil for each in known for pupil in each.pupils.values()]
    return {
        "pupil_found_rate": [
            each.error_mm is not None and each.error_mm <= FOUND_WITHIN_MM for each in pupils
        ],
        "pupil_error_mm": [each.error_mm for each in pupils],
        "pupil_error_px": [each.error_px for each in pupils],
        "pupil_contrast": [abs(each.contrast) for each in pupils],
        "pupil_contrast_swing": [each.contrast_swing for each in pupils],
        "pupil_glare_rate": [each.under_glare for each in pupils],
        "pupil_glare_any_frame_rate": [each.under_glare_in_any_frame for each in pupils],
        "pupil_snr": [each.snr for each in pupils],
        "nir_snr": [snr for each in known for snr in each.nir_snr.values()],
        "thermal_snr": [each.thermal_snr for each in known],
    }


@dataclass(frozen=True, eq=False)
class _Image:
    """A NIR frame, with the subject as they were when it was taken."""

    pixels: Array
    full_scale: int
    camera: Camera
    spec: RigCamera
    posed: Posed
    pupils_mm: Array  # as they appear through any spectacles
    is_under_glare: Array

    @classmethod
    def of(cls, world: World, capture: Capture, name: str, posed: Posed) -> "_Image":
        frame, camera_name = capture.frames[name], capture.sources[name].camera
        camera, spec = world.cameras[camera_name], world.rig.cameras[camera_name]
        pixels = frame.pixels[:, ::-1] if spec.faults.mirrored else frame.pixels
        glare = under_glare(world, posed, camera_name, name) if posed.lenses else np.zeros(len(EYES), bool)
        return cls(
            pixels, frame.full_scale, camera, spec, posed, posed.apparent_pupils_mm(camera.centre_mm), glare
        )

    def level(self, points_mm: Array) -> float:
        """Their median, as a share of full scale above black."""
        levels = map_coordinates(self.pixels, self.camera.project(points_mm).T[::-1], float, 1, "nearest")
        return max(float(np.median(levels)) / self.full_scale - BLACK_LEVEL, 0.0)

    def noise(self, level: float) -> float:
        full_well_e = self.spec.sensor.full_well_e
        return nir_noise_e(self.spec, level * full_well_e) / full_well_e

    def skin_snr(self, points: list[str]) -> float:
        level = self.level(np.array([self.posed.landmarks_mm[point] for point in points]))
        return 0.0 if level >= _BURNT_OUT else _tidy(level / self.noise(level))

    def pupil_and_iris(self, eye: int, optics: EyeOptics) -> tuple[float, float]:
        """The iris is read to the left and right of the pupil, where the lids leave it bare."""
        axes = (self.posed.rig_from_head @ Transform.from_angles((*self.posed.gaze_deg, 0))).rotation[:, :2]
        circles = (
            (optics.pupil_mm / 4, np.arange(0, 360, 30)),  # clear of the edge, and of a glint in the middle
            ((optics.pupil_mm + optics.iris_mm) / 4, np.array([-15, 0, 15, 30, 150, 165, 180, 195])),
        )
        pupil, iris = (
            self.level(self.pupils_mm[eye] + radius_mm * _on_circle(turns_deg) @ axes.T)
            for radius_mm, turns_deg in circles
        )
        return pupil, iris

    def contrast(self, pupil: float, iris: float) -> float:
        """In a frame that is nearly black, noise alone must not pass for contrast."""
        return (pupil - iris) / max(pupil + iris, 4 * self.noise(0.0))


def _pupil_view(images: list[_Image], eye: int, optics: EyeOptics, found_px: Array | None) -> PupilView:
    near, far = images[0], images[-1]
    pupil, iris = near.pupil_and_iris(eye, optics)
    contrast, swing, error_px, error_mm = near.contrast(pupil, iris), None, None, None
    if near.is_under_glare[eye]:
        contrast, pupil = 0.0, iris
    if far is not near:
        is_spoilt = near.is_under_glare[eye] or far.is_under_glare[eye]
        swing = 0.0 if is_spoilt else _tidy(contrast - far.contrast(*far.pupil_and_iris(eye, optics)))
    if found_px is not None:
        error_px = _tidy(
            np.linalg.norm(near.spec.as_shown(found_px) - near.camera.project(near.pupils_mm[eye]))
        )
        error_mm = _tidy(error_px / pixels_per_mm(near.camera, near.pupils_mm[eye]))
    return PupilView(
        contrast=_tidy(contrast),
        contrast_swing=swing,
        snr=_tidy(abs(pupil - iris) / near.noise((pupil + iris) / 2)),
        under_glare=bool(near.is_under_glare[eye]),
        under_glare_in_any_frame=any(image.is_under_glare[eye] for image in images),
        error_px=error_px,
        error_mm=error_mm,
    )


def _thermal_snr(world: World, truth: FaceTruth) -> float | None:
    if truth.frontal is None or truth.frontal_mask is None:
        return None
    camera, room = world.rig.cameras[world.cameras.main], band_radiance(world.scene.environment.air_c)
    contrast_k = abs(np.median(truth.frontal[truth.frontal_mask]) / COUNTS_PER_K - room / RADIANCE_PER_K)
    return 0.0 if camera.faults.dead or not contrast_k else _tidy(thermal_snr(camera, contrast_k))


def _on_circle(turns_deg: Array) -> Array:
    return np.column_stack([np.cos(np.radians(turns_deg)), np.sin(np.radians(turns_deg))])


def _tidy(value: float | np.floating) -> float:
    """Every capture stores these, so they are kept short."""
    return round(float(value), 4)
