"""Video that runs free, and the thread that keeps its latest frames."""

import threading
import time
from collections import deque
from typing import Protocol

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.support.errors import DeviceError, SpoiltError

GRAB_PATIENCE_S = 0.1
START_PATIENCE_S = 3.0  # beyond the silence that is allowed later
RING_S = 0.5


class VideoStream(Protocol):
    def grab(self) -> Frame | None:
        """The next frame, on the monotonic clock. None if it was damaged, or not there in GRAB_PATIENCE_S."""

    def close(self) -> None: ...


class VideoReader(threading.Thread):
    """Empties the device's queue, so that no frame goes stale. It ends if the video fails or is silent."""

    def __init__(self, name: str, video: VideoStream, period_s: float, silence_s: float) -> None:
        """Waits for the first frame. The reader owns the video from here on."""
        super().__init__(name=name, daemon=True)
        self._video, self._silence_s = video, silence_s
        self._ring = deque[Frame](maxlen=int(RING_S / period_s) + 2)
        self._changed, self._stopping, self.fault = threading.Condition(), threading.Event(), ""
        try:
            self.start()
            if self.first_after(-float("inf"), time.monotonic() + START_PATIENCE_S + silence_s) is None:
                raise DeviceError(self.fault or f"{name}: no frames come")
        except BaseException:
            self.stop()
            raise

    def run(self) -> None:
        due_s, fault = time.monotonic() + START_PATIENCE_S + self._silence_s, f"{self.name}: no frames come"
        try:
            while not self._stopping.is_set() and time.monotonic() < due_s:
                if frame := self._video.grab():
                    due_s = time.monotonic() + self._silence_s
                    with self._changed:
                        self._ring.append(frame)
                        self._changed.notify_all()
        except DeviceError as error:
            fault = str(error)
        finally:
            with self._changed:
                self.fault = fault
                self._changed.notify_all()

    def first_after(self, after_s: float, deadline_s: float) -> Frame | None:
        def found() -> Frame | None:
            return next((frame for frame in self._ring if frame.time_s > after_s), None)

        with self._changed:
            self._changed.wait_for(lambda: found() or self.fault, deadline_s - time.monotonic())
            return found()

    def read(self, after_s: float, deadline_s: float) -> Frame | None:
        """The same for a capture, which is spoilt with the cause once the video has ended."""
        frame = self.first_after(after_s, deadline_s)
        if frame is None and self.fault:
            raise SpoiltError(self.fault)
        return frame

    def stop(self) -> None:
        self._stopping.set()
        if self.is_alive():
            self.join()
        self._video.close()
