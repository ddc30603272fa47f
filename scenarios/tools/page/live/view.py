"""`run --view`, on the side of the run. It hands captures to a process that does all the page's work.

In the run's own process, that work would take the interpreter's lock from the thread that times the lamps.
"""

import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from eyeshine.hardware.capturing.device_log import DeviceLog
from eyeshine.hardware.support.errors import ResourceError
from eyeshine.scenarios.running.sources import Taken
from eyeshine.scenarios.tools import Say
from eyeshine.scenarios.tools.page.live.capture import LiveCapture
from eyeshine.scenarios.tools.streaming.registering import CaptureResult

_WAITING = 4  # captures; while the page's process is behind, the oldest is dropped
_PARTING_S = 5.0  # for the page's process to take the last captures and end


class LiveView:
    def __init__(self, method: str, port: int, is_private: bool) -> None:
        self.log, self._method = DeviceLog(), method
        self._waiting, self._has_news = deque[LiveCapture | None](maxlen=_WAITING), threading.Event()
        program = [sys.executable, "-P", "-m", "eyeshine.scenarios.tools.page.live.process"]
        self.process = subprocess.Popen(
            [*program, str(port), "private" if is_private else "open"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is the run's to handle; the process ends with its input
        )
        assert self.process.stdout is not None
        with self.process.stdout as answer:
            self.url = answer.readline().decode().strip()
        if not self.url.startswith("http:"):
            self.process.wait()
            raise ResourceError(f"--view: {self.url or 'its process did not start'}")
        self._is_closing, self._sender = False, threading.Thread(target=self._send, daemon=True)
        self._sender.start()

    def show(self, taken: Taken[Any], result: CaptureResult) -> None:
        """It never waits, even if the page's process has stalled or died."""
        faces = [(each.face, each.decision) for each in result.faces]
        self._offer(
            LiveCapture(
                result.capture,
                taken.capture,
                self.log.activity(taken.capture),
                taken.take.calibration,
                self.log.rig,
                self._method,
                faces,
                result.faults,
                result.elapsed_ms,
                result.states,
            )
        )

    def end(self) -> None:
        """Tells the page that no more captures will come."""
        self._offer(None)

    def close(self, patience_s: float) -> None:
        self._is_closing = True
        self._has_news.set()
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(patience_s)
        finally:
            self.process.kill()
            self.process.wait()

    def _offer(self, capture: LiveCapture | None) -> None:
        self._waiting.append(capture)
        self._has_news.set()

    def _send(self) -> None:
        assert self.process.stdin is not None
        with suppress(OSError), self.process.stdin as pipe:
            while self._waiting or not self._is_closing:
                self._has_news.wait()
                self._has_news.clear()
                while self._waiting:
                    # This protocol writes an array straight from its memory, without the interpreter's lock.
                    pickle.dump(self._waiting.popleft(), pipe, protocol=5)
                    pipe.flush()


@contextmanager
def live_view(method: str, port: int, is_private: bool, say: Say) -> Iterator[LiveView]:
    """Close the devices before this. At a terminal, the page then stays until Ctrl-C."""
    view, patience_s = LiveView(method, port, is_private), 0.0
    try:
        say(f"Open {view.url}")
        yield view
        view.end()
        patience_s = _PARTING_S
        if all(stream and stream.isatty() for stream in (sys.__stdin__, sys.__stderr__)):
            say("The run has ended. Its page stays open until Ctrl-C")
            with suppress(KeyboardInterrupt):
                view.process.wait()
    finally:
        view.close(patience_s)
