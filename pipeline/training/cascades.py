"""Li et al.'s NIR face and eye cascades."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.boosting import lbp_bins
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.recognition.cascades import EYE_WIDTH, EYE_WINDOW, FACE_DROP, FACE_SIDE, FACE_WINDOW
from eyeshine.pipeline.recognition.views import EYE_SPACING_PX, EYES_ABOVE_CENTRE_PX
from eyeshine.pipeline.training import loop
from eyeshine.pipeline.training.boosting import fit_cascade

POSITIVES = 9_000
FACE_STAGES, EYE_STAGES = (5, 9, 15, 25, 40, 70, 130, 200), (6, 12, 24, 50, 100)
MAX_ANGLE_DEG = 28  # of yaw and pitch: the people cooperate
MAX_ROLL_RAD = 0.27


class _Windows:
    """Cuts from sittings' windows, in which the eyes are level and in known places."""

    def __init__(self, people: dict[str, Array], seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._images = people["nir_window"][(np.abs(people["nir_angles_deg"][:, :2]) < MAX_ANGLE_DEG).all(1)]
        self._eye_px = np.subtract(self._images.shape[1:], 1) / 2 - (0, EYES_ABOVE_CENTRE_PX)

    def bins(
        self,
        at: tuple[float, float],
        width: float,
        shape: tuple[int, int],
        slack: float,
        turn_rad: float = 0.0,
    ) -> Array:
        """`at` and a window's `width` are in eye spacings; `shape` may hold more than one window."""
        rng, side = self.rng, max(shape) + 2
        image = self._images[rng.integers(len(self._images))][:, :: rng.choice([-1, 1])]
        step_px = width * EYE_SPACING_PX / FACE_WINDOW[1] * rng.uniform(0.93, 1.07)
        centre = self._eye_px + EYE_SPACING_PX * np.array(at) + step_px * rng.uniform(-slack, slack, 2)
        cut = Crop(centre, step_px, turn_rad + rng.uniform(-1, 1) * MAX_ROLL_RAD, side).cut(image)
        spare = (side - shape[0] - 2) // 2
        return lbp_bins(self.as_another_camera(cut[spare : side - spare]))

    def as_another_camera(self, image: Array) -> Array:
        """Patterns ignore gain and tone curve, so only blur, noise and uneven light matter."""
        rng = self.rng
        light = cv2.resize(rng.normal(0, rng.uniform(0, 0.12), (3, 3)), image.shape[::-1])
        image = cv2.GaussianBlur(image.astype(np.float32), (0, 0), rng.uniform(0.2, 0.7)) * np.exp(light)
        return image * (1 + rng.normal(0, 0.012 * rng.random() ** 2, image.shape))


def fit_cascades(job: loop.Job, people: dict[str, Array], rooms: dict[str, Array]) -> None:
    windows, count = _Windows(people, job.seed), max(round(POSITIVES * job.scale), 50)
    kinds = {
        "face": ((0.0, FACE_DROP), FACE_SIDE, FACE_WINDOW, _not_faces(windows, rooms), FACE_STAGES),
        "eye": ((-0.5, 0.0), EYE_WIDTH, EYE_WINDOW, _not_eyes(windows), EYE_STAGES),
    }
    for kind, (at, width, shape, negatives, stages) in kinds.items():
        name = f"nir_{kind}_cascade"
        positives = np.array([windows.bins(at, width, shape, 0.5) for _ in range(count)])
        stages = stages[: max(round(len(stages) * job.scale), 1)]
        loop.save_arrays(
            job,
            name,
            asdict(fit_cascade(positives, negatives, stages, windows.rng, partial(job.progress, name))),
        )


def _not_faces(windows: _Windows, rooms: dict[str, Array]) -> Iterator[tuple[Array, Array]]:
    """Rooms less their faces, whole rooms on their side or head, and parts of faces."""
    rng = windows.rng
    while True:
        if rng.random() < 0.25:  # at this size an eye passes for a mouth, and its brow for the eyes
            bins = windows.bins((-0.5, -0.05), FACE_SIDE * rng.uniform(0.25, 0.6), (35, 35), 2)
            yield bins, np.ones((15, 15), bool)
            continue
        if rng.random() < 0.35:
            share = rng.uniform(0.35, 1.0)
            bins = windows.bins((0.0, FACE_DROP), FACE_SIDE * share, (45, 45), 0)
            gaps = np.hypot(*(np.indices((25, 25)) - 12)) * share / FACE_WINDOW[0]
            yield bins, (gaps > 0.3) | (share < 0.55)
            continue
        index, turns = rng.integers(len(rooms["nir"])), rng.choice([0, 0, 1, 2, 3])
        step_px = 1.5 * 5 ** rng.random() ** 2
        level = cv2.resize(
            np.rot90(rooms["nir"][index], turns),
            None,
            fx=1 / step_px,
            fy=1 / step_px,
            interpolation=cv2.INTER_AREA,
        )
        bins = lbp_bins(windows.as_another_camera(level))
        rows, columns = (
            np.indices([size - FACE_WINDOW[0] + 1 for size in bins.shape]) + FACE_WINDOW[0] / 2 + 1
        ) * step_px
        empty = np.ones(rows.shape, bool)
        for x, y, _, height_px in [] if turns else np.nan_to_num(rooms["faces"][index]):
            is_small = step_px * FACE_WINDOW[0] < 0.35 * height_px
            empty &= is_small | (np.hypot(columns - x, rows - y) >= 0.3 * height_px)
        yield bins, empty


def _not_eyes(windows: _Windows) -> Iterator[tuple[Array, Array]]:
    """The eye's surroundings: near misses are what teach it to place the pupil."""
    places = np.indices((27, 27)) - 13
    while True:
        yield (
            windows.bins((-0.5, 0.0), EYE_WIDTH, (EYE_WINDOW[0] + 26, EYE_WINDOW[1] + 26), 0),
            np.hypot(*places) > 2.5,
        )
