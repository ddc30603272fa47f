"""A dark pupil's centre from its rim, which is twice as precise as the network where it shows."""

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.compiling import compiled

RAYS = 32
VIEW_STRETCH = 1.12  # through the cornea a pupil looks as if seen from less far aside (Mathur et al. 2013)
LEAST_RADIUS_MM, MOST_RADIUS_MM = 0.7, 5.0
LEAST_SLOPE = 0.05  # of the level across the rim, for each pixel, as a share of the mean level near the eye
GLINT_RADIUS_PX = 2.0
RIM_SD_PX = 0.3  # of one ray's edge; neighbouring rays read the same pixels, so it is more than their scatter
# Of the step from pupil to iris: an edge that starts or ends higher is the iris's rim, or a lid.
HIGHEST_START, HIGHEST_END = 0.5, 1.5
LEAST_SHARE_ON_RIM = 0.3
_STEP_PX = 0.5


@compiled(error_model="numpy")
def rim_shift(
    patch: Array, start_px: Array, tilt: Array, spots: Array, px_per_mm: float
) -> tuple[float, float, float]:
    """From the start to the centre: x, y and their standard deviation, which is huge where no rim shows.

    `tilt` is the part of the eye's axis that lies across the view. `spots` are glints, which rays pass over.
    """
    x, y = tilt
    sine = np.hypot(x, y) + 1e-9
    flattening = (1 - np.cos(np.arcsin(min(sine, 0.95)) / VIEW_STRETCH)) / sine**2
    squeeze = ((1 - flattening * x * x, -flattening * x * y), (-flattening * x * y, 1 - flattening * y * y))
    turns = np.arange(RAYS) * (2 * np.pi / RAYS)
    cos = np.cos(turns)
    sin = np.sin(turns)
    radii = np.empty(RAYS)
    starts = np.empty(RAYS)
    ends = np.empty(RAYS)
    least_rise = LEAST_SLOPE * patch.mean()
    for ray in range(RAYS):
        across = squeeze[0][0] * cos[ray] + squeeze[0][1] * sin[ray]
        down = squeeze[1][0] * cos[ray] + squeeze[1][1] * sin[ray]
        radii[ray], starts[ray], ends[ray] = _first_edge(
            patch, start_px, across, down, spots, px_per_mm, least_rise
        )
    pupil, iris = _lower_quartile(starts, radii), _lower_quartile(ends, radii)
    for ray in range(RAYS):
        if max((starts[ray] - pupil) / HIGHEST_START, (ends[ray] - pupil) / HIGHEST_END) > iris - pupil:
            radii[ray] = -1.0
    x, y, sd_px = _circle(cos, sin, radii)
    return squeeze[0][0] * x + squeeze[0][1] * y, squeeze[1][0] * x + squeeze[1][1] * y, sd_px


@compiled(error_model="numpy")
def _first_edge(
    patch: Array, start: Array, across: float, down: float, spots: Array, px_per_mm: float, least_rise: float
) -> tuple[float, float, float]:
    """How far out a ray first climbs steeply, or -1, and the levels on either side."""
    count = int(MOST_RADIUS_MM * px_per_mm / _STEP_PX) + 5
    levels, clear_since = np.zeros(count), 0
    for step in range(count):
        x, y = start[0] + step * _STEP_PX * across, start[1] + step * _STEP_PX * down
        if not (min(x, y) >= 0 and max(x, y) < len(patch) - 1):
            break
        column, row = int(x), int(y)
        upper = patch[row, column] + (x - column) * (patch[row, column + 1] - patch[row, column])
        lower = patch[row + 1, column] + (x - column) * (patch[row + 1, column + 1] - patch[row + 1, column])
        levels[step] = upper + (y - row) * (lower - upper)
        for spot in range(len(spots)):
            if (x - spots[spot, 0]) ** 2 + (y - spots[spot, 1]) ** 2 < GLINT_RADIUS_PX**2:
                clear_since = step + 1
        at = step - 3
        if at - 2 >= clear_since and at * _STEP_PX >= LEAST_RADIUS_MM * px_per_mm:
            before, after = levels[at] - levels[at - 2], levels[at + 2] - levels[at]
            rise = levels[at + 1] - levels[at - 1]
            if rise > least_rise and before <= rise > after:
                radius_px = (at + (before - after) / (2 * (before - 2 * rise + after))) * _STEP_PX
                return radius_px, levels[at - 2], levels[step]
    return -1.0, 0.0, 0.0


@compiled(error_model="numpy")
def _lower_quartile(levels: Array, radii: Array) -> float:
    """Over the rays that met an edge. Sorting would take Numba seconds to compile."""
    quartile = 1e30
    for ray in range(RAYS):
        below = count = 0
        for other in range(RAYS):
            count += radii[other] > 0
            below += radii[other] > 0 and levels[other] <= levels[ray]
        if radii[ray] > 0 and 4 * below >= count:
            quartile = min(quartile, levels[ray])
    return quartile


@compiled(error_model="numpy")
def _circle(cos: Array, sin: Array, radii: Array) -> tuple[float, float, float]:
    """The centre on which most edges agree, and its doubt. The others are lids, lashes and the iris's rim."""
    best, most = (0.0, 0.0, 0.0), 0.0
    for gap in (RAYS // 6, RAYS // 4, RAYS // 3):
        for first in range(RAYS):
            weights = np.zeros(RAYS)
            for ray in (first, (first + gap) % RAYS, (first + 2 * gap) % RAYS):
                weights[ray] = radii[ray] > 0
            if weights.sum() == 3:
                x, y, radius, _ = _fitted(cos, sin, radii, weights)
                support = _on_circle(cos, sin, radii, x, y, radius).sum() - (x * x + y * y)
                if support > most:
                    best, most = (x, y, radius), support
    x, y, radius = best
    variance = 1e6
    for _ in range(3):
        weights = _on_circle(cos, sin, radii, x, y, radius)
        if weights.sum() < LEAST_SHARE_ON_RIM * RAYS:
            return 0.0, 0.0, 1e3
        x, y, radius, variance = _fitted(cos, sin, radii, weights)
    return x, y, RIM_SD_PX * np.sqrt(variance)


@compiled(error_model="numpy")
def _on_circle(cos: Array, sin: Array, radii: Array, x: float, y: float, radius: float) -> Array:
    """Tukey's weight of each edge."""
    weights = np.zeros(RAYS)
    for ray in range(RAYS):
        if radii[ray] > 0:
            miss = np.sqrt((radii[ray] * cos[ray] - x) ** 2 + (radii[ray] * sin[ray] - y) ** 2) - radius
            weights[ray] = max(1 - (miss / (2 * RIM_SD_PX)) ** 2, 0.0) ** 2
    return weights


@compiled(error_model="numpy")
def _fitted(cos: Array, sin: Array, radii: Array, weights: Array) -> tuple[float, float, float, float]:
    """Kåsa's circle: x, y, the radius, and the centre's largest variance, for edges of variance 1."""
    total = mean_x = mean_y = mean_square = 0.0
    for ray in range(RAYS):
        total += weights[ray]
        mean_x += weights[ray] * radii[ray] * cos[ray]
        mean_y += weights[ray] * radii[ray] * sin[ray]
        mean_square += weights[ray] * radii[ray] ** 2
    mean_x, mean_y, mean_square = mean_x / total, mean_y / total, mean_square / total
    xx = xy = yy = xs = ys = 0.0
    for ray in range(RAYS):
        x, y, weight = radii[ray] * cos[ray] - mean_x, radii[ray] * sin[ray] - mean_y, weights[ray]
        square = radii[ray] ** 2 - mean_square
        xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
        xs, ys = xs + weight * x * square, ys + weight * y * square
    determinant = xx * yy - xy * xy + 1e-9
    x, y = (yy * xs - xy * ys) / (2 * determinant), (xx * ys - xy * xs) / (2 * determinant)
    radius_squared = max(mean_square - 2 * (x * mean_x + y * mean_y) + x * x + y * y, 0.0)
    least = (xx + yy) / 2 - np.sqrt((xx - yy) ** 2 / 4 + xy * xy)
    return x, y, np.sqrt(radius_squared), radius_squared / max(least, 1e-9)
