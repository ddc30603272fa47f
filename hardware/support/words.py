"""Parts of sentences, and tables for a terminal."""

from collections.abc import Iterable, Sequence


def listed(words: Iterable[str], last_by: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {last_by} {last}" if others else last


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
