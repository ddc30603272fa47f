"""`eyeshine hunt`'s search against random sampling, on five faults that each fill 0.2 % of the space."""

import math

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.tools.hunt.search import Search

AXES, FAULTS, SHARE, TRIALS = 8, 5, 0.002, 300
FALL_OFF, NOISE = 0.2, 0.03


class Planted:
    """Each fault is a ball in two or three settings. Errors rise toward it, with noise from the draw."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._axes = [rng.choice(AXES, rng.choice([2, 3]), replace=False) for _ in range(FAULTS)]
        sizes = [len(axes) for axes in self._axes]
        self._radii = np.array(
            [(SHARE * math.gamma(n / 2 + 1)) ** (1 / n) / math.sqrt(math.pi) for n in sizes]
        )
        self._centres = [
            rng.uniform(radius, 1 - radius, n) for radius, n in zip(self._radii, sizes, strict=True)
        ]

    def __call__(self, point: Array, draw: int) -> float:
        gap = self.gaps(point).min()
        return (
            1.5
            if gap <= 0
            else min(np.exp(-gap / FALL_OFF) * np.random.default_rng(draw).lognormal(-0.1, NOISE), 0.999)
        )

    def gaps(self, point: Array) -> Array:
        return [
            np.linalg.norm(point[a] - centre) for a, centre in zip(self._axes, self._centres, strict=True)
        ] - self._radii

    def found_by(self, points: Array | list[Array]) -> int:
        return int((np.array([self.gaps(point) for point in points]) <= 0).any(0).sum())


def measure(seeds: range) -> tuple[float, float]:
    """The mean number of faults that the search finds, and that random sampling does."""
    found = []
    for seed in seeds:
        planted, rng = Planted(seed), np.random.default_rng([seed, 1])
        searched = [trial.point for trial in Search(planted, AXES, TRIALS, seed).run(Workers())]
        found.append(
            (
                planted.found_by(searched),
                np.mean([planted.found_by(rng.random((TRIALS, AXES))) for _ in range(5)]),
            )
        )
    searched_mean, random_mean = np.array(found).mean(0)
    return float(searched_mean), float(random_mean)


if __name__ == "__main__":
    hunted, sampled = measure(range(100))
    print(f"faults found: hunt {hunted:.2f}, random sampling {sampled:.2f}, ratio {hunted / sampled:.2f}")
