"""The constant part of a pipeline's errors: how its head frame and its landmarks differ from Eyeshine's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.geometry import angles_of, wrap_deg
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
    bias_mm: list[float] | None  # in the head frame
    unbiased_error_mm: float | None


@dataclass(frozen=True)
class LandmarkErrors:
    by_name: dict[str, LandmarkError]
    unbiased_nme: float | None


def as_rotations(angles_deg: Array) -> Rotation:
    return Rotation.from_euler("YXZ", angles_deg, degrees=True)


def pose_bias(faces: Sequence[FaceScore]) -> PoseBias | None:
    """The mean turn. Faces that are far from the median turn do not count toward it."""
    posed = [face for face in faces if face.angle_errors_deg]
    if len(posed) < MIN_FACES_FOR_BIAS:
        return None
    true_deg = np.array([(face.yaw_deg, face.pitch_deg, face.roll_deg) for face in posed])
    found = as_rotations(true_deg + np.array([face.angle_errors_deg for face in posed]))
    turns = as_rotations(true_deg).inv() * found
    offsets = ((mean := turns.mean()).inv() * turns).as_rotvec(degrees=True)
    gaps_deg = np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1)
    bias = (
        mean if gaps_deg.max() <= WRONG_DEG else turns[gaps_deg <= max(WRONG_DEG, np.median(gaps_deg))].mean()
    )
    errors_deg = wrap_deg(angles_of((found * bias.inv()).as_matrix()) - true_deg)
    return PoseBias(angles_of(bias.as_matrix()).tolist(), float(np.abs(errors_deg).mean()))


def landmark_errors(faces: Sequence[LandmarkOffsets]) -> LandmarkErrors:
    """A landmark's bias is the shift within the head that best explains its errors in every pose."""
    projections = np.array([each.image_from_head for each in faces], np.float32).reshape(-1, 2, 3)
    by_name, sums_mm = {}, np.zeros(len(faces))
    for name, (rows, offsets_mm) in _by_landmark(faces).items():
        bias_mm = _shift_mm(projections[rows], offsets_mm) if len(rows) >= MIN_FACES_FOR_BIAS else None
        left_mm = np.linalg.norm(offsets_mm - (0 if bias_mm is None else projections[rows] @ bias_mm), axis=1)
        sums_mm[rows] += left_mm
        by_name[name] = LandmarkError(
            len(rows),
            float(np.linalg.norm(offsets_mm, axis=1).mean()),
            None if bias_mm is None else bias_mm.round(2).tolist(),
            None if bias_mm is None else float(left_mm.mean()),
        )
    shares = sums_mm / [len(each.names) * each.eye_span_mm for each in faces]
    return LandmarkErrors(by_name, float(shares.mean()) if len(faces) >= MIN_FACES_FOR_BIAS else None)


def _by_landmark(faces: Sequence[LandmarkOffsets]) -> dict[str, tuple[Array, Array]]:
    """The numbers of the faces that have it, and its offsets in those."""
    columns, lists = dict[str, int](), dict[tuple[str, ...], Array]()
    for each in faces:
        if each.names not in lists:
            lists[each.names] = np.array([columns.setdefault(name, len(columns)) for name in each.names])
    offsets_mm = np.full((len(faces), len(columns), 2), np.nan, np.float32)
    for row, each in zip(offsets_mm, faces, strict=True):
        row[lists[each.names]] = np.frombuffer(each.offsets_mm, "<f4").reshape(-1, 2)
    rows = {name: np.flatnonzero(~np.isnan(offsets_mm[:, column, 0])) for name, column in columns.items()}
    return {name: (own, offsets_mm[own, columns[name]].astype(float)) for name, own in rows.items()}


def _shift_mm(projections: Array, offsets_mm: Array) -> Array:
    """Reweighted least squares, toward the least mean distance."""
    weights, rows = np.ones(len(offsets_mm)), projections.reshape(-1, 3).astype(float)
    for _ in range(_ROUNDS):
        weighted = rows.T * weights.repeat(2)
        shift_mm = np.linalg.solve(
            weighted @ rows + _RIDGE * weights.sum() * np.eye(3), weighted @ offsets_mm.ravel()
        )
        weights = 1 / np.maximum(np.linalg.norm(offsets_mm - projections @ shift_mm, axis=1), _LEAST_MISS_MM)
    return shift_mm
