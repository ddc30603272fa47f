"""Section 2.C: landmarks by the three-level CNN cascade of Sun, Wang and Tang 2013.

Places and sizes are shares of the face box's side, from its centre.
"""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.face.landmarks import FIVE_POINTS, LOWER_FACE
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.networks import run_network

COLUMNS = 39
PATCH_PX = 15
HALF_WIDTHS = {2: (0.16, 0.18), 3: (0.11, 0.12)}  # two networks for each point, at each later level


@dataclass(frozen=True)
class NetworkWindow:
    """What one level-1 network sees. The papers name the regions; their sizes are chosen here."""

    name: str
    drop: float
    width: float
    rows: int
    points: tuple[int, ...]  # of the cascade's


@dataclass(frozen=True)
class LandmarkCascade:
    prefix: str  # of its models' names
    points: tuple[str, ...]
    regions: tuple[NetworkWindow, ...]
    knows_roll: bool  # whether its box comes turned along the eye line

    def find(self, thermal: Array, box: Crop) -> Array:
        """(points, 2) pixels."""
        side_px = box.step_px * box.size_px
        guesses: list[list[Array]] = [[] for _ in self.points]
        for region in self.regions:
            centre = box.centre_px + box.axes @ (0, region.drop * box.size_px)
            crop = Crop(centre, region.width * side_px / COLUMNS, box.angle_rad, COLUMNS)
            trim = (COLUMNS - region.rows) // 2
            offsets = run_network(
                f"{self.prefix}level1_{region.name}", crop.cut(thermal)[None, None, trim : COLUMNS - trim]
            )[0][0]
            for point, offset in zip(region.points, offsets, strict=True):
                guesses[point].append(centre + crop.axes @ (offset * COLUMNS))
        points = np.array([np.mean(own, axis=0) for own in guesses])

        for level, half_widths in HALF_WIDTHS.items():
            crops = [
                Crop(p, 2 * half * side_px / PATCH_PX, box.angle_rad, PATCH_PX)
                for p in points
                for half in half_widths
            ]
            offsets = run_network(
                f"{self.prefix}level{level}", np.array([[crop.cut(thermal) for crop in crops]])
            )[0][0]
            moved = [
                crop.centre_px + crop.axes @ (offset * PATCH_PX)
                for crop, offset in zip(crops, offsets, strict=True)
            ]
            points = np.reshape(moved, (len(points), -1, 2)).mean(1)
        return points


EYE_ASSISTED = LandmarkCascade(
    "",
    LOWER_FACE,
    (
        NetworkWindow("lower_face", 0.08, 0.9, 39, (0, 1, 2)),
        NetworkWindow("nose", -0.02, 0.75, 31, (0,)),
        NetworkWindow("mouth", 0.22, 0.75, 31, (1, 2)),
    ),
    knows_roll=True,
)
# Sun et al.'s own, which the paper's Figure 12 compares with.
THERMAL_ONLY = LandmarkCascade(
    "five_point_",
    FIVE_POINTS,
    (
        NetworkWindow("face", 0.0, 1.1, 39, (0, 1, 2, 3, 4)),
        NetworkWindow("eyes", -0.13, 1.0, 31, (0, 1, 2)),
        NetworkWindow("mouth", 0.13, 1.0, 31, (2, 3, 4)),
    ),
    knows_roll=False,
)
