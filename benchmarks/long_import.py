"""Peak memory of `eyeshine import` on a minute of small video and on ten: python -m benchmarks.long_import"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera

RATE_HZ = 30
CAMERA = Camera(width_px=96, height_px=72, fx_px=100, fy_px=100, cx_px=48, cy_px=36)


def peak_mb(minutes: int, folder: Path) -> float:
    Calibration.of({"nir": CAMERA}).write(folder / "camera.json")
    video = cv2.VideoWriter(
        str(folder / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), RATE_HZ, CAMERA.shape[::-1]
    )
    for number in range(60 * RATE_HZ * minutes):
        video.write(np.full((*CAMERA.shape, 3), number % 256, np.uint8))
    video.release()
    program = [sys.executable, "-c", "from eyeshine.cli import main; main()"]
    arguments = ["import", "--calibration", "camera.json", "nir=a.avi", "--out", "take"]
    _, status, usage = os.wait4(subprocess.Popen([*program, *arguments], cwd=folder).pid, 0)
    if status:
        raise SystemExit("the import failed")
    return usage.ru_maxrss / 1024


if __name__ == "__main__":
    for length in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{length} min: {peak_mb(length, Path(scratch)):.0f} MB")
