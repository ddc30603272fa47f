"""A capture's frames, grouped by the camera that took them."""

from dataclasses import dataclass

from eyeshine.hardware.calibration import CAMERAS, Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.pipeline.fused.landmarks import Band


@dataclass(frozen=True, eq=False)
class CameraFrames:
    name: str
    camera: Camera
    band: Band
    frames: tuple[Frame, ...]
    bright_pupil: Frame | None = None  # lit from beside the lens
    dark_pupil: Frame | None = None  # lit from off its axis


def by_camera(calibration: Calibration, capture: Capture) -> list[CameraFrames]:
    """The thermal cameras come first."""
    groups = []
    for name in sorted(CAMERAS, key=lambda name: name != "thermal"):
        if frames := tuple(frame for key, frame in capture.frames.items() if key.startswith(name)):
            pair = (capture.frames.get(f"{name}_{lighting}") for lighting in ("eye", "face"))
            band: Band = "thermal" if name == "thermal" else "nir"
            groups.append(CameraFrames(name, calibration[name], band, frames, *pair))
    return groups
