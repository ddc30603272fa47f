"""The constant part of a pipeline's errors: how its head frame and its landmarks differ from Eyeshine's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.geometry import angles_of, rotations_of, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.scoring.grades import WRONG_DEG
from eyeshine.scenarios.scoring.records import FaceScore, LandmarkOffsets

MIN_FACES_FOR_BIAS = 3  # with fewer, a bias would take up most of any error
_ROUNDS = 4
_RIDGE = 0.005  # keeps the depth of a shift at zero where the poses do not vary enough to show it
_LEAST_MISS_MM = 1.0


@dataclass(frozen=True)
class PoseBias:
    angles_deg: list[float]  # of the pipeline's head frame within Eyeshine's
    unbiased_mae_deg: float


@dataclass(frozen=True)
class LandmarkError:
    """Of one landmark over a run. Errors are means in the image, scaled to the face's distance."""

    faces: int
    error_mm: float
    bias_mm: list[float] | None = None  # in the head frame
    unbiased_error_mm: float | None = None


@dataclass(frozen=True)
class LandmarkErrors:
    by_name: dict[str, LandmarkError]
    unbiased_nme: float | None


def pose_bias(faces: Sequence[FaceScore]) -> PoseBias | None:
    """The mean turn. Faces that are far from the median turn do not count toward it."""
    posed = [face for face in faces if face.angle_errors_deg]
    if len(posed) < MIN_FACES_FOR_BIAS:
        return None
    true_deg = np.array([(face.yaw_deg, face.pitch_deg, face.roll_deg) for face in posed])
    found = rotations_of(true_deg + np.array([face.angle_errors_deg for face in posed]))
    turns = rotations_of(true_deg).inv() * found
    offsets = (turns.mean().inv() * turns).as_rotvec(degrees=True)
    gaps_deg = np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1)
    bias = turns[gaps_deg <= max(WRONG_DEG, np.median(gaps_deg))].mean()
    errors_deg = wrap_deg(angles_of((found * bias.inv()).as_matrix()) - true_deg)
    return PoseBias(angles_of(bias.as_matrix()).tolist(), float(np.abs(errors_deg).mean()))


def landmark_errors(faces: Sequence[LandmarkOffsets]) -> LandmarkErrors:
    """A landmark's bias is the shift within the head that best explains its errors in every pose."""
    if not faces:
        return LandmarkErrors({}, None)
    names, offsets_mm, is_given = _as_table(faces)
    projections = np.array([each.image_from_head for each in faces], np.float32).reshape(-1, 2, 3)
    counts = is_given.sum(0)
    has_bias = counts >= MIN_FACES_FOR_BIAS
    biases_mm = _shifts_mm(projections, offsets_mm, is_given) * has_bias
    errors_mm, left_mm = (
        np.linalg.norm(each, axis=1) * is_given for each in (offsets_mm, offsets_mm - projections @ biases_mm)
    )
    means_mm, left_means_mm = ((each.sum(0, dtype=float) / counts).tolist() for each in (errors_mm, left_mm))
    by_name = {
        name: LandmarkError(
            int(counts[at]), means_mm[at], biases_mm[:, at].astype(float).round(2).tolist(), left_means_mm[at]
        )
        if has_bias[at]
        else LandmarkError(int(counts[at]), means_mm[at])
        for at, name in enumerate(names)
    }
    shares = left_mm.sum(1) / [len(each.names) * each.eye_span_mm for each in faces]
    return LandmarkErrors(by_name, float(shares.mean()) if len(faces) >= MIN_FACES_FOR_BIAS else None)


def _as_table(faces: Sequence[LandmarkOffsets]) -> tuple[list[str], Array, Array]:
    """The landmarks' names, their offsets as (faces, 2, landmarks), and which faces have which."""
    columns = dict[str, int]()
    lists = {
        names: np.array([columns.setdefault(name, len(columns)) for name in names])
        for names in dict.fromkeys(each.names for each in faces)
    }
    offsets_mm = np.full((len(faces), len(columns), 2), np.nan, np.float32)
    for row, each in zip(offsets_mm, faces, strict=True):
        row[lists[each.names]] = np.frombuffer(each.offsets_mm, "<f4").reshape(-1, 2)
    return list(columns), np.nan_to_num(offsets_mm).swapaxes(1, 2), ~np.isnan(offsets_mm[..., 0])


def _shifts_mm(projections: Array, offsets_mm: Array, is_given: Array) -> Array:
    """(3, landmarks), by reweighted least squares, toward the least mean distance."""
    squares = projections.swapaxes(1, 2) @ projections + _RIDGE * np.eye(3)
    weights = is_given.astype(np.float32)
    for _ in range(_ROUNDS):
        pulls = np.tensordot(offsets_mm * weights[:, None], projections, ((0, 1), (0, 1)))
        shifts_mm = np.linalg.solve(np.tensordot(weights, squares, (0, 0)), pulls[..., None])[
            ..., 0
        ].T.astype(np.float32)
        misses_mm = np.linalg.norm(offsets_mm - projections @ shifts_mm, axis=1)
        weights = is_given / np.maximum(misses_mm, _LEAST_MISS_MM)
    return shifts_mm
