"""The baked human asset, whose mean adult is the reference head."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from eyeshine.hardware.face.landmarks import CORNEA_REACH_MM
from eyeshine.hardware.support.arrays import Array

NAMED_POINTS = (
    "right_cornea",
    "left_cornea",
    "right_eye_outer",
    "right_eye_inner",
    "left_eye_inner",
    "left_eye_outer",
    "nose_bridge",
    "nose_tip",
    "nose_base",
    "mouth_right",
    "mouth_left",
    "chin",
)
SIDES = ("right", "left")
PUPIL_SHARE_OF_LID_GAP = 0.42  # from the top: the upper lid covers more of the iris than the lower
_STEP_MM = np.float32(0.05)


@dataclass(frozen=True, eq=False)
class Template:
    """Shapes are (vertices, 3) in the head frame. The last two vertices are the fronts of the eyeballs."""

    mean_mm: Array
    triangles: Array
    corners_mm: Array  # offsets by ancestry (African, Asian, European), sex (male, female), age (25, 90)
    mode_names: list[str]
    modes_mm: Array
    actions_mm: dict[str, Array]  # facial actions, named as in ARKit
    landmark_vertices: dict[str, int]
    masks: dict[str, Array]
    hand: tuple[Array, Array]

    def points(self, vertices_mm: Array) -> dict[str, Array]:
        """The landmarks and the corneas of a neutral shape."""
        points = {name: vertices_mm[index] for name, index in self.landmark_vertices.items()}
        for side, front in zip(SIDES, vertices_mm[-2:], strict=True):
            upper, lower = points[f"{side}_upper_lid"][1], points[f"{side}_lower_lid"][1]
            points[f"{side}_cornea"] = np.array(
                [front[0], upper + PUPIL_SHARE_OF_LID_GAP * (lower - upper), front[2]]
            )
        return points

    @cached_property
    def reference_mm(self) -> Array:
        """The reference head's NAMED_POINTS."""
        points = self.points(self.mean_mm)
        return np.array([points[name] for name in NAMED_POINTS])

    @cached_property
    def cloth_offsets_mm(self) -> Array:
        """From the skin to a smoother surface, as cloth bridges the body's hollows."""
        count, ends = len(self.mean_mm), np.roll(self.triangles, 1, axis=1).ravel()
        edges = sparse.csr_array((np.ones(len(ends)), (self.triangles.ravel(), ends)), (count, count))
        edges = edges + edges.T + sparse.eye_array(count)
        smooth = self.mean_mm
        on_chest = (
            (np.abs(smooth[:, 1] - 390) < 70) & (np.abs(smooth[:, 0]) < 140) & (self.masks["arm"] < 0.3)
        )
        for step in range(200):  # the chest's mesh is finer
            smooth = np.where(on_chest[:, None] | (step < 12), edges @ smooth / edges.sum(1)[:, None], smooth)
        return smooth - self.mean_mm


def eye_centres_mm(corneas_mm: Array) -> Array:
    return corneas_mm + np.array([0, 0, CORNEA_REACH_MM])


@cache
def template() -> Template:
    with np.load(Path(__file__).parents[2] / "assets" / "human.npz") as asset:

        def named(names: str, values: Array) -> dict[str, Array]:
            return dict(zip(asset[names].tolist(), values, strict=True))

        loaded = Template(
            mean_mm=asset["mean"],
            triangles=asset["triangles"],
            corners_mm=asset["corners"] * _STEP_MM,
            mode_names=asset["mode_names"].tolist(),
            modes_mm=asset["modes"] * _STEP_MM,
            actions_mm=named("action_names", asset["actions"] * _STEP_MM),
            landmark_vertices={
                n: int(v) for n, v in named("landmark_names", asset["landmark_vertices"]).items()
            },
            masks=named("mask_names", asset["masks"].astype(np.float32)),
            hand=(asset["hand_vertices"], asset["hand_triangles"]),
        )
    points = loaded.points(loaded.mean_mm)
    loaded.mean_mm[:] -= eye_centres_mm(np.array([points["right_cornea"], points["left_cornea"]])).mean(0)
    return loaded
