"""Pose on rigs that nobody designed: python -m benchmarks.random_rigs [RIGS] [SEED]

Each has one to four cameras of either band, up to 40° off the person's axis, with any lens, shutter, depth of
bits and kind of light. A face is at least 60 px wide in each. Every rig sees three cases.
"""

import sys
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eyeshine import Options, Scenario, run_scenario
from eyeshine.hardware.support.documents import Document
from eyeshine.scenarios.running.workers import run_in_order, usable_cores
from eyeshine.scenarios.scoring.metrics import summarise
from eyeshine.scenarios.scoring.records import CaptureScore
from eyeshine.scenarios.scoring.scores import Metrics, Scores

CASES_EACH = 3
MAX_OFF_AXIS_RAD, FACE_WIDTH_MM, FACE_WIDTH_PX = np.radians(40), 140.0, (66, 260)
_SIZES = {"nir": [(640, 480), (800, 600), (1280, 800)], "thermal": [(320, 256), (384, 288), (640, 480)]}


def random_scenario(seed: int, number: int) -> Scenario:
    rng = np.random.default_rng([seed, number])
    distance_mm = float(rng.uniform(600, 1300))
    cameras = {f"camera{index}": _camera(rng, distance_mm) for index in range(rng.integers(1, 5))}
    nir = [name for name, camera in cameras.items() if camera["band"] == "nir"]
    subject = {
        "distance_mm": {"uniform": [0.92 * distance_mm, 1.08 * distance_mm]},
        "yaw_deg": {"uniform": [-45, 45]},
        "pitch_deg": {"uniform": [-30, 30]},
    }
    rig = {"cameras": cameras} | (_lights(rng, nir) if nir else {})
    data = {
        "seed": seed,
        "first_case": CASES_EACH * number,
        "count": CASES_EACH,
        "rig": rig,
        "subjects": [subject],
    }
    return Scenario(Document(f"rig {number}", data), f"rig {number}")


def _camera(rng: np.random.Generator, distance_mm: float) -> dict[str, Any]:
    band = "nir" if rng.random() < 0.65 else "thermal"
    off_axis, around = MAX_OFF_AXIS_RAD * np.sqrt(rng.random()), rng.uniform(0, 2 * np.pi)
    range_mm = distance_mm * rng.uniform(0.85, 1.1)
    toward = np.array(
        [np.sin(off_axis) * np.cos(around), np.sin(off_axis) * np.sin(around), -np.cos(off_axis)]
    )
    width_px, height_px = _SIZES[band][rng.integers(3)]
    face_px = np.exp(rng.uniform(np.log(FACE_WIDTH_PX[0]), np.log(min(FACE_WIDTH_PX[1], 0.35 * height_px))))
    focal_px = max(face_px * (range_mm + 0.08 * distance_mm) / FACE_WIDTH_MM, width_px / 2.7)
    lenses: list[dict[str, Any]] = [{"lens": "fisheye", "k1": rng.uniform(-0.02, 0.04)}]
    if focal_px > 0.7 * width_px:
        lenses += [
            {"k1": rng.uniform(-0.15, 0.05), "k2": 0.04},
            {"lens": "rational", "k1": 0.3, "k4": rng.uniform(0.3, 0.5)},
        ]
    return lenses[rng.integers(len(lenses))] | {
        "band": band,
        "width_px": width_px,
        "height_px": height_px,
        "focal_px": float(focal_px),
        "position_mm": (range_mm * toward + (0, 0, distance_mm)).tolist(),
        "aim_at_mm": [*rng.uniform(-40, 40, 2).tolist(), distance_mm],
        "roll_deg": float(rng.choice([0, 0, 0, rng.uniform(-20, 20), 90, 180])),
        "shutter": str(rng.choice(["global", "rolling"])),
        "bits": int(rng.choice([8, 10, 12] if band == "nir" else [8, 14, 14, 16])),
    }


def _lights(rng: np.random.Generator, nir: list[str]) -> dict[str, Any]:
    shared = {
        "at": nir,
        "wavelength_nm": int(rng.choice([850, 940])),
        "led_mw_per_sr": 200,
        "half_angle_deg": 40,
    }
    ring, board = shared | {"shape": "ring"}, shared | {"shape": "board", "offset_mm": [0, -90, 0]}
    strobed = {"switching": "strobe"}
    choices: list[dict[str, Any]] = [
        {},
        {"lights": {"ring": ring}},
        {"lights": {"board": board | strobed}},
        {"lights": {"ring": ring | strobed, "board": board | strobed}, "pattern": ["board", "ring"]},
    ]
    return choices[rng.integers(len(choices))]


def _scores(seed: int, number: int) -> list[CaptureScore]:
    captures = run_scenario(random_scenario(seed, number), Options()).captures
    return [replace(each, case=CASES_EACH * number + each.case) for each in captures]


def measure(rigs: int, seed: int, jobs: int = 1) -> Metrics:
    scores = run_in_order(partial(_scores, seed), range(rigs), jobs, "random rigs")
    return summarise(Scores([capture for own in scores for capture in own]))


if __name__ == "__main__":
    metrics = measure(
        int(sys.argv[1]) if sys.argv[1:] else 100, int(sys.argv[2]) if sys.argv[2:] else 1, usable_cores()
    )
    for name in (
        "registered_rate",
        "ok_rate",
        "wrong_rate",
        "false_face_rate",
        "pose_mae_deg",
        "interval_coverage",
        "range_coverage",
    ):
        print(f"{name:<20} {metrics[name]:.3f}")
