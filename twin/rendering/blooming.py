"""Charge that a full pixel cannot hold runs into its neighbours, so that glare swells into a blot."""

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled

# At `blooming: 1`, this much spills for each electron that the drains take. It is assumed, and gives blots of
# about the size that real spectacles show: a tenth of the distance between the eyes.
SPILLED_PER_DRAINED = 2.0
_MAX_STEPS = 40
_LEAST_WELLS = 0.02  # less than this is not followed further
_LEAST_WELLS_INSIDE = 3.0  # among full pixels. It would hardly reach their edge, and there may be very many
_SHARES = (0.0, 0.2, 0.05)  # for a pixel itself, each side and each corner; these make a round blot


def bloom(electrons: Array, well_e: float, blooming: float) -> None:
    """In place. A pixel that overflows keeps its count, which the readout clips."""
    if blooming and (full := np.flatnonzero(electrons > np.float32(well_e))).size:
        odds = SPILLED_PER_DRAINED * blooming
        _spill(electrons, full, well_e, odds / (1 + odds))


@compiled(error_model="numpy")
def _spill(electrons: Array, sources: Array, well_e: float, spilled_share: float) -> None:
    height, width = electrons.shape
    charges = electrons.reshape(-1)
    excess_e = charges[sources] - np.float32(well_e)
    pending_e, overflowing = np.zeros(charges.size, np.float32), np.empty(charges.size, np.int64)
    for _ in range(_MAX_STEPS):
        count = 0
        for index in range(len(sources)):
            row, column = sources[index] // width, sources[index] % width
            top, bottom = max(row - 1, 0), min(row + 1, height - 1)
            left, right = max(column - 1, 0), min(column + 1, width - 1)
            least_e = min(
                electrons[top, column], electrons[bottom, column], electrons[row, left], electrons[row, right]
            )
            if excess_e[index] < well_e * (_LEAST_WELLS_INSIDE if least_e > well_e else _LEAST_WELLS):
                continue
            for y in range(top, bottom + 1):
                for x in range(left, right + 1):
                    at, share = y * width + x, _SHARES[(y != row) + (x != column)]
                    given_e = excess_e[index] * spilled_share * share
                    charges[at] += given_e
                    if share and charges[at] > well_e:
                        if not pending_e[at]:
                            overflowing[count] = at
                            count += 1
                        pending_e[at] += min(given_e, charges[at] - well_e)
        sources = overflowing[:count].copy()
        excess_e = pending_e[sources]
        pending_e[sources] = 0
