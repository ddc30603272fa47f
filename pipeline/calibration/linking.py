"""Places cameras that were solved alone in one frame, through the views that they share."""

import numpy as np

from eyeshine.hardware.board import Board, Symmetry
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.calibration.bundle import Bundle
from eyeshine.pipeline.calibration.intrinsics import BoardViews

MIN_SHARED_VIEWS = 3
MAX_DISAGREEMENT = 0.5  # between two cameras on where the board was, as a share of its radius (assumed)


def linking_order(views: dict[str, BoardViews]) -> list[str]:
    """The first camera, and then each time the one that shares most views with those before it."""
    order, known = list(views)[:1], set(next(iter(views.values())))
    while shared := {name: len(known & set(own)) for name, own in views.items() if name not in order}:
        name = max(shared, key=shared.__getitem__)
        if shared[name] < MIN_SHARED_VIEWS:
            raise InputError(
                f"{', '.join(shared)}: not linked to {', '.join(order)}: "
                f"{name} shares {shared[name]} views with them; at least {MIN_SHARED_VIEWS} are needed"
            )
        order.append(name)
        known |= set(views[name])
    return order


def linked(
    board: Board, alone: dict[str, Bundle], views: dict[str, BoardViews]
) -> tuple[Bundle, dict[str, BoardViews]]:
    """The cameras in the first one's frame, and their views with a symmetric board numbered alike in all."""
    first, *others = linking_order(views)
    cameras, rig_from_board = dict(alone[first].cameras), dict(alone[first].rig_from_board)
    renumbered = {name: dict(own) for name, own in views.items()}
    for name in others:
        camera_from_board = alone[name].rig_from_board
        mount, symmetries = _mount(name, board, camera_from_board, rig_from_board)
        cameras[name] = alone[name].cameras[name].mounted(mount)
        renumbered[name] |= {
            view: views[name][view].reordered(each.order) for view, each in symmetries.items()
        }
        rig_from_board = {
            view: mount.inverse() @ pose for view, pose in camera_from_board.items()
        } | rig_from_board
    free = {name: alone[name].free[name] for name in views}
    return Bundle({name: cameras[name] for name in views}, free, rig_from_board), renumbered


def _mount(
    name: str, board: Board, camera_from_board: dict[int, Transform], rig_from_board: dict[int, Transform]
) -> tuple[Transform, dict[int, Symmetry]]:
    """camera_from_rig, and how the camera's numbering of the board is turned in each shared view.

    A view gives a mount for each symmetry of the board. Only the true mount comes up in every view.
    """
    shared, symmetries = [view for view in camera_from_board if view in rig_from_board], board.symmetries
    outline_mm = board.points_mm[[0, int(board.steps[:, 0].argmax()), -1]]
    radius_mm = np.linalg.norm(outline_mm, axis=1).mean()
    in_rig = np.array([rig_from_board[view].apply(outline_mm) for view in shared])
    in_camera = np.array(
        [[(camera_from_board[view] @ each.turn).apply(outline_mm) for each in symmetries] for view in shared]
    )
    mounts = [
        camera_from_board[view] @ each.turn @ rig_from_board[view].inverse()
        for view in shared
        for each in symmetries
    ]
    # By mount, view and symmetry.
    misses = (
        np.array(
            [np.linalg.norm(mount.apply(in_rig)[:, None] - in_camera, axis=3).mean(2) for mount in mounts]
        )
        / radius_mm
    )
    scores = np.minimum(misses.min(2), 2 * MAX_DISAGREEMENT).mean(1)
    best = int(scores.argmin())
    agreeing, turns = np.flatnonzero(misses[best].min(1) < MAX_DISAGREEMENT), misses[best].argmin(1)
    if len(agreeing) < max(MIN_SHARED_VIEWS, len(shared) / 2):
        raise out_of_step(name)
    rivals = [
        score for mount, score in zip(mounts, scores, strict=True) if mount.angle_to_deg(mounts[best]) > 60
    ]
    if min(rivals, default=np.inf) < 2 * scores[best] + 0.02:
        raise InputError(
            f"{name}: the shared views do not show which way up it is, because the board is symmetric; "
            "move and tilt the board between them"
        )
    mount = Transform.from_matches(
        in_rig[agreeing].reshape(-1, 3), in_camera[agreeing, turns[agreeing]].reshape(-1, 3)
    )
    return mount, {view: symmetries[turn] for view, turn in zip(shared, turns, strict=True)}


def out_of_step(name: str) -> InputError:
    return InputError(
        f"{name}: disagrees with the other cameras on where the board was; "
        "the nth frames of all cameras must show the same moment, and no camera may move"
    )
