"""Spreads one long stream over several processes, by rendering the frames that its cameras will ask for next.

The sequencer and the sensors stay in one process, so the frames are the same as without this.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import ResourceError
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.scenarios.running.isolation import Isolation, WorkerLost
from eyeshine.twin.rendering.renderers import RendererName
from eyeshine.twin.world import TIME_DIGITS, World

MIN_CAPTURES = 60  # fewer are over before a worker has started
_AHEAD_PER_JOB = 2

_Times = tuple[float, ...]


@dataclass(frozen=True)
class _Pool:
    threads: ThreadPoolExecutor
    isolation: Isolation
    jobs: int

    def submit(self, work: Callable[[], Array]) -> Future[Array]:
        return self.threads.submit(lambda: self.isolation.call(work))


_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)
_worlds: dict[tuple[int, int], World] = {}  # in a worker: the latest, by its case's seed and index


@contextmanager
def rendering_ahead(jobs: int) -> Iterator[None]:
    """Within this, long streams use that many processes."""
    with ThreadPoolExecutor(jobs) as threads, closing(Isolation()) as isolation:
        token = _pool.set(_Pool(threads, isolation, jobs) if jobs > 1 else None)
        try:
            yield
            threads.shutdown(cancel_futures=True)  # a worker that is killed at work makes loky warn
        finally:
            _pool.reset(token)


def ahead_if_worthwhile(case: Case, world: World) -> World:
    pool, is_still = _pool.get(), all(person.movement.is_still for person in world.people)
    return (
        world
        if pool is None or is_still or case.sequence.captures < MIN_CAPTURES
        else _Ahead(case, world, pool)
    )


@dataclass
class _Requests:
    """For one camera's image under one set of lights."""

    latest: _Times | None = None
    step_s: float = np.nan
    expected: dict[_Times, Future[Array]] = field(default_factory=dict)


class _Ahead(World):
    def __init__(self, case: Case, world: World, pool: _Pool) -> None:
        vars(self).update(vars(world))
        self._case, self._world, self._pool = case, world, pool
        self._requests: dict[tuple[object, ...], _Requests] = {}

    def nir_radiance(
        self, name: str, lights: tuple[str, ...], has_room_light: bool, start_s: float, end_s: float
    ) -> Array:
        return self._image(World.nir_radiance, (name, lights, has_room_light), (start_s, end_s))

    def thermal_radiance(self, name: str, time_s: float) -> Array:
        return self._image(World.thermal_radiance, (name,), (time_s,))

    def _image(self, render: Callable[..., Array], what: tuple[object, ...], times_s: _Times) -> Array:
        """Once two steps in time have been equal, more of the same are expected."""
        own, pool = self._requests.setdefault(what, _Requests()), self._pool
        ready = own.expected.pop(_key(times_s), None)
        steps_s = np.subtract(times_s, own.latest or np.nan)
        count = _AHEAD_PER_JOB * pool.jobs if np.abs(steps_s - own.step_s).max() < 10.0**-TIME_DIGITS else 0
        own.latest, own.step_s = times_s, float(steps_s[0])
        coming = [_key(times_s + ahead * steps_s) for ahead in range(1, count + 1)]
        for key in own.expected.keys() - coming:
            own.expected.pop(key).cancel()
        for key in (key for key in coming if key not in own.expected):
            own.expected[key] = pool.submit(
                partial(_in_worker, self._case, self.renderer, render, *what, *key)
            )
        try:
            return ready.result() if ready else render(self._world, *what, *times_s)
        except WorkerLost as lost:
            raise ResourceError(f"{lost}, perhaps for want of memory; try fewer --jobs") from lost


def _key(times_s: _Times | Array) -> _Times:
    return tuple(round(float(time_s), TIME_DIGITS) for time_s in times_s)


def _in_worker(case: Case, renderer: RendererName, render: Callable[..., Array], *arguments: object) -> Array:
    if (key := (case.seed, case.index)) not in _worlds:
        _worlds.clear()
        _worlds[key] = case.world(renderer)
    return render(_worlds[key], *arguments)
