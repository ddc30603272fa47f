"""Parts of sentences."""

from collections.abc import Iterable


def listed(words: Iterable[str], last_by: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {last_by} {last}" if others else last
