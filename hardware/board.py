"""A flat calibration board, counted as OpenCV counts it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

BoardKind = Literal["circles", "chess", "charuco"]

MAX_POINTS = 1000
USUAL_MARKER_SHARE = 0.7  # of a square's side (assumed)
# OpenCV's dictionaries of markers. Its smaller ones are the beginnings of the first four.
DICTIONARIES = (
    "4X4_1000",
    "5X5_1000",
    "6X6_1000",
    "7X7_1000",
    "ARUCO_ORIGINAL",
    "ARUCO_MIP_36H12",
    "APRILTAG_36H11",
    "APRILTAG_36H10",
    "APRILTAG_25H9",
    "APRILTAG_16H5",
)


@dataclass(frozen=True)
class Board:
    """Columns and rows count circles, a chessboard's inner corners or a ChArUco board's squares."""

    columns: int
    rows: int
    asymmetric: bool = False  # odd rows are shifted; circles in a row are then two spacings apart
    spacing_mm: float = 1.0
    diameter_mm: float | None = None
    kind: BoardKind = "circles"
    dictionary: str | None = None  # of a ChArUco board's markers; None if it is to be detected
    marker_mm: float | None = None
    is_legacy: bool = False  # OpenCV before 4.6 began a ChArUco board of even rows with a marker

    @classmethod
    def parse(
        cls,
        grid: str,
        kind: BoardKind = "circles",
        asymmetric: bool = False,
        spacing_mm: float = 1.0,
        diameter_mm: float | None = None,
        dictionary: str | None = None,
        marker_mm: float | None = None,
        is_legacy: bool = False,
    ) -> "Board":
        counts = re.fullmatch(r"\s*(\d{1,4})\s*[x\u00d7*,]\s*(\d{1,4})\s*", grid.lower())
        if not counts or min(map(int, counts.groups())) < 3 or int(counts[1]) * int(counts[2]) > MAX_POINTS:
            raise InputError(
                f"--grid {grid}: expected COLUMNSxROWS such as 9x7, from 3x3 to {MAX_POINTS} in all"
            )
        for option, is_given, owner in (
            ("--asymmetric", asymmetric, "circles"),
            ("--diameter-mm", diameter_mm is not None, "circles"),
            ("--dictionary", dictionary is not None, "charuco"),
            ("--legacy-pattern", is_legacy, "charuco"),
            ("--marker-mm", marker_mm is not None, "charuco"),
        ):
            if is_given and kind != owner:
                raise InputError(f"{option}: is only for --board {owner}")
        if not 0 < spacing_mm < 1e4:
            raise InputError(f"--spacing-mm {spacing_mm:g}: must be above 0 and below 10,000")
        if diameter_mm is not None and not 0 < diameter_mm < spacing_mm * (2**0.5 if asymmetric else 1):
            raise InputError(
                f"--diameter-mm {diameter_mm:g}: circles of that size do not fit at that spacing"
            )
        if marker_mm is not None and not 0 < marker_mm < spacing_mm:
            raise InputError(f"--marker-mm {marker_mm:g}: markers of that size do not fit in the squares")
        columns, rows = int(counts[1]), int(counts[2])
        if dictionary is not None:
            dictionary = dictionary.upper().removeprefix("DICT_")
            if len(marker_dictionary(dictionary).bytesList) < columns * rows // 2:
                raise InputError(f"--dictionary {dictionary}: has too few markers for {grid} squares")
        return cls(columns, rows, asymmetric, spacing_mm, diameter_mm, kind, dictionary, marker_mm, is_legacy)

    @property
    def steps(self) -> Array:
        """The place of each circle or inner corner, row by row, in whole spacings."""
        across, down = np.subtract((self.columns, self.rows), int(self.kind == "charuco"))
        rows, columns = np.divmod(np.arange(across * down), across)
        return np.column_stack([2 * columns + rows % 2 if self.asymmetric else columns, rows])

    @property
    def points_mm(self) -> Array:
        """About the board's middle, in its plane z = 0."""
        return np.pad((self.steps - self.steps.mean(0)) * self.spacing_mm, ((0, 0), (0, 1)))

    @cached_property
    def symmetries(self) -> list["Symmetry"]:
        """The turns in its plane that leave the board's points where they were, starting with none."""
        places, found = self.points_mm[:, :2] @ (1, 1j), []
        for quarters in range(1 if self.kind == "charuco" else 4):  # markers tell every corner apart
            gaps_mm = np.abs(places[:, None] * 1j**quarters - places)
            if gaps_mm.min(1).max() < 1e-6 * self.spacing_mm:
                found.append(Symmetry(Transform.from_angles((0, 0, 90 * quarters)), gaps_mm.argmin(1)))
        return found

    def pattern(self, square_px: int) -> Array:
        """The squares of a chessboard or ChArUco board, 1 where they are dark, with no margin."""
        if self.kind == "chess":
            squares = 1.0 - np.indices((self.rows + 1, self.columns + 1)).sum(0) % 2
            return np.kron(squares, np.ones((square_px, square_px)))
        share = self.marker_mm / self.spacing_mm if self.marker_mm else USUAL_MARKER_SHARE
        dictionary = marker_dictionary(self.dictionary or DICTIONARIES[0])
        board = cv2.aruco.CharucoBoard((self.columns, self.rows), 1.0, share, dictionary)
        board.setLegacyPattern(self.is_legacy)
        return 1 - board.generateImage((self.columns * square_px, self.rows * square_px)) / 255


@dataclass(frozen=True, eq=False)
class Symmetry:
    turn: Transform
    order: Array  # the turn takes point i to the place of point order[i]


def marker_dictionary(name: str) -> Any:
    number = getattr(cv2.aruco, f"DICT_{name}", None)
    if number is None:
        raise InputError(f"--dictionary {name}: expected one of OpenCV's, such as 4X4_50 or APRILTAG_36H11")
    return cv2.aruco.getPredefinedDictionary(number)
