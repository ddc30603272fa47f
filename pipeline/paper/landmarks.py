"""Section 2.C: the nose tip and mouth corners, by the three-level CNN cascade of Sun, Wang and Tang 2013.

Places and sizes are shares of the face box's side, from its centre.
"""

from dataclasses import dataclass

import numpy as np

from hardware.geometry import Array
from pipeline.crops import Crop
from pipeline.networks import run_network


@dataclass(frozen=True)
class Region:
    """What one level-1 network sees. The paper names the three regions; their sizes are chosen here."""

    name: str
    drop: float
    width: float
    rows: int
    points: tuple[int, ...]  # of nose tip, right and left mouth corner


COLUMNS = 39
REGIONS = (
    Region("lower_face", 0.08, 0.9, 39, (0, 1, 2)),
    Region("nose", -0.02, 0.75, 31, (0,)),
    Region("mouth", 0.22, 0.75, 31, (1, 2)),
)
PATCH_PX = 15
HALF_WIDTHS = {2: (0.16, 0.18), 3: (0.11, 0.12)}  # two networks for each point, at each later level


def find_lower_face(thermal: Array, box: Crop) -> Array:
    """(3, 2) pixels."""
    side_px = box.step_px * box.size_px
    totals = np.zeros((3, 2))
    for region in REGIONS:
        centre = box.centre_px + box.axes @ (0, region.drop * box.size_px)
        crop, trim = (
            Crop(centre, region.width * side_px / COLUMNS, box.angle_rad, COLUMNS),
            (COLUMNS - region.rows) // 2,
        )
        offsets = run_network(f"level1_{region.name}", crop.cut(thermal)[None, None, trim : COLUMNS - trim])[
            0
        ][0]
        totals[list(region.points)] += centre + (offsets * COLUMNS) @ crop.axes.T
    points = totals / 2  # two networks see each point

    for level, half_widths in HALF_WIDTHS.items():
        crops = [
            Crop(p, 2 * half * side_px / PATCH_PX, box.angle_rad, PATCH_PX)
            for p in points
            for half in half_widths
        ]
        offsets = run_network(f"level{level}", np.array([[crop.cut(thermal) for crop in crops]]))[0][0]
        moved = [
            crop.centre_px + crop.axes @ (offset * PATCH_PX)
            for crop, offset in zip(crops, offsets, strict=True)
        ]
        points = np.reshape(moved, (3, 2, 2)).mean(1)
    return points
