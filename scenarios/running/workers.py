"""Running independent tasks in this process, on several, or on a Dask cluster."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property, partial
from typing import Self, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

from eyeshine.hardware.support.errors import ResourceError
from eyeshine.scenarios.running.cluster import Cluster
from eyeshine.scenarios.running.isolation import Isolation, WorkerLost, use_one_thread

Task = TypeVar("Task")
Result = TypeVar("Result")
_AHEAD_PER_JOB = 2
_CLUSTER_TASKS_AHEAD = 256


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, jobs: int = 1, scheduler: str | None = None, tasks_isolate: bool = False) -> None:
        """With `tasks_isolate`, the tasks send their heavy work to `isolation` themselves, so threads do."""
        self.isolation = Isolation()
        self._jobs, self._tasks_isolate = jobs, tasks_isolate
        self._cluster = Cluster(scheduler) if scheduler else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.isolation.close()
        self._threads.shutdown(cancel_futures=True)
        if self._cluster:
            self._cluster.close(self.isolation.close)

    def as_finished(
        self, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[tuple[Task, Result]]:
        if not self._cluster and min(self._jobs, len(tasks)) <= 1:
            yield from ((task, _single_threaded(work, task)) for task in tasks)
            return
        waiting, running = iter(tasks), dict[Future[Result], Task]()
        ahead = _CLUSTER_TASKS_AHEAD if self._cluster else _AHEAD_PER_JOB * self._jobs
        while running := running | {
            self._submit(partial(_single_threaded, work, task)): task
            for task in itertools.islice(waiting, ahead - len(running))
        }:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), self._cluster.result(future) if self._cluster else future.result()

    def in_order(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        early, numbers = dict[int, Result](), itertools.count()
        due = next(numbers)
        for (number, _), result in self.as_finished(partial(_on_second, work), list(enumerate(tasks))):
            early[number] = result
            while due in early:
                yield early.pop(due)
                due = next(numbers)

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._jobs)

    def _submit(self, call: Callable[[], Result]) -> Future[Result]:
        if self._cluster:
            return self._cluster.submit(call)
        return self._threads.submit(call if self._tasks_isolate else partial(self._in_a_process, call))

    def _in_a_process(self, call: Callable[[], Result]) -> Result:
        try:
            return self.isolation.call(call)
        except WorkerLost as lost:
            raise ResourceError(f"{lost}, perhaps for want of memory; try fewer --jobs") from lost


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


def _single_threaded(work: Callable[[Task], Result], task: Task) -> Result:
    use_one_thread()
    return work(task)


def _on_second(work: Callable[[Task], Result], numbered: tuple[int, Task]) -> Result:
    return work(numbered[1])
