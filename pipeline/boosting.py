"""A boosted cascade on histograms of local binary patterns (Li et al. 2006), for any window and any band."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled

BINS = 59  # the 58 patterns with at most two transitions, and one for the rest
LEVELS = 16  # that a bin's count is quantised to


def _bin_table() -> Array:
    is_uniform = np.array([(code ^ ((code << 1 | code >> 7) & 255)).bit_count() <= 2 for code in range(256)])
    return np.where(is_uniform, np.cumsum(is_uniform) - 1, BINS - 1).astype(np.uint8)


_BIN_OF_PATTERN = _bin_table()
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def lbp_bins(images: Array) -> Array:
    """The bin of each pixel of (..., rows, columns), less a border of one."""
    rows, columns = images.shape[-2] - 2, images.shape[-1] - 2
    centres = images[..., 1:-1, 1:-1]
    patterns = np.zeros(centres.shape, np.uint8)
    for bit, (down, across) in enumerate(_NEIGHBOURS):
        patterns |= (images[..., down : down + rows, across : across + columns] >= centres).astype(
            np.uint8
        ) << bit
    return _BIN_OF_PATTERN[patterns]


LEVEL_OF_COUNT = np.minimum(1.4 * np.sqrt(np.arange(256)), LEVELS - 1).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Cascade:
    window: Array  # rows, columns
    features: Array  # (weak classifiers, 5): top, left, rows and columns of a sub-region, and a bin
    tables: Array  # (weak classifiers, LEVELS): what each adds to the score
    floors: Array  # a window is dropped when its running score falls below these: -inf within a stage

    def scores(self, bins: Array) -> Array:
        """For each place of the window's top left corner; -inf where the cascade rejects it."""
        return _scan(bins, self.window[0], self.window[1], self.features, self.tables, self.floors)

    def detect(self, image: Array) -> tuple[Array, Array]:
        """Centres (x, y) and margins over the last threshold of the windows that pass, at this one scale."""
        scores = self.scores(lbp_bins(image))
        rows, columns = np.nonzero(np.isfinite(scores))
        return np.column_stack([columns, rows]) + (self.window[::-1] + 1) / 2, scores[
            rows, columns
        ] - self.floors[-1]


def merge_detections(boxes: Array, margins: Array) -> list[tuple[Array, float]]:
    """Groups boxes (x, y, size) that nearly coincide. Each group's weighted mean and support, best first."""
    groups, weights = [], margins + 0.1
    while len(boxes):
        best = boxes[weights.argmax()]
        near = np.linalg.norm(boxes[:, :2] - best[:2], axis=1) < 0.3 * best[2]
        groups.append(
            (np.average(boxes[near], axis=0, weights=weights[near] ** 2), float(weights[near].sum()))
        )
        boxes, weights = boxes[~near], weights[~near]
    return sorted(groups, key=lambda group: -group[1])


@compiled()
def _integral_histogram(bins: Array) -> Array:
    """Modulo 256, which no sub-region's count reaches."""
    sums = np.zeros((bins.shape[0] + 1, bins.shape[1] + 1, 64), np.uint8)
    for row in range(bins.shape[0]):
        along = np.zeros(64, np.uint8)
        for column in range(bins.shape[1]):
            along[bins[row, column]] += 1
            above, here = sums[row, column + 1], sums[row + 1, column + 1]
            for which in range(64):
                here[which] = above[which] + along[which]
    return sums


@compiled()
def _scan(bins: Array, rows: int, columns: int, features: Array, tables: Array, floors: Array) -> Array:
    scores = np.zeros((max(bins.shape[0] - rows + 1, 0), max(bins.shape[1] - columns + 1, 0)), np.float32)
    sums = _integral_histogram(bins)
    for y in range(scores.shape[0]):
        for x in range(scores.shape[1]):
            score = 0.0
            for k in range(len(features)):
                top, left, which = y + features[k, 0], x + features[k, 1], features[k, 4]
                bottom, right = top + features[k, 2], left + features[k, 3]
                count = (
                    sums[bottom, right, which]
                    - sums[top, right, which]
                    - sums[bottom, left, which]
                    + sums[top, left, which]
                )
                score += tables[k, LEVEL_OF_COUNT[count & 255]]
                if score < floors[k]:
                    score = -np.inf
                    break
            scores[y, x] = score
    return scores
