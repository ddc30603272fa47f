"""Finds the corners of a ChArUco board, which may be partly in view.

The markers show which dictionary they are from, how large they are and whether the board has the legacy
pattern of OpenCV before 4.6.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eyeshine.hardware.board import DICTIONARIES, Board, marker_dictionary
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.calibration.chessboard import are_corners, as_bytes, refined_corners
from eyeshine.pipeline.calibration.views import BoardView

MIN_MARKERS, MIN_CORNERS = 4, 6
MAX_MISS = 0.35  # of a marker from where its neighbour expects it, in squares
MIN_AGREEMENT = 0.85  # the share of neighbours that must lie as the layout says
_UNIT_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], np.float32)


@dataclass(frozen=True, eq=False)
class Markers:
    dictionary: str
    ids: Array
    corners_px: Array  # (markers, 4, 2), clockwise from each marker's top left


@dataclass(frozen=True, eq=False)
class Layout:
    squares: Array  # the middle of each marker's square, from the board's corner, in squares; NaN for a stray
    marker_share: float  # of a square's side
    is_legacy: bool


def find_markers(image: Array, dictionary: str | None) -> Markers | None:
    """Of the dictionary given, or else of the one that most markers belong to."""
    grey = as_bytes(image)
    parameters = cv2.aruco.DetectorParameters()
    parameters.minMarkerDistanceRate = 0.05  # or a marker is merged with the outline of its square
    for signed in (grey, 255 - grey):  # a heated board is a negative
        found = []
        for name in [dictionary] if dictionary else DICTIONARIES:
            corners, ids, _ = cv2.aruco.ArucoDetector(marker_dictionary(name), parameters).detectMarkers(
                signed
            )
            if len(corners) >= MIN_MARKERS:
                found.append(Markers(name, ids.ravel(), np.reshape(corners, (-1, 4, 2))))
        if found:
            return max(found, key=lambda markers: len(markers.ids))
    return None


def layout_of(markers: Markers, columns: int, rows: int, is_legacy: bool = False) -> Layout | None:
    """Where the markers lie on a board of so many squares, if their neighbours bear that out.

    The legacy pattern is taken only if it is known to hold, or explains more markers.
    """
    places = np.indices((rows, columns)).reshape(2, -1).T[:, ::-1]
    middles = markers.corners_px.mean(1)[None]
    # Where each marker sees the others, in its own sides.
    seen = np.array(
        [
            cv2.perspectiveTransform(middles, cv2.getPerspectiveTransform(own, _UNIT_SQUARE))[0]
            for own in markers.corners_px
        ]
    )
    layouts = []
    for legacy in (False,) if rows % 2 else (True,) if is_legacy else (False, True):
        light = places[places.sum(1) % 2 != legacy] + 0.5
        squares = np.vstack([light, [np.nan, np.nan]])[np.minimum(markers.ids, len(light))]
        offsets = squares - squares[:, None]
        adjacent = (np.abs(offsets) == 1).all(2)
        if adjacent.sum() < MIN_MARKERS or np.isnan(squares).mean() > 1 - MIN_AGREEMENT:
            continue
        share = float(np.median(2**0.5 / np.maximum(np.linalg.norm(seen[adjacent], axis=1), 1e-6)))
        agrees = adjacent & (np.linalg.norm(seen * share - offsets, axis=2) < MAX_MISS)
        if agrees.sum() >= MIN_AGREEMENT * adjacent.sum() and share < 1:
            layouts.append(Layout(np.where(agrees.any(1)[:, None], squares, np.nan), share, legacy))
    return min(layouts, key=lambda layout: np.isnan(layout.squares).sum(), default=None)


def find_charuco(image: Array, board: Board, markers: Markers) -> BoardView | None:
    """The corners that lie between two markers. Each is placed by those two alone, so any lens will do."""
    layout = layout_of(markers, board.columns, board.rows, board.is_legacy)
    if layout is None:
        return None
    share = board.marker_mm / board.spacing_mm if board.marker_mm else layout.marker_share
    ids, guesses, radii = [], [], []
    for index, corner in enumerate(board.steps + 1):
        beside = np.flatnonzero((np.abs(layout.squares - corner) == 0.5).all(1))
        if len(beside) == 2:
            on_board = (layout.squares[beside, None] - corner + share * _UNIT_SQUARE).reshape(-1, 2)
            in_image = markers.corners_px[beside].reshape(-1, 2)
            homography = cv2.findHomography(on_board, in_image)[0]
            if homography is not None:
                ids.append(index)
                guesses.append(homography[:2, 2] / homography[2, 2])
                radii.append(np.abs(in_image - guesses[-1]).max(1).min() - 1)  # short of the markers' edges
    if len(ids) < MIN_CORNERS:
        return None
    corners_px = refined_corners(image, np.array(guesses), np.array(radii))
    is_clear = are_corners(image, corners_px, np.array(radii))
    kept = np.array(ids)[is_clear]
    if len(kept) < MIN_CORNERS or not _spans_a_plane(board.steps[kept]):
        return None
    return BoardView(kept, corners_px[is_clear], is_legacy=layout.is_legacy)


def in_legacy_numbering(view: BoardView) -> BoardView:
    """With odd columns, part of a legacy board can pass for the present pattern, one column to the right."""
    return view if view.is_legacy else replace(view, ids=view.ids - 1, is_legacy=True)


def _spans_a_plane(steps: Array) -> bool:
    """Whether the corners fix a homography: they do not lie on a line, even with one left out."""
    rests = (np.delete(steps, index, 0) for index in range(len(steps)))
    return all(np.linalg.matrix_rank(rest - rest[0]) == 2 for rest in rests)
