"""Writing files and folders so that a reader sees all of one or none of it."""

import errno
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eyeshine.hardware.support.errors import InputError, ResourceError


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yields a hidden sibling to make as a file or folder, which then takes the name `path`."""
    draft = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise write_error(path, error) from error


def write_error(path: Path, error: OSError) -> InputError | ResourceError:
    is_the_disk = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO)
    return (ResourceError if is_the_disk else InputError)(f"{path}: cannot be written: {error.strerror}")


def write_text(path: Path, text: str) -> None:
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8")


def create_private(path: Path, content: bytes) -> None:
    """A new file that only its owner can read."""
    if path.exists():
        raise InputError(f"{path}: already exists; nothing was overwritten")
    with atomically(path) as draft:
        draft.touch(0o600)
        draft.write_bytes(content)


def unused_name(path: Path) -> Path:
    """For a by-product, which should neither replace a file nor stop the command: NAME, or else NAME-2."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate


def check_writable(folder: Path) -> None:
    """Makes a folder if need be, so that a long job does not fail only at its end."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot be written to as a folder: {error.strerror}") from error
