"""Running independent tasks on several processes, in order, with a progress bar."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

import cv2
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

Task = TypeVar("Task")
Result = TypeVar("Result")
_AHEAD_PER_JOB = 8

# Without this, glibc hands each frame-sized array back to the kernel, at a quarter of a worker's time.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_in_order(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, label: str
) -> Iterator[Result]:
    console = Console(stderr=True)
    quiet = len(tasks) < 2 or not console.is_terminal
    results = _results(work, tasks, min(jobs, len(tasks)))
    for done, result in enumerate(
        track(results, label, len(tasks), console=console, disable=quiet, transient=True), 1
    ):
        if quiet and len(tasks) >= 100 and done % (len(tasks) // 5) == 0:  # a log has no place for a bar
            console.print(f"{label}: {done} of {len(tasks)}", markup=False, highlight=False)
        yield result


def _results(work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int) -> Iterator[Result]:
    if jobs <= 1:
        use_one_thread()
        yield from map(work, tasks)
        return
    for name, value in _KEEP_FREED_MEMORY.items():
        os.environ.setdefault(name, value)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (work,))
    try:
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            pending.append(pool.submit(_work_on, task))
            if len(pending) > _AHEAD_PER_JOB * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


_work: list[Callable[[Any], Any]] = []  # in a worker: sent once, not with each task


def _start_worker(work: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    use_one_thread()
    _work.append(work)


def _work_on(task: Any) -> Any:
    return _work[0](task)


def use_one_thread() -> None:
    """Threads gain nothing on arrays this small, and their number must not change a result."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
