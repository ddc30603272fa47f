"""What --program and --results cost, as ratios in one run: python -m benchmarks.ways_in [LINES]"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from timeit import timeit
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

from eyeshine import Calibration, Camera, Capture, Frame, FrameSource, Options, Registration, run_scenario
from eyeshine.hardware.formats.recording import RecordingWriter

EYESHINE = Path(sys.executable).with_name("eyeshine")
# Neither does any work, so that the way in is as large a share of the run as it can be.
FACTORY = """
from eyeshine import Registration

class Idle:
    def __init__(self, calibration): pass
    def register(self, capture): return Registration([])
"""
PROGRAM = "import sys\nfor line in sys.stdin: print('{\"faces\": []}', flush=True)"
ONE_CAMERA = {"cameras": {"cam": {"band": "nir", "width_px": 640, "height_px": 480, "fov_deg": 40}}}
RUNS: dict[str, dict[str, Any]] = {
    "4 stills on the paper's rig": {"count": 4},
    "60 stills on the paper's rig": {"count": 60},
    "a stream of 300 frames": {
        "count": 1,
        "rig": ONE_CAMERA,
        "sequence": {"captures": 300, "interval_s": 0.1},
    },
}
ROUNDS = 3


def cost_of(folder: Path, *arguments: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one `validate`."""
    started_s = time.perf_counter()
    command = [str(EYESHINE), "validate", *arguments, "--out", "out"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(command)} failed")
    return time.perf_counter() - started_s, usage.ru_maxrss / 1024


def programs(folder: Path) -> None:
    (folder / "idle.py").write_text(FACTORY)
    program = ["--program", shlex.join([sys.executable, "-c", PROGRAM])]
    ways = [["--pipeline", "idle:Idle"], program, [*program, "--frames", "8bit"]]
    for name, keys in RUNS.items():
        (folder / "run.yaml").write_text(json.dumps(keys))
        times_s = [[cost_of(folder, "run.yaml", *way)[0] for way in ways] for _ in range(ROUNDS)]
        factory_s, raw_s, pictures_s = np.median(times_s, axis=0)
        ratios = f"{raw_s / factory_s:.2f} with raw frames, and {pictures_s / factory_s:.2f} with 8-bit ones"
        print(f"{name}: {factory_s:.1f} s with a factory; a program takes {ratios}", flush=True)


def against_no_process() -> None:
    """The strictest baseline: one job, no reports, and an idle pipeline within this process."""
    program = shlex.join([sys.executable, "-c", PROGRAM])
    ways = [Options(), Options(program=program), Options(program=program, frames="8bit")]
    idle = SimpleNamespace(register=lambda capture: Registration([]))
    with patch("eyeshine.scenarios.running.pipelines.create_pipeline", lambda *_: idle):
        for name, keys in RUNS.items():
            times_s = [
                [timeit(partial(run_scenario, keys, way), number=1) for way in ways] for _ in range(ROUNDS)
            ]
            alone_s, raw_s, pictures_s = np.median(times_s, axis=0)
            ratios = f"{raw_s / alone_s:.2f} and {pictures_s / alone_s:.2f}"
            print(f"{name}: {alone_s:.1f} s with no process; a program takes {ratios}", flush=True)


def write_long_take(folder: Path, lines: int) -> None:
    """Tiny frames at 30 Hz, a tracker's poses, and for each capture a pose, a box and 68 points."""
    camera, rng = (
        Camera(width_px=32, height_px=24, fx_px=40, fy_px=40, cx_px=16, cy_px=12),
        np.random.default_rng(0),
    )
    writer, sources = (
        RecordingWriter(folder / "take", Calibration.of({"cam": camera})),
        {"cam": FrameSource(camera="cam", band="nir")},
    )
    with (folder / "truth.csv").open("w") as truth, (folder / "answers.jsonl").open("w") as answers:
        print("time_s,yaw_deg,pitch_deg,roll_deg,x_mm,y_mm,z_mm", file=truth)
        for number in range(lines):
            frame, angles_deg = (
                Frame(np.zeros(camera.shape, np.uint8), number / 30),
                20 * np.sin(number / np.array([40, 65, 90])),
            )
            writer.add(Capture({"cam": frame}, sources, continues=number > 0), None)
            print(frame.time_s, *angles_deg, 0, 0, 800, sep=",", file=truth)
            face = {"angles_deg": rng.normal(angles_deg, 2), "position_mm": rng.normal((0, 0, 800), 5)}
            face |= {
                "box_px": rng.normal((12, 8, 8, 9), 0.2),
                "landmarks_px": rng.normal((16, 12), 2, (68, 2)),
            }
            print(
                json.dumps({"capture": number, "faces": [{k: v.round(2).tolist() for k, v in face.items()}]}),
                file=answers,
            )
    writer.finish()


def results(folder: Path, most_lines: int) -> None:
    costs = []
    for lines in (most_lines // 1000, most_lines // 10, most_lines):
        (own := folder / str(lines)).mkdir()
        write_long_take(own, lines)
        costs.append(
            cost_of(own, "--recording", "take", "--truth", "truth.csv", "--results", "answers.jsonl")
        )
        print(f"{lines:,} lines: {costs[-1][0]:.1f} s and {costs[-1][1]:.0f} MB", flush=True)
    time_ratio, memory_ratio = np.subtract(costs[2], costs[0]) / np.subtract(costs[1], costs[0])
    growth = f"{time_ratio:.1f} times the time and {memory_ratio:.1f} times the memory"
    print(f"beyond the start, ten times the lines take {growth}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        programs(Path(name))
        against_no_process()
        results(Path(name), int(sys.argv[1]) if sys.argv[1:] else 100_000)
