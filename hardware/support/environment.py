"""Variables that a library reads as it starts, set for no longer than that."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Unless it finds this when it starts, onnxruntime keeps a device ID and reports to its maker.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1"}
_lock = threading.RLock()


@contextmanager
def with_variables(values: Mapping[str, str]) -> Iterator[None]:
    with _lock:
        before = {name: os.environ[name] for name in values if name in os.environ}
        os.environ.update(values)
        try:
            yield
        finally:
            for name in values:
                del os.environ[name]
            os.environ.update(before)
