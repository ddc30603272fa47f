"""Pipelines in Python: the built-in methods, and a user's factory."""

import sys
import traceback
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.machinery import PathFinder
from operator import methodcaller
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.support.errors import InputError, ResourceError
from eyeshine.pipeline.api import Method, Pipeline, create_pipeline, flash_policy
from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.running.checking import BadAnswer, checked_registration
from eyeshine.scenarios.running.isolation import (
    START_TIMEOUT_S,
    Isolation,
    Returned,
    TimedOut,
    Worker,
    WorkerLost,
)
from eyeshine.scenarios.running.provenance import Provenance, SourceWatch
from eyeshine.scenarios.running.under_test import CALL_TIMEOUT_S, PipelineUnderTest, Session, TimeLimit


class PythonPipeline(PipelineUnderTest):
    @property
    def arguments(self) -> list[str]:
        return ["--method" if self.method else "--pipeline", self.name]

    @abstractmethod
    def create(self, calibration: Calibration) -> Pipeline: ...

    @abstractmethod
    def is_to_blame(self, error: BaseException) -> bool: ...

    def provenance(self) -> Provenance:
        """In the process that it runs in: what it has read so far, beside Eyeshine's own files."""
        return Provenance()

    @contextmanager
    def started(
        self, calibration: Calibration, isolation: Isolation, captures: int | None = None
    ) -> Iterator[Session]:
        """A user's code, and any pipeline with a time limit, runs in a process of its own."""
        with isolation.lent() if self.timeout_s or not self.method else nullcontext() as worker:
            yield _PythonSession(self, calibration, worker, TimeLimit.of(self.timeout_s, captures))


class BuiltInMethod(PythonPipeline):
    @property
    def method(self) -> Method:
        return cast(Method, self.name)

    def create(self, calibration: Calibration) -> Pipeline:
        return create_pipeline(calibration, self.method)

    def is_to_blame(self, error: BaseException) -> bool:
        """Whether the pipeline's code raised it, and not for want of a model, a library or memory."""
        packages = [
            frame.f_globals.get("__package__") or "" for frame, _ in traceback.walk_tb(error.__traceback__)
        ]
        return (
            isinstance(error, Exception)
            and not isinstance(error, InputError | ResourceError | ImportError | MemoryError)
            and any("pipeline" in package.split(".") for package in packages)
        )


class PythonFactory(PythonPipeline):
    """A user's module:factory."""

    def create(self, calibration: Calibration) -> Pipeline:
        return _Checked(_imported(self.name)(calibration))

    def is_to_blame(self, error: BaseException) -> bool:
        return True  # a worker takes no Ctrl-C, so even a KeyboardInterrupt is the pipeline's own

    def check_loads(self, isolation: Isolation) -> Provenance:
        timeout_s = self.timeout_s or CALL_TIMEOUT_S
        try:
            with isolation.lent() as worker:
                return worker.call(self._loaded, timeout_s)
        except WorkerLost as lost:
            raise InputError(
                f"--pipeline {self.name}: cannot be loaded: {_why_lost(lost, timeout_s)}"
            ) from lost

    def provenance(self) -> Provenance:
        return Provenance(None, _watch().sources(_package_of(self.name)), _watch().environment())

    def _loaded(self) -> Provenance:
        try:
            factory = _imported(self.name)
        except BaseException as error:  # it is the user's code that runs
            raise InputError(f"--pipeline {self.name}: cannot be loaded: {described(error)}") from None
        if not callable(factory):
            raise InputError(f"--pipeline {self.name}: is not a class or function")
        path = _file_of(self.name.partition(":")[0])
        return Provenance(str(path), _watch().source_at(path)) if path else Provenance()


class _PythonSession(Session):
    def __init__(
        self, tested: PythonPipeline, calibration: Calibration, worker: Worker | None, limit: TimeLimit
    ) -> None:
        self.method, self._worker, self._held, self._limit = tested.method, worker, _Held(tested), limit
        self._call(methodcaller("start", calibration), None, self._held)

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return self._call(methodcaller("should_flash", earlier, latest), False)

    def register(self, capture: Capture, number: int) -> Registration:
        return self._call(methodcaller("register", capture), Registration([]))

    def provenance(self) -> Provenance:
        """Reading the files is no part of the pipeline's time."""
        with suppress(WorkerLost):
            if self._worker and not self.error:
                return self._worker.call(self._held.tested.provenance, START_TIMEOUT_S)
        return Provenance()

    def _call(
        self, call: Callable[["_Held"], Returned], otherwise: Returned, new: "_Held | None" = None
    ) -> Returned:
        if self.error:
            return otherwise
        if self._worker is None:
            result, self.error = self._held.guarded(call)
        else:
            left_s = self._limit.left_s(self._worker.spent_s)
            try:
                result, self.error = self._worker.call(partial(_in_worker, call, new), left_s)
            except WorkerLost as lost:
                result, self.error = None, _why_lost(lost, self._limit.whole_s)
        return otherwise if self.error else result


@dataclass
class _Held:
    """The pipeline itself, in whichever process."""

    tested: PythonPipeline
    pipeline: Any = None

    def start(self, calibration: Calibration) -> None:
        self.pipeline = self.tested.create(calibration)

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return bool(flash_policy(self.pipeline)(earlier, latest))

    def register(self, capture: Capture) -> Registration:
        return self.pipeline.register(capture)

    def guarded(self, call: Callable[["_Held"], Any]) -> tuple[Any, str | None]:
        try:
            return call(self), None
        except BaseException as error:
            if not self.tested.is_to_blame(error):
                raise
            return None, described(error)


class _Checked:
    def __init__(self, pipeline: Any) -> None:
        self._pipeline, self.should_flash = pipeline, flash_policy(pipeline)

    def register(self, capture: Capture) -> Registration:
        return checked_registration(self._pipeline.register(capture), capture.sources)


_held: deque[_Held] = deque(maxlen=1)  # in a worker
_watch = cache(SourceWatch)


def _in_worker(call: Callable[[_Held], Any], new: _Held | None) -> tuple[Any, str | None]:
    _held.extend([new] if new else [])
    return _held[0].guarded(call)


def _why_lost(lost: WorkerLost, timeout_s: float) -> str:
    return f"no answer within {timeout_s:g} s" if isinstance(lost, TimedOut) else str(lost)


def described(error: BaseException) -> str:
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if Path(frame.filename).parent != Path(__file__).parent]
    is_theirs = (
        frames
        and not isinstance(error, ImportError | SyntaxError | BadAnswer)
        and "pkgutil" not in frames[-1].filename
    )
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if is_theirs else ""
    kind = "the result is unsound" if isinstance(error, BadAnswer) else type(error).__name__
    return f"{kind}: {error!s:.300}{place}".encode(errors="backslashreplace").decode()


@cache
def _imported(name: str) -> Any:
    """As with `python -m`, a module in the working folder comes before any other."""
    _watch()
    sys.path.insert(0, str(Path.cwd()))
    package = _package_of(name)
    spec = PathFinder.find_spec(package, [str(Path.cwd())])
    if package in sys.modules and spec and spec.origin and _file_of(package) != Path(spec.origin).resolve():
        raise ImportError(f"{spec.origin} has the name of a module that Eyeshine has loaded; rename it")
    return resolve_name(name)


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).resolve() if file else None


def _package_of(name: str) -> str:
    return name.partition(":")[0].partition(".")[0]
