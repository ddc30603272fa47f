"""A Tamarisk: its protocol on a pseudo-terminal, and its video under OpenCV's V4L2 reader."""

import os
import random
import select
import threading
import time
import tty

import cv2
import numpy as np

SHUTTER_COUNTS = 5000


def packet(kind, payload=b""):
    body = bytes([1, kind, len(payload), *payload])
    return body + bytes([(256 - sum(body) % 256) % 256])


class TamariskStandIn:
    def __init__(self, port, shape, rate_hz, shutter_s):
        self.port, self.shape, self.period_s, self.shutter_s = port, shape, 1 / rate_hz, shutter_s
        self.rng = np.random.default_rng(0)
        self.scene = lambda: self.rng.integers(7000, 7020, shape, dtype=np.uint16)
        self.settings = {0xD7: 8, 0x26: 1}
        self.calibrations, self.pending, self.ignore, self.lose_frames, self.freeze_frames = 0, 0, 0, 0, 0
        self._shut_until_s, self._random, self._frame = 0.0, random.Random(0), None
        self.plugged = False
        self.plug()

    def plug(self):
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        self.port.symlink_to(os.ttyname(self._near))
        self.plugged, self._thread = True, threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def unplug(self):
        if self.plugged:
            self.plugged = False
            self._thread.join()
            self.port.unlink()
            os.close(self._far)
            os.close(self._near)

    def video_capture(self, path, api):
        assert api == cv2.CAP_V4L2
        return VideoCaptureStandIn(self)

    def next_frame(self):
        time.sleep(self.period_s * (1 + self.lose_frames) - time.monotonic() % self.period_s)
        self.lose_frames = 0
        if time.monotonic() < self._shut_until_s:
            return self.rng.integers(SHUTTER_COUNTS, SHUTTER_COUNTS + 20, self.shape, dtype=np.uint16)
        if self.freeze_frames and self._frame is not None:
            self.freeze_frames -= 1
        else:
            self._frame = self.scene() >> (0 if self.settings[0xD7] == 6 else 6)
        return self._frame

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
            return packet(0x00, b"System: Tamarisk-640\0") + packet(0x00, b"FPA: \x01") + ack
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


class VideoCaptureStandIn:
    """Like OpenCV, it converts to 8-bit colour unless told not to."""

    def __init__(self, camera):
        self._camera, self._properties = camera, {}

    def isOpened(self):
        return self._camera.plugged

    def set(self, key, value):
        self._properties[key] = value

    def read(self):
        frame = self._camera.next_frame()
        is_raw = self._properties.get(cv2.CAP_PROP_CONVERT_RGB) == 0
        if not is_raw or self._properties.get(cv2.CAP_PROP_FOURCC) != int.from_bytes(b"Y16 ", "little"):
            frame = np.dstack([(frame >> 8).astype(np.uint8)] * 3)
        return (True, frame.copy()) if self._camera.plugged else (False, None)

    def release(self):
        pass
