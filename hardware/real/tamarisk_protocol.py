"""The Tamarisk 640's serial protocol, after its Software ICD."""

import struct
import time
from dataclasses import dataclass
from enum import IntEnum

from eyeshine.hardware.real.connection import INSTALL_EXTRA
from eyeshine.hardware.support.errors import DeviceError

START = 0x01
MAX_PAYLOAD_BYTES = 252
REPLY_PATIENCE_S = 1.2
ATTEMPTS = 2  # a command with a damaged checksum is met with silence
_QUIET_S = 0.05


class Reply(IntEnum):
    TEXT = 0x00
    ACK = 0x02
    NAK = 0x03
    ERROR = 0x04
    VALUE = 0x45


class Command(IntEnum):
    VERSION = 0x07
    CONTRAST_ENHANCEMENT = 0x23
    CALIBRATION_PENDING = 0x25
    AUTOMATIC_CALIBRATION = 0x26
    CALIBRATE = 0x27
    WHITE_HOT = 0x29
    VIDEO_SOURCE = 0xD7
    TOGGLE_VERBOSE = 0xFF


@dataclass(frozen=True)
class Packet:
    kind: int
    payload: bytes = b""

    def as_bytes(self) -> bytes:
        body = bytes([START, self.kind, len(self.payload)]) + self.payload
        return body + bytes([-sum(body) % 256])


class PacketParser:
    """The start byte also occurs inside packets and in noise, so a bad candidate costs only one byte."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, data: bytes) -> list[Packet]:
        self._pending += data
        return self._scan(line_is_quiet=False)

    def flush(self) -> list[Packet]:
        """For when the line has gone quiet: a false start may have announced a length that never comes."""
        return self._scan(line_is_quiet=True)

    def _scan(self, line_is_quiet: bool) -> list[Packet]:
        packets, pending, at = [], self._pending, 0
        waiting_at = None  # the first candidate that more bytes may yet complete
        while (at := pending.find(START, at)) >= 0:
            length = pending[at + 2] if at + 2 < len(pending) else 0
            end = at + length + 4
            if length <= MAX_PAYLOAD_BYTES and end > len(pending):
                waiting_at = at if waiting_at is None else waiting_at
                if not line_is_quiet:
                    break
            elif length <= MAX_PAYLOAD_BYTES and sum(pending[at:end]) % 256 == 0:
                packets.append(Packet(pending[at + 1], bytes(pending[at + 3 : end - 1])))
                at, waiting_at = end - 1, None
            at += 1
        del pending[: len(pending) if waiting_at is None else waiting_at]
        return packets


class TamariskLink:
    def __init__(self, port: str, baud: int) -> None:
        self._name = f"Tamarisk on {port}"
        try:
            import serial

            self._serial = serial.Serial(port, baud, timeout=_QUIET_S, write_timeout=1.0, exclusive=True)
        except ImportError as error:
            raise DeviceError(f"{self._name}: pyserial is missing; {INSTALL_EXTRA}") from error
        except (OSError, ValueError) as error:
            remedy = "check the cable, and that you are in the group dialout"
            raise DeviceError(f"{self._name}: {error}; {remedy}") from error

    def ask(self, command: Command, parameter: int | None = None) -> list[Packet]:
        """The replies that come ahead of the command's own acknowledgement."""
        request = Packet(command, b"" if parameter is None else struct.pack(">H", parameter)).as_bytes()
        try:
            for _ in range(ATTEMPTS):
                self._serial.read(self._serial.in_waiting)  # late doubles of earlier replies
                self._serial.write(request)
                if (replies := self._replies_to(command)) is not None:
                    return replies
        except OSError as error:
            raise DeviceError(f"{self._name}: {error}") from error
        raise DeviceError(f"{self._name}: no reply to {command.name}; check its power and the baud rate")

    def close(self) -> None:
        self._serial.close()

    def _replies_to(self, command: Command) -> list[Packet] | None:
        parser = PacketParser()
        own = struct.pack(">H", command)
        deadline_s = time.monotonic() + REPLY_PATIENCE_S
        replies: list[Packet] = []
        while time.monotonic() < deadline_s:
            data = self._serial.read(max(self._serial.in_waiting, 1))
            for packet in parser.feed(data) if data else parser.flush():
                if packet == Packet(Reply.ACK, own):
                    return replies
                if packet.kind in (Reply.ERROR, Reply.NAK) and (
                    packet.payload == own or len(packet.payload) != 2
                ):
                    raise RefusedError(f"{self._name}: refused {command.name}")
                replies += [packet] if packet.kind in (Reply.TEXT, Reply.VALUE) else []
        return None


class RefusedError(DeviceError):
    """The camera is there, and will not do this."""
