"""Libraries' threads gain nothing on arrays this small, and their number must not change a result."""

import threading
from collections.abc import Callable
from contextlib import ContextDecorator, ExitStack
from functools import cache

import cv2
import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be among those found)
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # finding them takes milliseconds


class _Limit(ContextDecorator):
    """A setting of the whole process, which the last thread to leave puts back as the first found it."""

    def __init__(self, impose: Callable[[], Callable[[], object]]) -> None:
        self._impose, self._lock, self._restorers = impose, threading.Lock(), list[Callable[[], object]]()

    def __enter__(self) -> None:
        with self._lock:
            self._restorers.append(self._impose())

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._restorers.pop()()


@_Limit
def one_blas_thread() -> Callable[[], object]:
    return _libraries().limit(limits=1, user_api="blas").restore_original_limits


@_Limit
def one_thread() -> Callable[[], object]:
    """For OpenCV too."""
    undoing = ExitStack()
    undoing.enter_context(one_blas_thread)
    if (threads := cv2.getNumThreads()) > 1:
        undoing.callback(cv2.setNumThreads, threads)
        cv2.setNumThreads(0)  # 1 would wait for its threads to end, which in a forked process is for ever
    return undoing.close
