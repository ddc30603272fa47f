"""A flat board of circles, counted as OpenCV counts them."""

import re
from dataclasses import dataclass

import numpy as np

from hardware.errors import InputError
from hardware.geometry import Array

MAX_CIRCLES = 1000


@dataclass(frozen=True)
class Board:
    columns: int
    rows: int
    asymmetric: bool = False  # odd rows are shifted; circles in a row are then two spacings apart
    spacing_mm: float = 1.0
    diameter_mm: float | None = None

    @classmethod
    def parse(
        cls, grid: str, asymmetric: bool, spacing_mm: float = 1.0, diameter_mm: float | None = None
    ) -> "Board":
        counts = re.fullmatch(r"\s*(\d{1,4})\s*[x\u00d7*,]\s*(\d{1,4})\s*", grid.lower())
        if not counts or min(map(int, counts.groups())) < 3 or int(counts[1]) * int(counts[2]) > MAX_CIRCLES:
            raise InputError(
                f"--grid {grid}: expected COLUMNSxROWS such as 9x7, from 3x3 to {MAX_CIRCLES} circles"
            )
        if not 0 < spacing_mm < 1e4:
            raise InputError(f"--spacing-mm {spacing_mm:g}: must be above 0 and below 10,000")
        if diameter_mm is not None and not 0 < diameter_mm < spacing_mm * (2**0.5 if asymmetric else 1):
            raise InputError(
                f"--diameter-mm {diameter_mm:g}: circles of that size do not fit at that spacing"
            )
        return cls(int(counts[1]), int(counts[2]), asymmetric, spacing_mm, diameter_mm)

    @property
    def steps(self) -> Array:
        """Each circle's place, row by row, in whole spacings."""
        rows, columns = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return np.column_stack([2 * columns + rows % 2 if self.asymmetric else columns, rows])

    @property
    def points_mm(self) -> Array:
        """About the board's middle, in its plane z = 0."""
        return np.pad((self.steps - self.steps.mean(0)) * self.spacing_mm, ((0, 0), (0, 1)))
