"""Solves one camera alone: a first guess, and then as many radial terms as its views support."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.board import Board
from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.lenses import LENS_TERMS, LensKind
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.calibration.bundle import BoardPoints, Bundle, Observed, is_sound
from eyeshine.pipeline.calibration.circles import circle_through
from eyeshine.pipeline.calibration.views import BoardView

DIAMETER_TOLERANCE = 0.15
MIN_TERM_SDS = 4.0  # how far from zero a radial term past the second must be
# A pinhole's radial term is fitted only if points reach this share of the way to the image's corners.
RADIAL_TERM_REACH = (0.0, 0.5, 0.7)
_RADIAL_TERMS: dict[LensKind, tuple[str, ...]] = {  # in the order in which they are taken up
    "pinhole": ("k1", "k2", "k3"),
    "rational": ("k4", "k1", "k5", "k2", "k6", "k3"),
    "fisheye": ("k1", "k2", "k3", "k4"),
}
_EQUIDISTANT_AS_RATIONAL = {"k1": 4 / 15, "k4": 3 / 5}  # the Padé approximant of atan(r) / r
_FOCAL_GUESSES = np.geomspace(0.15, 12, 25)  # in image widths

BoardViews = dict[int, BoardView]


@dataclass(frozen=True)
class UnsolvedCamera:
    """What is known of a camera beforehand."""

    shape: tuple[int, int]  # rows and columns
    lens: LensKind = "pinhole"
    band: Band = "nir"


def solve_alone(name: str, unsolved: UnsolvedCamera, board: Board, views: BoardViews) -> Bundle:
    """In the camera's own frame."""
    seen = observations(board, views)
    guess = _equidistant_guess(unsolved, board, views)
    camera, terms = guess.changed(lens=unsolved.lens), _RADIAL_TERMS[unsolved.lens]
    if unsolved.lens == "pinhole":
        terms = terms[: sum(reach(seen.pixels, camera) > least for least in RADIAL_TERM_REACH)]
    elif unsolved.lens == "rational":
        camera = camera.changed(**_EQUIDISTANT_AS_RATIONAL)
    tangential = [term for term in LENS_TERMS[unsolved.lens] if term.startswith("p")]
    free = ("fx_px", "fy_px", "cx_px", "cy_px", *tangential, *terms[:2])
    bundle = Bundle({name: camera}, {name: free}, _poses(guess, board, views)).adjusted({name: seen})
    # A flat board has two poses that look alike. The lens as now known may choose better than the guess did.
    again = replace(bundle, rig_from_board=_poses(bundle.cameras[name], board, views)).adjusted({name: seen})
    bundle = min(bundle, again, key=lambda each: each.cost_px2({name: seen}))
    observed = {name: observations(board, with_true_centres(bundle, name, board, views))}
    return _with_supported_terms(bundle.adjusted(observed), name, terms, observed)


def observations(board: Board, views: BoardViews) -> BoardPoints:
    return BoardPoints(
        np.repeat(list(views), [len(seen.ids) for seen in views.values()]),
        board.points_mm[np.concatenate([seen.ids for seen in views.values()])],
        np.vstack([seen.points_px for seen in views.values()]),
    )


def with_true_centres(bundle: Bundle, name: str, board: Board, views: BoardViews) -> BoardViews:
    """An ellipse's centre is not its circle's. On the board's plane the edges are circles again."""
    camera, corrected = bundle.cameras[name], dict(views)
    for view, seen in views.items():
        if seen.edges_px is None:
            continue
        rig_from_board = bundle.rig_from_board[view]
        origin = rig_from_board.inverse().apply(camera.centre_mm)
        rays = camera.rays(seen.edges_px) @ rig_from_board.rotation
        centres, radii = circle_through((origin - rays * origin[2] / rays[..., 2:])[..., :2])
        stated_mm, found_mm = board.diameter_mm, 2 * float(np.median(radii))
        if stated_mm and abs(found_mm / stated_mm - 1) > DIAMETER_TOLERANCE:
            raise InputError(
                f"at the spacing given, the circles are {found_mm:.3g} mm across, not {stated_mm:g}"
            )
        centres_mm = rig_from_board.apply(np.pad(centres, ((0, 0), (0, 1))))
        corrected[view] = replace(seen, points_px=camera.project(centres_mm))
    return corrected


def reach(points_px: Array, camera: Camera) -> float:
    """How far points go toward the image's corners, or the edge of a fisheye's field if that is nearer."""
    half = np.array(camera.shape[::-1]) / 2
    share = float(np.linalg.norm(points_px - half, axis=1).max() / np.linalg.norm(half))
    if camera.lens != "fisheye":
        return share
    in_field = camera.in_field(half * np.linspace(1, 2, 200)[:, None]).mean()
    return min(share / max(float(in_field), 0.01), 1.0)


def _with_supported_terms(bundle: Bundle, name: str, terms: tuple[str, ...], observed: Observed) -> Bundle:
    """Takes up each further term that fits clearly better and leaves the lens one-to-one over the image."""

    def with_last_term_at(start: Bundle, value: float) -> Bundle:
        *free, last = start.free[name]
        camera = start.cameras[name].changed(**{last: value})
        return Bundle({name: camera}, {name: tuple(free)}, start.rig_from_board).adjusted(observed)

    def made_sound(start: Bundle) -> Bundle | None:
        """Held at less, the last term still follows a wide lens better than none."""
        if is_sound(start.cameras[name]):
            return start
        value = getattr(start.cameras[name], start.free[name][-1])
        held = (with_last_term_at(start, value * 0.8**power) for power in range(1, 9))
        return next((each for each in held if is_sound(each.cameras[name])), None)

    def is_clearly_better(trial: Bundle, best: Bundle | None) -> bool:
        gain_px2 = best.cost_px2(observed) - trial.cost_px2(observed) if best else np.inf
        return gain_px2 > MIN_TERM_SDS**2 * trial.variance_px2(observed)

    best, richer = made_sound(bundle), bundle
    for term in terms[2:]:
        richer = replace(richer, free={name: (*richer.free[name], term)}).adjusted(observed)
        if (
            is_clearly_better(richer, best)
            and (sound := made_sound(richer))
            and is_clearly_better(sound, best)
        ):
            best = sound
    while best is None and bundle.free[name][-1] in terms:
        bundle = with_last_term_at(bundle, 0.0)
        best = bundle if is_sound(bundle.cameras[name]) else None
    if best is None:
        raise InputError(f"{name}: no {bundle.cameras[name].lens} lens fits these views")
    return best


def _equidistant_guess(unsolved: UnsolvedCamera, board: Board, views: BoardViews) -> Camera:
    """The centred, ideal fisheye that fits best. Near its axis, every lens is like one."""
    (height, width), some = unsolved.shape, dict(list(views.items())[:: 1 + len(views) // 12])
    seen = observations(board, some)

    def with_focal(focal_px: float) -> Camera:
        return Camera.model_construct(
            band=unsolved.band,
            lens="fisheye",
            width_px=width,
            height_px=height,
            fx_px=focal_px,
            fy_px=focal_px,
            cx_px=(width - 1) / 2,
            cy_px=(height - 1) / 2,
        )

    def typical_miss_px(camera: Camera) -> float:
        residuals = Bundle({"": camera}, {}, _poses(camera, board, some)).residuals_px("", seen)
        return float(np.abs(residuals).mean())

    return min(map(with_focal, (max(width, height) * _FOCAL_GUESSES).tolist()), key=typical_miss_px)


def _poses(camera: Camera, board: Board, views: BoardViews) -> dict[int, Transform]:
    """camera_from_board. Each is solved as by a camera that faces the board, which may be far off axis."""
    poses, points_mm = {}, board.points_mm
    for view, seen in views.items():
        rays = camera.rays(seen.points_px)
        facing_from_camera = Transform(Rotation.align_vectors([0, 0, 1], rays.mean(0))[0].as_matrix())
        facing = facing_from_camera.apply(rays)
        plane = facing[:, :2] / np.maximum(facing[:, 2:], 0.05)
        _, turn, shift = cv2.solvePnP(points_mm[seen.ids], plane, np.eye(3), None, flags=cv2.SOLVEPNP_IPPE)
        if turn is None or not np.isfinite(turn).all():  # IPPE fails on a board that is exactly square on
            _, turn, shift = cv2.solvePnP(points_mm[seen.ids], plane, np.eye(3), None)
        poses[view] = facing_from_camera.inverse() @ Transform.from_rotvec(turn.ravel(), shift.ravel())
    return poses
