"""A real rig's switched lights, on whatever switches each."""

from collections.abc import Mapping

from eyeshine.hardware.devices import Lights


class RigLights:
    def __init__(self, switches: Mapping[str, Lights]) -> None:
        """A light without a switch is a strobe that is wired to fire at every exposure."""
        self._switches = switches

    def arm(self) -> None:
        for switch in dict.fromkeys(self._switches.values()):
            switch.arm()

    def switch(self, light: str, on: bool) -> None:
        if light in self._switches:
            self._switches[light].switch(light, on)
