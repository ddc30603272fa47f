"""Calls in worker processes, which may die or hang without harm to the caller."""

import math
import multiprocessing
import os
import re
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

import cv2
import loky
from threadpoolctl import threadpool_limits

from eyeshine.hardware.support.errors import ResourceError
from eyeshine.hardware.support.streams import GuardedStream

Result = TypeVar("Result")
START_TIMEOUT_S = 1800.0  # assumed: far more than importing and compiling take on a loaded machine
_IDLE_TIMEOUT_S = 600.0  # ends what a run that died left behind on a cluster

# Without this, glibc hands each frame-sized array back to the kernel, at a quarter of a worker's time.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


class WorkerLost(Exception):
    """The process died, or ran out of time and was killed."""


@dataclass
class _Processes:
    """Each executor has one process, so that a death is laid to the right call and disturbs no other."""

    idle: list[loky.ProcessPoolExecutor] = field(default_factory=list)
    busy: set[loky.ProcessPoolExecutor] = field(default_factory=set)
    is_closed: bool = False


_processes: dict[str, _Processes] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Isolation:
    """One run's processes: as many as it has calls at once.

    It can be sent to another machine, where it starts processes of its own. No two runs share a process,
    so each run loads code as it is now.
    """

    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def call(
        self, work: Callable[[], Result], timeout_s: float | None = None, prepare: Callable[[], object] = int
    ) -> Result:
        """`prepare` runs first in the same process, and its time is not counted."""
        executor, is_sound = self._take(), True
        try:
            try:
                _result(executor, prepare, START_TIMEOUT_S)
            except WorkerLost as lost:
                is_sound = False
                raise ResourceError(f"a worker could not start: {lost}") from lost
            return _result(executor, work, timeout_s)
        except WorkerLost:
            is_sound = False
            raise
        finally:
            self._release(executor, is_sound)

    def close(self) -> None:
        with _lock:
            own = _processes.setdefault(self.run_id, _Processes())
            executors = [*own.idle, *own.busy]
            own.idle, own.busy, own.is_closed = [], set(), True
        for executor in executors:
            executor.shutdown(kill_workers=True)

    def _take(self) -> loky.ProcessPoolExecutor:
        with _lock:
            own = _processes.setdefault(self.run_id, _Processes())
            if own.is_closed:
                raise ResourceError("the run has ended")
            executor = own.idle.pop() if own.idle else _new_executor()
            own.busy.add(executor)
        return executor

    def _release(self, executor: loky.ProcessPoolExecutor, is_sound: bool) -> None:
        with _lock:
            own = _processes[self.run_id]
            if own.is_closed:
                return
            own.busy.remove(executor)
            if is_sound:
                own.idle.append(executor)
                return
        executor.shutdown(kill_workers=True)


@cache
def use_one_thread() -> None:
    """Threads gain nothing on arrays this small, and their number must not change a result."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _result(
    executor: loky.ProcessPoolExecutor, work: Callable[[], Result], timeout_s: float | None
) -> Result:
    try:
        future = executor.submit(work)
        if not wait([future], timeout_s).done:
            raise WorkerLost(f"no answer within {timeout_s:g} s")
        return future.result()
    except loky.process_executor.TerminatedWorkerError as error:
        cause = re.search(r"exit codes of the workers are \{(.+?)\}", str(error))
        raise WorkerLost("the worker process died" + (f" with {cause[1]}" if cause else "")) from error


def _new_executor() -> loky.ProcessPoolExecutor:
    multiprocessing.current_process().daemon = False  # Dask's workers are daemons, which may have no children
    return loky.ProcessPoolExecutor(
        1,
        timeout=_IDLE_TIMEOUT_S,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env={name: value for name, value in _KEEP_FREED_MEMORY.items() if name not in os.environ},
    )


def _start_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.dup2(2, 1)  # standard output is for --json, whatever native code prints
    sys.stdout = sys.stderr = GuardedStream(sys.stderr)
    # loky takes growth by 300 MB for a leak, and would restart a worker whenever it loads a large model.
    loky.process_executor._MEMORY_LEAK_CHECK_DELAY = math.inf
    threading.Thread(target=_end_with_parent, args=(parent_id,), daemon=True).start()
    use_one_thread()


def _end_with_parent(parent_id: int) -> None:
    while os.getppid() == parent_id:
        time.sleep(1)
    os._exit(1)
