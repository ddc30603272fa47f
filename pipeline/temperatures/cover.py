"""Which regions of a face something covers, judged from its thermal image alone.

Levels are shares of the way from the room's temperature to that of the face's warmest skin. So they hardly
depend on the camera's offset, the room or a fever. The thresholds were chosen on renders.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from eyeshine.hardware.face.regions import FRONTAL_MM_PER_PX, ellipse
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.temperatures.skin_view import SkinView

# Against the sky or a cold window, the frame's coldest part says little of the air round the face.
MAX_CONTRAST_K = 22.0
# The least levels of bare skin. A bare nose or cheek may be as cold as a mask, but the creases stay warm.
EYE_LEVEL, CANTHUS_LEVEL, FOREHEAD_LEVEL, CREASE_LEVEL, LIPS_LEVEL = 0.65, 0.85, 0.78, 0.8, 0.65
WARM_MASK_LEVEL = 0.88  # on a bare face, the creases or some part of the lips are warmer
COLD_CHEEK_LEVEL, MAX_CHEEK_GAP = 0.72, 0.12
MAX_CHEEK_SLOPE_PER_MM, MAX_CHEEK_BEND_PER_MM2 = 0.03, 0.006
# A hand may be as warm as the face, but landmarks behind it are this much vaguer than the clearest.
VAGUE_MOUTH, VAGUE_NOSE, VAGUE_CHEEK = 1.75, 1.5, 1.45
MAX_UPRIGHT_EDGES = 1.5  # over the level ones, round the mouth: lips lie across it, and fingers stand
_MOUTH_POINTS = ("upper_lip", "upper_lip_inner", "lower_lip_inner", "lower_lip", "mouth_right", "mouth_left")
_NOSE_POINTS = ("nose_tip", "nose_base", "right_nostril", "left_nostril")
_OUTWARD = {"right": -1, "left": 1}


def covered_regions(view: SkinView, masks: dict[str, Array], spreads: dict[str, float]) -> set[str]:
    """`spreads` are the landmarks' expected errors, in any unit."""
    face = _Face(view, spreads)
    creases = [face.crease_level(side) for side in _OUTWARD if face.shows_crease(side)]
    has_cool_lips = face.level(masks["mouth"], 90) < WARM_MASK_LEVEL
    has_mask = max(creases, default=1) < (WARM_MASK_LEVEL if has_cool_lips else CREASE_LEVEL)
    hides_mouth = has_mask or face.is_vague(_MOUTH_POINTS, VAGUE_MOUTH) or face.has_fingers_over_mouth
    hides_nose = hides_mouth or face.is_vague(_NOSE_POINTS, VAGUE_NOSE)
    covered = {
        "forehead": face.level(masks["forehead"], 10) < FOREHEAD_LEVEL,
        "nose": hides_nose,
        "mouth": hides_mouth or face.level(masks["mouth"], 50) < LIPS_LEVEL,
    }
    for side in _OUTWARD:
        is_vague = face.is_vague((f"{side}_nose_wing", f"mouth_{side}", f"{side}_cheek"), VAGUE_CHEEK)
        covered[f"{side}_cheek"] = hides_mouth or is_vague or face.is_marked(side, masks[f"{side}_cheek"])
        covered[f"{side}_inner_canthus"] = (
            face.level(ellipse(view.landmarks_mm[f"{side}_eye"], (12, 8)), 50) < EYE_LEVEL
            or face.level(masks[f"{side}_inner_canthus"], 10) < CANTHUS_LEVEL
            or (hides_nose and not has_mask)  # fingers that reach the nose often reach the eye
        )
    return {region for region, is_covered in covered.items() if is_covered}


@dataclass(frozen=True, eq=False)
class _Face:
    view: SkinView
    spreads: dict[str, float]

    def level(self, mask: Array, percentile: float) -> float:
        return _percentile(self._levels, mask & self.view.in_sight, percentile)

    def is_vague(self, names: tuple[str, ...], factor: float) -> bool:
        clearest = np.percentile(list(self.spreads.values()), 15)
        return bool(np.mean([self.spreads[name] for name in names]) > factor * clearest)

    def shows_crease(self, side: str) -> bool:
        return bool(self.view.in_sight[self._crease(side)].sum() > 0.4 * self._crease(side).sum())

    def crease_level(self, side: str) -> float:
        return self.level(self._crease(side), 80)

    def is_marked(self, side: str, cheek: Array) -> bool:
        """A bare cheek has no edges, and is about as cold as the other."""
        level, (across, down) = self.level(cheek, 50), self._slopes
        is_odd = (
            self.crease_level(side) < CREASE_LEVEL or self.level(cheek[:, ::-1], 50) - level > MAX_CHEEK_GAP
        )
        around = ellipse(self.view.landmarks_mm[f"{side}_cheek"] - (0, 5, 0), (16, 28))
        return (
            (level < COLD_CHEEK_LEVEL and is_odd)
            or _percentile(np.hypot(across, down), cheek & self._inside, 90) > MAX_CHEEK_SLOPE_PER_MM
            or _percentile(self._upright_bends, around & self._inside, 95) > MAX_CHEEK_BEND_PER_MM2
        )

    @property
    def has_fingers_over_mouth(self) -> bool:
        at = self.view.landmarks_mm
        around = ellipse((at["upper_lip"] + at["lower_lip"]) / 2, (24, 16)) & self._inside
        down, across = np.gradient(cv2.GaussianBlur(self._levels, (0, 0), 2))
        return bool(np.linalg.norm(across[around]) > MAX_UPRIGHT_EDGES * np.linalg.norm(down[around]))

    def _crease(self, side: str) -> Array:
        return ellipse(self.view.landmarks_mm[f"{side}_nose_wing"] + (4 * _OUTWARD[side], 2, 0), (7, 9))

    @cached_property
    def _levels(self) -> Array:
        view = self.view
        contrast_k = min(view.warmest_c - view.surroundings_c, MAX_CONTRAST_K)
        return np.nan_to_num(1 + (view.temperature_c - view.warmest_c) / contrast_k).astype(np.float32)

    @cached_property
    def _inside(self) -> Array:
        """Away from the head's own outline, which is an edge too."""
        facing = self.view.in_sight & (self.view.cosines > 0.55)
        return cv2.erode(facing.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0

    @cached_property
    def _slopes(self) -> tuple[Array, Array]:
        down, across = np.gradient(cv2.GaussianBlur(self._levels, (0, 0), 1), FRONTAL_MM_PER_PX)
        return across, down

    @cached_property
    def _upright_bends(self) -> Array:
        """Large along a finger's edge."""
        smooth = cv2.GaussianBlur(self._levels, (0, 0), sigmaX=1, sigmaY=3)
        return np.abs(np.gradient(np.gradient(smooth, axis=1), axis=1)) / FRONTAL_MM_PER_PX**2


def _percentile(values: Array, mask: Array, percentile: float) -> float:
    """NaN, which passes no threshold, where nothing is seen."""
    return float(np.percentile(values[mask], percentile)) if mask.any() else np.nan
