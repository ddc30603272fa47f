"""The one way to switch a lamp on: within the relays' rate, the duty limit and the longest pulse."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from eyeshine.hardware.devices import Devices
from eyeshine.hardware.rig.timing import Timing
from eyeshine.hardware.support.errors import SpoiltError


class FlashBudget:
    def __init__(self, devices: Devices, timing: Timing) -> None:
        self._devices, self._timing, self._next_s = devices, timing, -np.inf

    @property
    def wait_s(self) -> float:
        """Until the next flash is allowed."""
        return max(self._next_s - self._devices.clock.now_s(), 0.0)

    @contextmanager
    def flash(self, strobed_s: float = 0.0) -> Iterator[None]:
        """A spell in which each relay may close once, and strobes fire for so long. Then the lamps go off."""
        devices = self._devices
        devices.clock.sleep(self.wait_s)
        devices.lights.arm()
        for camera in devices.nir.values():
            camera.arm()
        start_s = devices.clock.now_s()
        try:
            yield
        except BaseException:
            # A fault here would take the place of Ctrl-C, and the capture would be tried again.
            with suppress(SpoiltError):
                self._put_out(start_s, strobed_s)
            raise
        self._put_out(start_s, strobed_s)

    def _put_out(self, start_s: float, strobed_s: float) -> None:
        with ExitStack() as whatever_fails:
            whatever_fails.callback(self._charge, start_s, strobed_s)
            for light in self._devices.schedule.switched:
                whatever_fails.callback(self._devices.lights.switch, light, False)

    def _charge(self, start_s: float, strobed_s: float) -> None:
        timing, schedule = self._timing, self._devices.schedule
        if schedule.has_relays:
            lit_s = min(self._devices.clock.now_s() - start_s, len(schedule.steps) * timing.max_pulse_s)
            self._next_s = start_s + max(timing.least_flash_interval_s, lit_s / timing.max_duty)
            if not schedule.steps[
                0
            ].relays:  # its first exposure waits for no relay, so they must be open by then
                self._next_s = max(self._next_s, self._devices.clock.now_s() + timing.lamp_settle_s)
        else:
            self._next_s = start_s + strobed_s / timing.max_duty
