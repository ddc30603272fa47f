"""The files that a program is seen to be made of. It may well read others."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import psutil

from eyeshine.scenarios.running.provenance import Sources, file_digest


def sources_of(command: Sequence[str], guard_id: int, started_ns: int) -> Sources:
    """Those that its command names, but for output: any that is open for writing, or newer than the run."""
    written, sources = _open_for_writing(guard_id), set()
    for name in [shutil.which(command[0]) or "", *(word.rpartition("=")[2] for word in command[1:])]:
        with suppress(OSError, ValueError):
            status, path = (path := Path(name)).stat(), path.resolve()
            if status.st_mtime_ns < started_ns and str(path) not in written:
                digest = _digest(path, status.st_size, status.st_ctime_ns)
                sources |= {(name, digest)} if digest else set()
    return frozenset(sources)


@lru_cache(64)
def _digest(path: Path, *_: int) -> str | None:
    return file_digest(path)


def _open_for_writing(guard_id: int) -> set[str]:
    with suppress(psutil.Error):
        files = (
            file for each in psutil.Process(guard_id).children(recursive=True) for file in each.open_files()
        )
        return {file.path for file in files if getattr(file, "flags", 0) & (os.O_WRONLY | os.O_RDWR)}
    return set()
