"""A running program and its pipes. Nothing that it does can make the caller wait past a time limit."""

import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import cast

from eyeshine.hardware.support.environment import NO_TELEMETRY
from eyeshine.hardware.support.errors import ResourceError
from eyeshine.scenarios.running.answers import MAX_LINE_BYTES
from eyeshine.scenarios.running.isolation import Isolation, how_it_ended

_KEPT_BYTES, _KEPT_LINES = 1000, 5  # of its standard error
GRACE_S = 2.0  # from the end of its input, for it to write what it holds


class ProgramEnded(Exception):
    pass


class ProgramProcess:
    def __init__(self, command: Sequence[str], isolation: Isolation) -> None:
        self.is_alive = True  # until it is killed; that it has ended by itself is for its next case to report
        self._requests, self._lines = queue.SimpleQueue[bytes | None](), queue.Queue[bytes](1)
        self._tail, self._idle_s, self.is_asked = b"", isolation.idle_s, False
        try:
            self.folder = Path(tempfile.mkdtemp(prefix=isolation.folder_prefix))  # for its owner alone
            guard = [sys.executable, "-P", str(Path(__file__).with_name("guard.py")), str(os.getpid())]
            pipe = subprocess.PIPE
            self._guard = subprocess.Popen(
                [*guard, self.folder, *command],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=os.environ | NO_TELEMETRY,
                start_new_session=True,  # Ctrl-C is Eyeshine's to handle
            )
        except OSError as error:
            raise ResourceError(f"the program cannot be started: {error.strerror}") from error
        self._threads = [
            threading.Thread(target=each, daemon=True)
            for each in (self._write, self._read, self._pass_on_remarks)
        ]
        for each in self._threads:
            each.start()

    @property
    def id(self) -> int:
        return self._guard.pid

    @property
    def last_output(self) -> str:
        """On standard error, as one line."""
        lines = [line.strip() for line in self._tail.decode(errors="replace").splitlines() if line.strip()]
        return printable(" | ".join(lines[-_KEPT_LINES:]))

    def send(self, line: bytes) -> None:
        self.is_asked = True
        self._requests.put(line)

    def line(self, timeout_s: float) -> str | None:
        """None if none comes in time. Raises ProgramEnded if none ever can."""
        try:
            line = self._lines.get(timeout=max(timeout_s, 0))
        except queue.Empty:
            return None
        self.is_asked = False
        if line:
            return line.decode("utf-8-sig", errors="replace")
        self._lines.put(line)  # for whoever asks next
        try:
            status = self._guard.wait(GRACE_S)
        except subprocess.TimeoutExpired:
            raise ProgramEnded("closed its standard output") from None
        raise ProgramEnded(f"ended with {how_it_ended(128 - status if 128 < status < 160 else status)}")

    def close(self) -> None:
        self._requests.put(None)
        with suppress(subprocess.TimeoutExpired):
            self._guard.wait(GRACE_S)
        self.kill()

    def kill(self) -> None:
        """With every process that it has started, and its frames."""
        if not self.is_alive:
            return
        self.is_alive = False
        self._guard.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._guard.wait(5 * GRACE_S)
        with suppress(OSError):  # what the guard could not reach
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.wait()
        self._requests.put(None)
        self._threads[-1].join(GRACE_S)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _write(self) -> None:
        assert self._guard.stdin
        with suppress(OSError), self._guard.stdin as pipe:  # its end is told by its output
            while self.is_alive:
                try:
                    line = self._requests.get(timeout=self._idle_s)
                except queue.Empty:
                    if not self.is_asked:  # its run has died on another machine
                        self.kill()
                    continue
                if line is None:
                    return
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        """It holds one line at a time, so a flood of them fills no memory."""
        assert self._guard.stdout
        with self._guard.stdout as pipe:
            for line in iter(lambda: pipe.readline(MAX_LINE_BYTES + 1), b""):
                if line.strip() and not self._handed_over(line):
                    return
        self._handed_over(b"")

    def _handed_over(self, line: bytes) -> bool:
        while self.is_alive:
            with suppress(queue.Full):
                self._lines.put(line, timeout=GRACE_S)
                return True
        return False

    def _pass_on_remarks(self) -> None:
        with cast(BufferedReader, self._guard.stderr) as pipe:
            while chunk := pipe.read1():
                self._tail = (self._tail + chunk)[-_KEPT_BYTES:]
                with suppress(OSError):
                    os.write(2, chunk)


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else "\ufffd" for each in text)
