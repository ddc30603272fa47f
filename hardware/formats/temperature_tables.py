"""A thermal image that a camera's software has exported as a table of temperatures."""

from collections import Counter
from pathlib import Path

import numpy as np

from eyeshine.hardware.formats.tables import Table, TableRow, as_number
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

MIN_SIDE = 16


def read_temperature_table(path: Path) -> Array:
    """Notes above and below the table are left out, and so are the labels of its rows and columns."""
    table = Table.read(path)
    rows = [row for row in table.rows() if len(row.cells) >= MIN_SIDE and not row.is_comment]
    while rows and _is_heading(rows[0]):
        rows.pop(0)
    if len(rows) < MIN_SIDE:
        raise InputError(f"{path}: not a table of {MIN_SIDE}x{MIN_SIDE} or more temperatures")
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        # An empty cell at a row's end is a dead pixel, if its separator is there.
        is_padded = table.lines[row.line - 1].count(table.separator) >= width - 1
        if len(row.cells) > width or (len(row.cells) < width and not is_padded):
            raise table.error(row, f"has {len(row.cells)} values, and most rows have {width}")
    first = 1 if _are_labels([row.cells[0] for row in rows]) else 0
    columns = range(first, width)
    return np.array([[table.number(row, each, f"column {each + 1}") for each in columns] for row in rows])


def _is_heading(row: TableRow) -> bool:
    values = [as_number(cell) for cell in row.cells[1:]]
    return 2 * values.count(None) > len(values) or _counts_up(values)


def _are_labels(cells: list[str]) -> bool:
    """FLIR's software writes `Frame 1` before the first row, and nothing before the others."""
    values = [as_number(cell) for cell in cells]
    return _counts_up(values) or all(value is None or np.isnan(value) for value in values)


def _counts_up(values: list[float | None]) -> bool:
    return any(values == list(range(start, start + len(values))) for start in (0, 1, 2))
