"""The process that alone holds the Phidget's outputs, since that board keeps them on when their owner dies.

It takes lines such as `eye on` and answers `ok` or a fault. It puts a lamp out when the pulse has run too
long, when its parent's end of the pipe closes, and when it is itself told to stop. It imports little, so
that it starts quickly.
"""

import os
import select
import signal
import sys
import time
from contextlib import ExitStack, suppress
from typing import Any

ATTACH_TIMEOUT_MS = 1500
INTERFACE_KIT_8_8_8 = 6


def guard(serial_number: int, channels: dict[str, int], max_pulse_s: float) -> None:
    with ExitStack() as on_the_way_out:
        outputs = {name: _open(serial_number, channel, on_the_way_out) for name, channel in channels.items()}
        _answer("ok")
        off_by_s: dict[str, float] = {}
        cut_short = False
        while True:
            wait_s = max(min(off_by_s.values()) - time.monotonic(), 0) if off_by_s else None
            has_command = select.select([0], [], [], wait_s)[0]
            for name in [name for name, due_s in off_by_s.items() if time.monotonic() >= due_s]:
                outputs[name].setState(False)
                del off_by_s[name]
                cut_short = True
            if has_command:
                if not (command := os.read(0, 64).decode()):
                    return
                name, state = command.split()
                if state == "on":
                    off_by_s.setdefault(name, time.monotonic() + max_pulse_s)
                outputs[name].setState(state == "on")
                if state == "off":
                    off_by_s.pop(name, None)
                _answer("cut" if cut_short else "ok")
                cut_short = False


def _open(serial_number: int, channel: int, on_the_way_out: ExitStack) -> Any:
    from Phidget22.Devices.DigitalOutput import DigitalOutput

    output = DigitalOutput()
    output.setIsLocal(True)  # never a device on the network
    output.setDeviceSerialNumber(serial_number)
    output.setChannel(channel)
    on_the_way_out.callback(_put_out, output)
    output.openWaitForAttachment(ATTACH_TIMEOUT_MS)
    if output.getDeviceID() != INTERFACE_KIT_8_8_8:
        raise ValueError("is not an InterfaceKit 8/8/8")
    output.setState(False)
    return output


def _put_out(output: Any) -> None:
    with suppress(Exception):  # unplugged, the relays have lost their power
        output.setState(False)
    output.close()


def _answer(text: str) -> None:
    os.write(1, " ".join(text.split()).encode() + b"\n")


def _stop(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the clean-up short
    sys.exit(0)


_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

if __name__ == "__main__":
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, _stop)
    try:
        wiring = (pair.split("=") for pair in sys.argv[3:])
        guard(int(sys.argv[1]), {name: int(channel) for name, channel in wiring}, float(sys.argv[2]))
    except Exception as error:
        # Only the details tell a missing board from a missing permission.
        with suppress(OSError):
            _answer(f"{type(error).__name__}: {getattr(error, 'details', None) or error}")
