import json
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyeshine.hardware.board import Board
from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.calibration.grid import find_circles
from eyeshine.pipeline.calibration.intrinsics import UnsolvedCamera
from eyeshine.pipeline.calibration.solve import solve
from eyeshine.pipeline.calibration.views import BoardView
from eyeshine.twin.rendering.pixels import pixel_rays

PAPER = read_rig().calibration
CAMERA = PAPER.thermal.mounted(Transform())
RAYS = pixel_rays(CAMERA).astype(float)
LARGE = Board(4, 3, spacing_mm=90, diameter_mm=60)


def picture(board, pose, contrast=100.0):
    """Dark circles on a light plane, drawn apart from the twin's target."""
    origin, rays = pose.inverse().translation_mm, RAYS @ pose.rotation
    on_board = (origin - rays * origin[2] / rays[:, 2:])[:, :2] @ (1, 1j)
    gap_mm = np.full(len(RAYS), np.inf)
    for x, y, _ in board.points_mm:
        gap_mm = np.minimum(gap_mm, np.abs(on_board - complex(x, y)))
    image = np.clip((gap_mm - board.diameter_mm / 2) / 1.5, -0.5, 0.5).reshape(CAMERA.shape) * contrast
    return (
        cv2.GaussianBlur(image, (0, 0), 0.7) + np.random.default_rng(0).normal(5000, 1, CAMERA.shape)
    ).astype("f4")


@settings(max_examples=8)
@given(
    st.sampled_from([LARGE, Board(3, 5, True, 45, 30), Board(4, 4, False, 60, 25)]),
    st.tuples(st.floats(-45, 45), st.floats(-45, 45), st.floats(-180, 180)),
    st.sampled_from([100, -100, 15]),
)
def test_a_board_is_found_tilted_turned_faint_or_in_either_polarity(board, angles_deg, contrast):
    pose = Transform.from_angles(angles_deg, (10, -5, 850))
    found = find_circles(picture(board, pose, contrast), board)
    true_px = CAMERA.project(pose.apply(board.points_mm))
    assert min(np.abs(found.points_px[each.order] - true_px).max() for each in board.symmetries) < 1.2


@pytest.mark.parametrize("strength", [0.0, 0.04, 0.2, 0.5])
def test_a_faint_circle_gives_its_own_centre_or_no_board(strength):
    board, rng = Board(5, 4), np.random.default_rng(0)
    grid = np.arange(220) + 1j * np.arange(200)[:, None]
    for faint in range(0, 20, 2):
        centres = board.points_mm[:, :2] @ (28, 28j) * np.exp(1j * rng.uniform(-0.5, 0.5)) + 110 + 100j
        discs = np.clip(rng.uniform(4.5, 9) - np.abs(grid[..., None] - centres), 0, 1)
        image = 200 - 150 * discs @ np.where(np.arange(20) == faint, strength, 1)
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 2)) + rng.normal(0, 1, image.shape)
        found = find_circles(image.round().astype("f4"), board)
        assert found or strength < 0.2
        assert not found or np.abs(found.points_px @ (1, 1j) - centres).max() < 1


def test_part_of_a_board_or_a_larger_one_is_not_the_board():
    pose = Transform.from_angles((10, 10, 5), (0, 0, 900))
    assert find_circles(picture(LARGE, pose), Board(3, 3)) is None
    assert find_circles(picture(LARGE, pose), Board(5, 3)) is None
    assert find_circles(np.zeros((100, 100), np.float32), LARGE) is None


def exact_views(count, tilt_deg=35, reach_mm=110, distance_mm=750, true_px=None):
    rng, views = np.random.default_rng(1), {}
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    rims_mm = LARGE.points_mm[:, None] + 30 * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    for view in range(count):
        place = (*rng.uniform(-reach_mm, reach_mm, 2) * (1, 0.6), distance_mm)
        pose = Transform.from_angles(rng.uniform(-tilt_deg, tilt_deg, 3), place)
        if true_px is not None:
            true_px[view, "camera"] = CAMERA.project(pose.apply(LARGE.points_mm))
        edges = CAMERA.project(pose.apply(rims_mm))
        edges += rng.normal(0, 0.1, edges.shape)
        views[view, "camera"] = BoardView(
            np.arange(12), np.array([cv2.fitEllipse(each.astype("f4"))[0] for each in edges]), edges
        )
    return views


def test_the_bias_of_large_tilted_circles_is_removed_and_a_bad_view_is_left_out():
    true_px = {}
    views = exact_views(12, true_px=true_px)
    views[5, "camera"].edges_px[:4] += 3
    solution = solve(LARGE, views, {"camera": UnsolvedCamera(CAMERA.shape)})
    assert list(solution.rejected) == [5]
    assert max(np.abs(views[key].points_px - true_px[key]).max() for key in solution.points_px) > 0.6
    assert max(np.abs(used - true_px[key]).max() for key, used in solution.points_px.items()) < 0.12
    assert solution.cameras["camera"].fx_px == pytest.approx(CAMERA.fx_px, abs=0.5)


def test_boards_seen_only_near_the_centre_give_a_lens_that_holds_everywhere():
    solution = solve(
        LARGE, exact_views(12, reach_mm=20, distance_mm=1200), {"camera": UnsolvedCamera(CAMERA.shape)}
    )
    camera = solution.cameras["camera"]
    assert solution.reach("camera") < 0.5
    assert camera.distort(camera.undistort((0, 0))) == pytest.approx((0, 0), abs=0.01)


@pytest.mark.parametrize(
    ("board", "views", "message"),
    [
        (LARGE, {"count": 3}, "at least 4"),
        (LARGE, {"count": 8, "tilt_deg": 0.01}, "tilt the board"),
        (Board(4, 3, spacing_mm=9, diameter_mm=8), {"count": 8}, "6 mm across, not 8"),
    ],
)
def test_views_that_cannot_give_a_right_answer_are_refused(board, views, message):
    with pytest.raises(InputError, match=message):
        solve(board, exact_views(**views), {"camera": UnsolvedCamera(CAMERA.shape)})


def test_the_rig_from_rendered_targets(eyeshine, tmp_path):
    board = (
        "--grid",
        "9x7",
        "--spacing-mm",
        30,
        "--diameter-mm",
        17,
        "--recording",
        tmp_path / "views",
        "--json",
    )
    run = eyeshine(
        "calibrate", "rig", "--backend", "twin", "--views", 18, "--out", tmp_path / "rig.json", *board
    )
    solved = Calibration.read(tmp_path / "rig.json")
    for name, papers_px in zip(PAPER.cameras, (0.20, 0.18, 0.30), strict=True):
        assert run.lines[0]["cameras"][name]["rms_px"] < papers_px
        assert solved[name].focal_px == pytest.approx(PAPER[name].focal_px, rel=0.003)
    assert math.dist(solved["nir1"].centre_mm, solved["nir2"].centre_mm) == pytest.approx(113.38, abs=0.3)
    assert cv2.imread(str(tmp_path / "rig-coverage.png")).shape == (720, 1440, 3)
    assert eyeshine("calibrate", "rig", "--out", tmp_path / "again.json", *board).lines == run.lines
    assert "already exists" in eyeshine("calibrate", "rig", "--out", tmp_path / "rig.json", *board).err
    (line,) = eyeshine(
        "validate", "quick", "--calibration", tmp_path / "rig.json", "--out", tmp_path, "--jobs", 1, "--json"
    ).lines
    metrics = line["metrics"]
    assert (metrics["ok_rate"], metrics["pose_mae_deg"] < 1.5, metrics["eye_error_thermal_px"] < 0.6) == (
        1,
        1,
        1,
    )
    # Distortion that the model lacks moves the principal point, which turns the rig's frame by about 0.5°.
    assert metrics["eye_error_mm"] < 15
    assert metrics["registered_rate"] == 1 and metrics["landmark_error"] <= 0.018
    assert metrics["wrong_rate"] == metrics["false_face_rate"] == 0
    assert {each["metric"] for each in line["limits"] if not each["passed"]} <= {"eye_error_mm"}


def test_opencvs_photographs_of_boards(eyeshine, real_data):
    for name, board in json.loads((real_data / "circle-grids/expected.json").read_text()).items():
        options = ("--grid", board["grid"], "--json", *["--asymmetric"] * board["asymmetric"])
        found = eyeshine("calibrate", "board", real_data / "circle-grids" / name, *options).lines[0][
            "centres_px"
        ]
        assert np.linalg.norm(np.array(board["centres_px"])[:, None] - found, axis=2).min(1).max() < 1.5


def test_a_real_thermal_camera(eyeshine, real_data, tmp_path):
    board = (
        "--grid",
        "4x3",
        "--spacing-mm",
        90,
        "--diameter-mm",
        60,
        "--out",
        tmp_path / "camera.yaml",
        "--json",
    )
    (fit,) = eyeshine(
        "calibrate", "camera", *sorted((real_data / "thermal-board").glob("*.png")), *board
    ).lines
    assert fit["views_used"] >= 11 and fit["rms_px"] <= 0.5
    assert fit["fx_px"] == pytest.approx(440.72, rel=0.01)  # its authors' result
