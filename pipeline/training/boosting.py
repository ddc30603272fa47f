"""Learns a cascade by Gentle AdaBoost, mining new negatives for each stage."""

from collections.abc import Callable, Iterator

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled
from eyeshine.pipeline.boosting import BINS, LEVEL_OF_COUNT, LEVELS, Cascade

REGION_SIDES_PX, REGION_STEP_PX = (5, 8, 11), 3  # Li et al., section 3.1
KEPT_PER_STAGE = 0.997  # of the positives
FEATURE_SHARE = 0.25  # tried in each round
MAX_MINED_IMAGES = 8_000


def fit_cascade(
    positives: Array,
    negatives: Iterator[tuple[Array, Array]],
    stage_sizes: tuple[int, ...],
    rng: np.random.Generator,
    progress: Callable[[int, int, float], None],
) -> Cascade:
    """`positives` are windows of LBP bins. A negative is an image of bins and a mask of empty windows."""
    window = np.array(positives.shape[1:])
    spans = [
        [(at, side) for side in REGION_SIDES_PX for at in range(0, size - side + 1, REGION_STEP_PX)]
        for size in window
    ]
    regions = np.array([(top, left, rows, columns) for top, rows in spans[0] for left, columns in spans[1]])
    cascade = Cascade(
        window, np.empty((0, 5), np.int64), np.empty((0, LEVELS), np.float32), np.empty(0, np.float32)
    )
    positive_levels, positive_scores = _levels(positives, regions), np.zeros(len(positives))
    for size in stage_sizes:
        mined, mined_scores = _mine(cascade, negatives, len(positives), rng)
        if not len(mined):
            break
        levels = np.hstack([positive_levels, _levels(mined, regions)])
        labels = np.repeat([1.0, -1.0], [len(positives), len(mined)])
        scores, features, tables = np.concatenate([positive_scores, mined_scores]), [], []
        for done in range(size):
            best, table = boost_once(levels, labels, scores, rng)
            features.append([*regions[best // BINS], best % BINS])
            tables.append(table)
            wrong = np.mean(labels * (scores - np.median(scores)) < 0)
            progress(len(cascade.features) + done + 1, sum(stage_sizes), float(wrong))
        positive_scores = scores[: len(positives)]
        alive = positive_scores[np.isfinite([cascade.scores(bins)[0, 0] for bins in positives])]
        floors = [*[-np.inf] * (size - 1), np.quantile(alive, 1 - KEPT_PER_STAGE) - 1e-3]
        cascade = Cascade(
            window,
            np.vstack([cascade.features, features]),
            np.vstack([cascade.tables, tables]).astype(np.float32),
            np.concatenate([cascade.floors, floors]).astype(np.float32),
        )
    return cascade


def boost_once(
    levels: Array, labels: Array, scores: Array, rng: np.random.Generator, rate: float = 1.0
) -> tuple[int, Array]:
    """Adds a weak classifier to `scores`, and returns its feature and its table. Labels are 1 and -1."""
    weights = np.exp(np.minimum(-labels * (scores - np.median(scores)), 8))
    weights /= np.where(labels > 0, weights[labels > 0].sum(), weights[labels < 0].sum())
    tried = rng.choice(len(levels), int(FEATURE_SHARE * len(levels)), replace=False)
    best, table = _best_table(levels, tried, weights, weights * labels)
    scores += rate * table[levels[best]]
    return best, rate * table


def _mine(
    cascade: Cascade, negatives: Iterator[tuple[Array, Array]], count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Windows that the cascade so far mistakes for the object, and their scores."""
    windows, scores, (rows, columns) = [], [], cascade.window
    for _, (bins, empty) in zip(range(min(MAX_MINED_IMAGES, 4 * count)), negatives, strict=False):
        passed = cascade.scores(bins)
        for top, left in rng.permutation(np.argwhere(np.isfinite(passed) & empty))[:3]:
            windows.append(bins[top : top + rows, left : left + columns])
            scores.append(passed[top, left])
        if len(windows) >= count:
            break
    return np.array(windows), np.array(scores)


@compiled()
def _levels(windows: Array, regions: Array) -> Array:
    """(features, windows): the quantised count of every bin in every sub-region."""
    levels = np.empty((len(regions) * BINS, len(windows)), np.uint8)
    for r in range(len(regions)):
        top, left, rows, columns = regions[r]
        for w in range(len(windows)):
            counts = np.zeros(BINS, np.int64)
            for row in range(top, top + rows):
                for column in range(left, left + columns):
                    counts[windows[w, row, column]] += 1
            for b in range(BINS):
                levels[r * BINS + b, w] = LEVEL_OF_COUNT[counts[b]]
    return levels


@compiled()
def _best_table(levels: Array, tried: Array, weights: Array, signed: Array) -> tuple[int, Array]:
    """The feature whose weighted mean label at each level explains most."""
    best, best_gain, best_table = 0, -1.0, np.zeros(LEVELS)
    for feature in tried:
        totals, sums = np.full(LEVELS, 2e-3), np.zeros(LEVELS)  # a prior, so that rare levels say little
        for w in range(levels.shape[1]):
            totals[levels[feature, w]] += weights[w]
            sums[levels[feature, w]] += signed[w]
        gain = (sums * sums / totals).sum()
        if gain > best_gain:
            best, best_gain, best_table = feature, gain, sums / totals
    return best, best_table
