"""What one run of the flash sequencer yields: frames and their times, never any truth."""

from dataclasses import dataclass, field

import numpy as np

from hardware.geometry import Array

NIR_FRAMES = ("nir1_face", "nir1_eye", "nir2_face", "nir2_eye")
FRAMES = (*NIR_FRAMES, "thermal")


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Array  # NIR: uint8, or uint16 scaled to its full range. Thermal: uint16 counts, white-hot
    time_s: float  # the middle of the exposure

    def as_share_of_full_scale(self) -> Array:
        return self.pixels.astype(np.float32) / np.iinfo(self.pixels.dtype).max


@dataclass(frozen=True, eq=False)
class Capture:
    thermal: Frame
    nir: dict[str, Frame] = field(default_factory=dict)  # all of NIR_FRAMES, or none without a flash
    continues: bool = False  # whether it shows the same scene as the capture before it, a moment later

    @property
    def flashed(self) -> bool:
        return bool(self.nir)

    @property
    def time_s(self) -> float:
        """The moment that results and truth refer to."""
        return self.thermal.time_s

    @property
    def frames(self) -> dict[str, Frame]:
        return {**self.nir, "thermal": self.thermal}
