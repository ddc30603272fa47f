"""A board as one camera saw it at one moment."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.board import Board
from eyeshine.hardware.support.arrays import Array


@dataclass(frozen=True, eq=False)
class BoardView:
    ids: Array  # indices into the board's points, ascending; only a ChArUco board may lack some
    points_px: Array  # corners, or the centres of ellipses
    edges_px: Array | None = None  # of circles: (circles, points, 2)
    is_legacy: bool = False  # whether it is numbered by ChArUco's legacy pattern

    def reordered(self, order: Array) -> "BoardView":
        """The same view under another numbering of a symmetric board."""
        if (order == np.arange(len(order))).all():
            return self
        edges_px = None if self.edges_px is None else self.edges_px[order]
        return BoardView(self.ids, self.points_px[order], edges_px)

    def distance_px(self, other: "BoardView", board: Board) -> float:
        """How far the board has moved between two views from one camera, however each is numbered."""
        _, own, others = np.intersect1d(self.ids, other.ids, return_indices=True)
        if not len(own):
            return np.inf
        shifts = [
            self.reordered(each.order).points_px[own] - other.points_px[others] for each in board.symmetries
        ]
        return float(np.linalg.norm(shifts, axis=2).mean(1).min())


Sightings = dict[tuple[int, str], BoardView]  # by view and camera
