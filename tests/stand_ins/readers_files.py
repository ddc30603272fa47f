"""The files that the manual takes its reader to have, each made when a command first names it."""

import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from eyeshine import Camera, Document, Scenario, Transform, shoot
from eyeshine.hardware.board import Board
from tests.playing import arrivals_of
from tests.stand_ins.flir import emitted, flir_jpeg
from tests.stand_ins.footage import write_video
from tests.stand_ins.light_box import LightBox
from tests.stand_ins.twin_views import kelvins

CHESS, CHARUCO = Board(9, 6, spacing_mm=25, kind="chess"), Board(11, 8, spacing_mm=30, kind="charuco")
LENS = Camera(width_px=640, height_px=480, fx_px=686, fy_px=686, cx_px=319.5, cy_px=239.5)
TILTS_DEG = [(30, 0, 5), (-30, 5, -10), (0, 30, 15), (5, -30, 0), (25, 25, -20), (-25, -25, 25), (-20, 25, 0)]
NIR = {"band": "nir", "width_px": 640, "height_px": 480, "fov_deg": 50}
THERMAL = {"band": "thermal", "width_px": 320, "height_px": 240, "fov_deg": 30, "radiometric": True}
FACING = {"distance_mm": 700, "x_mm": 0, "y_mm": -20, "yaw_deg": 0, "pitch_deg": 0, "roll_deg": 0}
LOOKING_ABOUT = {
    "seed": 1,
    "rig": {"cameras": {"front": {"band": "nir", "width_px": 240, "height_px": 240, "fov_deg": 30}}},
    "subjects": [
        FACING | {"motion": {"yaw_deg_s": 66, "pitch_deg_s": 34, "roll_deg_s": -15, "period_s": 3.3}}
    ],
    "sequence": {"captures": 20, "interval_s": 0.3},
}
OPENCV_MATRIX = np.array([[686.0, 0, 320], [0, 686, 240], [0, 0, 1]])


@cache
def face(band):
    rig = {"format_version": 2, "cameras": {band: NIR if band == "nir" else THERMAL}}
    return shoot(rig=rig, expression="neutral", **FACING).capture.frames[band].pixels


@cache
def board_views(board, camera_x_mm=0):
    square_px, views = 40, []
    dark = board.pattern(square_px).astype("f4")
    corners_px = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * dark.shape[::-1]
    corners_mm = np.c_[(corners_px - corners_px.mean(0)) * board.spacing_mm / square_px, np.zeros(4)]
    for yaw, pitch, roll in TILTS_DEG:
        pose = Transform.from_angles(
            (yaw, pitch, roll), (2 * yaw - camera_x_mm, pitch, 22 * board.spacing_mm)
        )
        seen_px = LENS.project(pose.apply(corners_mm))
        warp = cv2.getPerspectiveTransform(corners_px.astype("f4") - 0.5, seen_px.astype("f4"))
        seen = cv2.GaussianBlur(cv2.warpPerspective(dark, warp, (640, 480)), (0, 0), 0.7)
        views.append((210 - 170 * seen).astype(np.uint8))
    return views


@cache
def _looking_about():
    case = Scenario(Document("footage", LOOKING_ABOUT), "footage").case(0)
    world = case.world()
    return world, [each.capture for each in arrivals_of(case)]


def _footage(path):
    write_video(path, [capture.frames["front"].pixels for capture in _looking_about()[1]])


def _times(path):
    np.savetxt(path, [capture.time_s for capture in _looking_about()[1]], header="time_s", comments="")


def _cameras(path):
    calibration = _looking_about()[0].rig.calibration
    path.write_text(json.dumps(calibration.model_dump(mode="json")))


def _mocap(path):
    world, rows = _looking_about()[0], []
    for time_s in np.arange(-0.1, 6.2, 0.05):
        pose = Transform.from_angles((40, 0, 0), (900, 0, 0)) @ world.posed(time_s)[0].rig_from_head
        rows.append([time_s + 0.2, *pose.as_angles(), *pose.translation_mm])
    np.savetxt(
        path, rows, delimiter=",", header="time_s,yaw_deg,pitch_deg,roll_deg,x_mm,y_mm,z_mm", comments=""
    )


def _image(picture):
    return lambda path: cv2.imwrite(str(path), picture())


def _folder(pictures):
    def write(path):
        path.mkdir()
        for number, picture in enumerate(pictures()):
            cv2.imwrite(str(path / f"{number}.png"), picture)

    return write


def _opencv(**matrices):
    def write(path):
        storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
        for name, matrix in matrices.items():
            storage.write(name, matrix)
        storage.release()

    return write


def _kalibr(path):
    camera = {"camera_model": "pinhole", "intrinsics": [686, 686, 320, 240], "resolution": [640, 480]}
    camera |= {"distortion_model": "radtan", "distortion_coeffs": [-0.1, 0, 0, 0]}
    beside = [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    path.write_text(json.dumps({"cam0": camera, "cam1": camera | {"T_cn_cnm1": beside}}))


def _rig(path):
    device = {"driver": "v4l2", "path": "/dev/v4l/by-id/your-camera-video-index0"}
    cameras = {"front": NIR | {"exposure_s": 0.005, "device": device}}
    path.write_text(json.dumps({"format_version": 2, "cameras": cameras, "accept_without_liveness": True}))


_MAKERS = {
    "rig.yaml": _rig,
    **dict.fromkeys(("a.png", "b.png", "frame.png"), _image(lambda: face("thermal"))),
    "more-frames/": _folder(lambda: [face("thermal")]),
    "flir.jpg": lambda path: path.write_bytes(flir_jpeg(emitted(kelvins(face("thermal")) - 273.15), 1, 22)),
    **dict.fromkeys(("ada-1.png", "ada-2.png", "new.png"), _image(lambda: face("nir"))),
    "others/": _folder(lambda: [face("nir")]),
    "view.png": _image(lambda: board_views(CHESS)[0]),
    **dict.fromkeys(("views/", "left/"), _folder(lambda: board_views(CHESS))),
    "heat/": _folder(lambda: [255 - view for view in board_views(CHESS, 40)]),
    "wide.mkv": lambda path: write_video(path, board_views(CHARUCO)),
    "camchain.yaml": _kalibr,
    "intrinsics.yml": _opencv(M1=OPENCV_MATRIX, D1=np.zeros((1, 5)), M2=OPENCV_MATRIX, D2=np.zeros((1, 5))),
    "extrinsics.yml": _opencv(R=np.eye(3), T=np.array([[-100.0], [0], [0]])),
    "front.mkv": _footage,
    "times.csv": _times,
    "cameras.json": _cameras,
    "mocap.csv": _mocap,
    "sensor-frames/": lambda path: LightBox().write_folders(path),
    "EMVA1288_Data.txt": lambda path: LightBox().write_descriptor(path),
}


def provide(arguments):
    """In the working folder."""
    for name in (argument.split("=")[-1] for argument in arguments):
        if name in _MAKERS and not Path(name).exists():
            _MAKERS[name](Path(name))
