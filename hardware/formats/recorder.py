"""Records captures as they are taken, and marks the recording whole if the run ends as it was meant to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.formats.recording import RecordingWriter
from eyeshine.hardware.support.files import check_unused


class Recorder:
    def __init__(self, folder: Path, ends_by_interrupt: bool) -> None:
        """A real rig goes on until it is stopped, so for that an interrupt is no failure."""
        check_unused(folder)  # before anything is flashed
        self._folder, self._ends_by_interrupt = folder, ends_by_interrupt
        self._writer: RecordingWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        is_whole = kind is None or (self._ends_by_interrupt and not issubclass(kind, Exception))
        if self._writer is not None and is_whole:
            self._writer.finish()

    def add(
        self,
        capture: Capture,
        calibration: Calibration | None,
        extras: Mapping[str, bytes] = {},
        **settings: Any,
    ) -> None:
        """The first capture starts the recording, with `settings` as for a RecordingWriter."""
        if self._writer is None:
            self._writer = RecordingWriter(self._folder, calibration, is_live=True, **settings)
        self._writer.add(capture, calibration, extras)
