"""What one run of the flash sequencer yields: frames and their times, never any truth."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.support.arrays import Array

NIR_FRAMES = ("nir1_face", "nir1_eye", "nir2_face", "nir2_eye")
FRAMES = (*NIR_FRAMES, "thermal")
# What a capture may hold: with a flash, without one, and from a rig with one camera.
FRAME_SETS = (FRAMES, ("thermal",), ("nir1_face",))


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Array  # NIR: uint8, or uint16 scaled to its full range. Thermal: uint16 counts, white-hot
    time_s: float  # the middle of the exposure

    @property
    def full_scale(self) -> int:
        return int(np.iinfo(self.pixels.dtype).max)

    def as_share_of_full_scale(self) -> Array:
        return self.pixels * np.float32(1 / self.full_scale)


@dataclass(frozen=True, eq=False)
class Capture:
    frames: dict[str, Frame]  # one of FRAME_SETS
    continues: bool = False  # whether it shows the same scene as the capture before it, a moment later

    @property
    def thermal(self) -> Frame:
        return self.frames["thermal"]

    @property
    def nir(self) -> dict[str, Frame]:
        return {name: frame for name, frame in self.frames.items() if name != "thermal"}

    @property
    def flashed(self) -> bool:
        return "nir1_eye" in self.frames

    @property
    def time_s(self) -> float:
        """The moment that results and truth refer to."""
        return (self.frames.get("thermal") or self.frames["nir1_face"]).time_s
