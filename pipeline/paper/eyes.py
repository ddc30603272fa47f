"""Section 2.B: which spots in the two views are the same pupil, and which two pupils are one person's."""

import itertools
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.paper.pupils import Spot
from eyeshine.pipeline.stereo import triangulate

MAX_MISS_PX = 1.0  # from the epipolar line, in each view
DEPTH_RANGE_MM = (250.0, 6000.0)
SPACING_MM, SPACING_SD_MM, SPACING_RANGE_MM = 63.0, 5.0, (46.0, 82.0)  # Dodgson 2004, widened
MIN_ACROSS = 0.45  # the eye line's share along x: beyond about 63° of yaw or roll, a pair is taken for chance


@dataclass(frozen=True, eq=False)
class EyePair:
    eyes_mm: Array  # right, then left
    pupils_px: dict[str, dict[str, Array]]  # by camera and eye

    @property
    def is_usually_spaced(self) -> bool:
        """Otherwise the range is likelier to be wrong than the face to be so rare."""
        return abs(float(np.linalg.norm(self.eyes_mm[1] - self.eyes_mm[0])) - SPACING_MM) < 2 * SPACING_SD_MM


def pair_eyes(cameras: dict[str, Camera], spots1: list[Spot], spots2: list[Spot]) -> list[EyePair]:
    """The paper takes these matches as known; here the epipolar test and the eye spacing find them."""
    matches = list(itertools.product(spots1, spots2))
    if not matches:
        return []
    points, misses_px = triangulate(
        *zip(
            cameras.values(),
            np.array([[a.centre_px, b.centre_px] for a, b in matches]).swapaxes(0, 1),
            strict=True,
        )
    )
    sound = np.flatnonzero(
        (misses_px < MAX_MISS_PX) & (points[:, 2] > DEPTH_RANGE_MM[0]) & (points[:, 2] < DEPTH_RANGE_MM[1])
    )
    candidates = []
    for right, left in itertools.permutations(sound, 2):
        line, spots = points[left] - points[right], {*matches[right], *matches[left]}
        spacing = np.linalg.norm(line)
        if (
            len(spots) == 4
            and SPACING_RANGE_MM[0] < spacing < SPACING_RANGE_MM[1]
            and line[0] > MIN_ACROSS * spacing
        ):
            doubt = (
                0.5 * ((spacing - SPACING_MM) / SPACING_SD_MM) ** 2
                + 4 * (misses_px[[right, left]] ** 2).sum()
            )
            candidates.append(
                (doubt - sum(np.log(sorted(spot.likeness for spot in spots))), right, left, spots)
            )

    pairs: list[EyePair] = []
    used: set[Spot] = set()
    for _, right, left, spots in sorted(candidates, key=lambda candidate: candidate[0]):
        eyes_mm = points[[right, left]]
        if not spots & used and not any(_on_one_face(eyes_mm, pair.eyes_mm) for pair in pairs):
            used |= spots
            pupils_px = {
                camera: {
                    eye: matches[match][view].centre_px
                    for eye, match in zip(EYES, (right, left), strict=True)
                }
                for view, camera in enumerate(cameras)
            }
            pairs.append(EyePair(eyes_mm, pupils_px))
    return pairs


def _on_one_face(first_mm: Array, second_mm: Array) -> bool:
    a, b = first_mm.mean(0), second_mm.mean(0)
    return bool(np.linalg.norm(a[:2] / a[2] - b[:2] / b[2]) * min(a[2], b[2]) < 90)
