"""Solves one camera, or several together, from views of a board."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.board import Board
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.calibration.bundle import Bundle
from eyeshine.pipeline.calibration.intrinsics import (
    BoardViews,
    UnsolvedCamera,
    observations,
    reach,
    solve_alone,
    with_true_centres,
)
from eyeshine.pipeline.calibration.linking import linked, linking_order, out_of_step
from eyeshine.pipeline.calibration.views import Sightings

MIN_VIEWS = 4
BAD_VIEW_RATIO, BAD_VIEW_FLOOR_PX = 3.5, 0.3  # over the median view's RMS
MAX_JOINT_RATIO, JOINT_FLOOR_PX = 4.0, 1.0  # a camera's RMS in the rig, over its RMS alone (assumed)
MAX_FOCAL_SD = 0.02

_Points = dict[tuple[int, str], Array]


@dataclass(frozen=True, eq=False)
class Solution:
    cameras: dict[str, Camera]  # the first is the rig frame
    points_px: _Points  # of the views that were used
    residuals_px: _Points
    rejected: dict[int, str]  # views, and why

    def of(self, camera: str, values: _Points) -> Array:
        return np.vstack([value for (_, name), value in values.items() if name == camera])

    def views_used(self, camera: str) -> int:
        return sum(name == camera for _, name in self.points_px)

    def rms_px(self, camera: str) -> float:
        return _rms(self.of(camera, self.residuals_px))

    def reach(self, camera: str) -> float:
        return reach(self.of(camera, self.points_px), self.cameras[camera])


def solve(board: Board, sightings: Sightings, cameras: dict[str, UnsolvedCamera]) -> Solution:
    rejected: dict[int, str] = {}
    while True:
        kept = _views_by_camera(sightings, list(cameras), rejected)
        alone = {name: solve_alone(name, camera, board, kept[name]) for name, camera in cameras.items()}
        bundle, views = linked(board, alone, kept)
        for _ in range(2 if board.kind == "circles" else 1):
            views = {name: with_true_centres(bundle, name, board, own) for name, own in views.items()}
            observed = {name: observations(board, own) for name, own in views.items()}
            bundle = bundle.adjusted(observed, keep_sound=True)
        residuals = _residuals(bundle, board, views)
        if not (bad := _bad_views(residuals)):
            break
        rejected |= bad
    for name, spread in bundle.focal_sds(observed).items():
        if not spread < MAX_FOCAL_SD:
            raise InputError(
                f"{name}: the views leave its focal length uncertain by {spread:.0%}; "
                "tilt the board by 20° to 45° in more of them"
            )
    solution = Solution(
        {name: Camera.model_validate(camera.model_dump()) for name, camera in bundle.cameras.items()},
        {(view, name): seen.points_px for name, own in views.items() for view, seen in own.items()},
        residuals,
        rejected,
    )
    for name in reversed(cameras):
        own = observations(board, with_true_centres(alone[name], name, board, kept[name]))
        alone_px = _rms(alone[name].residuals_px(name, own))
        if solution.rms_px(name) > max(MAX_JOINT_RATIO * alone_px, JOINT_FLOOR_PX):
            raise out_of_step(name)
    return solution


def _views_by_camera(
    sightings: Sightings, names: list[str], rejected: dict[int, str]
) -> dict[str, BoardViews]:
    """Refuses, before any work is done, cameras with too few views or with no link to the others."""
    views = {
        name: {
            view: seen
            for (view, camera), seen in sightings.items()
            if camera == name and view not in rejected
        }
        for name in names
    }
    for name, own in views.items():
        if len(own) < MIN_VIEWS:
            raise InputError(
                f"{name}: has the board in {len(own)} usable views; at least {MIN_VIEWS} are needed"
            )
    linking_order(views)
    return views


def _residuals(bundle: Bundle, board: Board, views: dict[str, BoardViews]) -> _Points:
    residuals: _Points = {}
    for name, own in views.items():
        seen = observations(board, own)
        misses = bundle.residuals_px(name, seen)
        residuals |= {(view, name): misses[seen.views == view] for view in own}
    return residuals


def _bad_views(residuals: _Points) -> dict[int, str]:
    """The worst views, if they are far off the rest. Milder ones may be off only because of these."""
    errors = {key: _rms(value) for key, value in residuals.items()}
    names = {name for _, name in errors}
    typical = {name: np.median([e for key, e in errors.items() if key[1] == name]) for name in names}
    excess = {key: e / max(BAD_VIEW_RATIO * typical[key[1]], BAD_VIEW_FLOOR_PX) for key, e in errors.items()}
    limit = max(1, 0.7 * max(excess.values()))
    # One camera's error may be the board's movement between frames, so the whole view goes.
    return {
        key[0]: f"off by {errors[key]:.2f} px; bent, moved or blurred"
        for key in errors
        if excess[key] > limit
    }


def _rms(residuals_px: Array) -> float:
    return float(np.sqrt((residuals_px**2).sum(1).mean()))
