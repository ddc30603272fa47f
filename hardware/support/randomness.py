"""Every random draw comes from a stream that is named for its purpose."""

import zlib

import numpy as np


def random_stream(*names: int | str) -> np.random.Generator:
    """A generator that depends on these names alone, so that one draw never shifts another."""
    words = [zlib.crc32(name.encode()) if isinstance(name, str) else name for name in names]
    return np.random.default_rng([len(words), *words])
