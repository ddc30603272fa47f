"""The 3D view: cameras, lights, poses and, in the twin, what they look at. All is in the rig frame."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array

_FRUSTUM_MM = 90.0
_AXES_MM = 140.0 * np.diag([1, -1, -1])  # to the left ear, the crown and the nose


@dataclass(frozen=True)
class CameraModel:
    label: str
    centre_mm: Array
    corners_mm: Array  # of its view, a little way out


@dataclass(frozen=True)
class LightModel:
    label: str
    centre_mm: Array  # of its first ring or board
    leds_mm: Array


@dataclass(frozen=True)
class PoseModel:
    owner: str
    label: str
    axes_mm: Array

    @classmethod
    def of(cls, owner: str, label: str, rig_from_head: Transform) -> "PoseModel":
        return cls(owner, label, np.array([rig_from_head.apply([np.zeros(3), tip]) for tip in _AXES_MM]))


@dataclass(frozen=True)
class PackedMesh:
    """Packed arrays."""

    vertices_mm: str
    triangles: str
    colours: str


@dataclass(frozen=True)
class RigView:
    cameras: list[CameraModel]
    lights: list[LightModel]
    poses: list[PoseModel]
    mesh: PackedMesh | None


def space_of(
    calibration: Calibration, rig: Rig | None, poses: list[PoseModel], mesh: PackedMesh | None
) -> RigView:
    cameras = []
    for name, camera in calibration.cameras.items():
        right, bottom = camera.width_px - 1, camera.height_px - 1
        rays = camera.rays([[0, 0], [right, 0], [right, bottom], [0, bottom]])
        cameras.append(CameraModel(f"camera {name}", camera.centre_mm, camera.centre_mm + _FRUSTUM_MM * rays))
    lights = [
        LightModel(f"light {name}", emitters[0].centre_mm, np.vstack([each.leds_mm for each in emitters]))
        for name, emitters in (rig.emitters if rig else {}).items()
    ]
    return RigView(cameras, lights, poses, mesh)
