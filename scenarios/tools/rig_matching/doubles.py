"""The twin's people in the places of a recording's faces. Each is rendered once, for any sensor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from eyeshine.hardware.capture import Frame, FrameSource
from eyeshine.hardware.radiometry import band_radiance
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.pipeline.unknown_lens import assumed_camera
from eyeshine.scenarios.tools.rig_matching.estimators import skin_level
from eyeshine.scenarios.tools.rig_matching.keys import with_keys
from eyeshine.scenarios.tools.rig_matching.measures import (
    FaceWindow,
    MeasureValues,
    nir_face_readings,
    nir_shade_readings,
    thermal_readings,
)
from eyeshine.scenarios.tools.rig_matching.sampling import RecordedFace, landmarks_in, moved_to
from eyeshine.twin.environment import Environment
from eyeshine.twin.rendering.imager import NirImager
from eyeshine.twin.rendering.optics import Optics
from eyeshine.twin.rendering.sensors import Bolometer, electrons_per_exposure
from eyeshine.twin.scene import Scene, Subject
from eyeshine.twin.world import World

_CARD_SHAPE = (128, 128)
_ONE_WEARS_SPECTACLES_IN = 4  # so that the spread between people covers their rims (assumed)
_ROOM_LUX = 300.0  # for a rig with no lamps; the level is then matched, so any would do


@dataclass(frozen=True, eq=False)
class Double:
    number: int
    recorded: RecordedFace  # whose place it takes
    window: FaceWindow
    radiances: dict[
        str, Array
    ]  # by frame: in NIR of the window, less any vignetting, and in thermal of the whole view

    def skin_radiance(self, frame: str) -> float:
        return skin_level(self.radiances[frame], self.window.face)


def double_of(
    face: RecordedFace, number: int, rig: Rig, name: str, lights: Mapping[str, tuple[str, ...]]
) -> Double:
    """`lights` are those of each of the face's frames."""
    camera = rig.calibration[name]
    pose = camera.rig_from_camera @ face.camera_from_head
    place = dict(zip(("x_mm", "y_mm", "distance_mm"), pose.translation_mm.tolist(), strict=True))
    angles = dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), pose.as_angles().tolist(), strict=True))
    eyewear = "none" if (number + 1) % _ONE_WEARS_SPECTACLES_IN else "clear"
    try:
        subject = Subject.model_validate(place | angles | {"expression": "neutral", "eyewear": eyewear})
    except ValidationError as error:
        where = ", ".join(f"{each:.0f}" for each in place.values())
        raise InputError(
            f"capture {face.capture}: the rig puts the face that {name} sees at {where} mm, with a roll of"
            f" {angles['roll_deg']:.0f}°, where the twin can put nobody; are its lens and aim right?"
        ) from error
    has_lamps = any(lights.values())
    room = Environment(ambient_lux=0.0 if has_lamps else _ROOM_LUX)
    world = World(
        Scene(subjects=[subject], environment=room), rig, int(random_stream("double", number).integers(2**63))
    )
    if camera.band == "thermal":
        whole = radiances = {frame: world.thermal_radiance(name, 0.0) for frame in face.views}
    else:
        whole = {
            frame: world.nir_radiance(name, lights[frame], not has_lamps, 0.0, 0.0) for frame in face.views
        }
        box, shading = face.first.window.box, Optics(rig.cameras[name], camera).shading
        radiances = {frame: each[box] * shading[box] for frame, each in whole.items()}
    landmarks_px = landmarks_in(next(iter(whole.values())), camera, face.camera_from_head)
    return Double(number, face, moved_to(face.first.window, landmarks_px), radiances)


@dataclass(frozen=True)
class Darkroom:
    """Makes frames of the doubles, as one camera would."""

    camera: RigCamera
    wavelength_nm: int
    dark_s: float  # for which dark current gathers

    def head(self, double: Double, frame: str, exposure_s: float | None) -> Frame:
        """The window's part of a frame. With no exposure, a NIR face is as bright as the recorded one."""
        if self.camera.band == "thermal":
            return Frame(self._thermal(double, frame).pixels[double.window.box], 0.0)
        exposure_s = exposure_s or self.matching_exposure_s(double, frame)
        return self._read(np.float32(exposure_s) * double.radiances[frame], double.number)

    def readings(self, doubles: Sequence[Double], frame: str, source: FrameSource) -> list[MeasureValues]:
        """NIR is measured at the recording's own levels, so that neither skin nor lamps pass for noise.

        The twin's room is not the recording's, so an evenly lit card stands for its shade.
        """
        if self.camera.band == "thermal":
            return [thermal_readings(self._thermal(each, frame), each.window, source) for each in doubles]
        found = []
        for each in doubles:
            own = nir_face_readings(
                self.head(each, frame, None), each.window, self.black, self.camera.sensor.tone.shown_white
            )
            if level := each.recorded.views[frame].readings.get("shade_level"):
                card = np.full(_CARD_SHAPE, self._exposure_for(level), np.float32)
                own |= nir_shade_readings(self._read(card, each.number))
            found.append(own)
        return found

    def matching_exposure_s(self, double: Double, frame: str) -> float:
        radiance, level = double.skin_radiance(frame), double.recorded.views[frame].readings.get("level", 0.0)
        return self._exposure_for(level) / radiance if radiance > 0 else 0.0

    @property
    def black(self) -> float:
        spec = self.camera.sensor
        return float(
            spec.tone.curved(spec.black_level + spec.dark_current_e_per_s * self.dark_s / spec.full_well_e)
        )

    def _exposure_for(self, level: float) -> float:
        """Radiance times seconds."""
        spec = self.camera.sensor
        share = max(spec.tone.linear(level) - spec.tone.linear(self.black), 0.0)
        return share * spec.full_well_e / electrons_per_exposure(spec, self.wavelength_nm)

    def _read(self, exposure: Array, unit: int) -> Frame:
        camera, rng = (
            with_keys(self.camera, {"sensor.vignetting": 0.0}),
            random_stream("double", unit, "sensor"),
        )
        imager = NirImager(camera, self.wavelength_nm, assumed_camera(exposure), rng)  # only its size counts
        return Frame(imager.read(exposure, self.dark_s), 0.0)

    def _thermal(self, double: Double, frame: str) -> Frame:
        radiance = double.radiances[frame]
        sensor = Bolometer(self.camera, radiance.shape, random_stream("double", double.number, "sensor"))
        return Frame(sensor.read(radiance, float(band_radiance(Environment().air_c))), 0.0)
