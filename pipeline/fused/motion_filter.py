"""A filter for three coordinates that is smooth at rest and does not lag in motion.

Four Kalman filters, from one that expects no motion to one that expects a glance, are mixed by how well each
foretold the measurement (interacting multiple models; Blom and Bar-Shalom 1988). A unit is a degree, or the
2 mm by which that moves a face.
"""

from collections import deque

import numpy as np

from eyeshine.hardware.support.arrays import Array

# For each model: whether it moves, and the spectral density of its acceleration in units²/s³ (assumed).
MOVES, AGILITIES = np.array([[0.0], [1], [1], [1]]), np.array([[0.0], [10], [600], [40_000]])
CREEP = 0.004  # units²/s, of a head at rest
SHARES_OF_TIME, MODEL_LASTS_S = np.array([0.55, 0.2, 0.15, 0.1]), 1.5
FIRST_SPEEDS = np.array([[0.0], [2], [20], [150]])  # standard deviations, in units/s
JUMP_SDS = 6.0  # a measurement this far from what every model expects starts the filter again
COASTING_S = 0.15  # an unseen head is taken to stop about this soon

# The share of a fit's error that is new in every frame, as a standard deviation. The rest persists.
FIRST_NOISE_SHARE, NOISE_SHARES = 0.25, (0.02, 0.7)
FIRST_NOISE_WEIGHT, NOISE_MEMORY = 4, 60  # in frames
LONGEST_NOISE_SPAN_S = 0.25  # over a longer one, motion cannot be told from noise
_LARGEST_NOISE_RATIO = 9.0  # of a sample to the variance so far, which keeps a sudden turn out of it


class MotionFilter:
    """It holds offsets from its own latest estimate, so that it can filter a rotation too."""

    def __init__(self, variances: Array) -> None:
        self._start(variances)

    def _start(self, variances: Array) -> None:
        self._odds, zeros = SHARES_OF_TIME, np.zeros((len(MOVES), 3))
        # By model and axis: place and speed, and the three terms of their covariance.
        self._means = np.array([zeros, zeros])
        self._spreads = np.array([zeros + variances, zeros, zeros + FIRST_SPEEDS**2])

    @property
    def speeds(self) -> Array:
        return self._odds @ self._means[1]

    def coasted(self, elapsed_s: float) -> Array:
        """The offset that is expected after a time with no measurement."""
        return self.speeds * COASTING_S * (1 - np.exp(-elapsed_s / COASTING_S))

    def update(self, offsets: Array, variances: Array, elapsed_s: float) -> Array:
        """Takes a measurement, and returns the new estimate; both are offsets from the last estimate."""
        odds, (places, speeds), (xx, xv, vv) = self._mixed(elapsed_s)
        dt, speeds, xv, vv = elapsed_s, MOVES * speeds, MOVES * xv, MOVES * vv
        xx = xx + 2 * dt * xv + dt**2 * vv + AGILITIES * dt**3 / 3 + CREEP * dt
        xv, vv = xv + dt * vv + AGILITIES * dt**2 / 2, vv + AGILITIES * dt
        places = places + dt * speeds

        surprises, totals = offsets - places, xx + variances
        misfits = (surprises**2 / totals).sum(1)
        if misfits.min() > JUMP_SDS**2:
            self._start(variances)
            return offsets
        log_odds = np.log(odds) - 0.5 * (misfits + np.log(totals).sum(1))
        odds = np.exp(log_odds - log_odds.max())
        self._odds = odds / odds.sum()
        places, speeds = places + xx / totals * surprises, speeds + xv / totals * surprises
        estimate = self._odds @ places
        self._means = np.array([places - estimate, speeds])
        self._spreads = np.array([xx * variances / totals, xv * variances / totals, vv - xv**2 / totals])
        return estimate

    def _mixed(self, elapsed_s: float) -> tuple[Array, Array, Array]:
        """Each model starts from all of them, by the chance that the head has changed from one to it."""
        stays = np.exp(-elapsed_s / MODEL_LASTS_S)
        flows = (stays * np.eye(len(MOVES)) + (1 - stays) * SHARES_OF_TIME[:, None]) * self._odds
        odds = flows.sum(1)
        shares = flows / odds[:, None]
        means = shares @ self._means
        first, second = [0, 0, 1], [0, 1, 1]
        moments = shares @ (self._spreads + self._means[first] * self._means[second])
        return odds, means, moments - means[first] * means[second]


class NoiseMeter:
    """Learns from a face's own measurements how much of their error changes from frame to frame."""

    def __init__(self, axes: int) -> None:
        self._latest: deque[tuple[float, Array]] = deque(maxlen=4)
        self._count, self.shares = FIRST_NOISE_WEIGHT, np.full(axes, FIRST_NOISE_SHARE**2)  # of the variance

    def add(self, time_s: float, values: Array, variances: Array) -> None:
        """A third difference holds the noise, and next to nothing of a smooth motion."""
        self._latest.append((time_s, values))
        if len(self._latest) < 4 or time_s - self._latest[0][0] > LONGEST_NOISE_SPAN_S:
            return
        times_s, series = map(np.array, zip(*self._latest, strict=True))
        weights = 1 / (times_s[:, None] - times_s + np.eye(4)).prod(1)
        samples = (weights @ series) ** 2 / (weights @ weights) / variances
        self._count = min(self._count + 1, NOISE_MEMORY)
        step = (np.minimum(samples, _LARGEST_NOISE_RATIO * self.shares) - self.shares) / self._count
        self.shares = np.clip(self.shares + step, *np.square(NOISE_SHARES))
