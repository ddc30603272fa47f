"""A capture's frames, grouped by the camera that took them."""

from collections.abc import Mapping
from dataclasses import dataclass

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.capture import Capture, Frame, FrameSource, by_light_offset

MIN_OFFSET_RATIO = 1.3  # between two frames' lights, for the pupils to differ in them


@dataclass(frozen=True, eq=False)
class CameraFrames:
    name: str
    camera: Camera
    frames: tuple[Frame, ...]  # those lit from nearest the lens first; unlit ones only if none is lit
    readout_s: float = 0.0
    has_pupil_pair: bool = (
        False  # the first frame is lit from beside the lens, and the last from off its axis
    )
    is_on_relays: bool = False
    sources: tuple[FrameSource, ...] = ()  # of each of the frames

    @property
    def band(self) -> Band:
        return self.camera.band

    @property
    def is_lamp_lit(self) -> bool:
        """Whether the rig's own lamps are known to have lit it."""
        return any(source.lamps for source in self.sources)


def has_pupil_pair(sources: Mapping[str, FrameSource], camera: str) -> bool:
    offsets_mm = [sources[name].light_offset_mm or 0.0 for name in by_light_offset(sources, camera)]
    return bool(offsets_mm) and offsets_mm[-1] > MIN_OFFSET_RATIO * offsets_mm[0]


def by_camera(calibration: Calibration, capture: Capture) -> list[CameraFrames]:
    """The thermal cameras come first."""
    groups, taken = [], {name: capture.sources[name] for name in capture.frames}
    for name in (*calibration.names("thermal"), *calibration.names("nir")):
        if own := by_light_offset(taken, name):
            groups.append(
                CameraFrames(
                    name,
                    calibration[name],
                    tuple(capture.frames[each] for each in own),
                    taken[own[0]].readout_s,
                    has_pupil_pair=has_pupil_pair(taken, name),
                    is_on_relays=all(taken[each].switching == "relay" for each in own),
                    sources=tuple(taken[each] for each in own),
                )
            )
    return groups
