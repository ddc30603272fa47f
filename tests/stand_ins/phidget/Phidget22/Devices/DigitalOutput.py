"""An InterfaceKit 8/8/8 whose outputs are files, so that, as on the board, they outlive the program."""

import os
import time
from pathlib import Path

BOARD = Path(os.environ["PHIDGET_STAND_IN"])
SERIAL_NUMBER = 123456


class PhidgetException(Exception):
    def __init__(self, code):
        self.code, self.details = code, {3: "No Phidgets were detected at all", 52: "Not attached"}[code]


class DigitalOutput:
    def __init__(self):
        self._serial_number, self._channel, self._is_local, self._is_open = -1, -1, False, False

    def setDeviceSerialNumber(self, DeviceSerialNumber):
        self._serial_number = DeviceSerialNumber

    def setChannel(self, Channel):
        self._channel = Channel

    def setIsLocal(self, IsLocal):
        self._is_local = IsLocal

    def openWaitForAttachment(self, timeout):
        assert self._is_local and timeout > 0  # zero would wait for ever
        if self._serial_number != SERIAL_NUMBER or (BOARD / "unplugged").exists():
            time.sleep(0.05)
            raise PhidgetException(3)
        self._is_open = True
        self.setState(False)

    def getDeviceID(self):
        return 6

    def setState(self, State):
        if not self._is_open or (BOARD / "unplugged").exists():
            raise PhidgetException(52)
        (BOARD / f"output{self._channel}").touch() if State else self._release()
        with (BOARD / "log").open("a") as log:
            log.write(f"{time.monotonic()} {self._channel} {int(State)}\n")

    def close(self):
        if self._is_open:
            self._release()
        self._is_open = False

    def _release(self):
        (BOARD / f"output{self._channel}").unlink(missing_ok=True)
