"""A Tamarisk: its protocol on a pseudo-terminal, and its video on a V4L2 grabber."""

import os
import random
import select
import threading
import time
import tty

import numpy as np

from tests.stand_ins.v4l2 import UvcStandIn

SHUTTER_COUNTS = 5000


def packet(kind, payload=b""):
    body = bytes([1, kind, len(payload), *payload])
    return body + bytes([(256 - sum(body) % 256) % 256])


class TamariskStandIn:
    def __init__(self, port, shape, rate_hz, shutter_s):
        self.port, self.shape, self.shutter_s = port, shape, shutter_s
        self.video = UvcStandIn([("YUYV", (480, 640), 30), ("Y16 ", shape, rate_hz)], self._picture)
        self.is_verbose = self.is_export_model = False
        self.rng = np.random.default_rng(0)
        self.scene = lambda: self.rng.integers(7000, 7020, shape, dtype=np.uint16)
        self.settings = {0xD7: 8, 0x26: 1}
        self.calibrations, self.pending, self.ignore = 0, 0, 0
        self._shut_until_s, self._random = 0.0, random.Random(0)
        self.plugged = False
        self.plug()

    def plug(self):
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        self.port.symlink_to(os.ttyname(self._near))
        self.plugged, self._thread = True, threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        self.video.plugged = True

    def unplug(self):
        if self.plugged:
            self.plugged = self.video.plugged = False
            self._thread.join()
            self.port.unlink()
            os.close(self._far)
            os.close(self._near)

    def _picture(self):
        if time.monotonic() < self._shut_until_s:
            return self.rng.integers(SHUTTER_COUNTS, SHUTTER_COUNTS + 20, self.shape, dtype=np.uint16)
        return self.scene() >> (0 if self.settings[0xD7] == 6 else 6)

    def _serve(self):
        while self.plugged:
            if select.select([self._far], [], [], 0.02)[0]:
                request = os.read(self._far, 256)
                if self.ignore:
                    self.ignore -= 1
                elif request[0] == 1 and len(request) == request[2] + 4 and sum(request) % 256 == 0:
                    self._send_badly(self._replies(request[1], int.from_bytes(request[3:-1])))

    def _replies(self, command, parameter):
        own = command.to_bytes(2)
        ack = packet(0x02, own)
        if command == 0x07:
            rate = packet(0x00, b"9Hz Enabled\0") if self.is_verbose and self.is_export_model else b""
            return packet(0x00, b"System: Tamarisk-640\0") + packet(0x00, b"FPA: \x01") + rate + ack
        if command == 0xFF:
            self.is_verbose = not self.is_verbose
            return ack
        if command == 0x23:  # older firmware
            return packet(0x04, own)
        if command == 0x25:
            return packet(0x45, self.pending.to_bytes(2)) + ack
        if command == 0x27:
            self.calibrations, self.pending = self.calibrations + 1, 0
            self._shut_until_s = time.monotonic() + self.shutter_s
        self.settings[command] = parameter
        return ack + ack

    def _send_badly(self, reply):
        """After noise that may hold a false start or another command's ACK, and in pieces."""
        data = (
            self._random.choice([b"", b"\xff\x00", b"\x01\x02\xf0", b"\x01", packet(0x02, b"\x00\x12")])
            + reply
        )
        while data:
            sent = os.write(self._far, data[: self._random.randint(1, 9)])
            data = data[sent:]
            time.sleep(0.0003)
