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
ASSET_FILE = Path(__file__).parents[2] / "assets" / "human.npz"
MARGIN_RING = 3  # of a lid's grid: the front edge of the lids
_STEP_MM = np.float32(0.05)


@dataclass(frozen=True, eq=False)
class Template:
    """Shapes are (vertices, 3) in the head frame. The last two vertices are the corneas."""

    mean_mm: Array
    triangles: Array
    lid_grids: Array  # vertices by eye, ring from the inside out, and column from the inner corner upward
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
        return points | {"right_cornea": vertices_mm[-2], "left_cornea": vertices_mm[-1]}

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
    with np.load(ASSET_FILE) as asset:

        def named(names: str, values: Array) -> dict[str, Array]:
            return dict(zip(asset[names].tolist(), values, strict=True))

        loaded = Template(
            mean_mm=asset["mean"],
            triangles=asset["triangles"],
            lid_grids=asset["lid_grids"],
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
    loaded.mean_mm[:] -= eye_centres_mm(loaded.mean_mm[-2:]).mean(0)
    return loaded
