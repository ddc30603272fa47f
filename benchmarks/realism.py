"""How well the twin predicts reality: one measure on real images and on renders made like them.

    python -m benchmarks.realism REAL_DATA CACHE MEDIAPIPE_PYTHON

Renders are kept in CACHE.
"""

import argparse
import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.look_alikes import SEATED_MM, TURNED_LENS, rendered
from benchmarks.peers import face_mesh
from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.capture import Capture, Frame, FrameSource
from eyeshine.hardware.geometry import Transform, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.threads import one_thread
from eyeshine.pipeline.single_image import find_faces
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.program.session import Program

_UNKNOWN_LENS: dict[str, Any] = {"fx_px": 1e9, "fy_px": 1e9, "cx_px": 0.0, "cy_px": 0.0}  # all is on its axis
_SEAT_WINDOW_MM, _PORTRAIT_WINDOW_SPACINGS = 650, 6
_WHOLE = (0, 0, 10_000)


@dataclass(frozen=True)
class Image:
    path: Path
    band: Band = "nir"
    camera: Camera | None = None
    window: tuple[int, int, int] = (
        _WHOLE  # left, top and side of what MediaPipe is shown: it misses small faces
    )


@dataclass(frozen=True)
class Face:
    angles_deg: Array  # in the camera's frame
    points_px: dict[str, Array]


@dataclass(frozen=True)
class Score:
    images: int
    found: float
    error: float
    gain: float | None = None


Finder = Callable[[list[Image]], list[list[Face]]]


def with_eyeshine(images: list[Image]) -> list[list[Face]]:
    """As `eyeshine detect` does."""
    return [
        [
            Face(face.pose(image.camera is not None).angles_deg, face.detection.landmarks_px)
            for face in find_faces(
                image.band, cv2.imread(str(image.path), cv2.IMREAD_GRAYSCALE), image.camera
            )
        ]
        for image in images
    ]


def with_mediapipe(program: Program, isolation: Isolation, images: list[Image]) -> list[list[Face]]:
    """The first face that the example gives, in the camera's frame."""
    found = []
    for number, image in enumerate(images):
        left, top, side = image.window
        pixels = cv2.imread(str(image.path), cv2.IMREAD_GRAYSCALE)[top : top + side, left : left + side]
        lens = image.camera or Camera(width_px=1, height_px=1, **_UNKNOWN_LENS)
        camera = lens.mounted(Transform()).window(left, top, *pixels.shape[::-1])
        capture = Capture({"cam": Frame(pixels, 0.0)}, {"cam": FrameSource(camera="cam", band=image.band)})
        with program.started(Calibration.of({"cam": camera}), isolation) as session:
            faces = session.register(capture, number).faces[:1]
        if session.error:
            raise SystemExit(session.error)
        points_px = [
            {name: at + np.array([left, top]) for name, at in each.landmarks_px.items()} for each in faces
        ]
        found.append(
            [Face(np.array(each.angles_deg), own) for each, own in zip(faces, points_px, strict=True)]
        )
    return found


def turns(folder: Path, find: Finder, camera: Camera | None = None) -> Score:
    """The mean error of yaw, from each person's own frontal images. The gain is found over labelled yaw."""
    labels = json.loads((folder / "expected.json").read_bytes())
    found = _first_angles_deg(find([Image(folder / name, camera=camera) for name in labels]))[:, 0]
    wanted = np.array([label["yaw_deg"] for label in labels.values()])
    people, share = (
        np.array([Path(name).parent.name for name in labels]),
        np.isfinite(found[wanted != 0]).mean(),
    )
    for person in set(people):
        found[people == person] -= np.nanmean(found[(people == person) & (wanted == 0)])
    used = (wanted != 0) & np.isfinite(found)
    gain = found[used] @ wanted[used] / (wanted[used] @ wanted[used])
    return Score(len(labels), share, np.abs(found - wanted)[used].mean(), gain)


def turns_through_the_lens(folder: Path, find: Finder) -> Score:
    """Without a lens, MediaPipe's yaw is from the line of sight and Eyeshine's from the camera's axis."""
    width, height, focal_px = TURNED_LENS.values()
    lens: dict[str, Any] = {"fx_px": focal_px, "fy_px": focal_px, "cx_px": width / 2, "cy_px": height / 2}
    return turns(folder, find, Camera(band="nir", width_px=width, height_px=height, **lens))


def disagreement(folder: Path, find: Finder) -> Score:
    """The mean gap in yaw, pitch and roll between the first camera and each other one, each working alone."""
    listed = json.loads((folder / "calibration.json").read_bytes())["cameras"]
    cameras, images = {name: Camera(**keys) for name, keys in listed.items()}, []
    for name, camera in cameras.items():
        side_px = _SEAT_WINDOW_MM * camera.fx_px / camera.camera_from_rig.apply(np.array(SEATED_MM))[2]
        window = _window(camera.project(np.array(SEATED_MM)), side_px)
        images += [Image(path, "nir", camera, window) for path in sorted((folder / name).iterdir())]
    angles_deg = _first_angles_deg(find(images)).reshape(len(cameras), -1, 3)
    for camera, own_deg in zip(cameras.values(), angles_deg, strict=True):
        for each in np.flatnonzero(np.isfinite(own_deg[:, 0])):
            own_deg[each] = (
                camera.camera_from_rig.inverse() @ Transform.from_angles(own_deg[each])
            ).as_angles()
    gap_deg = np.nanmean(np.abs(wrap_deg(angles_deg[1:] - angles_deg[0])))
    return Score(len(images), np.isfinite(angles_deg).mean(), float(gap_deg))


def landmarks(band: Band, folder: Path, find: Finder) -> Score:
    """The points' mean error in percent of the eye spacing, in the images with exactly one face."""
    labels = json.loads((folder / "expected.json").read_bytes())
    spacings_px = [
        np.linalg.norm(np.subtract(each["right_eye"], each["left_eye"])) for each in labels.values()
    ]
    images = [
        Image(
            folder / name,
            band,
            None,
            _window(np.array(each["nose_tip"]), _PORTRAIT_WINDOW_SPACINGS * px)
            if band == "thermal"
            else _WHOLE,
        )
        for (name, each), px in zip(labels.items(), spacings_px, strict=True)
    ]
    errors = [
        np.mean([np.linalg.norm(faces[0].points_px[name] - point) for name, point in each.items()]) / px
        for faces, each, px in zip(find(images), labels.values(), spacings_px, strict=True)
        if len(faces) == 1
    ]
    return Score(len(labels), len(errors) / len(labels), 100 * float(np.mean(errors or [np.nan])))


def _first_angles_deg(found: list[list[Face]]) -> Array:
    return np.array([faces[0].angles_deg if faces else np.full(3, np.nan) for faces in found])


def _window(centre_px: Array, side_px: float) -> tuple[int, int, int]:
    left, top = np.maximum(centre_px - side_px / 2, 0)
    return int(left), int(top), int(side_px)


@dataclass(frozen=True)
class Comparison:
    images: str  # the name of a real set
    title: str
    unit: str
    measure: Callable[[Path, Finder], Score]


COMPARISONS = (
    Comparison("turned-heads", "Turned heads, yaw", "°", turns),
    Comparison("turned-heads", "The same, given the lens", "°", turns_through_the_lens),
    Comparison("several-cameras", "Four webcams, disagreement", "°", disagreement),
    Comparison("nir-people", "NIR people, eyes", " %", partial(landmarks, "nir")),
    Comparison("thermal-landmarks", "Thermal people, five points", " %", partial(landmarks, "thermal")),
    Comparison("scan", "A rendered scan as the turned head, given the lens", "°", turns_through_the_lens),
)
SETS = list(dict.fromkeys(each.images for each in COMPARISONS))


def rows(comparison: Comparison, scores: dict[str, tuple[Score, Score]]) -> list[str]:
    """One for each method, from its scores on real images and on renders."""

    def cell(score: Score) -> str:
        gain = "" if score.gain is None else f", gain {score.gain:.2f}"
        return f"{score.error:.1f}{comparison.unit}{gain}; {100 * score.found:.0f} % of {score.images} found"

    winners = [
        min(scores, key=lambda name: np.nan_to_num(scores[name][side].error, nan=np.inf)) for side in (0, 1)
    ]
    verdict = (
        f"{winners[0]} on both" if winners[0] == winners[1] else "{} on real, {} on renders".format(*winners)
    )
    return [
        f"| {'' if i else comparison.title} | {name} | {cell(real)} | {cell(twin)} "
        f"| {real.error / twin.error:.2f} | {'' if i else verdict} |"
        for i, (name, (real, twin)) in enumerate(scores.items())
    ]


@one_thread
def main(isolation: Isolation) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("real_data", "cache", "mediapipe_python"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    options = parser.parse_args()
    for path in (options.mediapipe_python, *(options.real_data / name for name in options.only)):
        if not path.exists():
            parser.error(f"{path} does not exist")
    finders: dict[str, Finder] = {
        "Eyeshine": with_eyeshine,
        "MediaPipe": partial(
            with_mediapipe, Program.of(face_mesh(options.mediapipe_python), None, "raw"), isolation
        ),
    }
    print(
        "| Measure | Method | Real | Renders | Real over renders | Smaller error |\n|---|---|---|---|---|---|"
    )
    for comparison in (each for each in COMPARISONS if each.images in options.only):
        name, like = comparison.images, partial(rendered, real=options.real_data, cache=options.cache)
        # The scan's skin and shape are real, and its labels are exact. The twin's own people stand beside it.
        real, twin = (
            (like(name), like("turned-heads")) if name == "scan" else (options.real_data / name, like(name))
        )
        scores = {
            method: (comparison.measure(real, find), comparison.measure(twin, find))
            for method, find in finders.items()
        }
        print("\n".join(rows(comparison, scores)), flush=True)


if __name__ == "__main__":
    with closing(Isolation()) as programs:
        main(programs)
