"""Chessboards and ChArUco boards, wide lenses, and several cameras."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from eyeshine.hardware.board import Board
from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.formats.footage import Footage
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.calibration.finding import BoardFinder
from eyeshine.pipeline.calibration.intrinsics import UnsolvedCamera
from eyeshine.pipeline.calibration.solve import solve
from eyeshine.pipeline.calibration.views import BoardView
from eyeshine.scenarios.tools.calibrating.views import live_footage

IMAGE = {"width_px": 640, "height_px": 480, "cx_px": 324, "cy_px": 236}
PINHOLE = Camera(**IMAGE, fx_px=560, fy_px=562, k1=-0.2, k2=0.08, p1=0.001)
FISHEYE = Camera(**IMAGE, fx_px=235, fy_px=236, lens="fisheye", k1=-0.03, k2=0.01, k3=-0.004)  # 160° across
RATIONAL = Camera(
    **IMAGE, fx_px=310, fy_px=311, lens="rational", k1=0.6, k2=0.05, k4=0.95, k5=0.18, k6=0.008, k3=0.001
)
CHESS = Board(7, 5, spacing_mm=40, kind="chess")  # the same when turned by 180°
CHARUCO = Board(7, 6, spacing_mm=40, kind="charuco")
POSE = Transform.from_angles((25, -15, 10), (10, 0, 480))


def poses_before(camera, board, count, seed=0, distance_mm=600, also=None):
    """Poses in which the camera, and another if given, sees the whole board from its front."""
    rng, found = np.random.default_rng(seed), []
    while len(found) < count:
        ray = camera.rays(rng.uniform(0, (640, 480)))
        facing = Transform.from_angles(np.degrees([np.arctan2(ray[0], ray[2]), -np.arcsin(ray[1]), 0]))
        turn = facing @ Transform.from_angles(rng.uniform(-1, 1, 3) * (35, 35, 180))
        pose = Transform(turn.rotation, camera.centre_mm + ray * distance_mm * rng.uniform(0.8, 1.2))
        if all(each.sees(pose.apply(1.5 * board.points_mm)).all() for each in (camera, also or camera)):
            found.append(pose)
    return found


def projected(camera, board, pose, rng):
    """With noise, and numbered from any corner that the board's symmetry allows."""
    pixels = camera.project(pose.apply(board.points_mm)) + rng.normal(0, 0.1, (len(board.steps), 2))
    return BoardView(np.arange(len(pixels)), pixels[rng.choice([each.order for each in board.symmetries])])


def solved(board, cameras, poses_of):
    rng = np.random.default_rng(0)
    sightings = {
        (view, name): projected(cameras[name], board, pose, rng)
        for name, poses in poses_of.items()
        for view, pose in poses.items()
    }
    return solve(board, sightings, {name: UnsolvedCamera(c.shape, c.lens) for name, c in cameras.items()})


def lens_error_px(found, true, reach):
    """The most over the field, as far out as the boards reached, once the two are turned to agree."""
    pixels = np.mgrid[40:601:40, 40:441:40].reshape(2, -1).T
    rays = true.mounted(Transform()).rays(
        pixels := pixels[np.linalg.norm(pixels - (320, 240), axis=1) < 400 * reach]
    )
    found = found.mounted(Transform())
    turn = Transform(Transform.from_matches(rays, found.rays(pixels)).rotation)
    return np.linalg.norm(found.project(turn.apply(rays)) - pixels, axis=1).max()


@cache
def fine_rays(camera):
    return (
        camera.window(0, 0, 1280, 960, 2).rays(np.moveaxis(np.indices((960, 1280))[::-1], 0, -1)).astype("f4")
    )


def picture(camera, pattern, pose, square_px=60, spacing_mm=40):
    """A pattern of dark shares, printed on a white plane."""
    origin, rays = pose.inverse().apply(camera.centre_mm), fine_rays(camera) @ pose.rotation.astype("f4")
    on_board = origin[:2] - rays[..., :2] * (origin[2] / np.maximum(rays[..., 2:], 1e-3))
    places = on_board * (square_px / spacing_mm) + (np.array(pattern.shape[::-1]) - 1) / 2
    dark = cv2.remap(pattern.astype("f4"), places.clip(-9, 3e4).astype("f4"), None, cv2.INTER_LINEAR)
    image = 210 - 170 * cv2.GaussianBlur(
        cv2.resize(dark, (640, 480), interpolation=cv2.INTER_AREA), (0, 0), 0.6
    )
    return image + np.random.default_rng(0).normal(0, 2, image.shape).astype("f4")


def charuco_pattern(dictionary, marker_share, is_legacy):
    board = cv2.aruco.CharucoBoard((7, 6), 1, marker_share, cv2.aruco.getPredefinedDictionary(dictionary))
    board.setLegacyPattern(is_legacy)
    return 1 - board.generateImage((7 * 60, 6 * 60)) / 255


@pytest.mark.parametrize("gain", [1, -40], ids=["printed", "heated"])
@pytest.mark.parametrize(
    ("camera", "pose"), [(PINHOLE, POSE), (FISHEYE, Transform.from_angles((40, 10, 100), (120, 0, 190)))]
)
def test_a_chessboards_corners_are_found(camera, pose, gain):
    found = BoardFinder(CHESS).find(gain * picture(camera, CHESS.pattern(60), pose))
    true_px = camera.project(pose.apply(CHESS.points_mm))
    assert min(np.abs(found.points_px[each.order] - true_px).max() for each in CHESS.symmetries) < 0.3


@pytest.mark.parametrize(
    ("dictionary", "marker_share", "is_legacy", "x_mm", "gain"),
    [
        (cv2.aruco.DICT_4X4_50, 0.75, False, 0, 1),
        (cv2.aruco.DICT_5X5_100, 0.6, True, 0, -40),
        (cv2.aruco.DICT_APRILTAG_36h11, 0.7, False, 220, 1),
    ],
)
def test_a_charuco_board_needs_only_its_grid_and_may_be_partly_in_view(
    dictionary, marker_share, is_legacy, x_mm, gain
):
    pose = Transform.from_angles((20, -15, 170), (x_mm, 0, 430))
    found = BoardFinder(CHARUCO).find(
        gain * picture(PINHOLE, charuco_pattern(dictionary, marker_share, is_legacy), pose)
    )
    assert len(found.ids) in (range(8, 25) if x_mm else [30])
    assert np.abs(found.points_px - PINHOLE.project(pose.apply(CHARUCO.points_mm[found.ids]))).max() < 0.35


def test_part_of_a_legacy_board_is_renumbered_once_its_pattern_shows():
    finder, pattern = BoardFinder(CHARUCO), charuco_pattern(cv2.aruco.DICT_4X4_50, 0.7, True)
    pose = Transform.from_angles((10, -15, 0), (240, 0, 430))
    part = finder.find(picture(PINHOLE, pattern, pose))
    assert not part.is_legacy
    assert finder.find(picture(PINHOLE, pattern, POSE)).is_legacy
    true_px = PINHOLE.project(pose.apply(CHARUCO.points_mm[finder.settled(part).ids]))
    assert np.abs(part.points_px - true_px).max() < 0.35


@pytest.mark.parametrize(
    ("shown", "asked", "cause"),
    [
        (CHESS, replace(CHESS, columns=8, rows=6), "7x5 inner corners in view; all 8x6 must"),
        (CHESS, replace(CHESS, columns=6), "7x5 inner corners"),
        (CHESS, Board(7, 5), "give --board chess"),
        (CHARUCO, Board(7, 6), "give --board charuco"),
        (CHARUCO, replace(CHARUCO, columns=6, rows=7), "--grid 7x6, not 6x7"),
        (CHARUCO, replace(CHARUCO, columns=6, rows=5), "do not lie as on a board of 6x5 squares"),
        (CHARUCO, replace(CHARUCO, dictionary="6X6_250"), "4X4_1000, not of 6X6_250"),
    ],
)
def test_a_board_that_is_not_the_one_asked_for_is_named(shown, asked, cause):
    image, finder = picture(PINHOLE, shown.pattern(60), POSE), BoardFinder(asked)
    assert finder.find(image) is None
    assert cause in finder.why_not_found(image)


def test_the_board_command_finds_a_chessboard_unasked_and_says_why_it_finds_none(eyeshine, tmp_path):
    cv2.imwrite(str(tmp_path / "2.png"), picture(PINHOLE, CHESS.pattern(60), POSE).astype("u1"))
    cv2.imwrite(str(tmp_path / "10.png"), np.zeros((480, 640), "u1"))
    found, blank = eyeshine("calibrate", "board", tmp_path, "--grid", "7x5", "--json").lines
    assert (found["board"], len(found["centres_px"])) == ("chess", 35)
    assert (blank["centres_px"], blank["cause"]) == (None, "no board found: the image is blank")


@pytest.mark.parametrize(
    "true", [PINHOLE, FISHEYE, RATIONAL, PINHOLE.changed(lens="rational")], ids=lambda c: c.lens
)
def test_each_lens_is_recovered(true):
    poses = poses_before(true, CHESS, 40, distance_mm=1.4 * true.fx_px)
    solution = solved(CHESS, {"a": true}, {"a": dict(enumerate(poses))})
    assert (solution.cameras["a"].lens, solution.rejected) == (true.lens, {})
    assert solution.rms_px("a") == pytest.approx(0.14, abs=0.01)
    assert solution.reach("a") > 0.7
    assert lens_error_px(solution.cameras["a"], true, min(solution.reach("a"), 0.8)) < 1


def placed(camera, angles_deg, position_mm):
    return camera.mounted(Transform.from_angles(angles_deg, position_mm).inverse())


CHAIN = {
    "a": PINHOLE,
    "d": placed(PINHOLE, (75, 0, 90), (600, 0, -250)),  # listed before the cameras that link it
    "b": placed(FISHEYE, (25, 0, 180), (200, 30, 0)),  # upside down
    "c": placed(RATIONAL, (50, 5, 0), (400, -20, -100)),
}


def chain_views(board, links=("ab", "bc", "dc")):
    poses_of = {name: {} for name in CHAIN}
    for index, (first, second) in enumerate(links):
        for view, pose in enumerate(
            poses_before(CHAIN[first], board, 12, index, 700, CHAIN[second]), 12 * index
        ):
            poses_of[first][view] = poses_of[second][view] = pose
    return poses_of


@pytest.mark.parametrize("board", [CHESS, replace(CHESS, columns=6, rows=6)], ids=["oblong", "square"])
def test_four_cameras_are_solved_through_a_chain_however_each_numbers_the_board(board):
    solution = solved(board, CHAIN, chain_views(board))
    assert (list(solution.cameras), solution.rejected) == (list(CHAIN), {})
    for name, true in CHAIN.items():
        assert solution.rms_px(name) < 0.15
        assert np.linalg.norm(solution.cameras[name].centre_mm - true.centre_mm) < 4
        assert solution.cameras[name].camera_from_rig.angle_to_deg(true.camera_from_rig) < 0.5


def test_cameras_that_are_not_linked_are_named():
    with pytest.raises(InputError, match="d, c: not linked to a, b"):
        solved(CHESS, CHAIN, chain_views(CHESS, ("ab", "dc")))


def test_frames_that_do_not_belong_together_are_refused():
    poses = poses_before(CHAIN["a"], CHESS, 11, also=CHAIN["b"])
    with pytest.raises(InputError, match=r"b: disagrees .* same moment"):
        solved(
            CHESS,
            {name: CHAIN[name] for name in "ab"},
            {"a": dict(enumerate(poses[:-1])), "b": dict(enumerate(poses[1:]))},
        )


def write_video(path, frames):
    video = cv2.VideoWriter(
        str(path),
        cv2.CAP_FFMPEG,
        cv2.VideoWriter_fourcc(*"FFV1"),
        10,
        frames[0].shape[::-1],
        [
            cv2.VIDEOWRITER_PROP_IS_COLOR,
            0,
            cv2.VIDEOWRITER_PROP_DEPTH,
            cv2.CV_16U if frames[0].itemsize == 2 else cv2.CV_8U,
        ],
    )
    for frame in frames:
        video.write(frame)
    video.release()


def test_a_video_keeps_its_depth_and_a_broken_one_is_refused(tmp_path):
    frames = np.random.default_rng(0).integers(7000, 9000, (5, 48, 64), dtype="u2")
    write_video(tmp_path / "é.mkv", frames)
    assert Footage.at(tmp_path / "é.mkv").count() == 5
    assert np.array_equal([each.grey() for each in Footage.at(tmp_path / "é.mkv").frames(2)], frames[::2])
    (tmp_path / "b.mp4").write_text("nothing")
    with pytest.raises(InputError, match=r"b.mp4: not a video"):
        Footage.at(tmp_path / "b.mp4").count()


def test_a_rig_from_a_folder_and_a_fisheyes_video(eyeshine, tmp_path):
    wide, pattern = placed(FISHEYE, (-10, 0, 180), (120, 0, 0)), CHESS.pattern(60)
    poses = poses_before(PINHOLE, CHESS, 7, distance_mm=560, also=wide) + poses_before(wide, CHESS, 4, 1, 280)
    poses.append(poses[0])
    (tmp_path / "heat").mkdir()
    for number, pose in enumerate(poses, 5):
        image = picture(PINHOLE, pattern, pose) if number < 12 else np.zeros(PINHOLE.shape)
        cv2.imwrite(str(tmp_path / f"heat/{number}.png"), (9000 - 4 * image).astype("u2"))
    write_video(tmp_path / "wide.avi", [picture(wide, pattern, pose).astype("u1") for pose in poses])
    run = eyeshine(
        *(
            "calibrate",
            "rig",
            f"heat={tmp_path / 'heat'}",
            f"wide={tmp_path / 'wide.avi'}",
            "--out",
            tmp_path / "rig.json",
        ),
        *(
            "--board",
            "chess",
            "--grid",
            "7x5",
            "--spacing-mm",
            40,
            "--band",
            "heat=thermal",
            "--lens",
            "wide=fisheye",
        ),
    )
    assert "16.png: left out: the board is where it has been" in run.err
    rig = Calibration.read(tmp_path / "rig.json")
    assert [(each.band, each.lens) for each in rig.cameras.values()] == [
        ("thermal", "pinhole"),
        ("nir", "fisheye"),
    ]
    assert rig["wide"].centre_mm == pytest.approx(wide.centre_mm, abs=2)
    assert rig["wide"].fx_px == pytest.approx(wide.fx_px, rel=0.005)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["one"], "one: expected NAME=PATH"),
        (["a=one", "A=one"], "differ by more than case"),
        (["a=one", "b=two"], "a has 1, b has 2"),
        (["a=one", "b=none"], "none: cannot be read"),
        (["a=one", "--lens", "b=fisheye"], "there is no camera b"),
        (["a=one", "--band", "red"], "expected one of nir, thermal"),
        (["a=one", "--board", "chess", "--asymmetric"], "--asymmetric: is only for --board circles"),
        (["a=one", "--board", "charuco", "--dictionary", "9X9"], "expected one of OpenCV's"),
        (["a=two"], "a: no frame shows the board; in the first, the image is blank"),
    ],
)
def test_a_rig_that_makes_no_sense_is_refused(eyeshine, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for path in (tmp_path / "one/1.png", tmp_path / "two/1.png", tmp_path / "two/2.png"):
        path.parent.mkdir(exist_ok=True)
        cv2.imwrite(str(path), np.zeros((32, 32), "u1"))
    run = eyeshine("calibrate", "rig", *arguments, "--grid", "7x5", "--spacing-mm", 40, "--out", "rig.json")
    assert (run.status, message in run.err) == (2, True)


@pytest.mark.parametrize(("board", "camera"), [(CHESS, "thermal"), (CHARUCO, "nir1")])
def test_the_twin_renders_squares_and_a_recording_of_them_is_read(eyeshine, tmp_path, board, camera):
    rig = read_rig()
    next(live_footage("twin", rig, board, 0, tmp_path / "views", 1).frame_sets)
    options = ("--board", board.kind, "--grid", f"{board.columns}x{board.rows}", "--json")
    assert "--camera: nir1, nir2, thermal" in eyeshine("calibrate", "board", tmp_path / "views", *options).err
    (found,) = eyeshine("calibrate", "board", tmp_path / "views", "--camera", camera, *options).lines
    points_mm, lens = board.points_mm[found["ids"]], rig.calibration[camera].as_opencv()
    _, turn, shift = cv2.solvePnP(points_mm, np.array(found["centres_px"]), *lens)
    assert len(points_mm) == len(board.steps)
    assert np.abs(cv2.projectPoints(points_mm, turn, shift, *lens)[0][:, 0] - found["centres_px"]).max() < 0.4


def test_a_real_stereo_pair(eyeshine, real_data, tmp_path):
    cameras = [f"{side}={real_data / 'chessboards' / side}" for side in ("left", "right")]
    board = ("--board", "chess", "--grid", "9x6", "--spacing-mm", 25)
    (fit,) = eyeshine("calibrate", "rig", *cameras, *board, "--out", tmp_path / "rig.json", "--json").lines
    for camera, opencvs_fx_px in zip(fit["cameras"].values(), (532.65, 535.16), strict=True):
        assert camera["views_used"] >= 11 and camera["rms_px"] < 0.25
        assert camera["fx_px"] == pytest.approx(opencvs_fx_px, rel=0.01)
    assert fit["cameras"]["right"]["position_mm"] == pytest.approx((83, 0, 0), abs=1.5)
