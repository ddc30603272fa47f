"""The protocols behind which simulated devices and real drivers look alike."""

from dataclasses import dataclass
from typing import Literal, Protocol

from eyeshine.hardware.capture import Frame

Lighting = Literal["face", "eye"]  # off-axis boards; rings round the lenses
LIGHTINGS: tuple[Lighting, Lighting] = ("face", "eye")


class Clock(Protocol):
    def now_s(self) -> float: ...

    def sleep(self, duration_s: float) -> None: ...


class Lights(Protocol):
    def arm(self) -> None:
        """Does what is slow, such as reconnecting, while the lamps are off."""

    def switch(self, lighting: Lighting, on: bool) -> None:
        """Commands a relay and returns; the light follows after the relay's delay. May raise SpoiltError."""


class NirCamera(Protocol):
    def arm(self) -> None:
        """Does what is slow, such as reconnecting, while the lamps are off."""

    def trigger(self, exposure_s: float) -> None:
        """Drops any frame that is waiting, starts an exposure and returns."""

    def fetch(self, timeout_s: float) -> Frame | None:
        """Waits for the triggered frame. None if it was lost or is late."""


class ThermalCamera(Protocol):
    """Free-running."""

    @property
    def period_s(self) -> float: ...

    def arm(self) -> None:
        """Does what must fall between captures, such as a shutter calibration."""

    def read(self, after_s: float) -> Frame | None:
        """The first frame stamped later than `after_s`, waiting if need be. None if it was lost."""


@dataclass(frozen=True)
class Devices:
    nir1: NirCamera
    nir2: NirCamera
    thermal: ThermalCamera
    lights: Lights
    clock: Clock


@dataclass(frozen=True)
class OneCamera:
    nir1: NirCamera
    clock: Clock
