"""The protocols behind which simulated devices and real drivers look alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.rig.schedule import Schedule


class Clock(Protocol):
    def now_s(self) -> float: ...

    def sleep(self, duration_s: float) -> None: ...


class Lights(Protocol):
    def arm(self) -> None:
        """Does what is slow, such as reconnecting, while the lamps are off."""

    def switch(self, light: str, on: bool) -> None:
        """Commands a light and returns; one on a relay follows after its delay. May raise SpoiltError."""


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
    nir: Mapping[str, NirCamera]
    thermal: Mapping[str, ThermalCamera]
    lights: Lights
    clock: Clock
    schedule: Schedule  # of the rig that they make up
