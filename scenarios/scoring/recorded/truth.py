"""What a recording is scored against: the twin's truth beside each capture, or a file of poses."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from eyeshine.hardware.face.gaze import lid_gaps_mm
from eyeshine.hardware.face.landmarks import EYES, FIVE_POINTS
from eyeshine.hardware.formats.trajectory import Trajectory
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document, read_limited
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.scoring.pose import visible_share
from eyeshine.twin.truth.skin import SkinTruth

TRUTH_FILE = "truth.json"
_MAX_BYTES = 20_000_000


@dataclass(frozen=True, eq=False)
class TrueFace:
    rig_from_head: Transform
    identity: int = 0
    has_position: bool = True
    gaze_deg: Array | None = None
    eyes_mm: Array | None = None
    landmarks_px: dict[str, Array] = field(default_factory=dict)  # in the main camera's image
    face_width_px: float | None = None
    visible_share: float | None = None
    eye_openings_mm: dict[str, float] = field(default_factory=dict)
    skin: SkinTruth | None = None


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _StoredFace(_Stored):
    identity: int
    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    position_mm: tuple[float, float, float]
    gaze_deg: tuple[float, float]
    face_width_px: float
    landmarks_mm: dict[str, tuple[float, float, float]]
    landmarks_px: dict[str, dict[str, list[float | None]]]
    visible: dict[str, dict[str, bool]] = {}
    temperatures_c: dict[str, float] = {}
    hidden_regions: tuple[str, ...] = ()


class _StoredTruth(_Stored):
    format_version: Literal[1, 2]
    faces: list[_StoredFace]


def twin_truth(folder: Path, main_camera: str) -> list[TrueFace] | None:
    """Of the capture in that folder, if it has any."""
    if not (path := folder / TRUTH_FILE).exists():
        return None
    try:  # a landmark behind a camera has no pixel
        data = json.loads(read_limited(path, _MAX_BYTES), parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not the JSON that `eyeshine render` writes: {error}") from error
    return [
        TrueFace(
            pose := Transform.from_angles((face.yaw_deg, face.pitch_deg, face.roll_deg), face.position_mm),
            face.identity,
            gaze_deg=np.array(face.gaze_deg),
            eye_openings_mm=lid_gaps_mm(pose, face.landmarks_mm),
            eyes_mm=np.array([face.landmarks_mm[eye] for eye in EYES])
            if face.landmarks_mm.keys() >= {*EYES}
            else None,
            landmarks_px={
                name: np.array(point)
                for name, point in face.landmarks_px.get(main_camera, {}).items()
                if name in FIVE_POINTS and None not in point
            },
            face_width_px=face.face_width_px,
            visible_share=visible_share(face.visible),
            skin=SkinTruth(face.temperatures_c, face.hidden_regions) if face.temperatures_c else None,
        )
        for face in Document(str(path), data).validate(_StoredTruth).faces
    ]


def truths_along(trajectory: Trajectory, times_s: Array) -> list[list[TrueFace] | None]:
    """None for a time outside the trajectory's span or in a gap."""
    rotations, positions_mm = trajectory.rotations_at(times_s).as_matrix(), trajectory.positions_at(times_s)
    has_position = positions_mm is not None
    positions_mm = np.zeros((len(times_s), 3)) if positions_mm is None else positions_mm
    return [
        [TrueFace(Transform(rotation, position_mm), has_position=has_position)] if is_known else None
        for rotation, position_mm, is_known in zip(
            rotations, positions_mm, trajectory.covers(times_s), strict=True
        )
    ]
