"""Numba's compiler, with its cache kept only where no other user can write: a cache is code."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numba

Decorator = Callable[[Callable[..., Any]], Any]


def compiled(error_model: Literal["python", "numpy"] = "python") -> Decorator:
    """As `numba.njit(cache=True)`.

    There is no `fastmath`. It lets each copy of a kernel round in its own way, and a process that has just
    compiled calls other copies than one that loads the cache.
    """
    return partial(_cached_if_safe, partial(numba.njit, error_model=error_model))


def vectorized(signatures: list[str]) -> Decorator:
    """As `numba.vectorize(signatures, cache=True)`."""
    return partial(_cached_if_safe, partial(numba.vectorize, signatures))


def _cached_if_safe(decorator: Callable[..., Decorator], function: Callable[..., Any]) -> Any:
    """With no safe place for a cache, each process compiles anew."""
    usual = numba.config.CACHE_DIR
    try:
        for folder in _cache_folders(usual):
            numba.config.CACHE_DIR = folder
            if _would_cache_privately(function):
                return decorator(cache=True)(function)
    finally:
        numba.config.CACHE_DIR = usual
    return decorator()(function)


def _would_cache_privately(function: Callable[..., Any]) -> bool:
    try:
        kernel = numba.njit(cache=True)(function)  # it loads and compiles nothing until it is called
    except RuntimeError:  # Numba found nowhere to write
        return False
    return not numba.config.DISABLE_JIT and _is_private(Path(kernel.stats.cache_path))


def _cache_folders(usual: str) -> Iterator[str]:
    yield usual  # if it is empty, Numba tries beside the source and then the home folder
    with suppress(OSError, AttributeError):  # no temporary folder, or Windows
        spare = Path(tempfile.gettempdir(), f"eyeshine-numba-{os.getuid()}")
        spare.mkdir(0o700, exist_ok=True)
        if not spare.is_symlink() and _is_private(spare):
            yield str(spare)


@cache
def _is_private(folder: Path) -> bool:
    if not hasattr(os, "getuid"):
        return True
    folder = folder.resolve()
    owners = (os.getuid(), Path("/").stat().st_uid)
    for path in (folder, *folder.parents):
        status = path.stat()
        is_shared = status.st_mode & stat.S_IWOTH or (
            status.st_mode & stat.S_IWGRP and not _is_own_group(status.st_gid)
        )
        # Above the cache, the sticky bit keeps others from replacing what is ours, as in /tmp.
        if status.st_uid not in owners or (
            is_shared and (path == folder or not status.st_mode & stat.S_ISVTX)
        ):
            return False
    return True


def _is_own_group(group_id: int) -> bool:
    """Many systems give each user a group of the same name, and make folders writable by it."""
    import grp  # not on Windows
    import pwd

    with suppress(KeyError):
        group, user = grp.getgrgid(group_id), pwd.getpwuid(os.getuid()).pw_name
        return group.gr_name == user and set(group.gr_mem) <= {user}
    return False
