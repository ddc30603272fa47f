"""A free-running NIR camera on V4L2, which sets its own exposure."""

import time
from typing import Any

import cv2

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real.connection import open_v4l2, reopened
from eyeshine.hardware.support.errors import SpoiltError

QUEUED_FRAMES = 4  # OpenCV's buffers, which fill while nobody reads


class Webcam:
    def __init__(self, name: str, path: str, reconnect_s: float) -> None:
        self._name, self._path, self._reconnect_s = f"{name} at {path}", path, reconnect_s
        self._capture: Any = open_v4l2(self._name, path)

    def arm(self) -> None:
        if self._capture is None:
            self._capture = reopened(lambda: open_v4l2(self._name, self._path), self._reconnect_s)

    def trigger(self, exposure_s: float) -> None:
        """Drops the queue, so that nobody is taken for the person who stood there before."""
        for _ in range(QUEUED_FRAMES):
            self._read()

    def fetch(self, timeout_s: float) -> Frame | None:
        image = self._read()
        return Frame(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image, time.monotonic())

    def close(self) -> None:
        if self._capture is not None:
            self._capture.release()
        self._capture = None

    def _read(self) -> Any:
        is_read, image = self._capture.read()
        if not is_read:
            self.close()
            raise SpoiltError(f"{self._name}: stopped")
        return image
