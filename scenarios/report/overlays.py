"""What is drawn over a frame for each face, true or found. Reports draw it as SVG, and videos as pixels."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, pupil_frame
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM, FIVE_POINTS
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.results import Detection, Face

Kind = Literal["true", "found", "false"]
COLOURS: dict[Kind, str] = {"true": "#3cdc5a", "found": "#ff50ff", "false": "#ffb020"}
Points = Mapping[str, Array]  # landmarks by name, in pixels

BOX_REACH_MM = 100.0
_PUPIL_RING_MM: dict[Kind, float] = {"true": 10.0, "found": 7.0, "false": 7.0}
# From the forehead, so that they leave the eyes clear: forward, up and to the subject's left.
_AXES_FROM_MM, _AXES_MM = np.array([0, -40, -15]), np.array([[0, 0, -90], [0, -40, 0], [40, 0, 0]])
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_RING = np.column_stack([turn(np.linspace(0, 2 * np.pi, 21)) for turn in (np.cos, np.sin)])
_FAR_PX = 1e4


@dataclass(frozen=True, eq=False)
class Overlay:
    """One face in one frame."""

    kind: Kind
    label: str
    box_px: Array  # its four corners
    lines_px: list[Array]  # the head's axes, and a ring round each pupil
    dots_px: Array  # landmarks

    def moved(self, to_new_px: Callable[[Array], Array]) -> "Overlay":
        def move(points_px: Array) -> Array:
            return np.nan_to_num(to_new_px(points_px), nan=-_FAR_PX).clip(-_FAR_PX, _FAR_PX)

        lines_px = list(map(move, self.lines_px))
        return replace(self, box_px=move(self.box_px), lines_px=lines_px, dots_px=move(self.dots_px))

    def scaled(self, scale: Array | float, corner_px: Array | float = 0.0) -> "Overlay":
        """For the frame resized, with its top left at a corner."""
        return self.moved(lambda points_px: (points_px + 0.5) * scale - 0.5 + corner_px)

    @property
    def brackets_px(self) -> list[Array]:
        """One at each corner of the box."""
        box = self.box_px
        return [
            box[index] + 0.15 * (box[[index - 1, index, (index + 1) % 4]] - box[index]) for index in range(4)
        ]


Overlays = dict[str, list[Overlay]]  # by frame


def joined(parts: Iterable[Mapping[str, Overlay]]) -> Overlays:
    whole: Overlays = {}
    for part in parts:
        for frame, overlay in part.items():
            whole.setdefault(frame, []).append(overlay)
    return whole


def true_overlays(
    capture: Capture,
    cameras: Calibration,
    pose: Transform,
    landmarks_px: Mapping[str, Points],
    label: str,
    rig: Rig | None,
) -> dict[str, Overlay]:
    """Both the landmarks and the result are by frame. `rig` is the twin's, which may mirror its frames."""
    overlays = {}
    for frame in capture.frames:
        name = capture.sources[frame].camera
        camera, as_shown = cameras[name], rig.cameras[name].as_shown if rig else np.asarray
        points_px = {point: as_shown(at) for point, at in landmarks_px.get(frame, {}).items()}
        if is_in_view(camera, pose):
            pupils_px = {eye: points_px[eye] for eye in EYES if eye in points_px and camera.band == "nir"}
            overlays[frame] = _overlay("true", label, camera, pose, points_px, pupils_px).moved(as_shown)
    return overlays


def found_overlays(
    capture: Capture, believed: Calibration | None, face: Face | Detection, label: str, kind: Kind = "found"
) -> dict[str, Overlay]:
    """By frame. A result has its landmarks in the main camera alone, and the pupils that it used."""
    if isinstance(face, Detection):
        box_px = face.box_px[:2] + (_CORNERS + 1) / 2 * face.box_px[2:]
        return dict.fromkeys(capture.frames, Overlay(kind, label, box_px, [], _dots(face.landmarks_px, {})))
    assert believed is not None
    overlays = {}
    for frame in capture.frames:
        name = capture.sources[frame].camera
        if is_in_view(believed[name], face.rig_from_head):
            points_px = face.landmarks_px if name == believed.main else {}
            pupils_px = face.pupils_px.get(name, {}) if frame == pupil_frame(capture.sources, name) else {}
            overlays[frame] = _overlay(kind, label, believed[name], face.rig_from_head, points_px, pupils_px)
    return overlays


def is_in_view(camera: Camera, pose: Transform) -> bool:
    """Whether the middle of the face is in the image, or not far beside it."""
    centre_mm = pose.apply(FACE_CENTRE_MM)
    is_clear_of_lens = np.linalg.norm(centre_mm - camera.centre_mm) > BOX_REACH_MM
    return bool(is_clear_of_lens and camera.sees(centre_mm, -0.1 * camera.width_px))


def _overlay(
    kind: Kind, label: str, camera: Camera, pose: Transform, points_px: Points, pupils_px: Points
) -> Overlay:
    centre_mm = pose.apply(FACE_CENTRE_MM)
    px_per_mm = pixels_per_mm(camera, centre_mm)
    axes_px = [camera.project(pose.apply([_AXES_FROM_MM, _AXES_FROM_MM + axis])) for axis in _AXES_MM]
    rings_px = [at + _PUPIL_RING_MM[kind] * px_per_mm * _RING for at in pupils_px.values()]
    box_px = camera.project(centre_mm) + BOX_REACH_MM * px_per_mm * _CORNERS
    return Overlay(kind, label, box_px, axes_px + rings_px, _dots(points_px, pupils_px))


def _dots(points_px: Points, ringed: Points) -> Array:
    names = [name for name in FIVE_POINTS if name in points_px and name not in ringed]
    return np.reshape([points_px[name] for name in names], (-1, 2))
