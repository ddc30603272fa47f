"""Standard streams that outlast a closed pipe or a full disk."""

import os
from contextlib import suppress
from typing import Any, TextIO


class OutputLost(BaseException):
    """Ends a command whose only product is what it prints. No handler of other errors may take it."""


class GuardedStream:
    """After a write has failed, the rest is discarded, and `error` says why."""

    def __init__(self, stream: TextIO, is_vital: bool = False) -> None:
        self.error: OSError | None = None
        self.is_vital, self._stream = is_vital, stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self._lose(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._lose(error)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _lose(self, error: OSError) -> None:
        self.error = error
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())  # or Python fails again as it exits
        if self.is_vital:
            raise OutputLost from error
