"""A user's program as the pipeline under test. One process serves case after case, until it does wrong."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.running.answers import read_answer
from eyeshine.scenarios.running.checking import BadAnswer
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.program.process import ProgramEnded, ProgramProcess, printable
from eyeshine.scenarios.running.program.requests import CALIBRATION_FILE, FrameForm, request_for
from eyeshine.scenarios.running.program.sources import sources_of
from eyeshine.scenarios.running.provenance import Provenance
from eyeshine.scenarios.running.under_test import PipelineUnderTest, Session, TimeLimit

_SECOND_LINE_S = 0.005  # within which one is laid to the same case; a later one fails the next
_MAX_NAME = 60


@dataclass(frozen=True)
class Program(PipelineUnderTest):
    command: str = ""
    frames: FrameForm = "raw"
    introduced_by = "The program is"

    @classmethod
    def of(cls, command: str, timeout_s: float | None, frames: FrameForm) -> "Program":
        name = printable(" ".join(Path(word).name or word for word in _words_of(command)))[:_MAX_NAME]
        return cls(f"./{name}" if name in get_args(Method) else name, timeout_s, command, frames)

    @property
    def is_watched(self) -> bool:
        return False

    @property
    def arguments(self) -> list[str]:
        return ["--program", self.command, *([] if self.frames == "raw" else ["--frames", self.frames])]

    def check_loads(self, isolation: Isolation) -> Provenance:
        if shutil.which(first := _words_of(self.command)[0]):
            return Provenance(self.command)
        if shutil.which(f"./{first}"):
            cause = f"is not on the PATH; write ./{first}"
        else:
            cause = "is not executable" if os.access(first, os.F_OK) else "is not found"
        raise InputError(f"--program: {first!r:.200} {cause}. The command is run without a shell")

    @contextmanager
    def started(
        self, calibration: Calibration, isolation: Isolation, captures: int | None = None
    ) -> Iterator[Session]:
        words = _words_of(self.command)
        with isolation.borrowed(self.command, partial(ProgramProcess, words, isolation)) as process:
            try:
                calibration.write(process.folder / CALIBRATION_FILE)
                yield _ProgramSession(
                    self, process, calibration, isolation, TimeLimit.of(self.timeout_s, captures)
                )
            finally:
                if process.is_asked:  # its answer would be taken for the next case's
                    process.kill()


def _words_of(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"--program {command}: {str(error).lower()}") from error
    if not words or "\0" in command:
        raise InputError("--program: expected a command")
    return [os.path.expanduser(word) if word.startswith("~/") else word for word in words]  # noqa: PTH111


class _ProgramSession(Session):
    def __init__(
        self,
        program: Program,
        process: ProgramProcess,
        calibration: Calibration,
        isolation: Isolation,
        limit: TimeLimit,
    ) -> None:
        self._program, self._process, self._isolation, self._limit = program, process, isolation, limit
        self._main, self._spent_s, self._answered_s = calibration.main, 0.0, 0.0

    def register(self, capture: Capture, number: int) -> Registration:
        self.settle(is_last=False)
        if self.error:
            return Registration([])
        head = {
            "capture": number,
            "continues": capture.continues and bool(self._answered_s),
            "main_camera": self._main,
        }
        self._process.send(request_for(capture, head, self._process.folder, self._program.frames))
        asked_s = time.monotonic()
        try:
            line = self._process.line(self._limit.left_s(self._spent_s))
        except ProgramEnded as end:
            return self._failed(str(end))
        self._answered_s = time.monotonic()
        self._spent_s += self._answered_s - asked_s
        if line is None:
            return self._failed(
                f"gave no answer within {self._limit.whole_s:g} s (is each a whole line, and flushed?)"
            )
        try:
            answer = read_answer(line, capture.sources)
        except BadAnswer as error:
            return self._failed(f"gave an unsound answer: {error}", line)
        if answer.capture not in (None, number):
            return self._failed(
                f"answered for capture {answer.capture} when asked for capture {number}", line
            )
        self.settle(is_last=False)
        return Registration([]) if self.error else answer.result

    def settle(self, is_last: bool) -> None:
        wait_s = self._answered_s + _SECOND_LINE_S - time.monotonic() if is_last else 0.0
        with suppress(ProgramEnded):  # which matters only once it is asked again
            if not self.error and (line := self._process.line(wait_s)):
                self._failed("answered twice, or wrote a line that nothing asked for", line)

    def provenance(self) -> Provenance:
        if self.error:
            return Provenance()
        words = _words_of(self._program.command)
        return Provenance(None, sources_of(words, self._process.id, self._isolation.started_ns))

    def _failed(self, cause: str, line: str = "") -> Registration:
        self._process.kill()
        said = [f"the line was {printable(line.strip()[:200])}"] if line else []
        said += [f"its last output was: {last}"] if (last := self._process.last_output) else []
        self.error = "; ".join([f"the program {cause}", *said])
        return Registration([])
