"""Running independent tasks in this process, on several, or on a Dask cluster."""

import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property, partial
from typing import Self, TypeVar

from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.threads import one_thread
from eyeshine.scenarios.running.cluster import Cluster
from eyeshine.scenarios.running.isolation import Isolation, Returned

Task = TypeVar("Task")
_AHEAD_PER_JOB = 2
CLUSTER_TASKS_AHEAD, _CLUSTER_IDLE_S = 256, 600.0


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, jobs: int = 1, scheduler: str | None = None) -> None:
        self.isolation, self.jobs = Isolation(_CLUSTER_IDLE_S if scheduler else None), jobs
        self.cluster = Cluster(scheduler) if scheduler else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.isolation.close()
        self._threads.shutdown(cancel_futures=True)
        if self.cluster:
            self.cluster.close(self.isolation.close)

    def as_finished(
        self, work: Callable[[Task], Returned], tasks: Sequence[Task], most_ahead: int = CLUSTER_TASKS_AHEAD
    ) -> Iterator[tuple[Task, Returned]]:
        """`most_ahead` bounds the results that a cluster holds at once."""
        if not self.cluster and min(self.jobs, len(tasks)) <= 1:
            yield from ((task, _single_threaded(work, task)) for task in tasks)
            return
        waiting, running = iter(tasks), dict[Future[Returned], Task]()
        ahead = most_ahead if self.cluster else _AHEAD_PER_JOB * self.jobs
        while running := running | {
            self.submit(partial(_single_threaded, work, task)): task
            for task in itertools.islice(waiting, ahead - len(running))
        }:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), self.cluster.result(future) if self.cluster else future.result()

    def in_order(
        self, work: Callable[[Task], Returned], tasks: Sequence[Task], most_ahead: int = CLUSTER_TASKS_AHEAD
    ) -> Iterator[Returned]:
        early, due = dict[int, Returned](), 0
        for (number, _), result in self.as_finished(
            partial(_on_second, work), list(enumerate(tasks)), most_ahead
        ):
            early[number] = result
            while due in early:
                yield early.pop(due)
                due += 1

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.jobs)

    def submit(self, call: Callable[[], Returned]) -> Future[Returned]:
        return self.cluster.submit(call) if self.cluster else self._threads.submit(self.isolation.call, call)


def run_in_order(
    work: Callable[[Task], Returned], tasks: Sequence[Task], jobs: int, label: str
) -> Iterator[Returned]:
    with Workers(jobs) as workers:
        yield from with_progress(workers.in_order(work, tasks), len(tasks), label)


def with_progress(results: Iterable[Returned], total: int, label: str) -> Iterator[Returned]:
    if total > 1 and sys.stderr.isatty():
        from rich import console, markup, progress  # its import draws from the caller's `random`

        bar = console.Console(stderr=True)
        yield from progress.track(results, markup.escape(label), total, console=bar, transient=True)
        return
    for done, result in enumerate(results, 1):
        if total >= 100 and done % (total // 5) == 0:  # a log has no place for a bar
            print(f"{label}: {done} of {total}", file=sys.stderr)
        yield result


def _single_threaded(work: Callable[[Task], Returned], task: Task) -> Returned:
    with one_thread:
        return work(task)


def _on_second(work: Callable[[Task], Returned], numbered: tuple[int, Task]) -> Returned:
    return work(numbered[1])


def parse_shard(shard: str | None) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", shard or "1/1")
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {shard}: expected I/N, with I from 1 to N")
    return int(found[1]), int(found[2])
