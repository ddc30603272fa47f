"""A calibration target like the paper's: a white plate whose pattern opens onto a black heated board."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from eyeshine.hardware.board import Board
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Material, Part, Samples
from eyeshine.twin.scene import Scene
from eyeshine.twin.world import World

THICKNESS_MM = 2.0  # the walls of the holes show at a slant (assumed)
HEATED_C, HEATED_REFLECTANCE = 42.0, 0.05  # assumed
_SQUARE_PX = 120


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibrationTarget(Material):
    board: Board
    rig_from_board: Transform

    def albedo(self, samples: Samples) -> Array:
        plate = super().albedo(samples)
        return plate + self._dark_share(samples) * (HEATED_REFLECTANCE - plate)

    def temperature(self, samples: Samples) -> Array:
        plate = super().temperature(samples)
        return plate + self._dark_share(samples) * (HEATED_C + 2 * self.grain(samples) - plate)

    def _dark_share(self, samples: Samples) -> Array:
        return self._through_a_hole(samples) if self.board.kind == "circles" else self._on_squares(samples)

    def _on_squares(self, samples: Samples) -> Array:
        """The mean of the pattern over each ray's footprint."""
        sums, px_per_mm = _summed_pattern(self.board), _SQUARE_PX / self.board.spacing_mm
        places = samples.attributes[:, 1::-1].T * px_per_mm + (np.array(sums.shape)[:, None] - 1) / 2
        half = np.maximum(samples.footprint_mm * px_per_mm / 2, 0.5)
        total = sum(
            down
            * across
            * ndimage.map_coordinates(
                sums, places + half * np.array([[down], [across]]), order=1, mode="nearest"
            )
            for down in (-1, 1)
            for across in (-1, 1)
        )
        return total / (2 * half) ** 2

    def _through_a_hole(self, samples: Samples) -> Array:
        """The share of each ray's footprint that clears both ends of a hole."""
        front, directions = samples.attributes[:, :2], samples.directions @ self.rig_from_board.rotation
        holes = self.board.points_mm[:, :2]
        front = front - holes[KDTree(holes).query(front)[1]]
        back = front + THICKNESS_MM * directions[:, :2] / directions[:, 2:]
        radius_mm = (self.board.diameter_mm or 0.55 * self.board.spacing_mm) / 2
        inside_mm = radius_mm - np.maximum(np.linalg.norm(front, axis=1), np.linalg.norm(back, axis=1))
        return np.clip(0.5 + inside_mm / samples.footprint_mm, 0, 1)


@lru_cache(1)
def _summed_pattern(board: Board) -> Array:
    return cv2.integral(board.pattern(_SQUARE_PX))


def target_worlds(board: Board, rig: Rig, seed: int) -> Iterator[World]:
    """The target held in ever new poses, as a person would: tilted, turned and into each view's corners."""
    corners = np.array([[[x, y, 0] for x in (-1, 1)] for y in (-1, 1)])
    border_mm = (1.2 if board.kind == "circles" else 2.0) * board.spacing_mm
    plate_mm = corners * (np.abs(board.points_mm).max(0) + border_mm)
    outline_mm = (plate_mm - 0.6 * board.spacing_mm * corners).reshape(-1, 3)
    cameras = list(rig.calibration.cameras.values())
    for view in range(2**31):
        rng, camera = random_stream(seed, "mould", view), cameras[view % len(cameras)]
        nearest_mm = 1.35 * camera.fx_px * max(2 * plate_mm.max((0, 1))[:2] / camera.shape[::-1])
        turn = Transform.from_angles(rng.uniform(-1, 1, 3) * (35, 35, 20) + (0, 0, 180 * (view % 7 == 6)))
        distance_mm = max(nearest_mm, 700) * rng.uniform(1, 1.4)
        places = camera.centre_mm + distance_mm * camera.rays(rng.uniform(0, camera.shape[::-1], (300, 2)))
        whole = places[camera.sees(places[:, None] + turn.apply(outline_mm), 3).all(1)]
        if len(whole):
            tried = whole[: 1 if view % 2 else 12]
            pose = Transform(
                turn.rotation,
                tried[np.linalg.norm(camera.project(tried) - camera.principal_px, axis=1).argmax()],
            )
            material = CalibrationTarget(
                0.7,
                25.0,
                grain_mm=(80, 80),
                grain_contrast=0.02,
                grain_k=0.5,
                board=board,
                rig_from_board=pose,
            )
            props = [Part.of(*shapes.sheet(plate_mm), material).moved(pose)]
            yield World(Scene(subjects=[]), rig, int(rng.integers(2**63)), props=props)
