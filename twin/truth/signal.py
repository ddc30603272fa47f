"""How well a face's pupils and skin show in the frames. These tell rigs apart where the pose does not."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, by_light_offset
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.face.truth import FaceTruth, NirTruth, PupilSignal
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.radiometry import COUNTS_PER_K, RADIANCE_PER_K, band_radiance
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.eyes import EyeOptics
from eyeshine.twin.people.person import Posed
from eyeshine.twin.rendering.signal_to_noise import nir_noise_e, thermal_snr
from eyeshine.twin.truth.faces import under_glare, visible_landmarks
from eyeshine.twin.world import World

SKIN_POINTS = ("forehead", "right_cheekbone", "left_cheekbone", "nose_bridge", "chin")
_BURNT_OUT_WITHIN = 0.004  # of white: one step in 8 bits


def nir_truth(world: World, capture: Capture, subject: int, camera: str, poses: dict[str, Posed]) -> NirTruth:
    """`poses` are by frame. All is read at the true places, so a face that a pipeline misses has it too."""
    snapshot, frames = world.at(capture.time_s), by_light_offset(capture.sources, camera)
    at_capture, optics = snapshot.people[subject], snapshot.people[subject].optics
    is_seen = visible_landmarks(world, snapshot, at_capture, camera, through_glare=True)
    seen = {point for point, shows in zip(at_capture.landmarks_mm, is_seen, strict=True) if shows}
    images = [_Image.of(world, capture, frame, poses[frame]) for frame in frames]
    near, skin = images[0], [point for point in SKIN_POINTS if point in seen]
    return NirTruth(
        frame=frames[0],
        origin_mm=near.posed.rig_from_head.translation_mm,
        pupils_mm=np.array([near.posed.landmarks_mm[eye] for eye in EYES]),
        apparent_pupils_mm=near.pupils_mm,
        pupils={eye: _pupil_signal(images, index, optics) for index, eye in enumerate(EYES) if eye in seen},
        skin_snr=near.skin_snr(skin) if skin else None,
    )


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
    dark_level: float  # what the dark current adds, as a share of full scale

    @classmethod
    def of(cls, world: World, capture: Capture, name: str, posed: Posed) -> "_Image":
        frame, camera_name = capture.frames[name], capture.sources[name].camera
        camera, spec = world.cameras[camera_name], world.rig.cameras[camera_name]
        pixels = frame.pixels[:, ::-1] if spec.faults.mirrored else frame.pixels
        glare = under_glare(world, posed, camera_name, name) if posed.lenses else np.zeros(len(EYES), bool)
        # An automatic exposure is shorter than its longest only in light that swamps the dark current.
        dark_e = spec.sensor.dark_current_e_per_s * world.rig.schedule.exposures[camera_name].longest_s
        pupils_mm, dark_level = posed.apparent_pupils_mm(camera.centre_mm), dark_e / spec.sensor.full_well_e
        return cls(pixels, frame.full_scale, camera, spec, posed, pupils_mm, glare, dark_level)

    def level(self, points_mm: Array) -> float:
        """Their median, as a share of full scale above a dark frame, before any tone curve."""
        levels = map_coordinates(self.pixels, self.camera.project(points_mm).T[::-1], float, 1, "nearest")
        tone = self.spec.sensor.tone
        return max(
            tone.linear(float(np.median(levels)) / self.full_scale) - tone.black - self.dark_level, 0.0
        )

    def noise(self, level: float) -> float:
        full_well_e = self.spec.sensor.full_well_e
        return nir_noise_e(self.spec, (level + self.dark_level) * full_well_e) / full_well_e

    def skin_snr(self, points: list[str]) -> float:
        level = self.level(np.array([self.posed.landmarks_mm[point] for point in points]))
        tone = self.spec.sensor.tone
        is_burnt_out = tone.black + self.dark_level + level >= tone.white - _BURNT_OUT_WITHIN
        return 0.0 if is_burnt_out else _tidy(level / self.noise(level))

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


def _pupil_signal(images: list[_Image], eye: int, optics: EyeOptics) -> PupilSignal:
    near, far = images[0], images[-1]
    pupil, iris = near.pupil_and_iris(eye, optics)
    contrast, swing = near.contrast(pupil, iris), None
    if near.is_under_glare[eye]:
        contrast, pupil = 0.0, iris
    if far is not near:
        is_spoilt = near.is_under_glare[eye] or far.is_under_glare[eye]
        swing = 0.0 if is_spoilt else _tidy(contrast - far.contrast(*far.pupil_and_iris(eye, optics)))
    return PupilSignal(
        contrast=_tidy(contrast),
        contrast_swing=swing,
        snr=_tidy(abs(pupil - iris) / near.noise((pupil + iris) / 2)),
        under_glare=bool(near.is_under_glare[eye]),
        under_glare_in_any_frame=any(image.is_under_glare[eye] for image in images),
    )


def thermal_face_snr(world: World, truth: FaceTruth) -> float | None:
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
