"""Writing files and folders so that a reader sees all of one or none of it."""

import errno
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eyeshine.hardware.support.errors import InputError, ResourceError

_LOCK = ".eyeshine.lock"
_NOT_CONTENT = (_LOCK, "lost+found")  # the second is in every new ext4 volume
_DRAFT = re.compile(r"\.partial-[0-9a-f]{8}-(.+)")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yields a hidden sibling to make as a file or folder, which then takes the name `path`."""
    draft = path.with_name(_draft_name(path))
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


@contextmanager
def whole_folder(path: Path, last: str) -> Iterator[Path]:
    """As `atomically`, for a new or empty folder that is slow to fill, and that the file `last` completes.

    A folder that exists stays the same folder, since it may be a mount point or somebody's working folder.
    """
    check_unused(path)
    path = path.resolve()
    is_new = not path.exists()
    try:
        with workshop(path.parent if is_new else path, path) as private:
            yield (draft := private / "draft")
            if is_new:
                draft.rename(path)
                return
            if any(each.name not in (private.name, *_NOT_CONTENT) for each in path.iterdir()):
                raise InputError(f"{path}: something else was put in it meanwhile; nothing was overwritten")
            with suppress(PermissionError):  # it is another user's, and each file has its own mode
                path.chmod(draft.stat().st_mode)
            for each in sorted(draft.iterdir(), key=lambda each: each.name == last):
                each.rename(path / each.name)
    except OSError as error:
        raise write_error(path, error) from error


@contextmanager
def workshop(folder: Path, making: Path) -> Iterator[Path]:
    """A private, hidden folder within `folder`. If its process is killed, the next one there removes it."""
    remove_abandoned(folder, making)
    own = folder / _draft_name(making)
    folder.mkdir(parents=True, exist_ok=True)
    own.mkdir(0o700)
    try:
        with claimed(own):
            yield own
    finally:
        shutil.rmtree(own, ignore_errors=True)


def remove_abandoned(folder: Path, making: Path) -> None:
    """The workshops that no process holds, and any other unfinished folder of that name."""
    for each in folder.glob(".partial-*"):
        if (named := _DRAFT.fullmatch(each.name)) and each.is_dir() and not each.is_symlink():
            with suppress(InputError, ResourceError, OSError):  # it is in use, or another user's
                if named[1] == making.name or (each / _LOCK).exists():
                    with claimed(each):
                        shutil.rmtree(each, ignore_errors=True)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps every other command out of a folder. The claim ends with the process, however that ends."""
    from filelock import FileLock, Timeout  # slow to import

    check_writable(folder)
    lock = FileLock(folder / _LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"{folder}: another run is writing there; give this one its own --out") from error
    except OSError as error:
        raise write_error(folder, error) from error
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()


def check_unused(folder: Path) -> None:
    """What a killed command left behind does not count."""
    if folder.is_dir():
        remove_abandoned(folder, folder.resolve())
    if folder.exists() and (
        not folder.is_dir() or any(each.name not in _NOT_CONTENT for each in folder.iterdir())
    ):
        raise InputError(f"{folder}: already exists and is not an empty folder; nothing was overwritten")


def _draft_name(path: Path) -> str:
    return f".partial-{uuid.uuid4().hex[:8]}-{path.name}"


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


def by_product_path(name: str) -> Path:
    """A file that was not asked for by name replaces nothing, and needs no writable working folder."""
    folder = Path() if os.access(".", os.W_OK) else Path(tempfile.mkdtemp(prefix="eyeshine-"))
    return unused_name(folder / name)


def check_writable(folder: Path) -> None:
    """Makes a folder if need be, so that a long job does not fail only at its end."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot be written to as a folder: {error.strerror}") from error


def stamp_of(path: Path) -> tuple[int, int] | None:
    """It differs once the file has changed, and so tells a cache to read it again."""
    try:
        return path.stat().st_size, path.stat().st_mtime_ns
    except (OSError, ValueError):  # the reader says what is wrong
        return None
