"""One camera's recorded faces beside their doubles, and the gaps between them under any sensor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.capture import FrameSource
from eyeshine.hardware.capturing.auto_exposure import BURNT_OUT
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.description import Rig
from eyeshine.scenarios.tools.rig_matching.doubles import Darkroom, Double
from eyeshine.scenarios.tools.rig_matching.estimators import skin_level
from eyeshine.scenarios.tools.rig_matching.gaps import Gap, gaps_between
from eyeshine.scenarios.tools.rig_matching.measures import LIGHT, MEASURES
from eyeshine.scenarios.tools.rig_matching.sampling import RecordedFace

_LEAST_LIGHT = 0.01  # of full scale, above black (assumed)
_MOST_ROOM_LIGHT = 0.2  # as a share of the skin's level under the lamps (assumed)


@dataclass(frozen=True, eq=False)
class CameraMatch:
    name: str  # in the rig
    rig: Rig
    sources: Mapping[str, FrameSource]  # by recorded frame, with the rig's lights
    faces: Sequence[RecordedFace]
    doubles: Sequence[Double]
    given_exposure_s: float | None
    knows_sensor: bool

    @property
    def camera(self) -> RigCamera:
        return self.rig.cameras[self.name]

    def darkroom(self, camera: RigCamera) -> Darkroom:
        known_s = self.given_exposure_s or self.faces[0].first.head.exposure_s or camera.exposure_s
        return Darkroom(camera, self.rig.wavelength_nm, known_s or camera.max_exposure_s)

    def gaps(self, camera: RigCamera, frame: str, people: int | None = None) -> dict[str, Gap]:
        """With a camera in place of the rig's. The level is given as LIGHT, where that can be told."""
        doubles = self.doubles[:people]
        recorded = [each.recorded.views[frame].readings for each in doubles]
        gaps = gaps_between(recorded, self.darkroom(camera).readings(doubles, frame, self.sources[frame]))
        gaps.pop("level", None)  # which was made to match
        light = self._light_gap(camera, frame, doubles)
        return gaps | {LIGHT: light} if light else gaps

    def level_gap(self, camera: RigCamera, frame: str, light_factor: float) -> Gap | None:
        """At the recording's own exposure."""
        darkroom, recorded, rendered = self.darkroom(camera), [], []
        for each in self.doubles:
            if exposure_s := self.exposure_s(each.recorded, frame):
                image = darkroom.head(each, frame, light_factor * exposure_s).as_share_of_full_scale()
                recorded.append(each.recorded.views[frame].readings)
                rendered.append({"level": max(skin_level(image, each.window.face), 1e-6)})
        return gaps_between(recorded, rendered).get("level")

    def exposure_s(self, face: RecordedFace, frame: str) -> float | None:
        """None unless the frame's level can be compared."""
        if self.why_no_level(frame):
            return None
        return self.given_exposure_s or face.views[frame].head.exposure_s or self.camera.exposure_s

    def why_no_level(self, frame: str) -> str | None:
        is_recorded = self.faces[0].views[frame].head.exposure_s or self.camera.exposure_s
        sets_its_own = getattr(self.camera.device, "own_exposure", False)
        if not self.sources[frame].lights:
            return "no lamp lights this frame"
        if not self.knows_sensor:
            return "a recording does not say how sensitive its camera is; add --rig"
        if not self.given_exposure_s and (sets_its_own or not is_recorded):
            return "the exposure is not known; add --exposure-s"
        for unlit in (name for name, source in self.sources.items() if not source.lights):
            if self._light_on_skin(unlit) > _MOST_ROOM_LIGHT * max(self._light_on_skin(frame), _LEAST_LIGHT):
                return f"{unlit} shows that the room lights the face too; record in the dark"
        return None

    def _light_gap(self, camera: RigCamera, frame: str, doubles: Sequence[Double]) -> Gap | None:
        """How much more light the recorded face got than its doubles."""
        darkroom, ratios = self.darkroom(camera), []
        least, most = darkroom.black + _LEAST_LIGHT, BURNT_OUT * camera.sensor.tone.shown_white
        for each in doubles:
            level = each.recorded.views[frame].readings.get("level", 0.0)
            if (exposure_s := self.exposure_s(each.recorded, frame)) and least < level < most:
                ratios.append(darkroom.matching_exposure_s(each, frame) / exposure_s)
        is_known = 2 * len(ratios) > len(doubles) and min(ratios) > 0
        return Gap(np.log(ratios), MEASURES["level"].least_sd) if is_known else None

    def _light_on_skin(self, frame: str) -> float:
        views = [face.views[frame] for face in self.faces]
        return float(np.median([view.readings.get("level", 0.0) - view.darkest for view in views]))
