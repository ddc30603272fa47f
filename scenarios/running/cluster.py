"""A Dask cluster, whose failures are told apart from those of the tasks."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Any

from eyeshine.hardware.support.errors import InputError, ResourceError, missing_extra
from eyeshine.scenarios.running.isolation import Returned
from eyeshine.scenarios.running.provenance import eyeshine_digest

CONNECT_PATIENCE_S = 10

_digest_as_loaded = cache(eyeshine_digest)  # a worker keeps the code that it began with, whatever is on disk


class Cluster:
    """It connects when the first task comes."""

    def __init__(self, address: str) -> None:
        if find_spec("distributed") is None:
            raise missing_extra("--scheduler", "cluster")
        self._address, self._digest = address, eyeshine_digest()

    def submit(self, call: Callable[[], Returned]) -> Future[Returned]:
        executor = self._client.get_executor(pure=False)
        with self._reporting_loss():
            return executor.submit(_with_same_code, self._digest, call)

    def result(self, future: Future[Returned]) -> Returned:
        with self._reporting_loss():
            return future.result()

    def close(self, on_each_worker: Callable[[], None]) -> None:
        if "_client" in vars(self):
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.run(on_each_worker, on_error="ignore")
            self._client.close()

    @cached_property
    def _client(self) -> Any:
        from distributed import Client

        try:
            client = Client(self._address, timeout=CONNECT_PATIENCE_S, set_as_default=False)
        except ValueError as error:
            raise InputError(f"--scheduler {self._address}: not a scheduler's address: {error}") from error
        except OSError as error:
            raise ResourceError(f"--scheduler {self._address}: no Dask scheduler answers: {error}") from error
        if not client.nthreads():
            print(f"{self._address} has no workers yet; waiting for one", file=sys.stderr)
        return client

    @contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker as error:
            raise ResourceError(f"--scheduler {self._address}: its workers keep dying") from error
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError) or self._client.status != "running":
                raise ResourceError(f"--scheduler {self._address}: the scheduler was lost") from error
            raise


def _with_same_code(digest: str, call: Callable[[], Returned]) -> Returned:
    if _digest_as_loaded() != digest:
        raise ResourceError("a Dask worker has other Eyeshine code or models; restart it with the same")
    return call()
