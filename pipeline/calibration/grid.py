"""Finds a board of circles among blobs by growing a lattice, which bends with perspective and the lens."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from eyeshine.hardware.board import MAX_POINTS, Board
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.calibration.circles import Blob, circle_through, dark_blobs, edge_points_px
from eyeshine.pipeline.calibration.views import BoardView

MAX_MISS = 0.3  # from where a neighbour is expected, as a share of the step to it
MAX_SIZE_RATIO = 1.7  # between neighbours
MAX_STRIDE_RATIO = 1.25  # from one step to the next, so that a misjudged radius cannot skip a circle
MAX_SEEDS = 120
_STEPS = (1, -1, 1j, -1j)  # places on the lattice are complex numbers
# Every way in which a lattice's two short steps may lie against the board's.
_CHANGES_OF_BASIS = [
    m
    for m in np.reshape(list(itertools.product(range(-2, 3), repeat=4)), (-1, 2, 2))
    if abs(round(np.linalg.det(m))) == 1
]


def find_circles(image: Array, board: Board) -> BoardView | None:
    """Of the orders that the board's symmetry allows, the one whose rows run most nearly left to right."""
    for signed in (image, -image):
        blobs = dark_blobs(signed)
        if len(blobs) < len(board.steps):
            continue
        centres = np.array([blob.centre_px for blob in blobs])
        tree = KDTree(centres)
        for seed in range(min(len(blobs), MAX_SEEDS)):
            orders = _placements(_grown(seed, blobs, tree, 2 * len(board.steps)), board, centres)
            if orders:
                order = max(orders, key=lambda order: centres[order, 0] @ board.points_mm[:, 0])
                edges = np.array([edge_points_px(signed, blobs[index]) for index in order])
                fitted = np.array([_centre(blobs[i], own) for i, own in zip(order, edges, strict=True)])
                return BoardView(np.arange(len(order)), fitted, edges)
    return None


def largest_lattice(image: Array) -> int:
    """How many circles lie on one lattice, whatever its shape."""
    largest = 0
    for signed in (image, -image):
        if len(blobs := dark_blobs(signed)) >= 3:
            tree = KDTree([blob.centre_px for blob in blobs])
            sizes = [len(_grown(seed, blobs, tree, MAX_POINTS)) for seed in range(min(len(blobs), 8))]
            largest = max(largest, *sizes)
    return largest


def _centre(blob: Blob, edges_px: Array) -> Array:
    on_circle = (edges_px - blob.centre_px) @ np.linalg.inv(blob.axes_px).T
    return blob.centre_px + blob.axes_px @ circle_through(on_circle)[0]


def _grown(seed: int, blobs: list[Blob], tree: KDTree, most: int) -> dict[complex, int]:
    """The blob at each place of the lattice through a seed and its two nearest neighbours."""

    def alike(first: int, second: int) -> bool:
        return abs(np.log(blobs[first].radius_px / blobs[second].radius_px)) < np.log(MAX_SIZE_RATIO)

    def is_free(index: int) -> bool:
        """Circles never overlap, so a blob on top of one in the lattice is that circle again."""
        gaps_px = np.linalg.norm(tree.data[list(lattice.values())] - tree.data[index], axis=1)
        return bool(gaps_px.min() > 0.5 * blobs[index].radius_px)

    near = [
        index for index in tree.query(blobs[seed].centre_px, min(16, len(blobs)))[1][1:] if alike(seed, index)
    ]
    # The seed's own ellipse says how the board is foreshortened there.
    offsets = {
        index: np.linalg.solve(blobs[seed].axes_px, tree.data[index] - tree.data[seed]) @ (1, 1j)
        for index in near
    }
    near = sorted(
        (index for index in near if abs(offsets[index]) > 1.8), key=lambda index: abs(offsets[index])
    )
    across = [index for index in near[1:] if abs(np.sin(np.angle(offsets[index] / offsets[near[0]]))) > 0.8]
    if not across:
        return {}
    lattice, waiting = {0j: seed, 1 + 0j: near[0], 1j: across[0]}, [0j, 1 + 0j, 1j]
    while waiting and len(lattice) < most:
        place = waiting.pop(0)
        for step in _STEPS:
            stride = None if place + step in lattice else _stride(place, step, lattice, blobs)
            if stride is not None:
                miss, index = tree.query(tree.data[lattice[place]] + stride)
                if (
                    miss < MAX_MISS * np.linalg.norm(stride)
                    and alike(lattice[place], index)
                    and is_free(index)
                ):
                    lattice[place + step] = index
                    waiting.append(place + step)
    return lattice


def _stride(place: complex, step: complex, lattice: dict[complex, int], blobs: list[Blob]) -> Array | None:
    """A step in pixels, from the same step taken beside or before, scaled as the circles are."""
    here, strides = blobs[lattice[place]], []
    for start in (place - step, place + 1j * step, place - 1j * step):
        if start in lattice and start + step in lattice:
            first, second = blobs[lattice[start]], blobs[lattice[start + step]]
            scale = np.clip(here.radius_px / first.radius_px, 1 / MAX_STRIDE_RATIO, MAX_STRIDE_RATIO)
            strides.append((second.centre_px - first.centre_px) * scale)
    return np.mean(strides, axis=0) if strides else None


def _placements(lattice: dict[complex, int], board: Board, centres_px: Array) -> list[Array]:
    """The blobs in the board's order, for each way that it fits. None if it fits in two places."""
    if len(lattice) < len(board.steps):
        return []
    x, y = board.steps.T
    pattern = np.column_stack([(x + y) // 2, (x - y) // 2]) if board.asymmetric else board.steps
    facing: list[Array] = []
    mirrored: list[Array] = []
    for change in _CHANGES_OF_BASIS:
        offsets = ((pattern - pattern[0]) @ change @ (1, 1j)).tolist()
        for origin in lattice:
            if all(origin + offset in lattice for offset in offsets):
                order = np.array([lattice[origin + offset] for offset in offsets])
                stretch = np.linalg.lstsq(
                    board.points_mm[:, :2], centres_px[order] - centres_px[order].mean(0)
                )[0]
                (facing if np.linalg.det(stretch) > 0 else mirrored).append(order)
    orders = facing or mirrored  # a board printed the other way round is as good
    return orders if len({frozenset(order) for order in orders}) == 1 else []
