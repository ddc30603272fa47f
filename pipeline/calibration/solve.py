"""Solves one camera, or several together, by bundle adjustment over views of a board."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from hardware.board import Board
from hardware.camera import Camera
from hardware.errors import InputError
from hardware.geometry import Array, Transform
from pipeline.calibration.circles import circle_through
from pipeline.calibration.grid import BoardView, turned_like

MIN_VIEWS, MIN_SHARED_VIEWS = 4, 3
BAD_VIEW_RATIO, BAD_VIEW_FLOOR_PX = 3.5, 0.3  # over the median view's RMS
DIAMETER_TOLERANCE = 0.15
MAX_FOCAL_SD = 0.02
MIN_K3_SDS = 4.0
# A radial term is fitted only if circles reach this share of the way to the image's farthest corner, and is
# then kept only if the lens stays one-to-one over the whole image.
RADIAL_TERM_REACH = (0.0, 0.5, 0.7)
_INTRINSICS = ("fx_px", "fy_px", "cx_px", "cy_px", "p1", "p2", "k1", "k2", "k3")

Sightings = dict[tuple[int, str], BoardView]  # by view and camera
_Points = dict[tuple[int, str], Array]


@dataclass(frozen=True, eq=False)
class Solution:
    cameras: dict[str, Camera]  # the first is the rig frame
    points_px: _Points  # of the views that were used
    residuals_px: _Points
    rejected: dict[tuple[int, str], str]  # and why

    def of(self, camera: str, values: _Points) -> Array:
        return np.vstack([value for (_, name), value in values.items() if name == camera])

    def views_used(self, camera: str) -> int:
        return sum(name == camera for _, name in self.points_px)

    def rms_px(self, camera: str) -> float:
        return _rms(self.of(camera, self.residuals_px))

    def reach(self, camera: str) -> float:
        return _reach(self.of(camera, self.points_px), self.cameras[camera].shape)


def solve(board: Board, sightings: Sightings, shapes: dict[str, tuple[int, int]]) -> Solution:
    """`shapes` gives each camera's rows and columns."""
    leaders = {view: seen for (view, _), seen in reversed(sightings.items())}
    sightings = {key: turned_like(seen, leaders[key[0]], board) for key, seen in sightings.items()}
    rejected: dict[tuple[int, str], str] = {}
    while True:
        kept = {key: seen for key, seen in sightings.items() if key not in rejected}
        bundle, points = _solved(board, kept, shapes)
        residuals = {key: bundle.project(key) - points[key] for key in points}
        errors = {key: _rms(value) for key, value in residuals.items()}
        typical = {name: np.median([e for key, e in errors.items() if key[1] == name]) for name in shapes}
        excess = {
            key: e / max(BAD_VIEW_RATIO * typical[key[1]], BAD_VIEW_FLOOR_PX) for key, e in errors.items()
        }
        worst = max(excess, key=excess.__getitem__)
        if excess[worst] <= 1:
            break
        # One camera's error may be the board's movement between frames, so the whole view goes.
        rejected |= {
            key: f"off by {errors[worst]:.2f} px; bent, moved or blurred"
            for key in kept
            if key[0] == worst[0]
        }
    for name in shapes:
        if not (spread := bundle.focal_sd(name)) < MAX_FOCAL_SD:
            raise InputError(
                f"{name}: the views leave its focal length uncertain by {spread:.0%}; "
                "tilt the board by 20° to 45° in more of them"
            )
    return Solution(
        {name: Camera.model_validate(c.model_dump()) for name, c in bundle.cameras.items()},
        points,
        residuals,
        rejected,
    )


def _solved(
    board: Board, sightings: Sightings, shapes: dict[str, tuple[int, int]]
) -> tuple["_Bundle", _Points]:
    points = {key: seen.centres_px for key, seen in sightings.items()}
    bundle = _Bundle(board, points, shapes)
    for refinements_left in (2, 1, 0):
        bundle.adjust(points)
        while bundle.simplify():
            bundle.adjust(points)
        if refinements_left:
            points = {key: bundle.true_centres_px(key, seen) for key, seen in sightings.items()}
    return bundle, points


class _Bundle:
    def __init__(self, board: Board, points: _Points, shapes: dict[str, tuple[int, int]]) -> None:
        self._board, self._model_mm = board, board.points_mm
        self.cameras: dict[str, Camera] = {}
        self._sds: dict[str, Array] = {}
        self._terms: dict[str, int] = {}
        self._poses: dict[int, Transform] = {}  # rig_from_board
        for name, shape in shapes.items():
            own = {view: pixels for (view, camera), pixels in points.items() if camera == name}
            if len(own) < MIN_VIEWS:
                raise InputError(
                    f"{name}: has the whole board in {len(own)} usable views; at least {MIN_VIEWS} are needed"
                )
            reach = _reach(np.vstack(list(own.values())), shape)
            self._terms[name] = sum(reach > least for least in RADIAL_TERM_REACH)
            self._add(name, *self._alone(name, own, shape))

    def project(self, key: tuple[int, str]) -> Array:
        return self.cameras[key[1]].project(self._poses[key[0]].apply(self._model_mm))

    def true_centres_px(self, key: tuple[int, str], seen: BoardView) -> Array:
        """An ellipse's centre is not its circle's. On the board's plane the edges are circles again."""
        camera, rig_from_board = self.cameras[key[1]], self._poses[key[0]]
        origin, rays = (
            rig_from_board.inverse().apply(camera.centre_mm),
            camera.rays(seen.edges_px) @ rig_from_board.rotation,
        )
        centres, radii = circle_through((origin - rays * origin[2] / rays[..., 2:])[..., :2])
        stated_mm, found_mm = self._board.diameter_mm, 2 * float(np.median(radii))
        if stated_mm and abs(found_mm / stated_mm - 1) > DIAMETER_TOLERANCE:
            raise InputError(
                f"at the spacing given, the circles are {found_mm:.3g} mm across, not {stated_mm:g}"
            )
        return camera.project(rig_from_board.apply(np.pad(centres, ((0, 0), (0, 1)))))

    def simplify(self) -> bool:
        """Drops a k3 that the views do not support, and backs off a lens that folds. Whether it did."""
        before = dict(self.cameras)
        for name, camera in before.items():
            if self._terms[name] == 3 and abs(camera.k3) < MIN_K3_SDS * self._sds[name][-1]:
                self._terms[name], self.cameras[name] = 2, camera.changed(k3=0.0)
            elif _is_sound(camera):
                continue
            elif camera.k3:  # held at less, it still follows a wide lens better than none
                self._terms[name], self.cameras[name] = (
                    2,
                    camera.changed(k3=0.85 * camera.k3 * (abs(camera.k3) > 0.003)),
                )
            elif self._terms[name]:
                self.cameras[name] = camera.changed(**{f"k{self._terms[name]}": 0.0})
                self._terms[name] -= 1
            else:
                raise InputError(f"{name}: no lens model fits these views")
        return any(camera is not self.cameras[name] for name, camera in before.items())

    def adjust(self, points: _Points) -> None:
        """Levenberg-Marquardt, with OpenCV's derivatives."""
        damping, (residuals, jacobian, columns) = 1e-6, self._linearised(points)
        for _ in range(40):
            normal, before = jacobian.T @ jacobian, (dict(self.cameras), dict(self._poses))
            self._step(
                np.linalg.solve(normal + damping * np.diag(np.diag(normal)), -jacobian.T @ residuals), columns
            )
            trial = self._linearised(points)
            gain = 1 - (trial[0] @ trial[0]) / (residuals @ residuals)
            if gain >= 0:
                (residuals, jacobian, _), damping = trial, damping / 10
            else:
                (self.cameras, self._poses), damping = before, damping * 30 + 1e-9
            if abs(gain) < 1e-6:
                break
        variances = np.abs(np.diag(np.linalg.inv(normal + 1e-13 * np.diag(np.diag(normal))))) * max(
            np.mean(residuals**2), 0.02**2
        )
        self._sds = {name: np.sqrt(variances[columns[name]]) for name in self.cameras}

    def focal_sd(self, name: str) -> float:
        """As a share of the focal length."""
        return float(self._sds[name][0] / abs(self.cameras[name].fx_px))

    def _linearised(self, points: _Points) -> tuple[Array, Array, dict[object, slice]]:
        sizes: dict[object, int] = {name: 6 + terms for name, terms in self._terms.items()}
        sizes |= {("mount", name): 6 for name in list(self.cameras)[1:]} | dict.fromkeys(self._poses, 6)
        ends = np.cumsum(list(sizes.values()))
        columns = {key: slice(end - size, end) for (key, size), end in zip(sizes.items(), ends, strict=True)}
        residuals, blocks = [], []
        for (view, name), pixels in points.items():
            camera, turned = self.cameras[name], self._model_mm @ self._poses[view].rotation.T
            local = camera.camera_from_rig.apply(turned + self._poses[view].translation_mm)
            projected, derivatives = cv2.projectPoints(local, np.zeros(3), np.zeros(3), *camera.as_opencv())
            block = np.zeros((len(derivatives), ends[-1]))
            block[:, columns[name]] = derivatives[
                :, [6, 7, 8, 9, 12, 13, 10, 11, 14][: 6 + self._terms[name]]
            ]
            if ("mount", name) in columns:
                block[:, columns["mount", name]] = derivatives[:, :6]
            by_shift = derivatives[:, 3:6] @ camera.camera_from_rig.rotation
            block[:, columns[view]] = np.hstack([np.cross(np.repeat(turned, 2, axis=0), by_shift), by_shift])
            residuals.append((projected[:, 0] - pixels).ravel())
            blocks.append(block)
        return np.concatenate(residuals), np.vstack(blocks), columns

    def _step(self, step: Array, columns: dict[object, slice]) -> None:
        for name, camera in self.cameras.items():
            change = step[columns["mount", name]] if ("mount", name) in columns else np.zeros(6)
            lens = {
                key: getattr(camera, key) + float(d)
                for key, d in zip(_INTRINSICS, step[columns[name]], strict=False)
            }
            self.cameras[name] = camera.changed(**lens).mounted(
                Transform.from_rotvec(change[:3], change[3:]) @ camera.camera_from_rig
            )
        for view, pose in self._poses.items():
            turn, shift = np.split(step[columns[view]], 2)
            self._poses[view] = Transform(
                Transform.from_rotvec(turn).rotation @ pose.rotation, pose.translation_mm + shift
            )

    def _alone(
        self, name: str, own: dict[int, Array], shape: tuple[int, int]
    ) -> tuple[Camera, dict[int, Transform]]:
        flags = cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K2 * (self._terms[name] < 2)
        model, pixels = (
            [self._model_mm.astype(np.float32)] * len(own),
            [p.astype(np.float32) for p in own.values()],
        )
        try:
            _, matrix, lens, turns, shifts = cv2.calibrateCamera(
                model, pixels, shape[::-1], None, None, flags=flags
            )
        except cv2.error as error:
            raise InputError(
                f"{name}: the views do not determine a camera; tilt the board in more ways"
            ) from error
        values = (matrix[0, 0], matrix[1, 1], matrix[0, 2], matrix[1, 2], 0, 0, *lens.ravel()[:2], 0)
        camera = Camera.model_construct(
            None,
            width_px=shape[1],
            height_px=shape[0],
            **dict(zip(_INTRINSICS, map(float, values), strict=True)),
        )
        return camera, {
            view: Transform.from_rotvec(r.ravel(), t.ravel())
            for view, r, t in zip(own, turns, shifts, strict=True)
        }

    def _add(self, name: str, camera: Camera, camera_from_board: dict[int, Transform]) -> None:
        mounts = [
            pose @ self._poses[view].inverse()
            for view, pose in camera_from_board.items()
            if view in self._poses
        ]
        if self.cameras and len(mounts) < MIN_SHARED_VIEWS:
            raise InputError(
                f"{name}: shares {len(mounts)} views with the cameras before it; "
                f"at least {MIN_SHARED_VIEWS} are needed"
            )
        if mounts:
            turn = Rotation.from_matrix([mount.rotation for mount in mounts]).mean().as_matrix()
            camera = camera.mounted(
                Transform(turn, np.median([mount.translation_mm for mount in mounts], axis=0))
            )
        self.cameras[name] = camera
        self._poses = {
            view: camera.camera_from_rig.inverse() @ pose for view, pose in camera_from_board.items()
        } | self._poses


def _is_sound(camera: Camera) -> bool:
    try:
        return bool(Camera.model_validate(camera.model_dump()))
    except ValidationError:
        return False


def _reach(points_px: Array, shape: tuple[int, ...]) -> float:
    half = np.array(shape[::-1]) / 2
    return float(np.linalg.norm(points_px - half, axis=1).max() / np.linalg.norm(half))


def _rms(residuals_px: Array) -> float:
    return float(np.sqrt((residuals_px**2).sum(1).mean()))
