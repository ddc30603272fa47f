"""A real rig's switched lights, on however many boards."""

from contextlib import ExitStack

from eyeshine.hardware.real.phidget import PhidgetLights
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.errors import DeviceError


class RigLights:
    """A strobe that is on in every step needs no switch: the camera's own strobe output fires it."""

    def __init__(self, rig: Rig) -> None:
        channels: dict[int | None, dict[str, int]] = {}
        for name in rig.schedule.switched:
            if device := rig.all_lights[name].device:
                channels.setdefault(device.serial_number, {})[name] = device.channel
            elif not all(name in step.strobes for step in rig.schedule.steps):
                raise DeviceError(
                    f"{name}: the rig file does not give lights.{name}.device, which switches it"
                )
        with ExitStack() as opening:
            self._boards: dict[str, PhidgetLights] = {}
            for serial_number, own in channels.items():
                board = PhidgetLights(serial_number, own, rig.timing.max_pulse_s, rig.reconnect_s)
                opening.callback(board.close)
                self._boards |= dict.fromkeys(own, board)
            self.close = opening.pop_all().close

    def arm(self) -> None:
        for board in dict.fromkeys(self._boards.values()):
            board.arm()

    def switch(self, light: str, on: bool) -> None:
        if light in self._boards:
            self._boards[light].switch(light, on)
