"""Digests of the code and data behind a result. They depend on content, and not on dates or folders."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).resolve().parents[2]
_PACKAGES = [_ROOT / name for name in ("scenarios", "twin", "pipeline", "hardware")]
# These describe the machine, and may differ between shards.
_SYSTEM = [Path(name) for name in ("/proc", "/sys", "/dev", "/etc", "/run", "/usr/share")]
_CACHE_SUFFIXES = (".nbi", ".nbc")  # Numba's
_EVENTS_THAT_LOAD = {"open": 0, "import": 1, "ctypes.dlopen": 0, "sqlite3.connect": 0}  # and which argument

Sources = frozenset[tuple[str, str]]  # the names and digests of files


@dataclass(frozen=True)
class Provenance:
    """Of a user's pipeline, as this machine finds it. A cluster or a shard may find another."""

    path: str | None = None  # of its module
    sources: Sources = frozenset()
    environment: str = ""  # a digest of the environment variables that its source names


def file_digest(path: Path) -> str | None:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return None


def digest_of(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()


def eyeshine_digest() -> str:
    """Of Eyeshine's code, assets and models, with those that EYESHINE_MODELS puts in their place."""
    files = {
        path.relative_to(_ROOT).as_posix(): path
        for package in _PACKAGES
        for path in package.rglob("*.*")
        if "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    if folder := os.environ.get("EYESHINE_MODELS"):
        files |= {path.name: path for path in Path(folder).glob("*") if path.suffix in (".onnx", ".npz")}
    return digest_of((name, file_digest(files[name])) for name in sorted(files))


def first_changed(sources: Sources, may_be_absent: bool) -> str | None:
    """A file that was read with two contents, or that now has another."""
    roots, digests = _roots(), dict(sources)
    for name, digest in sorted(sources):
        now = {file_digest(path) for path in {root / name for root in roots}} - {None}
        if digests[name] != digest or (digest not in now and (now or not may_be_absent)):
            return name
    return None


class SourceWatch:
    """Notes each file that this process imports or reads from now on, with its content at that moment.

    Python does not see what native code opens. So a file also counts if the user's own code names it in a
    string, or names an environment variable that does. Files that the process writes are its output.
    """

    def __init__(self) -> None:
        self._roots, self._started_ns = _roots(), time.time_ns()
        self._installed = [Path(each).resolve() for each in (*site.getsitepackages(), site.USER_SITE) if each]
        self._standard_library = Path(sysconfig.get_path("stdlib")).resolve()
        self._read: dict[tuple[Path, int, int], str | None] = {}  # by path, size and time of change
        self._written: set[Path] = set()
        self._named: dict[Path, list[Path]] = {}  # by the source file that names them
        self._variables: dict[str, str] = {}  # of the environment, which those files name
        self._is_busy = threading.local()
        sys.addaudithook(self._on_event)

    def sources(self, own_package: str) -> Sources:
        for path, *_ in list(self._read):
            is_own = not self._is_installed(path) or own_package in (*path.parts, path.stem)
            if path.suffix == ".py" and is_own and path not in self._named:
                texts = _texts_in(path)
                # A shell sets _ anew for every command.
                variables = {text: os.environ[text] for text in texts & set(os.environ) - {"_"}}
                self._variables |= variables
                self._named[path] = list(_files_named(texts | {*variables.values()}, path.parent))
                for named in self._named[path]:
                    if named.stat().st_mtime_ns < self._started_ns:  # or native code has written it
                        self._on_event("open", (named, "r", os.O_RDONLY))
        return frozenset(
            (self._name(path), digest)
            for (path, *_), digest in list(self._read.items())
            if digest and path not in self._written
        )

    def source_at(self, path: Path) -> Sources:
        digest = file_digest(path)
        return frozenset({(self._name(path), digest)} if digest else ())

    def environment(self) -> str:
        """One digest of all the variables that `sources` has found named, so that none can be read back."""
        return digest_of(sorted(self._variables.items()))

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if (event not in _EVENTS_THAT_LOAD and event != "os.rename") or getattr(self._is_busy, "now", False):
            return
        self._is_busy.now = True  # taking a digest opens the file too
        try:
            with suppress(OSError, TypeError, ValueError):  # not a path, or no such file
                path = Path(os.fsdecode(arguments[_EVENTS_THAT_LOAD.get(event, 1)])).resolve()
                if event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT)):
                    self._written.add(path)
                else:
                    self._note(Path(source_from_cache(path)) if "__pycache__" in path.parts else path)
        finally:
            self._is_busy.now = False

    def _note(self, path: Path) -> None:
        if path in self._written or path.suffix in _CACHE_SUFFIXES or path.parent.suffix == ".dist-info":
            return
        if any(map(path.is_relative_to, _PACKAGES + _SYSTEM)):
            return
        if path.is_relative_to(self._standard_library) and not self._is_installed(path):
            return
        status = path.stat()
        if (key := (path, status.st_size, status.st_ctime_ns)) not in self._read:
            self._read[key] = file_digest(path)

    def _is_installed(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._installed))

    def _name(self, path: Path) -> str:
        """From the nearest folder that Python imports from, so that it is the same on another machine."""
        root = next((parent for parent in path.parents if parent in self._roots), None)
        return (path.relative_to(root) if root else path).as_posix()


def _roots() -> set[Path]:
    return {Path(each).resolve() for each in (".", *sys.path)}


def _texts_in(source: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source.read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return set()
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _files_named(texts: set[str], source_folder: Path) -> Iterator[Path]:
    names = {form for text in texts if "\n" not in text for form in (text, text.lstrip("/"))}
    folders = {Path.cwd(), source_folder}
    # Unlike Path's, these tests take any text.
    folders |= {folder / name for folder in folders for name in names if os.path.isdir(folder / name)}  # noqa: PTH112
    yield from (folder / name for folder in folders for name in names if os.path.isfile(folder / name))  # noqa: PTH113
