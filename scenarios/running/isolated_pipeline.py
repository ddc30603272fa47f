"""A pipeline that lives in a worker process and is fed one capture at a time, so that it may die or hang."""

import uuid
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import TypeVar

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.running.isolation import Isolation, WorkerLost
from eyeshine.scenarios.running.own_pipeline import GuardedPipeline, check_loads, pipeline_named

CALL_TIMEOUT_S = 300.0  # allows for a large model to load on a busy machine (assumed)
MAX_CALL_TIMEOUT_S = 1e6

Result = TypeVar("Result")
_held: dict[
    tuple[str, ...], tuple[str, GuardedPipeline]
] = {}  # in the worker: the latest for each set of cameras


class IsolatedPipeline:
    """Like a GuardedPipeline, it gives no more faces after an error. Call it from one thread."""

    def __init__(
        self, name: str, calibration: Calibration, isolation: Isolation, timeout_s: float | None
    ) -> None:
        self.error: str | None = None
        self._in_worker = partial(_called, name, calibration, uuid.uuid4().hex)
        self._isolation, self._timeout_s = isolation, timeout_s or CALL_TIMEOUT_S

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return self._call(methodcaller("should_flash", earlier, latest), False)

    def register(self, capture: Capture) -> Registration:
        return self._call(methodcaller("register", capture), Registration([]))

    def _call(self, call: Callable[[GuardedPipeline], Result], otherwise: Result) -> Result:
        if self.error:
            return otherwise
        try:
            result, self.error = self._isolation.call(
                partial(self._in_worker, call), self._timeout_s, _prepare
            )
        except WorkerLost as lost:
            result, self.error = otherwise, str(lost)
        return result


def check_timeout(timeout_s: float | None) -> None:
    if timeout_s is not None and not 0 < timeout_s <= MAX_CALL_TIMEOUT_S:
        raise InputError(f"--case-timeout: must be above 0 and at most {MAX_CALL_TIMEOUT_S:,.0f} seconds")


def check_own_pipeline(name: str, isolation: Isolation, timeout_s: float | None) -> Path | None:
    """Returns the file of its module."""
    if ":" not in name:
        raise InputError(f"--pipeline {name}: expected module:factory")
    try:
        return isolation.call(partial(check_loads, name), timeout_s or CALL_TIMEOUT_S, _prepare)
    except WorkerLost as lost:
        raise InputError(f"--pipeline {name}: cannot be loaded: {lost}") from lost


def _prepare() -> None:
    """Finding this function imports Eyeshine in the worker, which must not count as the pipeline's time."""


def _called(
    name: str, calibration: Calibration, identity: str, call: Callable[[GuardedPipeline], Result]
) -> tuple[Result, str | None]:
    cameras = tuple(calibration.cameras)
    if cameras not in _held or _held[cameras][0] != identity:
        _held[cameras] = identity, pipeline_named(name, calibration)
    pipeline = _held[cameras][1]
    return call(pipeline), pipeline.error
