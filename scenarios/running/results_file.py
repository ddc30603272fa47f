"""A file of answers for a recording, as the pipeline under test."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, FrameSource
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.support.documents import text_lines
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.running.answers import MAX_LINE_BYTES, Answer, read_answer
from eyeshine.scenarios.running.checking import BadAnswer
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.provenance import Provenance
from eyeshine.scenarios.running.under_test import PipelineUnderTest, Session

MAX_FILE_BYTES = 4_000_000_000  # an hour at 60 Hz with 478 points a face is half of this


@dataclass(frozen=True)
class ResultsFile(PipelineUnderTest):
    path: Path = Path()
    # By capture: the line's number and its text, which takes less room than its faces would.
    lines: dict[int, tuple[int, str]] | None = field(default=None, repr=False)
    introduced_by = "The results are from"

    @property
    def arguments(self) -> list[str]:
        return ["--results", str(self.path)]

    def read_for(self, recording: Recording) -> "ResultsFile":
        """Whatever is wrong with it is found before any of it is scored."""
        numbers, lines = recording.capture_folders, dict[int, tuple[int, str]]()
        sources = recording.read(min(numbers))[0].sources
        for number, text in enumerate(text_lines(self.path, MAX_FILE_BYTES, MAX_LINE_BYTES), 1):
            if not text.strip():
                continue
            if (capture := self.answer(number, text, sources).capture) is None:
                raise self._error(number, "capture is missing; it is the number of the capture's folder")
            if capture in lines:
                raise self._error(
                    number, f"capture {capture} already has an answer, on line {lines[capture][0]}"
                )
            if capture not in numbers:
                span = f"its captures run from {min(numbers)} to {max(numbers)}"
                raise self._error(number, f"{recording.folder} has no capture {capture}; {span}")
            lines[capture] = number, text
        return replace(self, lines=lines)

    def check_loads(self, isolation: Isolation) -> Provenance:
        if self.lines is None:
            raise InputError("--results holds the answers for a recording: add --recording")
        return Provenance(str(self.path.absolute()))

    @contextmanager
    def started(
        self, calibration: Calibration, isolation: Isolation, captures: int | None = None
    ) -> Iterator[Session]:
        yield _Lookup(self)

    def answer(self, number: int, text: str, sources: Mapping[str, FrameSource]) -> Answer:
        try:
            return read_answer(text, sources)
        except BadAnswer as error:
            raise self._error(number, str(error)) from error

    def _error(self, number: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {number}: {cause}")


@dataclass
class _Lookup(Session):
    file: ResultsFile

    def register(self, capture: Capture, number: int) -> Registration:
        line = (self.file.lines or {}).get(number)
        return self.file.answer(*line, capture.sources).result if line else Registration([])
