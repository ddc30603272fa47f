"""Running independent tasks in this process, on several, or on a Dask cluster."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, Self, TypeVar

import cv2
from rich.console import Console
from rich.markup import escape
from rich.progress import track
from threadpoolctl import threadpool_limits

from hardware.errors import InputError, missing_extra

Task = TypeVar("Task")
Result = TypeVar("Result")
_AHEAD_PER_JOB = 2
_CLUSTER_TASKS_AHEAD = 256
_MAX_DEATHS_BEFORE_A_RESULT = 3
CONNECT_PATIENCE_S = 10

# Without this, glibc hands each frame-sized array back to the kernel, at a quarter of a worker's time.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, jobs: int = 1, scheduler: str | None = None) -> None:
        self._jobs, self._client = jobs, _connected(scheduler) if scheduler else None
        self._executor: Executor | None = None
        self._deaths: tuple[type[Exception], ...] = (BrokenExecutor,)
        self._barren_deaths = 0  # -1 once there has been a result
        if self._client:
            from distributed import KilledWorker

            self._deaths = (KilledWorker,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.close()
        elif self._executor:
            self._executor.shutdown(cancel_futures=True)

    def as_finished(
        self,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        if_fatal: Callable[[Task], Result] | None = None,
    ) -> Iterator[tuple[Task, Result]]:
        """If a worker dies, the tasks in hand run again; `if_fatal` answers for one that kills alone too."""
        if not self._client and not self._executor and min(self._jobs, len(tasks)) <= 1:
            yield from ((task, _single_threaded(work, task)) for task in tasks)
            return
        waiting, running = iter(tasks), dict[Future[Result], Task]()
        ahead = _CLUSTER_TASKS_AHEAD if self._client else _AHEAD_PER_JOB * self._jobs
        while running := running | {
            self._submit(work, t): t for t in itertools.islice(waiting, ahead - len(running))
        }:
            done = wait(running, return_when=FIRST_COMPLETED).done
            if any(isinstance(future.exception(), self._deaths) for future in done):
                done = wait(running).done
                self._executor = None
            for future in sorted(done, key=lambda future: future.exception() is not None):
                task = running.pop(future)
                died = isinstance(future.exception(), self._deaths)
                yield task, self._alone(work, task, if_fatal) if died else self._result(future)

    def in_order(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        early, numbers = dict[int, Result](), itertools.count()
        due = next(numbers)
        for (number, _), result in self.as_finished(partial(_on_second, work), list(enumerate(tasks))):
            early[number] = result
            while due in early:
                yield early.pop(due)
                due = next(numbers)

    def _alone(
        self, work: Callable[[Task], Result], task: Task, if_fatal: Callable[[Task], Result] | None
    ) -> Result:
        future = self._submit(work, task)
        if not isinstance(future.exception(), self._deaths):
            return self._result(future)
        self._executor, self._barren_deaths = None, self._barren_deaths + (self._barren_deaths >= 0)
        if if_fatal is None or self._barren_deaths > _MAX_DEATHS_BEFORE_A_RESULT:
            raise InputError("worker processes keep dying, perhaps for want of memory; try --jobs 1")
        return if_fatal(task)

    def _result(self, future: Future[Result]) -> Result:
        self._barren_deaths = -1
        return future.result()

    def _submit(self, work: Callable[[Task], Result], task: Task) -> Future[Result]:
        if self._executor is None and self._client:
            self._executor = self._client.get_executor(pure=False)
        elif self._executor is None:
            os.environ.update(_KEEP_FREED_MEMORY | dict(os.environ))
            self._executor = ProcessPoolExecutor(
                self._jobs, multiprocessing.get_context("spawn"), _start_worker
            )
        try:
            return self._executor.submit(_single_threaded, work, task)
        except BrokenExecutor:  # a worker died while the last result was being handled
            self._executor = None
            return self._submit(work, task)


def run_in_order(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, label: str
) -> Iterator[Result]:
    with Workers(jobs) as workers:
        yield from with_progress(workers.in_order(work, tasks), len(tasks), label)


def with_progress(results: Iterable[Result], total: int, label: str) -> Iterator[Result]:
    console = Console(stderr=True)
    quiet = total < 2 or not console.is_terminal
    for done, result in enumerate(
        track(results, escape(label), total, console=console, disable=quiet, transient=True), 1
    ):
        if quiet and total >= 100 and done % (total // 5) == 0:  # a log has no place for a bar
            console.print(f"{label}: {done} of {total}", markup=False, highlight=False)
        yield result


@cache
def use_one_thread() -> None:
    """Threads gain nothing on arrays this small, and their number must not change a result."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _single_threaded(work: Callable[[Task], Result], task: Task) -> Result:
    use_one_thread()
    return work(task)


def _on_second(work: Callable[[Task], Result], numbered: tuple[int, Task]) -> Result:
    return work(numbered[1])


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _connected(address: str) -> Any:
    if find_spec("distributed") is None:
        raise missing_extra("--scheduler", "cluster")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers: {error}") from error
    if not client.nthreads():
        Console(stderr=True).print(f"{address} has no workers yet; waiting for one", markup=False)
    return client
