"""Renders made like each set of real images, in folders laid out as the real ones are.

Lenses, distances, light and poses were estimated from the real images. None was set from a score.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy import ndimage

import eyeshine
from eyeshine.hardware.face.landmarks import EYES, FIVE_POINTS
from eyeshine.hardware.rig.cameras import Sensor
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.running.provenance import digest_of, file_digest
from eyeshine.scenarios.running.shots import Shot, shoot

SEATED_MM = (170, -95, 800)  # the head before the several cameras, in the first one's frame
TURNED_LENS = {"width_px": 384, "height_px": 288, "focal_px": 1800}
_SEAT_X_MM, _EYES_BEFORE_NECK_MM = -38, 80  # so the eyes move across the image as a head turns
_YAWS_DEG = range(-60, 61, 15)
_PITCHES_DEG = (-18, 0, 18)  # people who were asked for 30° nodded about this far
_GAMMA, _JPEG_QUALITY = 2.2, 90
_ROOM_CAMERA = {
    "band": "nir",
    "bits": 12,
    "max_exposure_s": 0.03,
    "sensor": {"filter": "longpass", "pitch_um": 5},
}
_ROOM_LIGHT = {"ambient_lux": 500, "light": "tungsten"}

_Image = tuple[str, Array, dict[str, Any]]  # its name, pixels and labels


def rendered(name: str, real: Path, cache: Path) -> Path:
    """The folder of a set's renders. It is made again when the twin or this file changes."""
    twin = Path(eyeshine.__file__).parent / "twin"
    sources = [Path(__file__), *sorted(twin.rglob("*.py")), *sorted(twin.rglob("*.npz"))]
    folder = cache / f"{name}-{digest_of(map(file_digest, sources))[:10]}"
    if not (folder / "expected.json").exists():
        labels = {}
        for image, pixels, labels[image] in _RECIPES[name](real):
            (folder / image).parent.mkdir(parents=True, exist_ok=True)
            quality = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY] if image.endswith(".jpg") else []
            cv2.imwrite(str(folder / image), pixels, quality)
        if name == "several-cameras":
            shutil.copyfile(real / name / "calibration.json", folder / "calibration.json")
        (folder / "expected.json").write_text(json.dumps(labels), encoding="utf-8")
    return folder


def _developed(shot: Shot, frame: str, face_level: float) -> Array:
    """As a consumer's camera gives it: with a gamma, and with the skin at this share of full scale."""
    levels = np.maximum(shot.capture.frames[frame].pixels / 65535 - Sensor().black_level, 0) ** (1 / _GAMMA)
    points_px = np.array(list(shot.truth.frames_px[frame].values()))
    skin = np.median(ndimage.map_coordinates(levels, points_px.T[::-1], order=0, mode="nearest"))
    return np.rint(255 * np.clip(levels * face_level / skin, 0, 1)).astype(np.uint8)


def _turned(person: int, yaw_deg: int, pitch_deg: int, **subject: Any) -> _Image:
    """From 2 m, before a white wall, under a ceiling light. A person keeps one seed, and so one sitting."""
    x_mm = _SEAT_X_MM - _EYES_BEFORE_NECK_MM * float(np.sin(np.radians(yaw_deg)))
    shot = shoot(
        seed=person,
        rig={
            "cameras": {"cam": _ROOM_CAMERA | TURNED_LENS},
            "lights": {},
        },
        environment=_ROOM_LIGHT
        | {"light_azimuth_deg": -30, "light_elevation_deg": 45, "light_spread_deg": 30}
        | {"wall": "plain", "wall_reflectance": 0.85, "wall_gap_mm": 600},
        **{"distance_mm": 2000, "x_mm": x_mm, "y_mm": -20, "yaw_deg": yaw_deg, "pitch_deg": pitch_deg},
        **{"roll_deg": 0, "gaze_yaw_deg": 0, "gaze_pitch_deg": 0, "expression": "neutral"} | subject,
    )
    return f"P{person}/{yaw_deg}_{pitch_deg}.jpg", _developed(shot, "cam", 0.48), {"yaw_deg": yaw_deg}


def _turned_heads(real: Path) -> Iterator[_Image]:
    """Each person is frontal at every pitch, and takes each other yaw at one pitch."""
    for person, (i, yaw_deg), (j, pitch_deg) in product(
        range(8), enumerate(_YAWS_DEG), enumerate(_PITCHES_DEG)
    ):
        if yaw_deg == 0 or (person + i + j) % 3 == 0:
            eyewear, sex = "none" if person % 4 else "clear", "female" if person == 1 else "male"
            yield _turned(person, yaw_deg, pitch_deg, age_years=22 + 2 * person, eyewear=eyewear, sex=sex)


def _scan(real: Path) -> Iterator[_Image]:
    mesh = str(next((real / "scan").glob("*.glb")).resolve())
    return (_turned(0, *angles_deg, mesh=mesh) for angles_deg in product(_YAWS_DEG, _PITCHES_DEG))


def _several_cameras(real: Path) -> Iterator[_Image]:
    """Men with glasses, through the same calibration. In one moment of six a hand is before the face."""
    calibration = real / "several-cameras" / "calibration.json"
    names, (x_mm, y_mm, z_mm) = list(json.loads(calibration.read_bytes())["cameras"]), SEATED_MM
    for moment in range(12):
        shot = shoot(
            seed=moment,
            rig={
                "calibration": str(calibration.resolve()),
                "cameras": dict.fromkeys(names, _ROOM_CAMERA),
                "lights": {},
            },
            environment=_ROOM_LIGHT
            | {
                "light_azimuth_deg": -50,
                "light_elevation_deg": 15,
                "light_fill_share": 0.2,
                "wall": "furnished",
            },
            **{"sex": "male", "age_years": 40, "hair": "short", "beard": "stubble", "eyewear": "clear"},
            **{"x_mm": x_mm, "y_mm": y_mm, "distance_mm": {"uniform": [z_mm - 50, z_mm + 130]}},
            **{"yaw_deg": 10, "pitch_deg": {"normal": [10, 2]}, "roll_deg": -4, "expression": "neutral"},
            occluder="hand" if moment % 6 == 3 else "none",
        )
        yield from ((f"{name}/{moment:03d}.jpg", _developed(shot, name, 0.45), {}) for name in names)


def _nir_people(real: Path) -> Iterator[_Image]:
    """A security camera with its own lamps, close to people who pull faces."""
    camera = {"band": "nir", "bits": 12, "width_px": 640, "height_px": 360, "focal_px": 450}
    for number in range(40):
        shot = shoot(
            seed=number,
            rig={
                "cameras": {"cam": camera},
                "lights": {"lamp": {"at": "cam", "offset_mm": [0, 20, 0], "half_angle_deg": 50}},
            },
            environment={"wall": "furnished"},
            **{
                "distance_mm": {"uniform": [370, 640]},
                "x_mm": {"normal": [0, 60]},
                "y_mm": {"normal": [-10, 30]},
            },
            **{
                "yaw_deg": {"normal": [0, 8]},
                "pitch_deg": {"normal": [-5, 8]},
                "roll_deg": {"normal": [0, 6]},
            },
            eyewear="clear" if number % 5 < 2 else "none",
        )
        yield f"{number:03d}.jpg", _developed(shot, "cam", 0.7), _labels(shot, EYES, 1)


def _thermal_landmarks(real: Path) -> Iterator[_Image]:
    """Frontal portraits at 320x240, enlarged, with all but the warm skin of the head made black."""
    camera = {"band": "thermal", "width_px": 320, "height_px": 240, "focal_px": 680}
    for number in range(30):
        shot = shoot(
            seed=number,
            rig={"cameras": {"cam": camera}},
            **{
                "distance_mm": {"uniform": [1200, 2100]},
                "x_mm": {"normal": [0, 80]},
                "y_mm": {"normal": [-60, 60]},
            },
            **{
                "yaw_deg": {"normal": [0, 4]},
                "pitch_deg": {"normal": [0, 5]},
                "roll_deg": {"normal": [0, 12]},
            },
            **{"age_years": {"uniform": [20, 45]}, "expression": "neutral"},
        )
        counts = cv2.resize(shot.capture.frames["cam"].pixels.astype(np.float32), None, fx=2, fy=2)
        labels = _labels(shot, FIVE_POINTS, 2)
        (x, y), spacing_px = (
            labels["nose_tip"],
            np.linalg.norm(np.subtract(labels["left_eye"], labels["right_eye"])),
        )
        rows, columns = np.indices(counts.shape)
        near = np.hypot(columns - x, rows - y) < 2.4 * spacing_px
        shares = (counts - np.percentile(counts, 20)) / (counts[near].max() - np.percentile(counts, 20))
        skin = ndimage.binary_fill_holes(near & (shares > 0.6))
        yield f"{number:03d}.png", (skin * np.clip(40 + 215 * shares, 0, 255)).astype(np.uint8), labels


def _labels(shot: Shot, names: tuple[str, ...], zoom: int) -> dict[str, Any]:
    points_px = shot.truth.frames_px["cam"]
    return {name: ((points_px[name] + 0.5) * zoom - 0.5).tolist() for name in names}


_RECIPES: dict[str, Callable[[Path], Iterator[_Image]]] = {
    "turned-heads": _turned_heads,
    "several-cameras": _several_cameras,
    "nir-people": _nir_people,
    "thermal-landmarks": _thermal_landmarks,
    "scan": _scan,
}
